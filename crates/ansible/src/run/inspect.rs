//! Records the extra data that the rules read, next to the events.

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_trace::{
    EventId, EventKind, HandlerPreview, HandlerTraits, PlayHandler, PlayHandlers, Reason, Status,
    TaskTraits,
};
use indexmap::IndexMap;

use super::batch::Batch;
use crate::classes::ResultDigest;
use crate::compile::{CopyId, Task};
use crate::syntax::{Setting, one_or_many};
use crate::task::{
    Execution, Executor, Skip, always_changes, is_validation, source_of, spelled, written_work,
};

/// The traits of a step, evaluated before its result changes any variable.
#[derive(Default)]
pub(super) struct Observation {
    task: Option<Box<TaskTraits>>,
    handler: Option<Box<HandlerTraits>>,
}

impl Observation {
    pub(super) fn note_variable_files(&mut self, executor: &Executor<'_>, execution: &Execution) {
        if let Some(task) = &mut self.task {
            task.variable_files = executor.variable_files(execution);
        }
    }

    pub(super) fn take_as_assumed(&mut self) {
        self.task.iter_mut().for_each(|task| task.is_assumed = true);
    }
}

impl Batch<'_, '_> {
    pub(super) fn observe(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        taker: (usize, Guard),
    ) -> Observation {
        if self.run.world.mode.is_none() {
            return Observation::default();
        }
        if let Some(name) = &task.syntax.register {
            self.run.world.exploration.solver.note_result(name, written_work(&task.syntax));
        }
        let is_own =
            |copy: &CopyId| self.stage.handlers.copy(*copy).task.syntax.at == task.syntax.at;
        let copy = handler.filter(is_own);
        let is_rescued = self.members[taker.0].cursor.can_be_rescued();
        let executor = self.executor(task, taker, handler.is_some());
        let traits = executor.for_class(|it| it.traits(is_rescued), ResultDigest::traits).own;
        Observation {
            task: Some(Box::new(traits)),
            handler: copy.map(|copy| Box::new(self.handler_traits(copy, task, taker))),
        }
    }

    pub(super) fn annotate(
        &mut self,
        event: EventId,
        seen: Observation,
        reached: Guard,
        ran: Guard,
    ) {
        let step = self.run.recorder.step_of(event);
        (step.reached, step.happens) = (reached, self.run.world.logic.decide(ran));
        (step.task, step.handler) = (seen.task, seen.handler);
    }

    pub(super) fn note_unsent(
        &mut self,
        event: EventId,
        member: usize,
        texts: Vec<(Guard, Value)>,
    ) {
        let world = &self.run.world;
        for (guard, text) in texts {
            let Ok(reach) = self.stage.reach(&text, world) else { continue };
            let meant = self.meant_by(&text, &reach, member, &mut Vec::new());
            let step = self.run.recorder.step_of(event);
            step.is_in_doubt = world.gaps.lacks_handlers.get();
            step.unsent.push((spelled(&text), world.logic.and(guard, reach.unmatched)));
            self.run.recorder.add_handler_effects(event, meant);
        }
    }

    /// An exploration takes a play's variables as they are written. A misspelt handler behind one of
    /// them would stay unseen until someone switches it on, so that gets a scenario of its own.
    pub(super) fn note_switched_off(&self, task: &Task, member: usize, execution: &Execution) {
        let world = &self.run.world;
        let is_off = |_: &&Skip| world.explores() && execution.ran.is_never();
        let Some(skip) = execution.skip.as_ref().filter(is_off) else { return };
        let notify = task.settings(Setting::Notify);
        let is_unmatched = |text: &Value| {
            text.as_text().is_some()
                && self.stage.reach(text, world).is_ok_and(|it| it.unmatched.is_always())
        };
        if notify.first().is_some_and(|it| one_or_many(it).iter().any(is_unmatched)) {
            let executor = self.executor(task, (member, Guard::ALWAYS), false);
            world.exploration.switches.borrow_mut().extend(executor.play_switches(&skip.condition));
        }
    }

    fn handler_traits(
        &mut self,
        copy: CopyId,
        task: &Task,
        taker: (usize, Guard),
    ) -> HandlerTraits {
        let executor = self.executor(task, taker, true);
        let (reads, is_unprivileged) =
            executor.for_class(|it| (it.reads(), it.is_unprivileged()), ResultDigest::exact).own;
        let describe = |outline: &mut ResultDigest, conditions: &Vec<(Skip, Guard, Guard)>| {
            for (skip, guard, _) in conditions {
                outline.skip(Some(skip));
                outline.exact(guard);
            }
        };
        let conditions = executor.for_class(Executor::inherited_conditions, describe).own;
        let mut namesakes = Vec::new();
        for (other, listed) in self.stage.namesakes(copy, &self.run.world) {
            let guard = self.run.world.logic.and(taker.1, listed);
            if !guard.is_never() {
                let task = self.stage.handlers.copy(other).task.clone();
                namesakes.push(self.preview(other, &task, (taker.0, guard)));
            }
        }
        let logic = &self.run.world.logic;
        let inherited_hold = conditions.iter().fold(Guard::ALWAYS, |all, it| logic.and(all, it.2));
        let recorder = &mut self.run.recorder;
        let inherited =
            conditions.iter().map(|it| (recorder.false_condition(&it.0), it.1)).collect();
        let copy = self.preview(copy, task, taker);
        HandlerTraits { copy, inherited, inherited_hold, namesakes, reads, is_unprivileged }
    }

    fn preview(&mut self, copy: CopyId, task: &Task, taker: (usize, Guard)) -> HandlerPreview {
        let executor = self.executor(task, taker, true);
        let would_run = |it: &Executor<'_>| it.condition().map_or(taker.1, |it| it.0);
        let would_run = executor.for_class(would_run, ResultDigest::exact).own;
        let work = executor.for_class(Executor::work, ResultDigest::work).own;
        HandlerPreview {
            handler: self.run.recorder.handler(self.stage.handlers.copy(copy)),
            place: self.stage.handlers.places().position(|it| it.0 == copy).unwrap_or_default(),
            application: task.parent.application_id(),
            topics: task.syntax.topics().to_vec(),
            would_run,
            work,
        }
    }

    pub(super) fn list_handlers(&mut self) {
        let (recorder, world) = (&mut self.run.recorder, &self.run.world);
        let play = recorder.trace.events.iter().rposition(|event| event.kind == EventKind::Play);
        let (Some(play), Some(_)) = (play, world.mode) else { return };
        let mut handlers = IndexMap::<_, PlayHandler>::new();
        for (id, present) in self.stage.handlers.present(&world.logic) {
            let copy = self.stage.handlers.copy(id);
            let (handler, syntax) = (recorder.handler(copy), &copy.task.syntax);
            let listed = handlers.entry(handler).or_insert_with(|| PlayHandler {
                handler,
                present,
                name: syntax.name.as_ref().map(source_of),
                topics: syntax.topics().to_vec(),
                registers: syntax.register.clone(),
                is_conditional: copy.task.parent.has_conditions_within_role()
                    || !syntax.keywords.when.is_empty()
                    || syntax.keywords.get(Setting::RunOnce).is_some(),
                always_changes: always_changes(syntax),
                work: written_work(syntax).clone(),
            });
            listed.present = world.logic.or(listed.present, present);
        }
        let handlers = handlers.into_values().collect();
        recorder.listings.push(PlayHandlers { play: EventId(play), handlers });
    }

    /// Records how a replay could get past a task that failed because of missing input.
    pub(super) fn note_obstacle(
        &self,
        member: usize,
        task: &Task,
        event: EventId,
        reason: Option<&Reason>,
    ) {
        let (world, event) = (&self.run.world, &self.run.recorder.trace.events[event.0]);
        if event.status != Some(Status::Failed) || self.members[member].cursor.can_be_rescued() {
            return;
        }
        // If the project rejects a value that the solver made up, the witness is wrong.
        let executor = self.executor(task, (member, Guard::ALWAYS), false);
        if executor.assumption().is_some() || executor.judges_made_up_value() {
            return;
        }
        match reason {
            Some(Reason::UndefinedVariable { name, is_in_condition, .. }) => {
                world.exploration.solver.blocked_without(name, *is_in_condition)
            }
            _ if is_validation(&task.syntax) => {
                world.exploration.solver.blocked_by(&task.syntax.at)
            }
            _ => world.exploration.has_broken_template.set(true),
        }
    }
}
