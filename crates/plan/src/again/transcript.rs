//! Writes the results of a run on hosts with a state as the `--seen` flags of an ordinary scenario.

use flushline_trace::oracle::{Forecast, RecordedResults, ResultRecorder, StepContext, StepOracle};
use flushline_trace::{EventKind, Location, Sight, Status};

use super::observer::Observer;

pub(super) struct Transcript<'a> {
    first: &'a Observer<'a>,
    second: &'a Observer<'a>,
    script: RecordedResults<'a>,
    pub(super) results: ResultRecorder,
}

impl<'a> Transcript<'a> {
    pub(super) fn new(first: &'a Observer<'a>, second: &'a Observer<'a>) -> Self {
        let script = RecordedResults::new(first.scenario);
        Self { first, second, script, results: ResultRecorder::default() }
    }

    fn sight(&self, context: &StepContext<'_>) -> Option<Sight> {
        let observed = self.second.observed(context)?;
        let result = &observed.result;
        let status = match result.status {
            // A flag cannot say "may change". A task that the first run has done is taken to have
            // nothing left to do, which never hides a restart that is still missing.
            Some(Status::Changed) if result.may_not_change && self.has_done(context) => Status::Ok,
            Some(Status::Changed) if result.may_not_change => return observed.sight.clone(),
            Some(status @ (Status::Ok | Status::Changed | Status::Skipped)) => status,
            _ => return observed.sight.clone(),
        };
        Some(Sight {
            is_tentative: !result.is_certain(),
            overrules: observed.sight.as_ref().is_some_and(|it| it.overrules),
            ..Sight::certain(Some(status))
        })
    }

    fn has_done(&self, context: &StepContext<'_>) -> bool {
        let status = self.first.observed(context).and_then(|it| it.result.status);
        context.kind == EventKind::Task
            && !self.first.scenario.check_mode
            && matches!(status, Some(Status::Ok | Status::Changed))
    }
}

impl StepOracle for Transcript<'_> {
    fn begin(&mut self) {
        self.script.begin();
        self.results = ResultRecorder::default();
    }

    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>> {
        self.script.play(name, at, has_batches)
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut dyn FnMut(&Sight) -> Forecast) {
        let Some(sight) = self.sight(context) else { return };
        let is_moot = context.forecast.status == Some(Status::Skipped) && !sight.overrules;
        if !is_moot && !context.forecast.is_as_in(&sight) {
            attempt(&sight);
            self.results.add(context, sight);
        }
    }
}
