//! Finds the fate of each watched change, and of each flag that should be cleared.

use flushline_guard::Guard;
use flushline_trace::states::Requisite;
use flushline_trace::{EffectKind, FateKind, GapKind, Reason, Status};
use indexmap::IndexMap;

use super::schedule::Slot;
use super::{Executor, Turn, TurnKind};
use crate::effects;

const MAX_FLAG_CHANGES: usize = 500;

/// What the trace calls a notification.
pub(crate) struct Signal {
    /// The turn that sends it.
    pub(crate) from: usize,
    /// The state that is to act on it.
    pub(crate) to: usize,
    pub(crate) when: Guard,
    /// Each with the turn that settles it: the receiver's, or for a loss the failure.
    pub(crate) fates: Vec<(FateKind, Option<usize>, Guard)>,
    /// The keyword that carries it, such as `watch_in`. A flag has none.
    pub(crate) requisite: Option<std::sync::Arc<str>>,
    /// The flag that the receiver is to clear, if that is what it is for.
    pub(crate) flag: Option<std::sync::Arc<str>>,
}

impl Executor<'_> {
    pub(super) fn signals(&mut self, slots: &[Slot], crashes: bool) -> Vec<Signal> {
        let (logic, plan) = (&self.world.logic, self.plan);
        let mut turns_of = vec![Vec::new(); plan.states.len()];
        self.turns.iter().enumerate().for_each(|(index, turn)| turns_of[turn.state].push(index));
        let links = plan.links.iter().filter(|it| it.requisite.follows_changes());
        let links: IndexMap<_, _> =
            links.map(|it| ((it.target, it.holder, it.requisite), &it.mention.keyword)).collect();
        let mut signals = Vec::new();
        for ((target, to, requisite), keyword) in links {
            let is_listener = requisite == Requisite::Listen;
            let module = &plan.states[to].module;
            let is_inert = requisite.is_watch() && self.world.can_react(module) == Some(false);
            let answers: Vec<usize> = turns_of[to]
                .iter()
                .copied()
                .filter(|it| (self.turns[*it].kind == TurnKind::Listen) == is_listener)
                .collect();
            for &from in &turns_of[target] {
                let sender = &self.turns[from];
                let when = logic.and(sender.changed, logic.decide(plan.states[to].present));
                if when.is_never()
                    || sender.kind == TurnKind::Listen
                    || (sender.is_failure && !is_listener)
                {
                    continue;
                }
                let mut fates = match is_listener && crashes {
                    true => vec![(FateKind::Lost, None, when)],
                    false => self.fates(when, &answers),
                };
                for fate in fates.iter_mut().filter(|it| is_inert && it.0 == FateKind::Ran) {
                    fate.0 = FateKind::Skipped;
                    let why = Reason::WatchOnlyOrders { module: module.to_string() };
                    fate.1.into_iter().for_each(|it| self.turns[it].reason = Some(why.clone()));
                }
                if requisite.is_watch() {
                    self.note_bypassed_reaction(to, &mut fates);
                }
                signals.push(Signal {
                    from,
                    to,
                    when,
                    fates,
                    requisite: Some(keyword.clone()),
                    flag: None,
                });
            }
        }
        signals.extend(self.flags(slots, &turns_of));
        signals.sort_by_key(|it| it.from);
        signals
    }

    /// Salt calls `mod_watch` only for a state that reports no change itself. A service that has
    /// merely been enabled is therefore not restarted.
    fn note_bypassed_reaction(
        &mut self,
        to: usize,
        fates: &mut [(FateKind, Option<usize>, Guard)],
    ) {
        let state = &self.plan.states[to];
        let misses_restart = &*state.module == "service"
            && &*state.function != "dead"
            && !effects::changes_only_by_starting(state);
        for (kind, turn, _) in fates.iter_mut().filter(|it| misses_restart && it.0 == FateKind::Ran)
        {
            // A start loads the change as well as a restart would.
            let misses =
                |it: &&mut Turn| it.kind == TurnKind::Own && it.starts() != Some(it.changed);
            if let Some(turn) = turn.map(|it| &mut self.turns[it]).filter(misses) {
                *kind = FateKind::Skipped;
                turn.reason = Some(Reason::ChangedItself);
            }
        }
    }

    /// The fates of a signal. The first of `answers` that does its work decides, or else the first
    /// that happens.
    fn fates(&self, mut open: Guard, answers: &[usize]) -> Vec<(FateKind, Option<usize>, Guard)> {
        let (logic, mut fates) = (&self.world.logic, Vec::new());
        let working = answers.iter().map(|it| (FateKind::Ran, Some(*it), self.turns[*it].works));
        let others = answers.iter().map(|it| match &self.turns[*it] {
            turn if turn.status == Status::Failed => (FateKind::Failed, Some(*it), turn.when),
            turn if turn.is_failure => (FateKind::Lost, turn.cause.or(Some(*it)), turn.when),
            turn => (FateKind::Skipped, Some(*it), turn.when),
        });
        let ended = self.ended_by.map(|it| (FateKind::Lost, Some(it), logic.not(self.is_on)));
        let rest = (FateKind::Skipped, answers.first().copied(), Guard::ALWAYS);
        for (kind, turn, when) in working.chain(others).chain(ended).chain([rest]) {
            fates.extend(Some((kind, turn, logic.and(open, when))).filter(|it| !it.2.is_never()));
            open = logic.without(open, when);
        }
        fates
    }

    /// A flag that is set is waiting for the later states that clear it.
    fn flags(&self, slots: &[Slot], turns_of: &[Vec<usize>]) -> Vec<Signal> {
        let order = slots
            .iter()
            .filter_map(|slot| if let Slot::Run(index) = slot { Some(*index) } else { None });
        let host_effects = order.flat_map(|index| {
            let host_effects =
                effects::of(&self.plan.states[index], false, &self.world.placeholders).host_effects;
            host_effects
                .into_iter()
                .filter(|it| matches!(it.kind, EffectKind::SetsFlag | EffectKind::ClearsFlag))
                .map(move |it| (index, it))
        });
        let (mut host_effects, mut signals) = (host_effects.collect::<Vec<_>>(), Vec::new());
        if let Some((state, _)) = host_effects.get(MAX_FLAG_CHANGES) {
            let why =
                format!("flags are followed through {MAX_FLAG_CHANGES} changes, and no further");
            self.world.missing_states(GapKind::Limit, &self.plan.states[*state].at, why);
            host_effects.truncate(MAX_FLAG_CHANGES);
        }
        for (place, (setter, effect)) in
            host_effects.iter().enumerate().filter(|it| it.1.1.kind == EffectKind::SetsFlag)
        {
            let later = host_effects[place..]
                .iter()
                .filter(|it| it.1.kind == EffectKind::ClearsFlag && it.1.target == effect.target);
            // A clearing state with `onfail` is a fallback, so the last one without it is
            // preferred.
            let is_standby = |state: usize| {
                self.plan.states[state]
                    .links
                    .iter()
                    .any(|it| self.plan.links[*it].requisite.is_onfail())
            };
            let Some(to) = later.clone().map(|it| it.0).max_by_key(|it| !is_standby(*it)) else {
                continue;
            };
            let mut answers: Vec<usize> =
                later.rev().flat_map(|it| &turns_of[it.0]).copied().collect();
            answers.sort_by_key(|it| self.turns[*it].state != to);
            // Another clearing state counts only if it targets all of the setter's minions.
            answers.retain(|it| {
                self.turns[*it].state == to || self.covers(self.turns[*it].state, *setter)
            });
            for &from in turns_of[*setter].iter().filter(|it| !self.turns[**it].works.is_never()) {
                let when = self.turns[from].works;
                let fates = self.fates(when, &answers);
                signals.push(Signal {
                    from,
                    to,
                    when,
                    fates,
                    requisite: None,
                    flag: effect.target.clone(),
                });
            }
        }
        signals
    }

    /// Whether one step reaches all the minions that another does, as far as their targets show.
    fn covers(&self, clearer: usize, setter: usize) -> bool {
        let [clearer, setter] = [clearer, setter].map(|it| &self.plan.states[it]);
        let target = |state: &crate::compile::State| {
            state.arg("tgt").map(flushline_jinja::python::str).unwrap_or_default()
        };
        let flags = effects::of(setter, false, &self.world.placeholders).writes;
        let own = target(clearer);
        own == "*"
            || own == target(setter)
            || flags.iter().any(|it| own.contains(&format!("{}:", it.key)))
    }
}
