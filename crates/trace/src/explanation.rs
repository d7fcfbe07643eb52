//! The engine's rules that explain a surprising order, count or set of hosts.

use std::sync::Arc;

use flushline_source::Location;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants};

use crate::Trace;

#[derive(Clone, Debug, Display, EnumDiscriminants)]
#[strum_discriminants(
    name(ExplanationKind),
    derive(Serialize, Deserialize),
    serde(rename_all = "kebab-case"),
    non_exhaustive,
    doc = "Which rule an [`Explanation`] gives."
)]
pub enum EngineRule {
    #[strum(
        to_string = "'{first}' runs before '{second}', although it is notified later: handlers run in the order in which they are defined"
    )]
    DefinitionOrder { first: Arc<str>, second: Arc<str> },
    #[strum(
        to_string = "'{task}' has `run_once`, so it notifies its handlers only for the first host of each batch"
    )]
    RunOnceNotifier { task: Arc<str> },
    #[strum(
        to_string = "'{handler}' has `run_once`, so it runs on only one host of each batch, however many hosts notify it"
    )]
    RunOnceHandler { handler: Arc<str> },
    #[strum(
        to_string = "the play has {batches} batches, and each batch runs its own handlers, even those with `run_once`"
    )]
    OncePerBatch { batches: usize },
    #[strum(
        to_string = "'{handler}' is delegated to {delegate}, and runs there once for each of the {hosts} hosts that notify it"
    )]
    DelegatedHandler { handler: Arc<str>, delegate: Arc<str>, hosts: usize },
    #[strum(
        to_string = "'{task}' is a loop, so if any item changes, it notifies the handlers of all its items"
    )]
    LoopNotifiesAll { task: Arc<str> },
    #[strum(
        to_string = "the tags leave out this flush, so handlers wait for the next one; add `tags: always` to keep it"
    )]
    FlushLeftOutByTags,
    #[strum(
        to_string = "Ansible ignores the `rescue` and `always` of a block of handlers, so they do not run even if '{handler}' fails"
    )]
    HandlerRescueIgnored { handler: Arc<str> },
    #[strum(
        to_string = "the rollout stops after batch {batch} of {batches}, and never reaches {hosts}"
    )]
    RolloutStopped { batch: usize, batches: usize, hosts: String },
    #[strum(
        to_string = "a failure in the previous play ends the whole run, so this play and all later ones never start"
    )]
    RunStopped,
    #[strum(
        to_string = "'{state}' runs because the target of its `onfail`, '{target}', has failed"
    )]
    OnfailRuns { state: Arc<str>, target: Arc<str> },
    #[strum(
        to_string = "'{state}' has `require` on '{target}', which only sets the order; with `watch`, a change would restart the service"
    )]
    RequireOnlyOrders { state: Arc<str>, target: Arc<str> },
    #[strum(
        to_string = "'{handler}' behaves differently in {releases}; see how with `flushline diff --against-version {nearest}`"
    )]
    OtherRelease { handler: Arc<str>, releases: String, nearest: String },
}

/// One sentence that gives the engine's rule behind something in the run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    pub kind: ExplanationKind,
    #[serde(flatten)]
    pub at: Location,
    pub text: String,
}

/// A variable without which the run does not get going.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NeededVariable {
    pub name: String,
    /// The play or task that needs it.
    #[serde(flatten)]
    pub at: Location,
    /// Values that the project's inventory or conditions suggest.
    pub values: Vec<String>,
}

impl Trace {
    /// Adds an explanation, unless the rule is already given for this line or for enough others.
    #[doc(hidden)]
    pub fn explain(&mut self, at: &Location, rule: &EngineRule) {
        let kind = ExplanationKind::from(rule);
        let limit = if kind == ExplanationKind::DefinitionOrder { 1 } else { 3 };
        let known = || self.explanations.iter().filter(|it| it.kind == kind);
        if known().count() < limit && known().all(|it| it.at != *at) {
            self.explanations.push(Explanation { kind, at: at.clone(), text: rule.to_string() });
        }
    }
}
