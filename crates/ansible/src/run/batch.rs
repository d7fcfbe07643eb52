//! One batch of a play: who takes which step next.

use flushline_source::Location;
use flushline_trace::EventId;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::glob::fnmatch;
use flushline_trace::{EventKind, Gap, GapKind};
use rustc_hash::FxHashMap;

use super::RunState;
use super::cursor::Cursor;
use super::hosts::PlayHosts;
use super::ledger::{Cause, Ledger};
use super::pace::Pace;
use super::step::Turn;
use crate::classes::{Series, TextKind};
use crate::compile::{Block, Node, Play, Role, Roster, Stage, Task};
use crate::inventory::{Actor, HostId};
use crate::release::Switch;
use crate::syntax::Action;
use crate::task::written_work;
use crate::world::Stop;

pub(super) struct Batch<'r, 'w> {
    pub(super) run: &'r mut RunState<'w>,
    pub(super) play: &'r Play,
    pub(super) play_hosts: &'r PlayHosts,
    /// The batches that this one stands for. It is the first of them.
    series: &'r Series,
    pub(super) stage: Stage,
    pub(super) members: Vec<Member>,
    pub(super) ending: Ending,
    /// The results that stand for all hosts of the batch, because of `run_once`.
    pub(super) run_once: Vec<EventId>,
    /// The first undefined variable that has made a task fail, with the member and the task's line.
    pub(super) undefined: Option<(Rc<str>, usize, Location)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Ending {
    /// A broken play ends the run after its last batch.
    pub(super) is_broken: bool,
    /// The guard under which `end_play` has cancelled the remaining batches.
    pub(super) play_ended: Guard,
}

/// A host as it takes part in the batch.
pub(super) struct Member {
    pub(super) host: HostId,
    pub(super) name: Arc<str>,
    /// How many hosts of the batch it stands for.
    pub(super) headcount: usize,
    /// The position of the host's latest step.
    pub(super) cursor: Cursor,
    /// The guard under which the host is still in the play.
    pub(super) live: Guard,
    /// The guard under which `end_role` makes the host skip the rest of its role.
    pub(super) leaving_role: Guard,
    roles: FxHashMap<u64, Progress>,
    pub(super) ledger: Ledger,
    pub(super) is_unreachable: bool,
    /// Whether the host is on the run's list of failed hosts. Such a host may still run tasks.
    pub(super) is_listed_as_failed: bool,
    /// Its latest failure, which explains a loss if the host does not recover.
    pub(super) failure: Option<Cause>,
    pub(super) pace: Pace,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    worked: Guard,
    completed: Guard,
}

/// A member's next step, not yet taken.
pub(super) struct Upcoming {
    pub(super) cursor: Cursor,
    pub(super) node: Node,
    guard: Guard,
}

/// Members by index, each with the condition under which it takes a step.
pub(super) type Takers = [(usize, Guard)];

impl Upcoming {
    /// The next step of the member that is furthest behind.
    pub(super) fn first(all: &[(usize, Self)]) -> Option<&Self> {
        all.iter().map(|it| &it.1).min_by(|one, other| one.cursor.compare(&other.cursor))
    }
}

impl Member {
    pub(super) fn upcoming(&self, logic: &Logic) -> Option<Upcoming> {
        let mut cursor = self.cursor.clone();
        self.advance(&mut cursor, logic).map(|(node, guard)| Upcoming { cursor, node, guard })
    }

    /// Whether the host has any step left. With `skips_flushes`, implicit flushes do not count.
    pub(super) fn has_step_left(&self, skips_flushes: bool, logic: &Logic) -> bool {
        let mut cursor = self.cursor.clone();
        std::iter::from_fn(|| self.advance(&mut cursor, logic))
            .any(|(node, _)| !(skips_flushes && matches!(node, Node::Flush(_))))
    }

    /// Advances without running the step, which propagates a failure to the enclosing blocks.
    pub(super) fn unwind(&mut self, logic: &Logic) {
        let mut cursor = self.cursor.clone();
        if !self.is_unreachable {
            self.advance(&mut cursor, logic);
        }
        self.cursor = cursor;
    }

    /// Moves to the position of other hosts, if this member skips everything before it.
    fn keep_up_with(&mut self, place: &Cursor, logic: &Logic) {
        let mut cursor = self.cursor.clone();
        while cursor.compare(place).is_lt() && cursor.advance(self.host, logic).is_some() {}
        if cursor.is_beside(place) {
            self.cursor = cursor;
        }
    }

    /// Moves a cursor to the next node that this member may have to run.
    fn advance(&self, cursor: &mut Cursor, logic: &Logic) -> Option<(Node, Guard)> {
        loop {
            cursor.skip_handlers(|copy| !self.ledger.has_marks(copy));
            let (node, reached) = cursor.advance(self.host, logic)?;
            let wanted = match &node {
                Node::Task(task) if !cursor.is_flushing() => {
                    logic.not(logic.or(self.leaving_role, self.has_done(task.parent.role(), logic)))
                }
                Node::RoleStart(_) => logic.not(self.leaving_role),
                Node::Handler(copy, listed) => logic.and(*listed, self.ledger.due(*copy, logic)),
                _ => Guard::ALWAYS,
            };
            let guard = logic.decide(logic.and(logic.and(reached, self.live), wanted));
            if !guard.is_never() {
                return Some((node, guard));
            }
        }
    }

    /// The guard under which the role has already run and must not run again.
    fn has_done(&self, role: Option<&Rc<Role>>, logic: &Logic) -> Guard {
        let Some(role) = role else { return Guard::NEVER };
        let done = |it: &Progress| logic.without(it.completed, role.allows_duplicates.get());
        self.roles.get(&role.identity).map_or(Guard::NEVER, done)
    }

    pub(super) fn has_worked(&mut self, role: &Role, guard: Guard, logic: &Logic) {
        let progress = self.roles.entry(role.identity).or_default();
        progress.worked = logic.or(progress.worked, guard);
        if logic.is_unwieldy(progress.worked) {
            let label = format!("(role {} has run before)", role.name);
            let Progress { worked, mut completed } = *progress;
            if !completed.is_decided() {
                completed = logic.instead_of(&label, ("completed", completed));
            }
            let worked = logic.or(logic.instead_of(&label, ("worked", worked)), guard);
            *progress = Progress { worked, completed };
        }
    }

    fn end_role(&mut self, role: &Role, guard: Guard, logic: &Logic) {
        let progress = self.roles.entry(role.identity).or_default();
        progress.completed = logic.or(progress.completed, logic.and(guard, progress.worked));
        self.leaving_role = logic.without(self.leaving_role, guard);
    }

    /// Moves to just before the first task that `--start-at-task` names, or else to the end.
    fn seek(&mut self, pattern: &str, logic: &Logic) -> bool {
        let is_wanted = |task: &Task| {
            let label = &task.syntax.label;
            let qualified =
                task.parent.role().map(|role| format!("{} : {label}", role.full_name()));
            let matches = |name: &str| name == pattern || fnmatch(pattern, name);
            matches(label) || qualified.as_deref().is_some_and(matches)
        };
        while let Some(upcoming) = self.upcoming(logic) {
            if matches!(&upcoming.node, Node::Task(task) if is_wanted(task)) {
                return true;
            }
            self.cursor = upcoming.cursor;
        }
        false
    }
}

impl<'r, 'w> Batch<'r, 'w> {
    pub(super) fn new(
        run: &'r mut RunState<'w>,
        play: &'r Play,
        play_hosts: &'r PlayHosts,
        series: &'r Series,
        unended: Guard,
    ) -> Self {
        let (logic, hosts) = (&run.world.logic, &play_hosts.batches[series[0]]);
        let facts =
            play.gather_facts.clone().map(|task| Rc::new(Block::of(vec![Node::Task(task)])));
        let mut has_started = false;
        let members = run.world.inventory.actors(hosts).into_iter().map(|actor| {
            let Actor { host, guard, headcount } = actor;
            let mut member = Member {
                host,
                name: run.world.inventory.name(host),
                headcount,
                cursor: Cursor::new(play.body.clone()),
                live: logic.and(guard, unended),
                leaving_role: Guard::NEVER,
                roles: FxHashMap::default(),
                ledger: Ledger::new(run.world.explores()),
                is_unreachable: run.unreachable.contains(&host),
                is_listed_as_failed: false,
                failure: None,
                pace: Pace::InStep,
            };
            let starts = run.start_at.is_none_or(|pattern| member.seek(pattern, logic));
            has_started |= starts;
            if run.failed.contains(&host) {
                member.cursor = Cursor::new(play.body.clone());
                member.cursor.fail(false);
            } else if let Some(facts) = facts.clone().filter(|_| starts) {
                member.cursor.enter(facts, None, 0);
            }
            member
        });
        let members = members.collect();
        if has_started {
            run.start_at = None;
        }
        let roster = Roster {
            all: play_hosts.everyone.clone(),
            batch: hosts.iter().map(|host| host.0).collect(),
            out: run.failed.union(&run.unreachable).copied().collect(),
            is_undecided: play_hosts.is_undecided,
        };
        let mut stage = play.stage.clone();
        (stage.name, stage.roster) = (play_hosts.name.clone(), roster);
        Self {
            run,
            play,
            play_hosts,
            series,
            stage,
            members,
            ending: Ending::default(),
            run_once: Vec::new(),
            undefined: None,
        }
    }

    pub(super) fn run(mut self) -> Result<Ending, Stop> {
        self.run.world.classes.forget_previews();
        let result = self.take_steps();
        self.use_premises_of(None);
        for member in &mut self.members {
            member.unwind(&self.run.world.logic);
            let has_failed = member.is_listed_as_failed || member.cursor.counts_as_failed();
            self.run.failed.remove(&member.host);
            self.run.failed.extend(has_failed.then_some(member.host));
            self.run.unreachable.remove(&member.host);
            self.run.unreachable.extend(member.is_unreachable.then_some(member.host));
        }
        self.note_handler_texts();
        self.close_ledgers(result.as_ref().err())?;
        self.list_handlers();
        result.map(|()| self.ending)
    }

    /// A host's paths and units are also compared with those of the handlers that have not run.
    fn note_handler_texts(&self) {
        let handlers = &self.stage.handlers;
        for member in &self.members {
            self.run.world.note_texts(member.host, |outline| {
                for copy in handlers.places().map(|place| handlers.copy(place.0)) {
                    outline.text(TextKind::Prose, &copy.label());
                    outline.work(written_work(&copy.task.syntax));
                }
            });
        }
    }

    fn take_steps(&mut self) -> Result<(), Stop> {
        while let Some((node, takers)) = self.next_step() {
            let reachable = self.headcount(|member| !member.is_unreachable);
            let overflows = self.run.world.logic.overflows();
            let turns = self.take_step(&node, &takers)?;
            if let Some(note) = self.run.world.inventory_view.refusal.get() {
                return Err(note.clone().into());
            }
            if self.run.world.logic.overflows() > overflows {
                let at = match &node {
                    Node::Task(task) => &task.syntax.at,
                    _ => &self.stage.play.at,
                };
                let note =
                    at.note("a condition here is too large to follow, and is taken as unknown");
                self.run.world.gaps.add(Gap::new(GapKind::Limit, note));
            }
            self.apply_fail_percentage(&turns);
            if self.ending.is_broken && self.headcount(|it| it.is_listed_as_failed) >= reachable {
                return Ok(());
            }
        }
        if self.has(Switch::ExtraFlushAtPlayEnd) {
            self.final_flush()?;
        }
        Ok(())
    }

    /// Moves the members that are furthest behind to their next step, which they take together.
    fn next_step(&mut self) -> Option<(Node, Vec<(usize, Guard)>)> {
        let logic = &self.run.world.logic;
        let reachable =
            self.members.iter().enumerate().filter(|(_, member)| !member.is_unreachable);
        let upcoming = reachable.filter_map(|(index, member)| {
            self.use_premises_of(Some(index));
            Some((index, member.upcoming(logic)?))
        });
        let mut upcoming: Vec<(usize, Upcoming)> = upcoming.collect();
        self.use_premises_of(None);
        self.leave_behind(&mut upcoming);
        let logic = &self.run.world.logic;
        let first = Upcoming::first(&upcoming)?;
        let (node, place) = (first.node.clone(), first.cursor.clone());
        // A flush for all hosts also affects a host that is skipping this role as a duplicate.
        if !self.run.world.has(Switch::FlushIsPerHost)
            && matches!(&node, Node::Task(task) if task.syntax.action == Action::Meta)
        {
            upcoming.iter().for_each(|it| self.members[it.0].keep_up_with(&place, logic));
        }
        upcoming.retain(|(_, it)| it.cursor.is_beside(&place));
        let takers = upcoming.into_iter().map(|(index, upcoming)| {
            self.members[index].cursor = upcoming.cursor;
            (index, upcoming.guard)
        });
        Some((node, takers.collect()))
    }

    /// Runs one node. It returns turns only for a task that is not `meta`.
    fn take_step(&mut self, node: &Node, takers: &Takers) -> Result<Vec<Turn>, Stop> {
        match node {
            Node::Task(task) => {
                let first = takers.first().map(|taker| &self.members[taker.0]);
                let handler = first.and_then(|member| member.cursor.including_handler());
                if task.syntax.action != Action::Meta {
                    return self.task(task, handler, takers);
                }
                self.meta(task, handler, takers)?;
                self.run.world.classes.forget_previews();
            }
            Node::Handler(copy, _) => self.handler(*copy, takers)?,
            Node::Flush(name) => self.implicit_flush(name, takers)?,
            Node::RoleStart(origin) => {
                let RunState { recorder, world, .. } = &mut *self.run;
                recorder.next_step();
                for &(index, guard) in takers {
                    let event = recorder.about_origin(EventKind::Import, origin);
                    recorder.record(event, &self.members[index].name, guard, &world.logic);
                }
            }
            Node::RoleEnd(role) => {
                takers.iter().for_each(|&(index, guard)| {
                    self.members[index].end_role(role, guard, &self.run.world.logic)
                });
            }
            Node::Block(_) => {}
        }
        Ok(Vec::new())
    }

    pub(super) fn headcount(&self, counts: fn(&Member) -> bool) -> usize {
        self.members.iter().filter(|member| counts(member)).map(|member| member.headcount).sum()
    }

    /// Splits off a member's first host, because that host runs a step on behalf of all.
    pub(super) fn single_out(&self, member: usize) {
        self.set_apart(member, |hosts| hosts.next());
    }

    /// Splits classes when the run stops in the middle of a step, at a member's first host. Only
    /// the hosts before that one have finished the step.
    pub(super) fn stop_at(&self, member: usize) {
        let (world, batch) = (&self.run.world, &self.stage.roster.batch);
        let is_earlier = |host: &HostId| world.inventory.actor(*host) != self.members[member].host;
        world.classes.set_apart(batch.iter().copied().take_while(is_earlier));
        self.single_out(member);
    }

    /// In each batch of the series, splits off the member's host that `pick` chooses.
    pub(super) fn set_apart(
        &self,
        member: usize,
        pick: fn(&mut dyn Iterator<Item = HostId>) -> Option<HostId>,
    ) {
        let (world, actor) = (&self.run.world, self.members[member].host);
        if world.inventory.class(actor).is_some() {
            world.classes.set_apart(self.series.iter().filter_map(|position| {
                let hosts = self.play_hosts.batches[*position].iter().map(|it| it.0);
                pick(&mut hosts.filter(|host| world.inventory.actor(*host) == actor))
            }));
        }
    }

    pub(super) fn has(&self, switch: Switch) -> bool {
        self.run.world.has(switch)
    }
}
