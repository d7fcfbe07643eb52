//! Adjusts a task's simulated result to match its observed result.

use flushline_guard::{Guard, Logic};
use flushline_trace::{Reason, Sight, Status, TaskOutcome};

use super::{Execution, Executor};
use crate::syntax::Vars;

/// The guards under which a host reaches a step, and under which it runs the step.
#[derive(Clone, Copy)]
pub(crate) struct StepGuards {
    pub(crate) reached: Guard,
    pub(crate) ran: Guard,
}

impl StepGuards {
    /// Decides both guards from an observation. A decided guard changes only if it is overruled.
    pub(crate) fn seen(self, sight: &Sight, logic: &Logic) -> Self {
        let Self { reached, ran } = self;
        let settle = |guard: Guard, holds: bool| {
            if guard.is_decided() && !sight.overrules {
                return guard;
            }
            logic.learn(if holds { guard } else { logic.not(guard) });
            holds.into()
        };
        match (sight.status, sight.is_tentative) {
            (None, _) if !reached.is_always() => {
                Self { reached: settle(reached, false), ran: Guard::NEVER }
            }
            (None | Some(Status::Skipped), true) => {
                let ran = settle(ran, false);
                Self { reached: logic.decide(reached), ran }
            }
            (None | Some(Status::Skipped), false) => {
                let reached = settle(reached, true);
                Self { reached, ran: settle(logic.within(ran, self.reached), false) }
            }
            (Some(_), true) => self,
            (Some(_), false) => Self { reached: settle(reached, true), ran: settle(ran, true) },
        }
    }
}

impl<'a> Executor<'a> {
    /// What the module reports for an item, if that was seen.
    pub(super) fn seen_outcome(&self, item: usize) -> Option<TaskOutcome> {
        let sight = self.sight?;
        Some(match *sight.items.get(item).or(sight.status.as_ref())? {
            Status::Changed => TaskOutcome::Changed,
            Status::Ok | Status::Skipped => TaskOutcome::Ok,
            Status::Failed | Status::Ignored => TaskOutcome::Failed,
            Status::Unreachable => TaskOutcome::Unreachable,
        })
    }

    /// Reruns the task to match `sight`. `forecast` is the earlier result of [`run`](Self::run).
    pub(crate) fn run_as_seen(self, forecast: &Execution, sight: &'a Sight) -> (Guard, Execution) {
        let before = StepGuards { reached: self.guard, ran: forecast.ran };
        let StepGuards { reached, ran } = before.seen(sight, &self.world.logic);
        let executor = Self { guard: reached, ..self };
        if ran.is_never() {
            return (reached, executor.run_skipped(forecast, sight));
        }
        let is_preview = forecast.status == Status::Skipped;
        let status = sight.status.filter(|it| *it != Status::Skipped);
        let Some(status) = status.filter(|_| self.assumption().is_none()) else {
            return (reached, Self { is_preview, ..executor }.run());
        };
        let is_certain_failure =
            matches!(forecast.status, Status::Failed | Status::Ignored) && !sight.overrules;
        let executor = Self { sight: Some(sight), is_preview, ..executor };
        let mut execution = executor.run();
        let went_well = matches!(status, Status::Ok | Status::Changed);
        let has_run_well = matches!(execution.status, Status::Ok | Status::Changed);
        if went_well && !has_run_well && !is_certain_failure {
            execution = executor.run_past_errors();
        }
        execution.narrow(ran, &self.world.logic);
        executor.end_as(status, sight.overrules, &mut execution);
        (reached, execution)
    }

    /// Runs a task that was seen to be skipped. The new premises may show the false condition.
    fn run_skipped(&self, forecast: &Execution, sight: &Sight) -> Execution {
        let again = (!self.guard.is_never()).then(|| self.run());
        again.filter(|it| it.status == Status::Skipped).unwrap_or_else(|| {
            let reason = match sight.status {
                Some(_) => Reason::SeenSkipped,
                None => Reason::NotSeen,
            };
            let skip = forecast.skip.clone();
            Execution { skip, ..Execution::skipped(Some(reason)) }
        })
    }

    /// Runs the task under an undecided condition, where errors are ignored.
    fn run_past_errors(&self) -> Execution {
        let logic = &self.world.logic;
        let guard = logic.fresh("(it runs)");
        let executor = Self { guard, ..*self };
        let mut execution = executor.run();
        if execution.ran.is_never() {
            execution = executor.attempt(&mut Vars::default(), &Vars::default(), guard, 0);
        }
        logic.learn(guard);
        execution
    }

    /// Applies the observed status if `changed_when` is undecided, or if `overrules` is set.
    fn end_as(&self, status: Status, overrules: bool, execution: &mut Execution) {
        let logic = &self.world.logic;
        let Execution { ran, changed, .. } = *execution;
        let is_open = execution.status == Status::Changed && changed != ran;
        if overrules || (is_open && matches!(status, Status::Ok | Status::Changed)) {
            let is_changed = status == Status::Changed;
            let fact = if is_changed { changed } else { logic.not(changed) };
            logic.learn(logic.or(logic.not(ran), fact));
            execution.changed = if is_changed { ran } else { Guard::NEVER };
            execution.status = status;
        }
        if matches!(execution.status, Status::Ok | Status::Changed) {
            execution.reason = None;
        }
    }
}

impl Execution {
    /// Restricts the execution to `ran`, even if that guard was too complex to become a premise.
    fn narrow(&mut self, ran: Guard, logic: &Logic) {
        let before = self.ran;
        let narrow = |guard: &mut Guard| {
            *guard = logic.decide(logic.and(ran, logic.within(*guard, before)));
        };
        narrow(&mut self.changed);
        self.notifications.iter_mut().for_each(|it| narrow(&mut it.0));
        self.effects.iter_mut().for_each(|it| narrow(&mut it.0));
        self.host_effects.iter_mut().for_each(|it| narrow(&mut it.when));
        self.effects.retain(|it| !it.0.is_never());
        self.ran = ran;
        if ran.is_always() {
            self.skip = None;
        }
        if self.status == Status::Changed && self.changed.is_never() {
            self.status = Status::Ok;
        }
    }
}
