//! Evaluates a state's requisites against the results so far.

use flushline_guard::Guard;
use flushline_trace::Reason;
use flushline_trace::states::Requisite::{
    self, Onchanges, OnchangesAny, Onfail, OnfailAll, OnfailAny, Prereq, Require, RequireAny,
    Watch, WatchAny,
};

use super::{Executor, StateResult};

/// What the requisites decide. The first guard that holds applies.
pub(super) struct Gate {
    /// When a requisite has failed. The skip then propagates like a failure.
    pub(super) fails: Guard,
    /// The requisite that has failed.
    pub(super) failed_by: Option<usize>,
    /// The skips that count as a success, each with its reason. The first is for `prereq`.
    pub(super) skips: [(Guard, Reason); 3],
    /// A watched state has changed.
    pub(super) is_triggered: Guard,
    /// The dry run that it waits for has left no result.
    pub(super) lacks_dry_result: Guard,
}

impl Executor<'_> {
    /// Evaluates the requisites. A dry run does not wait for the states with a `prereq` on it.
    pub(super) fn gate(&self, state: usize, is_dry: bool) -> Gate {
        let (logic, plan) = (&self.world.logic, self.plan);
        let is_heeded = |link: &&usize| !is_dry || !self.ignored_when_dry.contains(link);
        let own = plan.states[state].links.iter().filter(is_heeded).map(|it| &plan.links[*it]);
        let targets = |kind: Requisite| {
            let results = if kind == Prereq { &self.tried } else { &self.results };
            let holders =
                self.prereq_holders[state].iter().filter(move |_| kind == Require && !is_dry);
            let targets = own.clone().filter(move |it| it.requisite == kind).map(|it| it.target);
            targets.chain(holders.copied()).map(move |it| (it, &results[it]))
        };
        let any = |kind, test: &dyn Fn(&StateResult) -> Guard| {
            logic.any(targets(kind).map(|it| test(it.1)))
        };
        let succeeded = |it: &StateResult| logic.without(it.reached, it.failed);
        let brought_change = |it: &StateResult| logic.without(it.changed, it.failed);
        let (failed, reached) = (|it: &StateResult| it.failed, |it: &StateResult| it.reached);

        let unmet = |kind: Requisite| match kind {
            RequireAny | WatchAny => {
                logic.without(any(kind, &failed), any(kind, &|it| logic.without(it.ran, it.failed)))
            }
            _ => any(kind, &failed),
        };
        let strict = [Require, Watch, Prereq, RequireAny, WatchAny];
        let failing = strict.into_iter().filter(|kind| !unmet(*kind).is_never());
        let failed_by =
            failing.flat_map(&targets).find(|it| !it.1.failed.is_never()).map(|it| it.0);

        let foreseen = any(Prereq, &|it| it.pending);
        let idle = any(Prereq, &|it| logic.without(it.reached, it.pending));
        // If one `prereq` target will change and another will not, Salt skips the other checks.
        let is_forced = logic.and(idle, foreseen);
        let no_failure = |kind: Requisite| {
            let quiet = any(kind, &|it| logic.without(succeeded(it), it.pending));
            let excused = any(kind, &|it| logic.and(it.ran, logic.or(it.failed, it.pending)));
            if kind == OnfailAll { quiet } else { logic.without(quiet, excused) }
        };
        let no_failure = logic.any([Onfail, OnfailAny, OnfailAll].map(no_failure));
        let of_onchanges = |test: &dyn Fn(&StateResult) -> Guard| {
            logic.or(any(Onchanges, test), any(OnchangesAny, test))
        };
        let changed = of_onchanges(&brought_change);
        let watched = logic.or(any(Watch, &brought_change), any(WatchAny, &brought_change));
        let can_react = self.world.can_react(&plan.states[state].module) != Some(false);
        let is_triggered = logic.and(watched, can_react.into());
        let unless_forced = |guard| logic.without(guard, is_forced);
        Gate {
            fails: logic.any(strict.map(unmet)),
            failed_by,
            skips: [
                (logic.without(idle, foreseen), Reason::PrereqUnchanged),
                (
                    unless_forced(logic.without(no_failure, logic.and(changed, is_triggered))),
                    Reason::OnfailUnused,
                ),
                (
                    unless_forced(logic.without(of_onchanges(&reached), changed)),
                    Reason::OnchangesUnchanged,
                ),
            ],
            is_triggered: unless_forced(is_triggered),
            lacks_dry_result: any(Prereq, &|it| it.has_no_result),
        }
    }
}
