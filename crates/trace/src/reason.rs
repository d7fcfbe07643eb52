//! Why a step ended as it did. Engines pass a [`Reason`], and only this file puts it into words.

use std::sync::Arc;

use flushline_source::{Location, Note};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants};

use crate::Status;

/// Why a step was skipped, failed or was lost, or what is special about the start of a play.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Display, EnumDiscriminants)]
#[strum_discriminants(
    name(ReasonKind),
    derive(Hash, Serialize, Deserialize),
    serde(rename_all = "kebab-case"),
    non_exhaustive,
    doc = "The reason of an event, for programs. The JSON reference lists these names."
)]
pub enum Reason {
    // The start of a play.
    #[strum(to_string = "no host matches")]
    NoHosts,
    #[strum(to_string = "batch {number} of {count}")]
    Batch { number: usize, count: usize },
    #[strum(to_string = "batch {number} of {count}, and {more} more like it")]
    Batches { number: usize, count: usize, more: usize },

    // A task is skipped.
    #[strum(to_string = "`{0}` is false")]
    ConditionFalse(Arc<str>),
    #[strum(to_string = "its loop has no items")]
    EmptyLoop,
    #[strum(to_string = "the module does not run in check mode")]
    CheckMode,
    #[strum(to_string = "its verbosity is higher than the run's")]
    Verbosity,
    #[strum(to_string = "it was seen to be skipped")]
    SeenSkipped,
    #[strum(to_string = "it was not seen to run")]
    NotSeen,

    // A task fails.
    /// A module, a template or the engine fails with this message.
    #[strum(to_string = "{0}")]
    Error(Arc<str>),
    #[strum(to_string = "{message}")]
    UndefinedVariable { name: Arc<str>, is_in_condition: bool, message: Arc<str> },
    #[strum(to_string = "failed_when is true")]
    FailedWhen,
    #[strum(to_string = "'until' is still false when the retries run out")]
    OutOfRetries,
    #[strum(to_string = "it is assumed to fail")]
    AssumedFailed,
    #[strum(to_string = "it was seen to fail")]
    SeenFailed,
    #[strum(to_string = "it is assumed to be unreachable")]
    AssumedUnreachable,
    #[strum(to_string = "it was seen to be unreachable")]
    SeenUnreachable,

    // A notification is lost.
    #[strum(to_string = "the host fails at '{task}'")]
    HostFailed { task: Arc<str> },
    #[strum(to_string = "the host fails at an include, because of {0}")]
    IncludeFailed(String),
    #[strum(to_string = "'{task}' runs once for all hosts, and fails on {host}")]
    RunOnceFailed { task: Arc<str>, host: Arc<str> },
    #[strum(to_string = "the host is unreachable")]
    HostUnreachable,
    #[strum(to_string = "{host} has the result `{status}`, and any_errors_fatal is set")]
    AnyErrorsFatal { host: Arc<str>, status: Status },
    #[strum(
        to_string = "{failed} of {hosts} hosts have failed, which is more than max_fail_percentage allows"
    )]
    MaxFailPercentage { failed: usize, hosts: usize },
    #[strum(to_string = "a handler fails on {host}, the first host of the flush")]
    FlushFailed { host: Arc<str> },
    #[strum(to_string = "meta: {action} ends the play for the host before the next flush")]
    PlayEnded { action: String },
    #[strum(to_string = "the run aborts at {0}")]
    RunAborted(Location),
    #[strum(to_string = "it notifies itself, and this release drops that notification")]
    NotifiesItself,
    #[strum(to_string = "a handler notifies it during the last flush, after its turn has passed")]
    NotifiedTooLate,
    #[strum(to_string = "no later flush runs it")]
    NoFlush,
    /// The notification is not lost: the real run goes on.
    #[strum(to_string = "the simulation stops at a limit")]
    SimulationStopped,

    // Salt.
    #[strum(to_string = "it is skipped by its unless, onlyif or creates")]
    HeldBack,
    #[strum(to_string = "no target of its prereq is about to change")]
    PrereqUnchanged,
    #[strum(to_string = "no failure triggers its onfail")]
    OnfailUnused,
    #[strum(to_string = "no target of its onchanges has changed")]
    OnchangesUnchanged,
    #[strum(to_string = "the target of its `{requisite}`, '{state}', has failed")]
    RequisiteFailed { requisite: Arc<str>, state: String },
    #[strum(to_string = "the target '{target}' of {requisite} matches no state")]
    UnmatchedTarget { target: String, requisite: String },
    #[strum(to_string = "Salt finds its requisites to be recursive")]
    RecursiveRequisites,
    #[strum(
        to_string = "Salt finds its requisites to be recursive, as the target of its prereq is skipped"
    )]
    PrereqTargetSkipped,
    #[strum(
        to_string = "it only runs in test mode, as '{state}' has a prereq on it and has failed"
    )]
    PrereqFailed { state: String },
    #[strum(to_string = "Salt cannot trigger a watch for service.{function}")]
    UnwatchableFunction { function: String },
    #[strum(to_string = "the module {module} has no mod_watch")]
    NoModWatch { module: String },
    #[strum(to_string = "the module {module} has no mod_watch, so its watch only sets the order")]
    WatchOnlyOrders { module: String },
    #[strum(to_string = "the state reports a change itself, so Salt does not call mod_watch")]
    ChangedItself,
    #[strum(to_string = "after the failure of {state}, it is skipped")]
    SkippedAfterFailure { state: String },
    #[strum(to_string = "after the failure of {state}, the flag {flag} stays set")]
    FlagStaysSet { state: String, flag: String },
    #[strum(to_string = "it fails on {minions}")]
    MinionsFailed { minions: String },
    #[strum(to_string = "its target matches no minion that responds")]
    NoMinion,
    #[strum(to_string = "Salt refuses its states: {0}")]
    StatesRefused(Note),
}

impl Reason {
    pub fn error(message: impl ToString) -> Self {
        Self::Error(message.to_string().into())
    }
}
