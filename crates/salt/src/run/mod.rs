//! Works out each state's result, in order, and then serves the listeners.

mod gate;
mod listen;
mod schedule;
mod signals;
mod verdict;

use flushline_trace::Reason;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::Note;
use flushline_state::Action;
use flushline_trace::states::{Consequence, Link, Requisite};
use flushline_trace::{EffectKind, RunMode, Status};

use gate::Gate;
use rustc_hash::FxHashSet;
use schedule::{Schedule, Slot};
pub(crate) use signals::Signal;
pub(crate) use verdict::{CHECKS, Verdict, constant_test};

use crate::compile::{Plan, unmatched};
use crate::deploy::Host;
use crate::effects;
use crate::orchestration::{Fleet, Visit};
use crate::world::World;

/// One run on one host.
pub(crate) struct StateRun {
    pub(crate) host: Arc<str>,
    pub(crate) plan: Plan,
    pub(crate) cycles: Vec<Vec<usize>>,
    pub(crate) turns: Vec<Turn>,
    pub(crate) signals: Vec<Signal>,
    /// Why Salt crashes after the last state, before any listener reacts.
    pub(crate) crash: Option<Note>,
    /// When each condition of the analysis options holds on the host.
    pub(crate) answers: Vec<Guard>,
}

/// One result of a state. An undecided state has one for each way that it may go.
pub(crate) struct Turn {
    pub(crate) state: usize,
    pub(crate) kind: TurnKind,
    pub(crate) status: Status,
    pub(crate) when: Guard,
    pub(crate) changed: Guard,
    /// When it does its work, and is not held back.
    pub(crate) works: Guard,
    /// It counts as a failure of the run.
    pub(crate) is_failure: bool,
    pub(crate) is_assumed: bool,
    pub(crate) reason: Option<Reason>,
    /// The turn whose failure skipped it.
    pub(crate) cause: Option<usize>,
    pub(crate) visits: Vec<Visit>,
    /// What it does to a minion that has a state.
    pub(crate) actions: Vec<Action>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TurnKind {
    Own,
    Watch,
    Listen,
    /// The failure that Salt adds for a listener, with the index of its unresolved target.
    ListenError(usize),
}

/// A state's result, as requisites read it.
#[derive(Clone, Copy, Default)]
struct StateResult {
    reached: Guard,
    failed: Guard,
    changed: Guard,
    /// It was called, or Salt takes it to have been.
    ran: Guard,
    /// Its only result is a dry run that would change something.
    pending: Guard,
    /// Its dry run was skipped in a way that leaves no result.
    has_no_result: Guard,
    /// The turn at which its failure began.
    origin: Option<usize>,
}

struct Executor<'a> {
    world: &'a World<'a>,
    plan: &'a Plan,
    host: &'a str,
    /// Only on the master, and in a deployment.
    fleet: Option<&'a Fleet>,
    /// Only in a deployment.
    minion: Option<Host<'a>>,
    results: Vec<StateResult>,
    tried: Vec<StateResult>,
    /// For each state, those that have a `prereq` on it.
    prereq_holders: Vec<Vec<usize>>,
    ignored_when_dry: FxHashSet<usize>,
    turns: Vec<Turn>,
    /// When the run is on, and no `failhard` has ended it.
    is_on: Guard,
    ended_by: Option<usize>,
}

impl Turn {
    fn new(state: usize, kind: TurnKind, status: Status, when: Guard) -> Self {
        let changed = if status == Status::Changed { when } else { Guard::NEVER };
        let works =
            if matches!(status, Status::Ok | Status::Changed) { when } else { Guard::NEVER };
        let (is_failure, (is_assumed, reason, cause, visits)) =
            (status == Status::Failed, Default::default());
        Self {
            state,
            kind,
            status,
            when,
            changed,
            works,
            is_failure,
            is_assumed,
            reason,
            cause,
            visits,
            actions: Vec::new(),
        }
    }

    /// When it starts a unit that a deployment has not left running.
    pub(crate) fn starts(&self) -> Option<Guard> {
        let units = self.actions.iter().flat_map(|it| &it.units);
        units.filter(|it| it.kind == EffectKind::Starts).map(|it| it.when).next()
    }

    fn because(self, reason: Reason) -> Self {
        Self { reason: Some(reason), ..self }
    }
}

impl StateRun {
    /// Runs a plan where `when` holds. An exploration runs it even if Salt would refuse.
    pub(crate) fn of(
        world: &World<'_>,
        mut plan: Plan,
        host: Arc<str>,
        when: Guard,
        fleet: Option<&Fleet>,
    ) -> Self {
        let schedule = Schedule::of(&plan, world);
        if plan.refusal.is_none() {
            let is_noticed = |cycle: &&Vec<usize>| {
                world.release.requisites_checked_at_load || is_direct_cycle(&plan, cycle)
            };
            let mut noticed = schedule.cycles.iter().filter(is_noticed);
            plan.refusal = noticed.find_map(|cycle| certain_cycle(world, &plan, cycle));
        }
        let count = plan.states.len();
        let mut prereq_holders = vec![Vec::new(); count];
        for link in plan.links.iter().filter(|it| it.requisite == Requisite::Prereq) {
            prereq_holders[link.target].push(link.holder);
        }
        let mut executor = Executor {
            world,
            plan: &plan,
            host: &host,
            fleet,
            minion: world
                .deployment
                .as_ref()
                .map(|deployment| Host::new(world, deployment, &plan, fleet)),
            results: vec![StateResult::default(); count],
            tried: vec![StateResult::default(); count],
            prereq_holders,
            ignored_when_dry: schedule::ignored_when_dry(&plan, world),
            turns: Vec::new(),
            is_on: when,
            ended_by: None,
        };
        let (mut signals, crash) = (Vec::new(), plan.listener_crash(world));
        if plan.refusal.is_none() || world.mode == Some(RunMode::Explore) {
            schedule.slots.iter().for_each(|slot| executor.take(*slot));
            if crash.is_none() {
                executor.serve_listeners(&schedule.ranks, when);
            }
            signals = executor.signals(&schedule.slots, crash.is_some());
        }
        let turns = executor.turns;
        world.spend(20 * (turns.len() + signals.len()));
        Self { host, plan, cycles: schedule.cycles, turns, signals, crash, answers: Vec::new() }
    }
}

/// Every release notices two states that name each other outright, as `module: ID`.
fn is_direct_cycle(plan: &Plan, cycle: &[usize]) -> bool {
    cycle.len() <= 2
        && cycle.iter().map(|link| &plan.links[*link]).all(|Link { target, mention, .. }| {
            let target = &plan.states[*target];
            matches!(&*mention.keyword, "require" | "watch" | "prereq" | "onchanges")
                && (mention.module.as_ref(), &mention.text) == (Some(&target.module), &target.id)
        })
        && cycle.first() != cycle.get(1)
}

fn certain_cycle(world: &World<'_>, plan: &Plan, cycle: &[usize]) -> Option<Note> {
    let holders = cycle.iter().map(|it| &plan.states[plan.links[*it].holder]);
    let ids: Vec<&str> = holders.clone().chain(holders.clone().take(1)).map(|it| &*it.id).collect();
    let is_certain = holders.clone().all(|it| world.logic.decide(it.present).is_always());
    let at = &plan.links[*cycle.last().filter(|_| is_certain)?].mention.at;
    Some(at.note(format!("the requisites form a cycle: {}", ids.join(" → "))))
}

impl Executor<'_> {
    fn push(&mut self, turn: Turn) -> Option<usize> {
        (!turn.when.is_never()).then(|| {
            self.turns.push(turn);
            self.turns.len() - 1
        })
    }

    fn take(&mut self, slot: Slot) {
        let (Slot::Run(index) | Slot::Try { state: index, .. } | Slot::Cycle(index)) = slot;
        let (logic, state) = (&self.world.logic, &self.plan.states[index]);
        let is_due = logic.and(self.is_on, logic.decide(state.present));
        let reached = logic.without(is_due, self.results[index].reached);
        if reached.is_never() {
            return;
        }
        let mut unresolved_targets =
            state.unresolved_targets.iter().map(|it| &self.plan.unresolved_targets[*it]);
        let broken =
            match (slot, unresolved_targets.find(|it| it.consequence == Consequence::StateFails)) {
                (_, Some(end)) => Some((Status::Skipped, unmatched(end))),
                (Slot::Cycle(_), _) if !self.world.release.requisites_checked_at_load => {
                    Some((Status::Failed, Reason::RecursiveRequisites))
                }
                _ => None,
            };
        let result = match (broken, slot) {
            (Some(_), Slot::Try { .. }) => {
                return self.tried[index] =
                    StateResult { reached, failed: reached, ..Default::default() };
            }
            (Some((status, why)), _) => {
                // A plan looks for failures among the results, and this one may count as a skip.
                let skipped = self.minion.iter().filter(|_| status == Status::Skipped);
                let actions =
                    skipped.map(|it| it.refuse(reached, state.at.note(why.to_string()))).collect();
                let turn = Turn::new(index, TurnKind::Own, status, reached).because(why);
                let origin = self.push(Turn { is_failure: true, actions, ..turn });
                StateResult { reached, failed: reached, ran: reached, origin, ..Default::default() }
            }
            (None, Slot::Try { has_waited, .. }) => self.try_dry(index, reached, has_waited),
            (None, _) => self.call(index, reached),
        };
        let before = self.results[index];
        let both = |part: fn(&StateResult) -> Guard| logic.or(part(&before), part(&result));
        self.results[index] = StateResult {
            reached: both(|it| it.reached),
            failed: both(|it| it.failed),
            ran: both(|it| it.ran),
            origin: result.origin.or(before.origin),
            ..result
        };
        if state.flag("failhard") == Some(true) && !result.failed.is_never() {
            self.is_on = logic.without(self.is_on, result.failed);
            self.ended_by = self.ended_by.or(result.origin);
        }
    }

    /// Emits the skip for a failed requisite, and returns the state's result.
    fn skip_for_failure(
        &mut self,
        index: usize,
        when: Guard,
        failed_by: Option<usize>,
    ) -> StateResult {
        let origin = failed_by.and_then(|it| self.results[it].origin);
        let name = failed_by.map_or("", |it| &self.plan.states[it].id);
        let link =
            self.plan.links.iter().find(|it| it.holder == index && Some(it.target) == failed_by);
        let requisite =
            link.map_or("require", |it| it.mention.keyword.trim_end_matches("_in")).into();
        let turn = Turn::new(index, TurnKind::Own, Status::Skipped, when)
            .because(Reason::RequisiteFailed { requisite, state: name.to_string() });
        let own = self.push(Turn { is_failure: true, cause: origin, ..turn });
        let ran = if self.world.release.onfail_needs_real_failure { Guard::NEVER } else { when };
        StateResult {
            reached: when,
            failed: when,
            ran,
            origin: origin.or(own),
            ..Default::default()
        }
    }

    /// Does a dry run. A requisite that fails or skips it also decides the real result.
    fn try_dry(&mut self, index: usize, reached: Guard, has_waited: bool) -> StateResult {
        let (logic, gate) = (&self.world.logic, self.gate(index, true));
        let mut verdict = self.world.verdict(&self.plan.states[index], self.host);
        self.minion
            .iter()
            .for_each(|it| it.try_dry(&self.plan.states[index], reached, &mut verdict));
        let heeded = logic.without(reached, has_waited.into());
        let blocked = logic.and(heeded, gate.fails);
        let (unskipped, _) = self.skip_quietly(index, logic.without(heeded, blocked), &gate);
        // Even one that has waited is not called if its own `prereq` foresees no change.
        let idle = logic.and(logic.without(reached, heeded), gate.skips[0].0);
        let called = logic.or(unskipped, logic.without(logic.without(reached, heeded), idle));
        let skipped = logic.without(heeded, logic.any([blocked, unskipped, gate.skips[0].0]));
        let has_no_result =
            logic.and(skipped, self.world.release.skipped_dry_run_fails_holder.into());
        let fails = logic.without(logic.and(called, verdict.fails.into()), verdict.changes);
        let reacts = logic.and(gate.is_triggered, has_waited.into());
        let pending = logic.without(logic.and(called, logic.or(verdict.changes, reacts)), fails);
        let failed = logic.or(blocked, fails);
        self.tried[index] = StateResult {
            reached,
            failed,
            pending,
            has_no_result,
            ran: called,
            ..Default::default()
        };
        let skip = self.skip_for_failure(index, blocked, gate.failed_by);
        StateResult { reached: logic.without(heeded, called), ..skip }
    }

    /// Emits the successful skips. Returns when the state is called, and when it only counts as
    /// run.
    fn skip_quietly(&mut self, index: usize, mut called: Guard, gate: &Gate) -> (Guard, Guard) {
        let logic = &self.world.logic;
        let counts = !self.world.release.onfail_needs_real_failure;
        let counted = logic.and(called, logic.and(gate.skips[0].0, counts.into()));
        let turns = gate.skips.clone().map(|(when, why)| {
            let when = logic.and(called, when);
            called = logic.without(called, when);
            Turn::new(index, TurnKind::Own, Status::Skipped, when).because(why)
        });
        // If the state may still run, that turn's guard already implies the skips.
        turns.into_iter().filter(|_| called.is_never()).for_each(|turn| _ = self.push(turn));
        (called, counted)
    }

    fn call(&mut self, index: usize, reached: Guard) -> StateResult {
        let (world, gate) = (self.world, self.gate(index, false));
        let (logic, tried) = (&world.logic, self.tried[index]);
        let stuck = logic.and(reached, gate.lacks_dry_result);
        let turn = Turn::new(index, TurnKind::Own, Status::Failed, stuck)
            .because(Reason::PrereqTargetSkipped);
        let stuck_turn = self.push(turn);
        let (whole, reached) = (reached, logic.without(reached, stuck));
        let blocked = logic.and(reached, gate.fails);
        // The target of a failed `prereq` is left with the result of its dry run.
        let spared = logic.and(blocked, tried.reached);
        let skip = self.skip_for_failure(index, logic.without(blocked, spared), gate.failed_by);
        let holder = gate.failed_by.map_or("", |it| &self.plan.states[it].id);
        let (untried, failed) = (logic.and(spared, tried.pending), logic.and(spared, tried.failed));
        let fine = logic.without(spared, logic.or(untried, failed));
        let mut origin = stuck_turn.or(skip.origin);
        for (when, status) in
            [(untried, Status::Skipped), (fine, Status::Ok), (failed, Status::Failed)]
        {
            let why = Reason::PrereqFailed { state: holder.to_string() };
            let turn = Turn::new(index, TurnKind::Own, status, when).because(why);
            let turn = self.push(Turn { cause: skip.origin, works: Guard::NEVER, ..turn });
            origin = origin.or(turn);
        }
        let (called, counted) = self.skip_quietly(index, logic.without(reached, blocked), &gate);
        let own = self.perform(index, called, gate.is_triggered);
        let failed = logic.any([skip.failed, own.failed, failed, stuck]);
        StateResult {
            reached: whole,
            failed,
            changed: own.changed,
            ran: logic.any([skip.ran, spared, counted, called, stuck]),
            pending: untried,
            has_no_result: Guard::NEVER,
            origin: own.origin.or(origin).filter(|_| !failed.is_never()),
        }
    }

    /// The state's function, and then `mod_watch` if that has changed nothing.
    fn perform(&mut self, index: usize, called: Guard, is_triggered: Guard) -> StateResult {
        let (world, state) = (self.world, &self.plan.states[index]);
        let (logic, mut verdict, mut visits) =
            (&world.logic, world.verdict(state, self.host), Vec::new());
        if let Some(fleet) = self.fleet.filter(|_| !called.is_never()) {
            visits = fleet.send(world, state, logic.and(called, verdict.is_free), &mut verdict);
        }
        let minion = self.minion.as_ref().filter(|_| !called.is_never());
        let mut actions = Vec::from_iter(minion.map(|it| it.call(state, called, &mut verdict)));
        let reacts = logic
            .without(logic.and(called, logic.and(is_triggered, verdict.is_free)), verdict.changes);
        let when = logic.without(called, reacts);
        let changed = logic.and(when, verdict.changes);
        let status = match (verdict.fails, changed.is_never()) {
            (true, _) => Status::Failed,
            (false, true) => Status::Ok,
            (false, false) => Status::Changed,
        };
        let Verdict { is_assumed, reason, is_free, .. } = verdict;
        let turn = Turn::new(index, TurnKind::Own, status, when);
        let own = self.push(Turn {
            changed,
            works: logic.and(turn.works, is_free),
            is_assumed,
            reason,
            visits,
            actions: if when.is_never() { Vec::new() } else { std::mem::take(&mut actions) },
            ..turn
        });
        let mut reaction = self.on_minion(self.reaction(index, TurnKind::Watch, reacts));
        reaction.actions.extend(actions);
        let (changed, reaction_fails) =
            (logic.or(changed, reaction.changed), reaction.status == Status::Failed);
        let reaction = self.push(reaction).filter(|_| reaction_fails);
        let failed = logic
            .or(logic.and(when, verdict.fails.into()), logic.and(reacts, reaction_fails.into()));
        let origin = own.filter(|_| verdict.fails).or(reaction);
        StateResult { changed, failed, origin, ..Default::default() }
    }

    /// In a deployment, corrects a reaction by what it finds on the minion.
    fn on_minion(&self, turn: Turn) -> Turn {
        let Some(minion) = self.minion.as_ref().filter(|_| !turn.changed.is_never()) else {
            return turn;
        };
        let action = minion.react(&self.plan.states[turn.state], turn.works);
        let status = if action.changed.is_never() { Status::Ok } else { turn.status };
        Turn { status, changed: action.changed, actions: vec![action], ..turn }
    }

    fn reaction(&self, index: usize, kind: TurnKind, when: Guard) -> Turn {
        let state = &self.plan.states[index];
        let module = &state.module;
        match (self.world.can_react(module), &**module) {
            _ if effects::cannot_be_triggered(state) => {
                Turn::new(index, kind, Status::Failed, when)
                    .because(Reason::UnwatchableFunction { function: state.function.to_string() })
            }
            (Some(false), _) => Turn::new(index, kind, Status::Failed, when)
                .because(Reason::NoModWatch { module: module.to_string() }),
            (_, "pkg") => Turn::new(index, kind, Status::Ok, when),
            _ => Turn::new(index, kind, Status::Changed, when),
        }
    }
}
