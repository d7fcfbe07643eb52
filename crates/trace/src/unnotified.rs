//! Handlers that a task of the run names, but that nothing notifies.

use std::sync::Arc;

use flushline_source::{Location, Note};
use serde::{Deserialize, Serialize};

use crate::Status;

/// One handler, on the hosts where it is never notified for the same reasons.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unnotified {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    pub hosts: Vec<Arc<str>>,
    pub notifiers: Vec<Notifier>,
}

/// A task that names a handler and does not notify it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Notifier {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    pub cause: NotifierCause,
    /// Its step. A task that does not run has the step of its play.
    pub step: u32,
    /// Why it can never report a change, or why it is not reached, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub because: Option<Note>,
}

/// Why a task does not notify. The more surprising causes come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NotifierCause {
    /// It fails, and `ignore_errors` lets the host go on.
    Ignored,
    /// In Salt: it changes only as a listener, after the last state.
    ChangedAsListener,
    Failed,
    Unreachable,
    /// It runs on another host only.
    RunOnce,
    Ok,
    LeftOutByTags,
    Skipped,
    NotReached,
}

impl NotifierCause {
    /// `None` for a change, which does notify.
    pub fn of(status: Status) -> Option<Self> {
        match status {
            Status::Changed => None,
            Status::Ok => Some(Self::Ok),
            Status::Skipped => Some(Self::Skipped),
            Status::Failed => Some(Self::Failed),
            Status::Ignored => Some(Self::Ignored),
            Status::Unreachable => Some(Self::Unreachable),
        }
    }

    /// Whether the task has a result on the host.
    pub fn has_result(self) -> bool {
        !matches!(self, Self::RunOnce | Self::LeftOutByTags | Self::NotReached)
    }
}

impl Unnotified {
    #[doc(hidden)]
    pub fn new(
        name: Arc<str>,
        at: Location,
        hosts: Vec<Arc<str>>,
        notifiers: Vec<Notifier>,
    ) -> Self {
        Self { name, at, hosts, notifiers }
    }
}
