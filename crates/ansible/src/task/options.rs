//! Conditions that are asked at a task, but have no bearing on what it does.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, MentionKind, Result, Template};

use super::{Executor, modules};
use crate::syntax::Condition;
use crate::vars::Variables;

/// Why a condition in the settings is no Jinja expression, if it is none.
pub fn fault_in_condition(text: &str) -> Option<String> {
    Template::expression(text.into()).check_syntax().err().map(|error| error.to_string())
}

impl Executor<'_> {
    /// When each condition of the analysis options holds. One that cannot be worked out does not.
    pub(super) fn answers(&self) -> Vec<Guard> {
        let answer = |expression: &Template| {
            self.openly(|evaluator| evaluator.truth(&evaluator.render(expression)?))
                .map_or(Guard::NEVER, |holds| self.world.logic.decide(holds))
        };
        self.world.project.asked.iter().map(answer).collect()
    }

    /// When a validation would fail, for any values that users may give the defaults.
    pub(super) fn when_refusing(&self) -> Guard {
        let (syntax, logic) = (&self.task.syntax, &self.world.logic);
        if !self.world.project.options.wants_every_step || !modules::is_validation(syntax) {
            return Guard::NEVER;
        }
        let all = |conditions: Vec<&Rc<Condition>>| {
            conditions.into_iter().try_fold(self.guard, |all, condition| {
                let expression = Template::expression((*condition.text).into());
                let holds = self.openly(|it| it.truth(&it.render(&expression)?));
                Some(logic.and(all, holds.ok()?))
            })
        };
        let refusal = match &*syntax.module {
            // A switch that turns assertions off is not there to allow what they forbid.
            "assert" => (self.condition().ok().zip(all(syntax.assertions.iter().collect())))
                .map(|((runs, _), passes)| logic.without(runs, passes)),
            _ => {
                let inherited = self.task.parent.conditions.iter().map(|it| &it.condition);
                all(inherited.chain(&syntax.keywords.when).collect())
            }
        };
        refusal.map_or(Guard::NEVER, |it| logic.decide(it))
    }

    /// Notes the values that a validation lists, so that a witness need not make one up.
    pub(super) fn note_valid_values(&self) {
        let syntax = &self.task.syntax;
        if !self.world.explores() || !modules::is_validation(syntax) {
            return;
        }
        let (logic, is_assertion) = (&self.world.logic, &*syntax.module == "assert");
        let conditions = if is_assertion { &syntax.assertions } else { &syntax.keywords.when };
        let has_list =
            |it: &&Rc<Condition>| it.mentions().iter().any(|it| it.kind == MentionKind::Membership);
        for condition in conditions.iter().filter(has_list) {
            let expression = Template::expression((*condition.text).into());
            if let Ok(holds) = self.openly(|it| it.truth(&it.render(&expression)?)) {
                let passes = if is_assertion { holds } else { logic.not(holds) };
                self.world.exploration.solver.validations.borrow_mut().insert(passes);
            }
        }
    }

    fn openly(&self, work: impl FnOnce(&Evaluator<'_>) -> Result<Guard>) -> Result<Guard> {
        self.evaluate(None, self.guard, |variables, evaluator| {
            let open = Variables { is_open: self.world.explores(), ..*variables };
            evaluator.nested(&open, work)
        })
    }
}
