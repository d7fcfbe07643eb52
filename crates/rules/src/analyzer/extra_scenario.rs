//! A scenario that reaches tasks which the main exploration does not, such as those of a rescue.

use flushline_trace::{
    Assumption, Engine, EventId, RunExtent, RunMode, Scenario, SymbolicTrace, TaskOutcome,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub(crate) struct ExtraScenario {
    pub(super) scenario: Scenario,
    /// If it makes one task fail: the plays in which that task runs.
    plays: Option<RunExtent>,
}

impl ExtraScenario {
    pub(super) fn all_of(exploration: &SymbolicTrace) -> Vec<Self> {
        let failures = exploration.extra_scenarios.iter().filter_map(|it| it.assumptions.last());
        let mut plays: FxHashMap<&str, Vec<usize>> = failures
            .filter(|it| it.outcome == TaskOutcome::Failed)
            .map(|it| (&*it.target, Vec::new()))
            .collect();
        let has_failures = !plays.is_empty();
        for (id, event) in
            (0..).map(EventId).zip(&exploration.trace.events).filter(|_| has_failures)
        {
            let target = Assumption::at(&event.at, TaskOutcome::Failed).target;
            plays.get_mut(&*target).into_iter().for_each(|it| it.push(exploration.play_of(id)));
        }
        let extra = |scenario: &Scenario| {
            let own = scenario.assumptions.last().and_then(|it| plays.get(&*it.target));
            // These differ from the main scenario by more than one failure.
            let own = own.filter(|_| !scenario.no_inventory && scenario.tags.is_empty());
            let plays = own.and_then(|it| it.iter().minmax().into_option()).map(|(first, last)| {
                RunExtent { skipped_plays: *first, plays: last + 1, ..RunExtent::WHOLE }
            });
            Self { scenario: scenario.clone(), plays }
        };
        exploration.extra_scenarios.iter().map(extra).collect()
    }

    pub(super) fn is_rescue(&self) -> bool {
        self.plays.is_some()
    }

    /// Explores only the plays of the rescue, because the main exploration has covered the others.
    /// Returns `None` if the task is not reached without them, as when one of them adds its hosts.
    pub(super) fn explore_part(
        &self,
        engine: &dyn Engine,
        scenario: &Scenario,
    ) -> Option<SymbolicTrace> {
        let part = engine.inspect_start(scenario, RunMode::Explore, self.plays?).ok()?;
        let has_failed = part.steps.iter().flat_map(|it| &it.task).any(|it| it.is_assumed);
        has_failed.then_some(part)
    }
}
