//! Asks the run's step oracle about each step, if it has any.

use flushline_guard::Guard;
use flushline_trace::oracle::{Forecast, StepContext};
use flushline_trace::{EventKind, Reason, Sight, Status};

use super::batch::Batch;
use crate::compile::Task;
use crate::syntax::Action;
use crate::task::{Execution, Executor, Skip, StepGuards, always_changes};

/// One member's arrival at a step.
#[derive(Clone, Copy)]
pub(super) struct StepVisit<'a> {
    pub(super) task: &'a Task,
    pub(super) name: &'a str,
    pub(super) taker: (usize, Guard),
    pub(super) is_handler: bool,
}

impl Batch<'_, '_> {
    /// Switches to the premises of one member, or with `None` to those that hold for all hosts.
    pub(super) fn use_premises_of(&self, member: Option<usize>) {
        self.run.world.use_premises_of(member.map(|index| self.members[index].host));
    }

    /// Lets the oracle correct a forecast. Returns the guard under which the member reaches the
    /// task, the execution, and whether the oracle supplied the result.
    pub(super) fn consult_oracle(
        &mut self,
        visit: StepVisit<'_>,
        forecast: Execution,
    ) -> (Guard, Execution, bool) {
        let StepVisit { task, taker, is_handler, .. } = visit;
        if self.run.oracle.is_none() {
            return (taker.1, forecast, false);
        }
        let mut seen = None;
        let predicted = self.task_forecast(taker.1, &forecast);
        self.ask(visit, &predicted, &mut |batch, sight| {
            let executor: Executor<'_> = batch.executor(task, taker, is_handler);
            let (reached, execution) = seen.insert(executor.run_as_seen(&forecast, sight));
            batch.task_forecast(*reached, execution)
        });
        seen.map_or((taker.1, forecast, false), |(reached, execution)| (reached, execution, true))
    }

    /// The same for a `meta` action, which has only a condition.
    pub(super) fn consult_on_meta(
        &mut self,
        visit: StepVisit<'_>,
        ran: Guard,
        skip: Option<&Skip>,
    ) -> StepGuards {
        let forecast = StepGuards { reached: visit.taker.1, ran };
        let mut seen = forecast;
        if self.run.oracle.is_some() {
            let predicted = self.forecast(forecast, Status::Ok, skip);
            self.ask(visit, &predicted, &mut |batch, sight| {
                seen = forecast.seen(sight, &batch.run.world.logic);
                batch.forecast(seen, Status::Ok, skip)
            });
        }
        seen
    }

    fn forecast(&self, passage: StepGuards, status: Status, skip: Option<&Skip>) -> Forecast {
        let logic = &self.run.world.logic;
        let (reached, ran) = (logic.decide(passage.reached), logic.decide(passage.ran));
        let word = |guard: Guard| (!guard.is_decided()).then(|| logic.describe(guard)).flatten();
        let blame = |skip: &Skip| Reason::ConditionFalse((*skip.condition.text).into());
        let status = if ran.is_never() { Status::Skipped } else { status };
        Forecast {
            status: (!reached.is_never()).then_some(status),
            reached_if: word(reached),
            runs_if: word(ran),
            may_not_change: false,
            reason: skip.filter(|_| ran.is_never()).map(blame),
        }
    }

    fn task_forecast(&self, reached: Guard, execution: &Execution) -> Forecast {
        let Execution { status, ran, changed, .. } = *execution;
        let predicted = self.forecast(StepGuards { reached, ran }, status, execution.skip.as_ref());
        Forecast {
            may_not_change: status == Status::Changed && changed != ran,
            reason: predicted.reason.clone().or_else(|| execution.reason.clone()),
            ..predicted
        }
    }

    fn ask(
        &mut self,
        StepVisit { task, name, taker, is_handler }: StepVisit<'_>,
        forecast: &Forecast,
        attempt: &mut dyn FnMut(&Self, &Sight) -> Forecast,
    ) {
        let Some(oracle) = self.run.oracle.take() else { return };
        let (syntax, role) = (&task.syntax, task.parent.role().map(|role| &*role.name));
        let qualified = role.map_or_else(|| name.to_owned(), |role| format!("{role} : {name}"));
        let turn = self.run.turns.entry((self.members[taker.0].host, qualified.clone()));
        let turn = *turn.and_modify(|turn| *turn += 1).or_insert(1);
        let mut origins = std::iter::successors(task.parent.origin.as_ref(), |it| it.via.as_ref());
        let include = origins.find(|origin| origin.keyword.starts_with("include"));
        let context = StepContext {
            kind: match (syntax.action, &*syntax.module) {
                (Action::Module, "gather_facts") => EventKind::Facts,
                (Action::Module, _) => EventKind::Task,
                (Action::Meta, _) => EventKind::Meta,
                _ => EventKind::Include,
            },
            is_handler,
            step: self.run.recorder.step,
            host: &self.members[taker.0].name,
            task: &qualified,
            turn,
            name,
            written: &syntax.label,
            module: &syntax.module,
            role,
            at: &syntax.at,
            included: include
                .filter(|origin| &*origin.keyword == "include_tasks")
                .and_then(|origin| origin.target.as_deref()),
            registers: syntax.register.as_deref(),
            always_changes: always_changes(syntax),
            is_assumed: self.executor(task, taker, is_handler).assumption().is_some(),
            forecast,
        };
        oracle.step(&context, &mut |sight| attempt(self, sight));
        self.run.oracle = Some(oracle);
    }
}
