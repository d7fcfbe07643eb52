//! What a project's settings ask of its symbolic traces.

use std::sync::Arc;

#[derive(Clone, Default)]
pub struct AnalysisOptions {
    /// Variables, each with the only values that an exploration considers.
    pub varied: Vec<(String, Vec<Scalar>)>,
    /// Jinja expressions, to be asked at each task. The answers are in its traits.
    pub conditions: Vec<Arc<str>>,
    /// Whether extra scenarios are to lead to any step, and not just to those that notify.
    pub wants_every_step: bool,
    /// Whether an exploration takes a false condition as undecided, to see all that is written.
    pub doubts_conditions: bool,
    /// How many of a scenario's extra vars are the user's, if not all. Those that a witness adds are no secrets.
    pub users_extra_vars: Option<usize>,
    /// Whether a plain run may take many hosts of a kind as one, as every symbolic trace does.
    pub takes_crowds: bool,
    /// Whether a witness must be a host that the project's inventory allows, even in a run
    /// without that inventory.
    pub keeps_to_inventory: bool,
    /// Set if there are contracts. Hosts whose texts get different answers are not simulated as one.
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
