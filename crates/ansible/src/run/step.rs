//! Runs a task: evaluates it for each host, then records and applies the results.

use flushline_trace::{EffectKind, Reason, Warning};
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_state::Risk;
use flushline_trace::{EventId, EventKind, Status};
use rustc_hash::FxHashMap;

use super::batch::{Batch, Takers};
use super::include::Request;
use super::inspect::Observation;
use super::ledger::Cause;
use super::member_values::MemberValues;
use super::oracle::StepVisit;
use crate::classes::ResultDigest;
use crate::compile::{CopyId, Task};
use crate::inventory::HostId;
use crate::release::Switch;
use crate::syntax::{Action, Setting, Var};
use crate::task::{Effect, Execution, Executor, written_work};
use crate::vars::{FactLevel, Variables, foreign};
use crate::world::{Stop, World};

/// How a step went for one member.
pub(super) struct Turn {
    pub(super) member: usize,
    pub(super) event: EventId,
    pub(super) status: Status,
    pub(super) ran: Guard,
    /// Whether the task ran once, on behalf of all hosts.
    pub(super) is_for_all: bool,
}

/// What a task has done on one host, before any of it is applied.
struct StepResult {
    member: usize,
    guard: Guard,
    name: Arc<str>,
    execution: Execution,
    member_values: MemberValues,
    is_tolerated: bool,
    /// How many calls of a module it has made on hosts with a state.
    actions: usize,
    risks: Vec<Risk>,
    seen: Observation,
}

/// The effects of a step that are applied once all hosts have taken it.
#[derive(Default)]
struct Deferred {
    includes: Vec<Request>,
    /// Keyed by the representative of each class.
    joins: FxHashMap<HostId, Vec<GroupJoin>>,
}

/// A value to set, and the values for each member if they differ within the class.
type Assigned<'a> = (&'a Var, Option<&'a [Value]>);

/// What `group_by` asks for on one host.
struct GroupJoin {
    guard: Guard,
    group: Value,
    parents: Vec<Value>,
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
            turn: 1 + self.run.visits.get(&(host, task.syntax.at.clone())).unwrap_or(&0),
            is_handler,
            is_preview: false,
            sight: None,
        }
    }

    /// Starts a step for a task: charges for it, and reads the variables that can change.
    pub(super) fn begin(&mut self, task: &Task, takers: &Takers) -> Result<(), Stop> {
        self.run.recorder.next_step();
        self.run.world.note_comparisons_in_task(task);
        for (index, _) in takers {
            // The extra data for the rules doubles the memory that a result takes.
            self.run.world.budget.charge(u32::from(self.run.world.mode.is_some()));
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
        leader.check_strategy_values()?;
        let runs_once = !self.play_hosts.is_free && leader.runs_once();
        let can_notify = leader.can_notify();
        let reachable = self.reachable();
        if runs_once {
            self.single_out(first.0);
        }

        let worked = takers.iter().filter_map(|taker| self.work(task, *taker, handler, runs_once));
        let worked: Vec<StepResult> = worked.take(if runs_once { 1 } else { usize::MAX }).collect();
        let has_failed = |it: &StepResult| {
            matches!(it.execution.status, Status::Failed | Status::Unreachable)
                && (it.execution.can_recover || self.has(Switch::MissingIncludeIsFatal))
        };
        let is_fatal = worked.iter().any(has_failed)
            && self.executor(task, *first, handler.is_some()).fails_all_hosts(runs_once);
        let mut turns = Vec::with_capacity(worked.len());
        let mut deferred = Deferred::default();
        let regroups =
            |it: &(Guard, Effect)| matches!(it.1, Effect::AddHost { .. } | Effect::Join { .. });
        let changes_inventory = worked.iter().flat_map(|it| &it.execution.effects).any(regroups);
        for mut work in worked {
            self.use_premises_of(Some(work.member));
            let is_silent = !can_notify || work.execution.status != Status::Changed;
            let unsent = is_silent.then(|| std::mem::take(&mut work.execution.notifications));
            let event =
                self.report(task, handler, &work).inspect_err(|_| self.stop_at(work.member))?;
            self.note_unsent(event, work.member, unsent.unwrap_or_default());
            let StepResult { member, guard, execution, member_values, is_tolerated, seen, .. } =
                work;
            self.annotate(event, seen, guard, execution.ran);
            if let Some(Reason::UndefinedVariable { name, .. }) = &execution.reason
                && let Some(traits) = &mut self.run.recorder.step_of(event).task
            {
                traits.failed_without = Some(name.clone());
            }
            self.note_run_once(task, event, runs_once);
            self.note_need(task, member, &execution);
            self.note_switched_off(task, member, &execution);
            self.note_obstacle(member, task, event, execution.reason.as_ref());
            let Execution { status, ran, result, effects, can_recover, .. } = execution;
            let receivers = if runs_once { reachable.clone() } else { vec![member] };
            if matches!(status, Status::Ok | Status::Changed) || !task.syntax.projections.is_empty()
            {
                for (index, effect) in effects.into_iter().enumerate() {
                    let values = member_values.effect(index);
                    self.apply(effect, values, member, &receivers, &mut deferred);
                }
            }
            if let Some(name) = &task.syntax.register {
                self.executor(task, (member, guard), handler.is_some()).check_register()?;
                let var = Var { value: result.clone(), at: Some(task.syntax.at.clone()) };
                let assigned = (&var, member_values.result());
                self.share(member, &receivers, (FactLevel::Set, name), guard, assigned);
            }
            if let Some(role) = task.parent.role().filter(|_| status != Status::Unreachable) {
                self.members[member].has_worked(role, ran, &self.run.world.logic);
            }
            match status {
                Status::Failed => {
                    // A missing file fails only the hosts that include it, even with `run_once`.
                    let affected = if can_recover { &receivers[..] } else { &[member] };
                    let hides = self.has(Switch::FlushHidesOutermostRescue);
                    if self.members[member].cursor.sets_failure_vars(hides) {
                        self.set_failure_vars(
                            member,
                            task,
                            event,
                            (result, member_values.result()),
                        );
                    }
                    self.task_failed(member, task, can_recover, event, affected)
                }
                Status::Unreachable if !is_tolerated => self.lose_contact(member, event),
                _ => {}
            }
            turns.push(Turn { member, event, status, ran, is_for_all: runs_once });
        }
        self.use_premises_of(None);
        if changes_inventory && !self.run.world.inventory.is_stand_in {
            self.join_groups(&deferred.joins);
            self.inventory_changed();
        }
        self.include(task, handler, deferred.includes)?;
        if is_fatal
            && !self.play_hosts.is_free
            && (handler.is_none() || self.has(Switch::FlushIsPerHost))
        {
            self.spread_failure(&turns, &reachable);
        }
        Ok(turns)
    }

    /// Evaluates the task for one member. Returns `None` if the oracle saw it not get there.
    fn work(
        &mut self,
        task: &Task,
        (member, guard): (usize, Guard),
        handler: Option<CopyId>,
        runs_once: bool,
    ) -> Option<StepResult> {
        self.use_premises_of(Some(member));
        let mut seen = self.observe(task, handler, (member, guard));
        let executor = self.executor(task, (member, guard), handler.is_some());
        let name = executor.name_for_class();
        self.run.world.note_texts(executor.host, |it| it.written(written_work(&task.syntax)));
        // An error in a task's name, or in a preview of a handler, fails nothing.
        self.run.world.memo.risks.iter().for_each(|it| drop(it.take()));
        let is_apart = runs_once && self.members[member].headcount > 1;
        let results = self.run.world.logic.as_one_task(|| match is_apart {
            true => executor.run_apart(),
            false => executor.for_class(Executor::run, ResultDigest::execution),
        });
        let mut risks = executor.take_risks();
        risks.retain(|_| !self.members[member].cursor.can_be_rescued());
        let assumption = executor.for_class(Executor::assumption, ResultDigest::exact).own;
        let (member_values, execution) = (MemberValues::of(&results), results.own);
        seen.note_variable_files(&executor, &execution);
        let (taker, is_handler) = ((member, guard), handler.is_some());
        let (guard, execution, was_seen) =
            self.consult_oracle(StepVisit { task, name: &name, taker, is_handler }, execution);
        let executor = self.executor(task, (member, guard), is_handler);
        let is_tolerated = execution.status == Status::Unreachable
            && executor.setting(Setting::IgnoreUnreachable).is_some_and(|on| !on.is_never());
        self.run.used_assumptions.extend(assumption);
        if !guard.is_never() && !self.run.world.scenario.assumptions.is_empty() {
            let visit = (self.members[member].host, task.syntax.at.clone());
            *self.run.visits.entry(visit).or_default() += 1;
        }
        if was_seen && matches!(execution.status, Status::Failed | Status::Unreachable) {
            seen.take_as_assumed();
        }
        let actions = self.run.world.deployment.as_ref().map_or(0, |deployment| {
            if execution.ran.is_never() {
                deployment.borrow_mut().roll_back();
            }
            deployment.borrow_mut().commit()
        });
        let result = StepResult {
            member,
            guard,
            name,
            execution,
            member_values,
            is_tolerated,
            actions,
            risks,
            seen,
        };
        (!guard.is_never()).then_some(result)
    }

    /// Records a result and sends its notifications. One that finds no handler aborts the run
    /// before the result is reported.
    fn report(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        work: &StepResult,
    ) -> Result<EventId, Stop> {
        let StepResult { member, guard, name, execution, .. } = work;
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
        event.set_reason(execution.reason.as_ref());
        event.delegates.clone_from(&execution.delegates);
        // What happens to a delegate does not happen to the hosts that are like it.
        let affected = execution.host_effects.iter().filter_map(|it| it.delegate.as_deref());
        let world = &self.run.world;
        affected.for_each(|name| world.classes.set_apart(world.inventory.find_exactly(name)));
        event.handler = handler.map(|copy| recorder.handler(self.stage.handlers.copy(copy)));
        if execution.status == Status::Changed {
            event.changed_if =
                recorder.describe(logic.within(execution.changed, execution.ran), logic);
        }
        let happens = if execution.status == Status::Skipped { *guard } else { execution.ran };
        let happens = logic.decide(happens);
        let has_failed = matches!(execution.status, Status::Failed | Status::Unreachable);
        // A failure cannot be conditional, so the run assumes the condition that leads to it.
        if let Some(text) = has_failed.then(|| logic.describe(happens)).flatten() {
            logic.assume(happens);
            recorder.trace.warn(Warning::GivenForFailure { task: name.clone(), condition: text });
        }
        let id = recorder.record(event, &self.members[*member].name, happens, logic);
        recorder.note_skip(id, execution.skip.as_ref());
        recorder.add_host_effects(id, &execution.host_effects, execution.ran, logic);
        if let Some(deployment) = &world.deployment {
            let mut deployment = deployment.borrow_mut();
            let is_first = deployment.is_first();
            let risks = work.risks.iter().filter(|_| !has_failed);
            deployment.risks.extend(risks.map(|it| Risk { event: id, ..it.clone() }));
            let units = deployment.record(work.actions, id).iter().flat_map(|it| &it.units);
            let mut starts = units.filter(|it| it.kind == EffectKind::Starts).peekable();
            if !is_first && starts.peek().is_some() && starts.all(|it| it.finds_it_stopped) {
                recorder.step_of(id).hints_mut().finds_unit_stopped = true;
            }
        }
        for notification in notifications {
            self.send(*member, id, notification, handler.is_some());
        }
        Ok(id)
    }

    fn apply(
        &mut self,
        (guard, effect): (Guard, Effect),
        member_values: Option<&[Value]>,
        member: usize,
        receivers: &[usize],
        deferred: &mut Deferred,
    ) {
        let host = self.members[member].host;
        let world = &mut self.run.world;
        world.classes.forget_previews();
        match effect {
            Effect::Set { level, name, var, delegate: None } => {
                self.share(member, receivers, (level, &name), guard, (&var, member_values))
            }
            Effect::Set { level, name, var, delegate: Some(delegate) } => {
                let found = delegate.as_text().and_then(|name| world.inventory.find(name));
                world.classes.set_apart(found);
                world.classes.note_unique_batch();
                // Where several hosts set one fact, the value of the last host stays.
                self.set_apart(member, |hosts| hosts.last());
                let world = &self.run.world;
                match found.or(world.inventory.is_stand_in.then_some(host)) {
                    Some(target) => self.set_fact(host, target, (level, &name), guard, &var),
                    None => world.gaps.lacks_variables.update(|it| it || !delegate.is_known()),
                }
            }
            Effect::Gathered => world.facts.entry(host).or_default().gathered = true,
            Effect::UnknownFacts(prefix) => {
                for receiver in receivers {
                    let facts = world.facts.entry(self.members[*receiver].host).or_default();
                    facts.unknown_prefixes.push(prefix);
                }
            }
            Effect::Include { target, loop_vars } => {
                deferred.includes.push(Request { member, guard, target, loop_vars })
            }
            Effect::AddHost { .. } | Effect::Join { .. } if world.inventory.is_stand_in => {
                world.allowed_hosts().inspect(|hosts| hosts.note_dynamic_groups());
            }
            Effect::AddHost { name, groups, vars } => {
                let name = name
                    .as_text()
                    .map_or_else(|| format!("({})", python::str(&name)), str::to_owned);
                let added = world.inventory.add_possible_host(&name, guard);
                world.classes.set_apart([added]);
                world.inventory.host_vars_mut(added).extend(&vars);
                groups.iter().for_each(|group| world.inventory.join(added, group, guard));
            }
            Effect::Join { group, parents } => {
                deferred.joins.entry(host).or_default().push(GroupJoin { guard, group, parents })
            }
        }
    }

    /// Hosts join in the order of the batch, in which the members of two classes may alternate.
    fn join_groups(&mut self, joins: &FxHashMap<HostId, Vec<GroupJoin>>) {
        let inventory = &mut self.run.world.inventory;
        for &host in &self.stage.roster.batch {
            for join in joins.get(&inventory.actor(host)).into_iter().flatten() {
                inventory.join(host, &join.group, join.guard);
                let Some(child) = join.group.as_text() else { continue };
                for parent in join.parents.iter().filter_map(Value::as_text) {
                    _ = inventory.add_child(parent, child);
                }
            }
        }
    }

    fn inventory_changed(&mut self) {
        let world = &mut self.run.world;
        world.charge_for_hosts();
        world.classes.note_unique_batch();
        world.classes.forget_previews();
        world.inventory.reconcile();
        world.inventory_view = self.play_hosts.inventory_view(world);
    }

    /// Sets a variable that the member `from` has computed on each of the receivers.
    fn share(
        &mut self,
        from: usize,
        receivers: &[usize],
        name: (FactLevel, &Rc<str>),
        guard: Guard,
        (var, member_values): Assigned<'_>,
    ) {
        let host = self.members[from].host;
        self.run.world.classes.forget_previews();
        let World { inventory, facts, logic, memo, .. } = &mut self.run.world;
        // A task with other receivers is `run_once`, so its host has already left its class.
        if let Some((class, values)) = inventory.class(host).zip(member_values) {
            let vars = values.iter().map(|value| Var { value: value.clone(), ..var.clone() });
            memo.doubt(name.1);
            let facts = facts.entry(host).or_default();
            return facts.set_by_member(name, guard, class.iter().copied().zip(vars), logic);
        }
        for receiver in receivers {
            self.set_fact(host, self.members[*receiver].host, name, guard, var);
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
        facts.entry(to).or_default().set((level, name), guard, Var { value, ..var.clone() }, logic);
    }

    /// Sets `ansible_failed_task` and `ansible_failed_result` for a rescue.
    fn set_failure_vars(
        &mut self,
        member: usize,
        task: &Task,
        event: EventId,
        (result, member_results): (Value, Option<&[Value]>),
    ) {
        let syntax = &task.syntax;
        let name = syntax.name.as_ref().map_or("", |_| &syntax.label);
        let known = [("name", name.into()), ("action", (*syntax.module).into())];
        let rest = flushline_jinja::Unknown::named("ansible_failed_task", event);
        let facts = [
            ("ansible_failed_task", Value::open_map(known, Some(rest.into())), None),
            ("ansible_failed_result", result, member_results),
        ];
        for (name, value, member_values) in facts {
            let (name, var) = ((FactLevel::Set, &name.into()), Var { value, at: None });
            self.share(member, &[member], name, Guard::ALWAYS, (&var, member_values));
        }
    }

    /// Fails the host, and with `run_once` all the others.
    fn task_failed(
        &mut self,
        member: usize,
        task: &Task,
        can_recover: bool,
        event: EventId,
        affected: &[usize],
    ) {
        let (name, culprit) = (&task.syntax.label, self.members[member].name.clone());
        for &index in affected {
            let reason = match index == member {
                true => Reason::HostFailed { task: name.clone() },
                false => Reason::RunOnceFailed { task: name.clone(), host: culprit.clone() },
            };
            self.fail(index, Cause { event: Some(event), reason });
        }
        self.list_if_finished(member);
        self.members[member].is_listed_as_failed |= !can_recover;
    }
}
