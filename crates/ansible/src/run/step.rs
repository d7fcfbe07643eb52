//! A step that runs a task: works it out for each host, then records and applies the results.

use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_trace::{EventId, EventKind, Status};

use super::batch::{Batch, Takers};
use super::include::Request;
use super::inspect::Observation;
use super::ledger::Cause;
use super::testify::Encounter;
use crate::inventory::HostId;
use crate::plan::{CopyId, Task};
use crate::release::Switch;
use crate::syntax::{Action, Setting, Var};
use crate::task::{Effect, Execution, Executor};
use crate::vars::{FactLevel, InventoryView, Variables, foreign};
use crate::world::{Stop, World};

/// How a step went for one member.
pub(super) struct Turn {
    pub(super) member: usize,
    pub(super) event: EventId,
    pub(super) status: Status,
    pub(super) ran: Guard,
    /// Whether it ran once, in place of all hosts.
    pub(super) is_for_all: bool,
}

/// What a task has done on one host, before any of it is applied.
struct Worked {
    member: usize,
    guard: Guard,
    name: Arc<str>,
    execution: Execution,
    is_tolerated: bool,
    seen: Observation,
}

impl Batch<'_, '_> {
    pub(super) fn executor<'e>(
        &'e self,
        task: &'e Task,
        (member, guard): (usize, Guard),
        is_handler: bool,
    ) -> Executor<'e> {
        let (world, host) = (&self.run.world, self.members[member].host);
        Executor {
            world,
            stage: &self.stage,
            task,
            host,
            guard,
            step: self.run.recorder.step,
            is_handler,
            is_rehearsal: false,
            sight: None,
        }
    }

    /// Starts a step for a task: charges for it, and reads the variables that can change.
    pub(super) fn begin(&mut self, task: &Task, takers: &Takers) -> Result<(), Stop> {
        self.run.recorder.next_step();
        for (index, _) in takers {
            // What the rules are told of a result takes as much memory again.
            self.run.world.charge(u32::from(self.run.world.stance.is_some()));
            self.run.world.spend(&task.syntax.at)?;
            self.stage.read_vars_files(&self.run.world, Some(self.members[*index].host))?;
        }
        Ok(())
    }

    /// Runs a task, which is a handler or part of one if `handler` is set.
    pub(super) fn task(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        takers: &Takers,
    ) -> Result<Vec<Turn>, Stop> {
        self.begin(task, takers)?;
        let Some(first) = takers.first() else { return Ok(Vec::new()) };
        let leader = self.executor(task, *first, handler.is_some());
        let runs_once = !self.cast.is_free && leader.runs_once();
        let can_notify = leader.can_notify();
        let reachable = self.reachable();
        if runs_once {
            self.single_out(first.0);
        }

        let worked = takers.iter().filter_map(|taker| self.work(task, *taker, handler));
        let worked: Vec<Worked> = worked.take(if runs_once { 1 } else { usize::MAX }).collect();
        let has_failed = |it: &Worked| {
            matches!(it.execution.status, Status::Failed | Status::Unreachable)
                && (it.execution.can_recover || self.has(Switch::MissingIncludeIsFatal))
        };
        let is_fatal = worked.iter().any(has_failed)
            && self.executor(task, *first, handler.is_some()).fails_all_hosts(runs_once);
        let mut turns = Vec::with_capacity(worked.len());
        let mut requests = Vec::new();
        let regroups =
            |it: &(Guard, Effect)| matches!(it.1, Effect::AddHost { .. } | Effect::Join { .. });
        let changes_inventory = worked.iter().flat_map(|it| &it.execution.effects).any(regroups);
        for mut work in worked {
            self.attend(Some(work.member));
            let is_silent = !can_notify || work.execution.status != Status::Changed;
            let unsent = is_silent.then(|| std::mem::take(&mut work.execution.notifications));
            let event = self.report(task, handler, &work)?;
            self.note_unsent(event, work.member, unsent.unwrap_or_default());
            let Worked { member, guard, execution, is_tolerated, seen, .. } = work;
            self.annotate(event, seen, guard, execution.ran);
            self.note_obstacle(member, task, event);
            let Execution { status, ran, result, effects, can_recover, .. } = execution;
            let receivers = if runs_once { reachable.clone() } else { vec![member] };
            if matches!(status, Status::Ok | Status::Changed) {
                effects.into_iter().for_each(|(guard, it)| {
                    self.apply(it, guard, member, &receivers, &mut requests)
                });
            }
            if let Some(name) = &task.syntax.register {
                let var = Var { value: result.clone(), at: Some(task.syntax.at.clone()) };
                self.share(member, &receivers, (FactLevel::Set, name), guard, &var);
            }
            if let Some(role) = task.parent.role().filter(|_| status != Status::Unreachable) {
                self.members[member].has_worked(role, ran, &self.run.world.logic);
            }
            match status {
                Status::Failed => {
                    // A file is found to be missing only on the hosts that would go through it.
                    let affected = if can_recover { &receivers[..] } else { &[member] };
                    self.task_failed(member, task, (result, can_recover), event, affected)
                }
                Status::Unreachable if !is_tolerated => self.lose_contact(member, event),
                _ => {}
            }
            turns.push(Turn { member, event, status, ran, is_for_all: runs_once });
        }
        self.attend(None);
        if changes_inventory && !self.run.world.inventory.is_stand_in {
            self.inventory_changed();
        }
        self.include(task, handler, requests)?;
        if is_fatal && !self.cast.is_free && (handler.is_none() || self.has(Switch::FlushIsPerHost))
        {
            self.spread_failure(&turns, &reachable);
        }
        Ok(turns)
    }

    /// Gives nothing if the member was seen not to come to the task.
    fn work(
        &mut self,
        task: &Task,
        (member, guard): (usize, Guard),
        handler: Option<CopyId>,
    ) -> Option<Worked> {
        self.attend(Some(member));
        let mut seen = self.observe(task, handler, (member, guard));
        let executor = self.executor(task, (member, guard), handler.is_some());
        let (name, execution, assumption) =
            (executor.name(), executor.run(), executor.assumption());
        let (taker, is_handler) = ((member, guard), handler.is_some());
        let (guard, execution, was_seen) =
            self.testify(Encounter { task, name: &name, taker, is_handler }, execution);
        let executor = self.executor(task, (member, guard), is_handler);
        let is_tolerated = execution.status == Status::Unreachable
            && executor.setting(Setting::IgnoreUnreachable).is_some_and(|on| !on.is_never());
        self.run.used_assumptions.extend(assumption);
        if was_seen && matches!(execution.status, Status::Failed | Status::Unreachable) {
            seen.take_as_assumed();
        }
        (!guard.is_never()).then_some(Worked { member, guard, name, execution, is_tolerated, seen })
    }

    /// Records a result and sends its notifications. One that finds no handler aborts the run
    /// before the result is reported.
    fn report(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        work: &Worked,
    ) -> Result<EventId, Stop> {
        let Worked { member, guard, name, execution, .. } = work;
        let notifications = self.address((*member, *guard), task, execution)?;
        let kind = match (task.syntax.action, &*task.syntax.module) {
            (Action::Module, "gather_facts") => EventKind::Facts,
            (Action::Module, _) if handler.is_some() => EventKind::Handler,
            (Action::Module, _) => EventKind::Task,
            _ => EventKind::Include,
        };
        let logic = &self.run.world.logic;
        let recorder = &mut self.run.recorder;
        let mut event = recorder.about_task(kind, task, name.clone());
        event.status = Some(execution.status);
        event.reason = execution.reason.as_deref().map(Arc::from);
        event.skipped_by = execution.skip.as_ref().map(|skip| recorder.false_condition(skip));
        event.handler = handler.map(|copy| recorder.handler(self.stage.handlers.copy(copy)));
        if execution.status == Status::Changed {
            event.changed_if =
                recorder.describe(logic.within(execution.changed, execution.ran), logic);
        }
        let happens = if execution.status == Status::Skipped { *guard } else { execution.ran };
        let happens = logic.decide(happens);
        let has_failed = matches!(execution.status, Status::Failed | Status::Unreachable);
        // A failure that the scenario asks for is no longer in doubt, and neither is what leads to it.
        if let Some(text) = has_failed.then(|| logic.describe(happens)).flatten() {
            logic.assume(happens);
            recorder.trace.warnings.push(format!(
                "so that '{name}' can fail as assumed, this is taken as given: {text}"
            ));
        }
        let id = recorder.record(event, &self.members[*member].name, happens, logic);
        recorder.add_deeds(id, &execution.deeds, execution.ran, logic);
        for notification in notifications {
            self.send(*member, id, notification, handler.is_some());
        }
        Ok(id)
    }

    fn apply(
        &mut self,
        effect: Effect,
        guard: Guard,
        member: usize,
        receivers: &[usize],
        requests: &mut Vec<Request>,
    ) {
        let host = self.members[member].host;
        let world = &mut self.run.world;
        match effect {
            Effect::Set { level, name, var, delegate: None } => {
                self.share(member, receivers, (level, &name), guard, &var)
            }
            Effect::Set { level, name, var, delegate: Some(delegate) } => {
                let found = delegate.as_text().and_then(|name| world.inventory.find(name));
                found.into_iter().for_each(|host| world.inventory.single_out(host));
                match found.or(world.inventory.is_stand_in.then_some(host)) {
                    Some(target) => self.set_fact(host, target, (level, &name), guard, &var),
                    None => world
                        .lacks_variables
                        .set(world.lacks_variables.get() || !delegate.is_known()),
                }
            }
            Effect::Gathered => world.facts.entry(host).or_default().gathered = true,
            Effect::UnknownFacts(prefix) => {
                for receiver in receivers {
                    world
                        .facts
                        .entry(self.members[*receiver].host)
                        .or_default()
                        .unknown_prefixes
                        .push(prefix);
                }
            }
            Effect::Include { target, loop_vars } => {
                requests.push(Request { member, guard, target, loop_vars })
            }
            Effect::AddHost { .. } | Effect::Join { .. } if world.inventory.is_stand_in => {}
            Effect::AddHost { name, groups, vars } => {
                let name = name
                    .as_text()
                    .map_or_else(|| format!("({})", python::str(&name)), str::to_owned);
                let added = world.inventory.add_possible_host(&name, guard);
                world.inventory.single_out(added);
                world.inventory.host_vars_mut(added).extend(&vars);
                groups.iter().for_each(|group| world.inventory.join(added, group, guard));
            }
            Effect::Join { group, parents } => {
                world.inventory.join(host, &group, guard);
                for (parent, child) in
                    parents.iter().filter_map(|parent| parent.as_text().zip(group.as_text()))
                {
                    _ = world.inventory.add_child(parent, child);
                }
            }
        }
    }

    fn inventory_changed(&mut self) {
        self.run.world.charge_for_hosts();
        self.run.world.inventory.reconcile();
        self.run.world.inventory_view =
            InventoryView::for_play(self.cast.group.clone(), &self.run.world);
    }

    /// Sets a variable that `from` has worked out on each of the receivers.
    pub(super) fn share(
        &mut self,
        from: usize,
        receivers: &[usize],
        name: (FactLevel, &Rc<str>),
        guard: Guard,
        var: &Var,
    ) {
        for receiver in receivers {
            self.set_fact(self.members[from].host, self.members[*receiver].host, name, guard, var);
        }
    }

    fn set_fact(
        &mut self,
        from: HostId,
        to: HostId,
        (level, name): (FactLevel, &Rc<str>),
        guard: Guard,
        var: &Var,
    ) {
        let variables = Variables::new(&self.run.world);
        let value = if from == to {
            var.value.clone()
        } else {
            foreign(&var.value, name, &variables.evaluator(guard))
        };
        let World { facts, logic, memo, .. } = &mut self.run.world;
        memo.doubt(name);
        facts.entry(to).or_default().set(
            level,
            name,
            guard,
            Var { value, at: var.at.clone() },
            logic,
        );
    }

    /// Fails the host, and with `run_once` all the others. A rescue learns what went wrong.
    fn task_failed(
        &mut self,
        member: usize,
        task: &Task,
        (result, can_recover): (Value, bool),
        event: EventId,
        affected: &[usize],
    ) {
        if self.members[member].cursor.can_be_rescued() {
            let syntax = &task.syntax;
            let name = syntax.name.as_ref().map_or("", |_| &syntax.label);
            let known = [("name", name.into()), ("action", (*syntax.module).into())];
            let rest = flushline_jinja::Unknown::named("ansible_failed_task", event);
            let facts = [
                ("ansible_failed_task", Value::open_map(known, Some(rest.into()))),
                ("ansible_failed_result", result),
            ];
            for (name, value) in facts {
                self.share(
                    member,
                    &[member],
                    (FactLevel::Set, &name.into()),
                    Guard::ALWAYS,
                    &Var { value, at: None },
                );
            }
        }
        let (name, culprit) = (&task.syntax.label, self.members[member].name.clone());
        for &index in affected {
            let reason = match index == member {
                true => format!("the host fails at '{name}'"),
                false => format!("'{name}' runs once for all hosts, and fails on {culprit}"),
            };
            self.fail(index, Cause { event: Some(event), reason });
        }
        self.list_if_finished(member);
        self.members[member].is_listed_as_failed |= !can_recover;
    }
}
