//! The state of each unit on each host, as it follows from the effects of a run.
//!
//! Every unit is taken to have been running before, since that is when a missed restart does harm.

mod follow;
mod owners;

use std::sync::Arc;

use flushline_guard::Guard;
use serde::{Deserialize, Serialize};

pub use follow::follow;
pub use owners::{are_of_a_kind, configures, unit_defined_by};

use crate::EventId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum UnitState {
    Running,
    /// Running, but without what has changed since it was started.
    Stale,
    Stopped,
    Masked,
}

/// The state that a step leaves a unit in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnitChange {
    pub unit: Arc<str>,
    pub state: UnitState,
    /// What must hold as well, given that the step runs.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
}

/// A unit that is still stale when the run ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StaleUnit {
    pub host: Arc<str>,
    pub unit: Arc<str>,
    /// The first of the surest changes that it has not taken up.
    pub since: EventId,
    /// What must hold as well, given that this change is made.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
}

/// A unit that is stale or masked because of one step, as the rules see it.
#[derive(Clone, Debug)]
pub struct Condition {
    pub unit: Arc<str>,
    pub state: UnitState,
    pub since: EventId,
    pub when: Guard,
}
