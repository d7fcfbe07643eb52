//! Finds the variables that a failing task needs, and the values that the project expects.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Unknown, Value, python};

use super::Executor;
use crate::syntax::{Condition, Vars};

impl Executor<'_> {
    fn tests(&self) -> impl Iterator<Item = &Rc<Condition>> {
        self.task.conditions().chain(&self.task.syntax.assertions)
    }

    /// The first variable in the task's conditions and assertions that is not defined.
    pub(crate) fn undefined_in_tests(&self) -> Option<Rc<str>> {
        self.evaluate(None, Guard::ALWAYS, |_, evaluator| {
            let mut names = self.tests().flat_map(|it| it.names());
            names.find(|name| evaluator.variable(name).is_ok_and(|it| it.is_undefined())).cloned()
        })
    }

    /// The constants that the task's conditions and assertions compare a variable with.
    pub(crate) fn values_expected_of(&self, name: &Rc<str>) -> Vec<String> {
        let (unknown, logic) = (Unknown::named(name, "needed"), &self.world.logic);
        let mut locals = Vars::default();
        locals.set(name, unknown.clone().into(), None);
        for condition in self.tests().filter(|it| it.names().contains(name)) {
            self.evaluate(Some(&locals), Guard::ALWAYS, |_, it| _ = self.holds(condition, it));
        }
        let constants = logic.compared_with(unknown.subject(logic)).into_iter();
        let values = constants.filter_map(|it| python::literal(&logic.spelling(it)));
        values
            .filter(|it| !matches!(it, Value::None))
            .map(|it| python::str(&it))
            .filter(|it| !it.is_empty())
            .collect()
    }
}
