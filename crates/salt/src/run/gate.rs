//! What a state's requisites make of the results so far.

use flushline_guard::Guard;
use flushline_trace::Reason;
use flushline_trace::states::Requisite;

use super::{Executor, StateResult};

/// The first of these that holds decides.
pub(super) struct Gate {
    /// A skip that spreads like a failure.
    pub(super) fails: Guard,
    /// The state that it spreads from.
    pub(super) culprit: Option<usize>,
    /// Skips that count as a success, each with why. That of `prereq` is the first.
    pub(super) rests: [(Guard, Reason); 3],
    /// A watched state has changed.
    pub(super) is_stirred: Guard,
    /// The dry run that it waits for has left no result.
    pub(super) waits_in_vain: Guard,
}

impl Executor<'_> {
    /// Before a dry run, the holders of a `prereq` on the state have yet to run.
    pub(super) fn gate(&self, state: usize, is_dry: bool) -> Gate {
        let (logic, plan) = (&self.world.logic, self.plan);
        let is_heeded = |link: &&usize| !is_dry || !self.ignored_when_dry.contains(link);
        let own = plan.states[state].links.iter().filter(is_heeded).map(|it| &plan.links[*it]);
        let targets = |kind: Requisite| {
            let results = if kind == Requisite::Prereq { &self.tried } else { &self.standings };
            let holders = self.prereq_holders[state]
                .iter()
                .filter(move |_| kind == Requisite::Require && !is_dry);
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
            Requisite::RequireAny | Requisite::WatchAny => {
                logic.without(any(kind, &failed), any(kind, &|it| logic.without(it.ran, it.failed)))
            }
            _ => any(kind, &failed),
        };
        let strict = [
            Requisite::Require,
            Requisite::Watch,
            Requisite::Prereq,
            Requisite::RequireAny,
            Requisite::WatchAny,
        ];
        let failing = strict.into_iter().filter(|kind| !unmet(*kind).is_never());
        let culprit = failing.flat_map(&targets).find(|it| !it.1.failed.is_never()).map(|it| it.0);

        let foreseen = any(Requisite::Prereq, &|it| it.pending);
        let idle = any(Requisite::Prereq, &|it| logic.without(it.reached, it.pending));
        // One target that is about to change and one that is not: Salt then asks no further.
        let is_forced = logic.and(idle, foreseen);
        let no_failure = |kind: Requisite| {
            let quiet = any(kind, &|it| logic.without(succeeded(it), it.pending));
            let excused = any(kind, &|it| logic.and(it.ran, logic.or(it.failed, it.pending)));
            if kind == Requisite::OnfailAll { quiet } else { logic.without(quiet, excused) }
        };
        let no_failure = logic
            .any([Requisite::Onfail, Requisite::OnfailAny, Requisite::OnfailAll].map(no_failure));
        let of_onchanges = |test: &dyn Fn(&StateResult) -> Guard| {
            logic.or(any(Requisite::Onchanges, test), any(Requisite::OnchangesAny, test))
        };
        let changed = of_onchanges(&brought_change);
        let watched = logic
            .or(any(Requisite::Watch, &brought_change), any(Requisite::WatchAny, &brought_change));
        let can_react = self.world.can_react(&plan.states[state].module) != Some(false);
        let is_stirred = logic.and(watched, can_react.into());
        let unless_forced = |guard| logic.without(guard, is_forced);
        Gate {
            fails: logic.any(strict.map(unmet)),
            culprit,
            rests: [
                (logic.without(idle, foreseen), Reason::PrereqUnchanged),
                (
                    unless_forced(logic.without(no_failure, logic.and(changed, is_stirred))),
                    Reason::OnfailUnused,
                ),
                (
                    unless_forced(logic.without(of_onchanges(&reached), changed)),
                    Reason::OnchangesUnchanged,
                ),
            ],
            is_stirred: unless_forced(is_stirred),
            waits_in_vain: any(Requisite::Prereq, &|it| it.has_no_result),
        }
    }
}
