//! Records each step's result in a first run, and derives the results of a second run from that.

use std::collections::{BTreeMap, BTreeSet};

use flushline_trace::oracle::{Forecast, RecordedResults, ResultRecorder, StepContext, StepOracle};
use flushline_trace::{Assumption, EventKind, Location, Scenario, Sight, Status, TaskOutcome};

type Attempt<'a> = dyn FnMut(&Sight) -> Forecast + 'a;

pub(super) struct FirstRun<'a> {
    scenario: &'a Scenario,
    script: RecordedResults<'a>,
    steps: BTreeMap<Turn, Past<'a>>,
    /// The names that hold the output of modules, which a second run may find different.
    registered: BTreeSet<String>,
    /// The commands that were assumed to change, and so will again.
    forced_changes: Vec<Assumption>,
}

type Turn = (String, String, u32);

struct Past<'a> {
    status: Option<Status>,
    sight: Option<&'a Sight>,
    /// Whether the step would have run without any recorded results.
    was_foreseen: bool,
}

fn turn(context: &StepContext<'_>) -> Turn {
    (context.host.to_owned(), context.task.to_owned(), context.turn)
}

impl<'a> FirstRun<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        let (steps, registered, forced_changes) = Default::default();
        Self { scenario, script: RecordedResults::new(scenario), steps, registered, forced_changes }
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
}

impl StepOracle for FirstRun<'_> {
    fn begin(&mut self) {
        *self = Self::new(self.scenario);
    }

    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>> {
        self.script.play(name, at, has_batches)
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut Attempt<'_>) {
        let sight = self.script.sight(context);
        let status = sight.map_or(context.forecast.status, |sight| attempt(sight).status);
        self.registered.extend(context.registers.map(str::to_owned));
        if context.is_assumed && context.always_changes && status == Some(Status::Changed) {
            let target = format!("{}@{}", context.at, context.host);
            self.forced_changes.push(Assumption { target, outcome: TaskOutcome::Changed });
        }
        let was_foreseen = matches!(context.forecast.status, Some(Status::Ok | Status::Changed));
        self.steps.insert(turn(context), Past { status, sight, was_foreseen });
    }
}

pub(super) struct SecondRun<'a> {
    first: FirstRun<'a>,
    pub(super) transcript: ResultRecorder,
}

impl<'a> SecondRun<'a> {
    pub(super) fn new(first: FirstRun<'a>) -> Self {
        Self { first, transcript: ResultRecorder::default() }
    }

    fn sight(&self, context: &StepContext<'_>) -> Option<Sight> {
        let (past, forecast) = (self.first.steps.get(&turn(context))?, context.forecast);
        let condition = forecast.runs_if.as_ref().or(forecast.reached_if.as_ref());
        // A condition decided or overruled by a log stays so, unless it reads a module's output.
        let lasting = past.sight.filter(|sight| {
            sight.overrules || condition.is_some_and(|it| !self.first.reads_output(it))
        });
        let has_state = context.kind == EventKind::Task && !self.first.scenario.check_mode;
        let status = match past.status {
            None | Some(Status::Skipped) => return lasting.cloned(),
            Some(Status::Changed) if has_state && !context.always_changes => Status::Ok,
            Some(status @ (Status::Ok | Status::Changed)) => status,
            // The step failed in the first run, so it still has its work to do.
            Some(_) => forecast.status.filter(|it| matches!(it, Status::Ok | Status::Changed))?,
        };
        Some(Sight {
            is_tentative: lasting.is_none_or(|sight| sight.is_tentative),
            overrules: lasting.is_some_and(|sight| sight.overrules) && !past.was_foreseen,
            ..Sight::certain(Some(status))
        })
    }
}

impl StepOracle for SecondRun<'_> {
    fn begin(&mut self) {
        self.first.script.begin();
        self.transcript = ResultRecorder::default();
    }

    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>> {
        self.first.play(name, at, has_batches)
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut Attempt<'_>) {
        let Some(sight) = self.sight(context) else { return };
        let is_moot = context.forecast.status == Some(Status::Skipped) && sight.is_tentative;
        if !is_moot && !context.forecast.is_as_in(&sight) {
            attempt(&sight);
            self.transcript.add(context, sight);
        }
    }
}
