//! Lets what is known of a real run steer a simulated one, step by step.
//!
//! A failure or a settled condition changes all that follows, so a log cannot be laid beside a
//! finished trace. The engine asks as it goes instead. The answers are written down as
//! [`Seen`] results, which a [`RecordedResults`] gives again when the scenario is replayed.

use crate::{Reason, Warning};
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{EventKind, Location, Scenario, Seen, Sight, Status};

pub trait StepOracle {
    /// A run begins. An engine may try several releases in turn.
    fn begin(&mut self);

    /// A play begins. Returns the hosts that stand in for it if there is no inventory.
    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>>;

    /// A host comes, or may come, to a step. `attempt` says how the step goes with a sight. The last
    /// attempt counts, and with none the step goes as forecast.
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
    /// Rendered as far as it is known.
    pub name: &'a str,
    /// With its templates.
    pub written: &'a str,
    pub module: &'a str,
    pub role: Option<&'a str>,
    pub at: &'a Location,
    /// The file that the nearest include of tasks brought.
    pub included: Option<&'a str>,
    pub registers: Option<&'a str>,
    /// It reports a change each time that it runs.
    pub always_changes: bool,
    pub is_assumed: bool,
    pub forecast: &'a Forecast,
}

/// How a step goes on one host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forecast {
    /// Absent if the host does not come to the step.
    pub status: Option<Status>,
    /// The undecided condition under which the host comes to it.
    pub reached_if: Option<Arc<str>>,
    /// The undecided condition under which it comes to it and runs it.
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

    /// Whether a sight would add nothing to it.
    pub fn is_as_in(&self, sight: &Sight) -> bool {
        self.status == sight.status
            && (sight.is_tentative || self.is_certain())
            && !self.may_not_change
            && sight.items.is_empty()
    }
}

/// What a scenario says was seen.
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

    /// The last that speaks of this turn.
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
        let casts = &self.scenario.stand_ins;
        self.plays += 1;
        casts.get(self.plays - 1).or(casts.last()).cloned()
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut dyn FnMut(&Sight) -> Forecast) {
        self.sight(context).map(attempt);
    }
}

/// Writes sights down as a scenario has them, with the hosts that agree at a step in one result.
#[derive(Default)]
pub struct ResultRecorder {
    pub seen: Vec<Seen>,
    /// The step at hand, and where its results start.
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
