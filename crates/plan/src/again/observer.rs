//! Notes how each step of a run ends, and keeps the conditions that a log has decided.

use std::collections::{BTreeMap, BTreeSet};

use flushline_trace::oracle::{Forecast, RecordedResults, StepContext, StepOracle};
use flushline_trace::{Assumption, Location, Scenario, Sight, Status, TaskOutcome};

/// A host, a task's name, and how often the host has come to a task of that name.
type Turn = (String, String, u32);

pub(super) struct Observer<'a> {
    pub(super) scenario: &'a Scenario,
    script: RecordedResults<'a>,
    /// Set for the second run.
    earlier: Option<&'a Observer<'a>>,
    steps: BTreeMap<Turn, Observed>,
    /// The names that hold the output of modules, which a second run may find different.
    registered: BTreeSet<String>,
    /// The commands that were assumed to change, and so will again.
    forced_changes: Vec<Assumption>,
}

pub(super) struct Observed {
    pub(super) result: Forecast,
    /// What a log has said about the step.
    pub(super) sight: Option<Sight>,
    /// Whether the step would have run without any recorded results.
    was_foreseen: bool,
}

fn turn(context: &StepContext<'_>) -> Turn {
    (context.host.to_owned(), context.task.to_owned(), context.turn)
}

impl<'a> Observer<'a> {
    pub(super) fn of_first_run(scenario: &'a Scenario) -> Self {
        let (steps, registered, forced_changes) = Default::default();
        let script = RecordedResults::new(scenario);
        Self { scenario, script, earlier: None, steps, registered, forced_changes }
    }

    pub(super) fn of_next_run(&'a self) -> Self {
        Self { earlier: Some(self), ..Self::of_first_run(self.scenario) }
    }

    pub(super) fn observed(&self, context: &StepContext<'_>) -> Option<&Observed> {
        self.steps.get(&turn(context))
    }

    /// The second run's scenario, without its `seen` results.
    pub(super) fn next_scenario(&self) -> Scenario {
        let mut next = self.scenario.clone();
        if !next.check_mode {
            next.assumptions.retain(|it| it.outcome != TaskOutcome::Changed);
            next.givens.retain(|given| !self.reads_output(given));
        }
        next.assumptions.retain(|it| matches!(it.outcome, TaskOutcome::Ok | TaskOutcome::Changed));
        if !next.assumptions.is_empty() {
            next.assumptions.extend(self.forced_changes.iter().cloned());
        }
        next
    }

    fn reads_output(&self, condition: &str) -> bool {
        let mut words = condition.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '.');
        words.any(|word| self.registered.contains(word.split('.').next().unwrap_or(word)))
    }

    /// Whether a step runs, if the first run's log has decided or overruled its condition. That
    /// decision lasts, unless the condition reads a module's output.
    fn lasting_decision(&self, context: &StepContext<'_>) -> Option<Sight> {
        let (past, forecast) = (self.observed(context)?, context.forecast);
        let condition = forecast.runs_if.as_ref().or(forecast.reached_if.as_ref());
        let is_lasting =
            |sight: &&Sight| sight.overrules || condition.is_some_and(|it| !self.reads_output(it));
        let sight = past.sight.as_ref().filter(is_lasting)?;
        if matches!(past.result.status, None | Some(Status::Skipped)) {
            return Some(sight.clone());
        }
        let has_run = |status: &Status| matches!(status, Status::Ok | Status::Changed);
        // A step that runs only because the log says so has no forecast, and has done its work.
        let by_log = past
            .result
            .status
            .filter(has_run)
            .map(|it| if context.always_changes { it } else { Status::Ok });
        Some(Sight {
            is_tentative: sight.is_tentative,
            overrules: sight.overrules && !past.was_foreseen,
            ..Sight::certain(Some(forecast.status.filter(has_run).or(by_log)?))
        })
    }
}

impl StepOracle for Observer<'_> {
    fn begin(&mut self) {
        *self = Self { earlier: self.earlier, ..Self::of_first_run(self.scenario) };
    }

    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>> {
        self.script.play(name, at, has_batches)
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut dyn FnMut(&Sight) -> Forecast) {
        let sight = match self.earlier {
            Some(earlier) => earlier.lasting_decision(context),
            None => self.script.sight(context).cloned(),
        };
        let result = sight.as_ref().map_or_else(|| context.forecast.clone(), attempt);
        self.registered.extend(context.registers.map(str::to_owned));
        if context.is_assumed && context.always_changes && result.status == Some(Status::Changed) {
            let target = format!("{}@{}", context.at, context.host);
            self.forced_changes.push(Assumption { target, outcome: TaskOutcome::Changed });
        }
        let was_foreseen = matches!(context.forecast.status, Some(Status::Ok | Status::Changed));
        self.steps.insert(turn(context), Observed { result, sight, was_foreseen });
    }
}
