//! What deploying one revision over another changes. The serialised form is JSON format 1.

use std::fmt;
use std::sync::Arc;

use flushline_source::{Location, Note};
use serde::{Deserialize, Serialize};

use crate::units::Doubt;
use crate::{EventId, Gap, Outcome, Trace};

/// The run of a new revision on hosts that have an old one, and what it changes there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// The new run. Its `gaps`, `files` and `secrets` cover the old revision too.
    pub trace: Trace,
    pub changes: Changes,
}

/// Each list has what the edit causes first, and then what happens in every run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changes {
    pub services: Vec<ServiceChange>,
    pub files: Vec<FileChange>,
    /// The changed tasks and handlers that neither `services` nor `files` shows.
    pub tasks: Vec<TaskChange>,
    pub unmanaged: Vec<UnmanagedFile>,
    pub failures: Vec<Failure>,
    /// The steps that break a contract's `never` or `at-once`.
    #[serde(default)]
    pub breaches: Vec<Breach>,
    /// Why the edit may leave a service stale, besides those in `services`.
    pub doubts: Vec<Doubt>,
    /// The results that change because of the edit, in order.
    pub caused: Vec<EventId>,
    /// Tags, a limit or a start task leave out a part of the new run, which may hold the edit.
    pub is_partial: bool,
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PlanVerdict {
    /// The whole run was followed, and the edit changes nothing.
    NoChange,
    /// The whole run was followed, and the edit leaves no service stale.
    Changes,
    /// The plan has a doubt about a service, a possible failure, or a gap that may hide a change.
    Unproven,
    /// The edit leaves a service stale, certainly or under some condition.
    Stale,
    /// The edit makes a host fail, the engine aborts the run, or the run breaks a contract.
    Fails,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServiceChange {
    /// [`ServiceChange::WHOLE_HOST`] for a reboot.
    pub unit: Arc<str>,
    pub action: ServiceAction,
    /// In the order in which the run reaches them.
    pub hosts: Vec<Arc<str>>,
    /// The most hosts that can be at it together.
    pub at_once: usize,
    /// Whether `at_once` may be too high, because the size of a play's batches is unknown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unknown_serial: bool,
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    /// It also happens when the old revision is run again, and the edit adds no cause of its own.
    pub every_run: bool,
    /// From the edited line to the step that acts on the unit, or that fails to.
    pub because: Vec<Note>,
    /// The first step that does it. For a stale unit, the change that the unit does not load.
    pub event: EventId,
}

impl ServiceChange {
    pub const WHOLE_HOST: &str = "*";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServiceAction {
    Stale,
    Stop,
    Restart,
    Reload,
    Start,
}

/// A path whose state at the end of the run differs from that at the start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub hosts: Vec<Arc<str>>,
    pub path: Arc<str>,
    pub action: FileAction,
    /// Absent where there is no file, or its content is unknown or withheld.
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
    /// What changes besides the text.
    pub details: Vec<Detail>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    pub every_run: bool,
    /// From the edited line to the task.
    pub because: Vec<Note>,
    /// The results that change it, on all of `hosts`.
    pub events: Vec<EventId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileAction {
    /// No run has managed the path before, or a run has removed it.
    Create,
    Change,
    Remove,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Detail {
    pub kind: DetailKind,
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DetailKind {
    /// The path becomes a folder. It has no values.
    Folder,
    Mode,
    Owner,
    Group,
    /// The target of a link.
    Link,
    /// The address that the content comes from, directly or in an archive.
    Source,
    /// A managed line or block of a file whose whole text is not known.
    Lines,
}

/// Why the content of a file is not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Withheld {
    NoLog,
    /// The task has `diff: false`, or the state has `show_changes: false`.
    NoDiff,
    PrivateKey,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskChange {
    pub kind: TaskChangeKind,
    pub name: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    pub hosts: Vec<Arc<str>>,
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    pub every_run: bool,
    pub because: Vec<Note>,
    pub event: EventId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TaskChangeKind {
    Changed,
    /// It does something new, but `changed_when` makes it report no change.
    Unreported,
    /// It is edited, but `creates`, `removes` or `force: false` keeps it from doing anything.
    NotApplied,
}

/// A file that the old revision manages and the new one does not. It stays on the hosts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnmanagedFile {
    pub path: Arc<str>,
    pub hosts: Vec<Arc<str>>,
    /// The task in the old revision.
    #[serde(flatten)]
    pub at: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    pub hosts: Vec<Arc<str>>,
    pub reason: Arc<str>,
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    /// The old revision fails there too.
    pub every_run: bool,
    pub event: EventId,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    /// The contract's reason.
    pub why: String,
    #[serde(flatten)]
    pub excess: Excess,
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    pub event: EventId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Excess {
    Forbidden,
    /// Without an inventory, `found` is what `serial` and `throttle` allow, or `None` for any number.
    TooManyHosts {
        allowed: usize,
        found: Option<usize>,
    },
}

/// Worded to follow "runs".
impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forbidden => f.write_str("although a contract forbids it"),
            Self::TooManyHosts { allowed, found } => {
                let hosts = found.map_or("all".to_owned(), |it| it.to_string());
                write!(f, "on {hosts} hosts at once, although a contract allows {allowed}")
            }
        }
    }
}

impl Breach {
    pub fn is_certain(&self) -> bool {
        self.guard.is_none() && !matches!(self.excess, Excess::TooManyHosts { found: None, .. })
    }
}

impl Plan {
    #[doc(hidden)]
    pub fn new(trace: Trace, changes: Changes) -> Self {
        Self { trace, changes }
    }

    pub fn verdict(&self) -> PlanVerdict {
        let Changes { services, failures, breaches, doubts, .. } = &self.changes;
        let mut failures = failures.iter().filter(|it| !it.every_run);
        if self.trace.outcome == Outcome::Aborted
            || failures.clone().any(|it| it.guard.is_none())
            || breaches.iter().any(Breach::is_certain)
        {
            PlanVerdict::Fails
        } else if services.iter().any(|it| it.action == ServiceAction::Stale && !it.every_run) {
            PlanVerdict::Stale
        } else if failures.next().is_some()
            || !breaches.is_empty()
            || !doubts.is_empty()
            || self.hiding_gaps().next().is_some()
        {
            PlanVerdict::Unproven
        } else if self.has_own_change() {
            PlanVerdict::Changes
        } else {
            PlanVerdict::NoChange
        }
    }

    /// The gaps that may hide a change.
    pub fn hiding_gaps(&self) -> impl Iterator<Item = &Gap> {
        self.trace.gaps.iter().filter(|gap| gap.hides_tasks)
    }

    /// Whether the edit causes anything that running the old revision again would not.
    pub fn has_own_change(&self) -> bool {
        let Changes { services, files, tasks, unmanaged, failures, .. } = &self.changes;
        services.iter().any(|it| !it.every_run)
            || files.iter().any(|it| !it.every_run)
            || tasks.iter().any(|it| !it.every_run)
            || failures.iter().any(|it| !it.every_run)
            || !unmanaged.is_empty()
    }
}
