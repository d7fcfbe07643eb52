//! Brings a task in line with what it was seen to do.

use flushline_guard::{Guard, Logic};
use flushline_trace::{Reason, Sight, Status, TaskOutcome};

use super::{Execution, Executor};
use crate::syntax::Vars;

/// When a host comes to a step, and when it runs it.
#[derive(Clone, Copy)]
pub(crate) struct StepGuards {
    pub(crate) reached: Guard,
    pub(crate) ran: Guard,
}

impl StepGuards {
    /// Learns what a sight says of the two. What is certain gives way only if it is overruled.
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

    /// Takes the place of `forecast`, which is what [`run`](Self::run) gave.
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

    /// The condition that is to blame is known if the host's premises now make it false.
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

    /// An error is looked past where the task may not run, so this runs it in doubt.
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

    /// Settles an undecided `changed_when`, and has the last word on a result that is overruled.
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
    /// Makes it run exactly when `ran` holds, even if that was too intricate to learn.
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
