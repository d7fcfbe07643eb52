//! The project settings that affect symbolic traces.

use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct AnalysisOptions {
    /// Variables, each with the only values that an exploration considers.
    pub varied: Vec<(String, Vec<Scalar>)>,
    /// Jinja expressions to evaluate at each task. The results are in `TaskTraits::answers`.
    pub conditions: Vec<Arc<str>>,
    /// Whether extra scenarios should reach every step, not only those that notify.
    pub wants_every_step: bool,
    /// Whether an exploration treats false conditions as undecided, to reach every task.
    pub doubts_conditions: bool,
    /// How many extra vars come from the user, if not all. The rest come from a witness, and are
    /// not secret.
    pub users_extra_vars: Option<usize>,
    /// Whether a plain run may simulate equivalent hosts as one, as symbolic traces always do.
    pub takes_crowds: bool,
    /// Whether a witness must be a host that the project's inventory allows, even in a run
    /// without that inventory.
    pub keeps_to_inventory: bool,
    /// The variable whose uses are recorded in `TaskTraits::watched_read`.
    pub watched_variable: Option<String>,
    /// Files that other entries have explored. An exploration skips the plays that come from a
    /// plain import of such a playbook.
    pub explored_files: BTreeSet<Arc<str>>,
    /// A behaviour of Ansible, by its name, that the run has if its release lacks it, and the reverse.
    pub toggled_behaviour: Option<&'static str>,
    /// Set if there are contracts. Hosts whose texts match differently are simulated separately.
    pub contract_matcher: Option<TextMatcher>,
}

/// For a task's name, a path or a unit: how well each glob of the contracts fits it.
pub type TextMatcher = Arc<dyn Fn(&str) -> Vec<u8> + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    Text(String),
}
