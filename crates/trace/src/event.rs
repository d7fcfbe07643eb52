use std::sync::Arc;

use flushline_guard::Formula;
use flushline_source::Location;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use crate::units::UnitChange;
use crate::{Effect, Reason, ReasonKind};

/// An index into [`Trace::events`](crate::Trace::events).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EventId(pub usize);

/// An index into [`Trace::handlers`](crate::Trace::handlers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HandlerId(pub usize);

/// The role, block, import or include that brought a step into the run, as an index into
/// [`Trace::origins`](crate::Trace::origins).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OriginId(pub usize);

/// One thing that happened on one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    pub kind: EventKind,
    /// Hosts that do the same thing together share a step. Steps count up from 1.
    pub step: u32,
    /// Absent only on a play.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Arc<str>>,
    /// The hosts that the step is delegated to. A loop can have several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegates: Vec<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The step's name, or the text that a notification sends.
    pub name: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    /// The undecided condition under which this happens. Absent when it is certain.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
    /// What must hold as well for a `changed` result to be changed rather than ok.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_if: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<Arc<str>>,
    /// The ID of a state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Arc<str>>,
    /// What a state calls: `service.running`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<Arc<str>>,
    /// For a notification in Salt: the requisite that carries it, such as `watch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requisite: Option<Arc<str>>,
    /// The role of a task, or the SLS of a state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<OriginId>,
    /// Why it has its status, unless the reason is a false condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
    /// The same reason, for programs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<ReasonKind>,
    /// The condition that skipped it, or that may skip it when the guard does not hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped_by: Option<Arc<FalseCondition>>,
    /// The handler copy that ran or was lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handler: Option<HandlerId>,
    /// The result that sent a notification, or that caused a loss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<EventId>,
    /// What became of a notification: one fate for each handler it reached, or several when the
    /// fate is undecided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fates: Vec<Fate>,
    /// What a task or handler does to its host, as far as we know its module.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
    /// The states that it leaves units in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub units: Vec<UnitChange>,
}

impl Event {
    pub fn new(kind: EventKind, step: u32, name: Arc<str>, at: Location) -> Self {
        Self {
            kind,
            step,
            host: None,
            status: None,
            name,
            at,
            guard: None,
            changed_if: None,
            module: None,
            id: None,
            function: None,
            requisite: None,
            delegates: Vec::new(),
            role: None,
            via: None,
            reason: None,
            cause: None,
            skipped_by: None,
            handler: None,
            source: None,
            fates: Vec::new(),
            effects: Vec::new(),
            units: Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn set_reason(&mut self, reason: Option<&Reason>) {
        self.reason = reason.map(|it| it.to_string().into());
        self.cause = reason.map(ReasonKind::from);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    /// The start of a play, or of one of its batches.
    Play,
    Facts,
    Task,
    Handler,
    /// The start of a role that was applied when the play was loaded, under a condition.
    Import,
    Include,
    Meta,
    Notify,
    Flush,
    /// A notification that was still pending when its play ended.
    Lost,
    /// A step of an orchestration, on one of the minions that it targets.
    MinionStep,
    /// A state that such a step applies.
    MinionTask,
    MinionHandler,
}

impl EventKind {
    /// Whether it is the result of work, and not control flow.
    pub fn is_result(self) -> bool {
        use EventKind::{Handler, MinionHandler, MinionStep, MinionTask, Task};
        matches!(self, Task | Handler | MinionStep | MinionTask | MinionHandler)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Ok,
    Changed,
    Skipped,
    Failed,
    /// Failed, but the host carries on.
    Ignored,
    Unreachable,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A condition that was false, with the line that it came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FalseCondition {
    pub condition: Arc<str>,
    #[serde(flatten)]
    pub at: Location,
    /// The statement that passed the condition down. Absent when it is the step's own.
    pub inherited_from: Option<OriginId>,
    pub values: Vec<ValueRead>,
}

/// An undecided condition, as text and as a tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    #[serde(rename = "if")]
    pub text: Arc<str>,
    pub formula: Formula,
}

/// A variable in a `when` that an extra variable could override.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConditionVariable {
    pub name: String,
    /// If the condition uses it as a switch, the value that makes the condition false.
    pub false_if: Option<bool>,
    /// The task, block, import or include that has the `when`.
    #[serde(flatten)]
    pub at: Location,
}

/// A variable that a condition read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueRead {
    pub name: String,
    /// As Jinja would write it, cut short if it is long.
    pub value: String,
    /// The kind of place that set it: "role defaults".
    pub from: String,
    #[serde(flatten)]
    pub at: Option<Location>,
}

impl ValueRead {
    /// `from` for a magic variable, which no user can set.
    pub const FROM_ENGINE: &str = "Ansible";
}

/// How a notification ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fate {
    pub fate: FateKind,
    /// Absent when no handler answers to the notification.
    pub handler: Option<HandlerId>,
    /// The flush that picked the notification up.
    pub flush: Option<EventId>,
    /// The handler's result, or the loss.
    pub event: Option<EventId>,
    /// What must hold for this fate, given that the notification was sent.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
}

/// Ordered from best to worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FateKind {
    Ran,
    /// A `run_once` handler ran on another host instead.
    RanElsewhere,
    /// The simulation stopped at a limit while the handler was due. The real run goes on.
    Pending,
    Skipped,
    Failed,
    Lost,
    /// No handler has that name or listens to that topic.
    Unmatched,
}
