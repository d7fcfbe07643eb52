//! Records the errors that occur only under an undecided condition.
//!
//! The evaluator goes on with the other cases. A plan still wants to know of such an error, because
//! an edit that adds one must not read as harmless.

use std::cell::RefCell;

use flushline_guard::Guard;

use super::statement::Render;
use crate::{Error, Undefined, Value};

/// The errors since they were last taken, each with the guard under which it occurs.
#[derive(Default)]
pub struct Risks(RefCell<Vec<(Guard, Error)>>);

impl Risks {
    pub fn add(&self, when: Guard, error: Error) {
        if !when.is_never() {
            self.0.borrow_mut().push((when, error));
        }
    }

    pub fn take(&self) -> Vec<(Guard, Error)> {
        self.0.take()
    }
}

impl Render<'_> {
    /// Notes the cases in which a value that is printed has failed or is undefined.
    pub(super) fn note_risks(&self, printed: &Value) {
        let evaluator = self.evaluator;
        // An error in the definition of a variable may yet be caught, as by `default`.
        let risks = evaluator.scope.memo().risks.as_ref();
        let Some(risks) = risks.filter(|_| evaluator.reading.borrow().is_empty()) else { return };
        let logic = evaluator.logic;
        let add = |guard: Guard, why: Undefined| {
            risks.add(logic.and(evaluator.care(), logic.and(self.path, guard)), why.into());
        };
        match printed {
            Value::Choice(options) => {
                for (guard, option) in options.iter() {
                    match option {
                        Value::Undefined(Undefined::MissingElse) => {}
                        Value::Undefined(why) => add(*guard, why.clone()),
                        _ => {}
                    }
                }
            }
            // The project defines it nowhere, so its name may be misspelt.
            Value::Unknown(unknown) if unknown.is_setting && unknown.optional => {
                let why = Undefined::Variable(unknown.label.clone());
                add(logic.not(evaluator.definedness(printed)), why);
            }
            _ => {}
        }
    }
}
