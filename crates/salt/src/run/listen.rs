//! The reactions that come after the last state.

use flushline_guard::Guard;
use flushline_trace::Status;
use flushline_trace::states::{Consequence, Link, Requisite};
use indexmap::{IndexMap, IndexSet};

use super::{Executor, Turn, TurnKind};
use crate::compile::unmatched;

impl Executor<'_> {
    /// Neither a failure nor `failhard` keeps a listener from reacting.
    pub(super) fn serve_listeners(&mut self, ranks: &[usize], is_on: Guard) {
        let (world, plan) = (self.world, self.plan);
        let logic = &world.logic;
        let mut links: Vec<&Link> =
            plan.links.iter().filter(|it| it.requisite == Requisite::Listen).collect();
        links.sort_by_key(|it| match &*it.mention.keyword {
            "listen_in" => (ranks[it.target], true),
            _ => (ranks[it.holder], false),
        });
        let mut due = IndexMap::<usize, Guard>::new();
        for link in links.into_iter().filter(|it| !self.results[it.target].changed.is_never()) {
            let when = due.entry(link.holder).or_insert(Guard::NEVER);
            *when = logic.or(*when, self.results[link.target].changed);
        }
        for (index, when) in due {
            let state = &plan.states[index];
            let when = logic.and(when, logic.decide(state.present));
            let turn = self.reaction(index, TurnKind::Listen, when);
            let is_free =
                self.minion.as_ref().map_or_else(|| world.is_free(state), |it| it.is_free(state));
            let [changed, works] = [turn.changed, turn.works].map(|it| logic.and(it, is_free));
            let status = if turn.status == Status::Changed && changed.is_never() {
                Status::Ok
            } else {
                turn.status
            };
            self.push(self.on_minion(Turn { status, changed, works, ..turn }));
        }
        self.fail_listeners(ranks, is_on);
    }

    /// Adds a failure for each unknown listener target. For `listen_in`, the state must change.
    fn fail_listeners(&mut self, ranks: &[usize], is_on: Guard) {
        let (logic, plan) = (&self.world.logic, self.plan);
        let mut carriers: Vec<usize> = (0..plan.states.len()).collect();
        carriers.sort_by_key(|it| ranks[*it]);
        let mut seen = IndexSet::new();
        for (index, place) in carriers
            .into_iter()
            .flat_map(|it| plan.states[it].unresolved_targets.iter().map(move |end| (it, *end)))
        {
            let end = &plan.unresolved_targets[place];
            let when = match &*end.mention.keyword {
                "listen_in" => self.results[index].changed,
                _ => logic.and(is_on, logic.decide(end.present)),
            };
            if end.consequence == Consequence::ListenerFails
                && !when.is_never()
                && seen.insert(end.mention.to_string())
            {
                self.push(
                    Turn::new(index, TurnKind::ListenError(place), Status::Failed, when)
                        .because(unmatched(end)),
                );
            }
        }
    }
}
