//! Finds an error that a handler is certain to meet once it runs.
//!
//! A run ignores errors under an undecided condition, and most handlers run under one. So this
//! evaluates each of the handler's templates as if it were certain to be reached.

use flushline_guard::Guard;
use flushline_jinja::{Error, ErrorKind, Evaluator};
use flushline_trace::{CertainError, ErrorCause};

use super::Executor;
use super::traits::mentioned;

impl Executor<'_> {
    pub(super) fn certain_error(&self) -> Option<CertainError> {
        if !self.is_handler {
            return None;
        }
        self.evaluate(None, Guard::ALWAYS, |variables, evaluator| {
            let (when, error) = self
                .with_overrides(variables, evaluator, |_, evaluator| self.error_in_when(evaluator));
            if when.is_never() {
                return None;
            }
            let error = error.or_else(|| self.error_in_call(evaluator))?;
            Some(CertainError { when, cause: self.cause_of(&error) })
        })
    }

    /// The first error in the conditions, and the guard under which all earlier conditions hold.
    fn error_in_when(&self, evaluator: &Evaluator<'_>) -> (Guard, Option<Error>) {
        let mut reached = self.guard;
        for condition in self.task.conditions() {
            match self.holds(condition, evaluator) {
                Ok(holds) => reached = evaluator.logic.decide(evaluator.logic.and(reached, holds)),
                Err(error) if self.counts(&error) => return (reached, Some(error)),
                Err(_) => {}
            }
            if reached.is_never() {
                break;
            }
        }
        (reached, None)
    }

    fn error_in_call(&self, evaluator: &Evaluator<'_>) -> Option<Error> {
        let syntax = &self.task.syntax;
        let list = syntax.repeat.iter().filter_map(|repeat| evaluator.resolve(&repeat.items).err());
        let arguments = syntax.argument_values().filter_map(|value| evaluator.resolve(value).err());
        // These read the task's own result, which is not defined yet.
        let judgements = syntax.changed_when.iter().chain(&syntax.failed_when).chain(&syntax.until);
        let judgements = judgements.filter_map(|condition| self.holds(condition, evaluator).err());
        let judgements =
            judgements.filter(|it| matches!(it.kind, ErrorKind::Syntax | ErrorKind::Failed));
        let arguments = arguments.filter(|error| self.counts(error));
        list.filter(Error::is_certain).chain(arguments).chain(judgements).next()
    }

    /// Whether to report an error. An undefined loop variable does not count: it is not set here.
    fn counts(&self, error: &Error) -> bool {
        error.is_certain()
            && (self.task.syntax.repeat.is_none()
                || self.cause_of(error) != ErrorCause::UndefinedPart)
    }

    fn cause_of(&self, error: &Error) -> ErrorCause {
        if error.kind != ErrorKind::Undefined {
            return ErrorCause::Other;
        }
        let name = mentioned(&self.task.syntax)
            .iter()
            .find(|name| error.variable.as_deref() == Some(name));
        name.map_or(ErrorCause::UndefinedPart, |name| ErrorCause::UndefinedVariable(name.clone()))
    }
}
