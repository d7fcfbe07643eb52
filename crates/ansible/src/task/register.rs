//! The variable `_task`, and the mappings for `register` that read it.

use flushline_jinja::{Unknown, Value};
use flushline_trace::Status;

use super::{Effect, Execution, Executor};
use crate::release::Switch;
use crate::syntax::{Var, Vars};
use crate::vars::FactLevel;

const CURRENT_TASK: &str = "_task";

impl Executor<'_> {
    /// Whether `register` or one of the task's own conditions reads the result.
    pub(super) fn reads_result(&self) -> bool {
        self.task.syntax.register.is_some() || self.reads_current_task()
    }

    fn reads_current_task(&self) -> bool {
        let syntax = &self.task.syntax;
        let conditions = syntax.changed_when.iter().chain(&syntax.failed_when).chain(&syntax.until);
        let mut names = conditions.flat_map(|condition| condition.names());
        self.world.has(Switch::RegisterMapping)
            && (!syntax.projections.is_empty() || names.any(|name| &**name == CURRENT_TASK))
    }

    /// Lets the task's own conditions see the result so far.
    pub(super) fn expose_result(&self, result: &Value, locals: &mut Vars) {
        self.task.syntax.register.iter().for_each(|name| locals.set(name, result.clone(), None));
        if self.reads_current_task() {
            let rest = Unknown::named(CURRENT_TASK, self.identity()).into();
            let members = [("result", result.clone()), ("polymorphic_result", result.clone())];
            locals.set(CURRENT_TASK, Value::open_map(members, Some(rest)), None);
            locals.extend(&self.task.syntax.projections);
        }
    }

    /// Adds the variables of a `register` mapping. Ansible stores them even if the task fails, so
    /// this also drops the effects that need a success.
    pub(super) fn with_projections(&self, mut execution: Execution) -> Execution {
        let projections = &self.task.syntax.projections;
        if projections.is_empty() {
            return execution;
        }
        let mut locals = projections.clone();
        locals.set(CURRENT_TASK, self.finished_task(&execution.result), None);
        let mut stored = Vec::new();
        for (name, written) in projections.iter() {
            let value = self.evaluate(Some(&locals), self.guard, |_, evaluator| {
                self.unless_in_doubt(evaluator.resolve(&written.value), evaluator)
            });
            let value = match value {
                Ok(value) => value.unwrap_or_else(|| Unknown::named(name, self.identity()).into()),
                Err(error) => {
                    execution =
                        self.unless_ignored(Execution::raised(self.guard, error, false), None);
                    Value::undefined(name)
                }
            };
            let (name, var) = (name.clone(), Var { value, at: written.at.clone() });
            let effect = Effect::Set { level: FactLevel::Set, name, var, delegate: None };
            stored.push((self.guard, effect));
        }
        if !matches!(execution.status, Status::Ok | Status::Changed) {
            execution.effects.clear();
        }
        execution.effects.extend(stored);
        execution
    }

    /// The value of `_task` after the task. After a loop, its `result` is that of the last item.
    fn finished_task(&self, whole: &Value) -> Value {
        let mut members = vec![("polymorphic_result", whole.clone())];
        if self.task.syntax.repeat.is_none() {
            members.push(("result", whole.clone()));
        } else {
            let results =
                self.evaluate(None, self.guard, |_, it| it.item(whole, &"results".into()));
            let last = if let Ok(Value::List(all)) = results { all.last().cloned() } else { None };
            let last =
                last.unwrap_or_else(|| Unknown::named("_task.result", self.identity()).into());
            members.extend([("result", last), ("loop_result", whole.clone())]);
        }
        Value::map(members)
    }
}
