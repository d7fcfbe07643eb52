//! Steers a simulated run by the results of a real one, step by step.
//!
//! A failure or a decided condition changes all later steps, so a log cannot be compared with a
//! finished trace. Instead, the engine asks an oracle at each step. The answers are recorded as
//! [`Seen`] results, which [`RecordedResults`] returns on a replay.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{EventKind, Location, Reason, Scenario, Seen, Sight, Status, Warning};

pub trait StepOracle {
    /// A run begins. An engine may try several releases in turn.
    fn begin(&mut self);

    /// A play begins. Returns the hosts that stand in for it if there is no inventory.
    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>>;

    /// Called when a host reaches, or may reach, a step. `attempt` simulates the step with an
    /// observed result. The last attempt counts. With no attempt, the forecast applies.
    fn step(&mut self, context: &StepContext<'_>, attempt: &mut dyn FnMut(&Sight) -> Forecast);
}

pub struct StepContext<'a> {
    /// `Task`, `Facts`, `Include` or `Meta`.
    pub kind: EventKind,
    pub is_handler: bool,
    pub step: u32,
    pub host: &'a str,
    /// As in [`Seen`].
    pub task: &'a str,
    pub turn: u32,
    /// The name, rendered as far as it is known.
    pub name: &'a str,
    /// The name as written, with its templates.
    pub written: &'a str,
    pub module: &'a str,
    pub role: Option<&'a str>,
    pub at: &'a Location,
    /// The file of the nearest enclosing `include_tasks`.
    pub included: Option<&'a str>,
    pub registers: Option<&'a str>,
    /// It reports a change each time that it runs.
    pub always_changes: bool,
    pub is_assumed: bool,
    pub forecast: &'a Forecast,
}

/// The predicted result of a step on one host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forecast {
    /// Absent if the host does not come to the step.
    pub status: Option<Status>,
    /// The undecided condition under which the host comes to it.
    pub reached_if: Option<Arc<str>>,
    /// The undecided condition under which the host reaches the step and runs it.
    pub runs_if: Option<Arc<str>>,
    /// Whether a `changed` may turn out to be `ok`.
    pub may_not_change: bool,
    /// Why it is skipped or fails.
    pub reason: Option<Reason>,
}

impl Forecast {
    pub fn is_certain(&self) -> bool {
        self.reached_if.is_none() && self.runs_if.is_none()
    }

    /// Whether the forecast already agrees with the observed result, which then adds nothing.
    pub fn is_as_in(&self, sight: &Sight) -> bool {
        self.status == sight.status
            && (sight.is_tentative || self.is_certain())
            && !self.may_not_change
            && sight.items.is_empty()
    }
}

/// An oracle that replays the `--seen` results of a scenario.
pub struct RecordedResults<'a> {
    scenario: &'a Scenario,
    by_task: BTreeMap<&'a str, Vec<usize>>,
    is_used: Vec<bool>,
    plays: usize,
}

impl<'a> RecordedResults<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let mut by_task = BTreeMap::<_, Vec<_>>::new();
        for (index, seen) in scenario.seen.iter().enumerate() {
            by_task.entry(&*seen.task).or_default().push(index);
        }
        Self { scenario, by_task, is_used: vec![false; scenario.seen.len()], plays: 0 }
    }

    /// The last recorded result that matches this turn.
    pub fn sight(&mut self, context: &StepContext<'_>) -> Option<&'a Sight> {
        let all = &self.scenario.seen;
        let fits = |seen: &Seen| {
            seen.turn == context.turn && seen.hosts.iter().any(|it| it == context.host)
        };
        let index = *self.by_task.get(context.task)?.iter().rfind(|index| fits(&all[**index]))?;
        self.is_used[index] = true;
        Some(&all[index].sight)
    }

    /// A warning about the results that no step has asked for.
    pub fn leftovers(&self) -> Option<Warning> {
        let mut unused = self.scenario.seen.iter().zip(&self.is_used).filter(|it| !it.1);
        let first = unused.next()?.0;
        Some(match unused.count() {
            0 => Warning::UnusedSeen(first.clone()),
            more => Warning::SeveralUnusedSeen { first: first.clone(), more },
        })
    }
}

impl StepOracle for RecordedResults<'_> {
    fn begin(&mut self) {
        self.is_used.fill(false);
        self.plays = 0;
    }

    fn play(&mut self, _: &str, _: &Location, _: bool) -> Option<Vec<String>> {
        let host_lists = &self.scenario.stand_ins;
        self.plays += 1;
        host_lists.get(self.plays - 1).or(host_lists.last()).cloned()
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut dyn FnMut(&Sight) -> Forecast) {
        self.sight(context).map(attempt);
    }
}

/// Records observed results for a scenario. Hosts with equal results at a step share one entry.
#[derive(Default)]
pub struct ResultRecorder {
    pub seen: Vec<Seen>,
    /// The current step, and the index of its first result.
    step: (u32, usize),
}

impl ResultRecorder {
    pub fn add(&mut self, context: &StepContext<'_>, sight: Sight) {
        if self.step.0 != context.step {
            self.step = (context.step, self.seen.len());
        }
        let is_alike = |it: &&mut Seen| {
            it.turn == context.turn && it.sight == sight && it.task == context.task
        };
        let host = context.host.to_owned();
        match self.seen[self.step.1..].iter_mut().find(is_alike) {
            Some(seen) => seen.hosts.push(host),
            None => {
                let task = context.task.to_owned();
                self.seen.push(Seen { task, hosts: vec![host], turn: context.turn, sight });
            }
        }
    }
}
