//! The result of a comparison. The serialised form of these types is JSON format 1.

use std::sync::Arc;

use flushline_source::origin::Secret;
use flushline_trace::{Event, FateKind, Gap, Location, Note, Outcome, Release};
use serde::{Deserialize, Serialize};

use super::run::IndexedRun;
use crate::Remark;

/// The handlers whose fate or order differs between two runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diff {
    pub format: u32,
    /// Whether both runs were simulated to their end on every host, with no gap. If not, an empty
    /// list of `handlers` does not mean that nothing has changed.
    #[serde(default)]
    pub complete: bool,
    pub before: Side,
    pub after: Side,
    /// The handlers that changed, sorted by their most important change and then in run order.
    pub handlers: Vec<HandlerDiff>,
    /// How many other handlers are notified, and have the same fate on both sides.
    pub unchanged: usize,
    /// Whether a deploy reads anything that differs between the sides. Only a plan says what that
    /// changes on the hosts.
    #[serde(default)]
    pub files_differ: bool,
}

/// One of the two runs, and how far it can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Side {
    /// Where its files came from: "revision v1.2".
    pub label: String,
    pub entry: Arc<str>,
    pub engine: Release,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Note>,
    pub hosts: Vec<Arc<str>>,
    pub stand_in: bool,
    /// The failures that no `rescue` handles. The outcome may still be `completed`.
    pub failures: Vec<Failure>,
    /// Whether the condition of some turn is too long to print, so that it cannot be compared.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abridged: bool,
    pub gaps: Vec<Gap>,
    pub warnings: Vec<String>,
    /// The files that were read, for `flushline::mask`.
    #[serde(skip)]
    pub files: Vec<Arc<str>>,
    #[serde(skip)]
    pub secrets: Vec<Secret>,
}

impl Side {
    pub(super) fn new(label: &str, run: &IndexedRun<'_>) -> Self {
        let trace = run.timeline.trace();
        Self {
            label: label.to_owned(),
            entry: trace.entry.clone(),
            engine: trace.engine.clone(),
            outcome: trace.outcome,
            error: trace.error.clone(),
            hosts: trace.hosts.clone(),
            stand_in: trace.stand_in,
            failures: run.failures(),
            abridged: run.has_abridged_guard(),
            gaps: trace.gaps.clone(),
            warnings: trace.warnings.clone(),
            files: trace.files.clone(),
            secrets: trace.secrets.clone(),
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        let is_cut_short = self.error.is_some() || !self.failures.is_empty();
        !is_cut_short && self.gaps.is_empty() && !self.hosts.is_empty() && !self.abridged
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    #[serde(flatten)]
    pub step: Landmark,
    pub hosts: Vec<Arc<str>>,
    pub reason: Option<Arc<str>>,
}

/// A handler, or a notified name that matches no handler. The later side's version is preferred.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HandlerDiff {
    pub name: Arc<str>,
    pub role: Option<Arc<str>>,
    #[serde(flatten)]
    pub at: Option<Location>,
    pub changes: Vec<Change>,
}

/// One difference in one turn of a handler, on all the hosts that agree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    #[serde(flatten)]
    pub kind: ChangeKind,
    pub hosts: Vec<Arc<str>>,
    pub before: Option<Turn>,
    pub after: Option<Turn>,
    /// Why one side lacks the turn. The line numbers belong to that side.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent_because: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ChangeKind {
    /// The turn ends in another way.
    Fate,
    NoLongerNotified,
    NewlyNotified,
    /// The handler has one turn less, and keeps others.
    FewerTurns(Runs),
    /// The handler has one turn more than before.
    MoreTurns(Runs),
    /// A handler of the same name in another role takes the turn.
    Definition,
    /// Another flush runs the handler, or other tasks come before the same flush.
    Flush(Passed),
    /// The undecided condition differs. These are the terms, joined by `and`, that the other
    /// side's condition does not imply.
    Condition {
        added: Vec<String>,
        removed: Vec<String>,
    },
    /// The handler has changed places with other handlers.
    Order(Passed),
    /// An abort or a failure ends one side before it comes to this turn.
    Unreached,
}

impl ChangeKind {
    /// The sort key. The most important change has the lowest rank.
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Fate => 0,
            Self::NoLongerNotified => 1,
            Self::NewlyNotified => 2,
            Self::FewerTurns(_) | Self::MoreTurns(_) => 3,
            Self::Definition => 4,
            Self::Flush(_) => 5,
            Self::Condition { .. } => 6,
            Self::Order(_) => 7,
            Self::Unreached => 8,
        }
    }
}

/// How often a handler runs on a host in the whole run, undecided runs included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs {
    pub runs_before: usize,
    pub runs_after: usize,
}

/// The steps that a turn has passed, in the order and with the lines of the later side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passed {
    /// The steps that came before the turn and now come after it.
    pub now_precedes: Vec<Landmark>,
    /// The steps that came after the turn and now come before it.
    pub now_follows: Vec<Landmark>,
}

impl Passed {
    pub(super) fn is_empty(&self) -> bool {
        self.now_precedes.is_empty() && self.now_follows.is_empty()
    }
}

/// One time that a handler is due, however many notifications led to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    pub fate: FateKind,
    /// The undecided condition under which this happens. Absent when it is certain.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    /// `None` if no handler matches the notified name.
    pub handler: Option<Landmark>,
    pub play: Landmark,
    /// The first step that is sure to notify it, or else the first that may.
    pub notifier: Landmark,
    pub flush: Option<Flush>,
    /// Why it does not run, or may not.
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flush {
    #[serde(flatten)]
    pub step: Landmark,
    /// Whether the engine adds the flush by itself. Its line is then the play's.
    pub implicit: bool,
}

/// A play, a task or a handler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmark {
    pub name: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Arc<str>>,
    #[serde(flatten)]
    pub at: Location,
}

impl From<&Event> for Landmark {
    fn from(event: &Event) -> Self {
        Self { name: event.name.clone(), role: event.role.clone(), at: event.at.clone() }
    }
}

/// A sentence, with its line if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    pub text: String,
    #[serde(flatten)]
    pub at: Option<Location>,
}

impl From<Remark> for Reason {
    fn from(remark: Remark) -> Self {
        Self { text: remark.text.to_string(), at: remark.places.into_iter().next() }
    }
}
