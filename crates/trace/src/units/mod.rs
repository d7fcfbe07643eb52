//! The state of each unit on each host, as it follows from the effects of a run, and the verdict
//! on services that follows from that.
//!
//! Every unit is taken to have been running before, since that is when a missed restart does harm.

mod commands;
mod conditions;
mod follow;
mod handlers;
mod host;
mod leftover;
mod owners;
mod states;
mod verdict;

use std::sync::Arc;

use flushline_guard::Guard;
use serde::{Deserialize, Serialize};

pub use commands::is_harmless_command;
pub use follow::follow;
pub use leftover::Leftover;
pub use owners::{are_of_a_kind, configures, unit_defined_by};
pub use verdict::{Doubt, DoubtKind, ServiceVerdict, Services};

use crate::{Deed, EffectKind, EventId};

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

/// What makes a running unit take up a change. Each also does the work of those before it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    Reload,
    #[default]
    Restart,
    /// A daemon-reload, and then a restart.
    DaemonReload,
}

/// A unit that is still stale when the run ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StaleUnit {
    pub host: Arc<str>,
    pub unit: Arc<str>,
    /// The first of the surest changes that it has not taken up. If an earlier run made the change,
    /// this is the host's first event.
    pub since: EventId,
    /// What must hold as well, given that this change is made.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    #[serde(default)]
    pub needs: Remedy,
    /// A reload or restart that came after the change, but was not enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub despite: Option<EventId>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_earlier_run: bool,
}

/// A unit that is stale or masked because of one step, as the rules see it.
#[derive(Clone, Debug)]
pub struct Condition {
    pub unit: Arc<str>,
    pub state: UnitState,
    pub since: EventId,
    pub when: Guard,
}

impl EffectKind {
    /// Whether it makes a unit give up what it ran with before.
    pub fn renews(self) -> bool {
        matches!(self, Self::Restarts | Self::Reloads | Self::Stops | Self::Reboots)
    }
}

/// What an engine knows about services at one step, besides the step's effects.
#[derive(Clone, Debug, Default)]
pub struct ServiceHints {
    /// The module and arguments of a step that may act on a service in a way that is not known.
    pub opaque_call: Option<Arc<str>>,
    /// The restarts of the tasks whose `when` reads this step's result.
    pub gated_restarts: Vec<Deed>,
    /// On a host's last step of a play: what the tasks and handlers that did not run would do.
    pub unrun: Vec<Deed>,
    /// The step changes a file on another managed host.
    pub writes_on_delegate: bool,
    /// The step starts a unit and has found it stopped.
    pub finds_unit_stopped: bool,
    /// The step only reports what it would change, as in check mode.
    pub is_dry_run: bool,
}
