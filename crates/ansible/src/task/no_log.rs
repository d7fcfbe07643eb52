//! Marks the values that a task with `no_log` handles as secret.

use flushline_jinja::Value;
use flushline_source::origin::Origin;

use super::{Effect, Execution, Executor};
use crate::syntax::{Action, Setting, Vars};

impl Executor<'_> {
    /// Marks the loop item, the arguments, and the variables that the task sets or loads.
    pub(super) fn hide_if_no_log(&self, execution: &Execution, locals: &Vars, loop_vars: &Vars) {
        let syntax = &self.task.syntax;
        let by_default = self.world.project.config.no_log;
        let is_on = || self.setting(Setting::NoLog).map_or(by_default, |it| !it.is_never());
        if syntax.action != Action::Module || !is_on() {
            return;
        }
        let hide = |value: &Value| self.world.memo.origins.mark(value, Origin::NoLog);
        let items = loop_vars.iter().filter(|(name, _)| !name.starts_with("ansible_"));
        items.for_each(|it| hide(&it.1.value));
        for (_, effect) in &execution.effects {
            if let Effect::Set { var, .. } = effect {
                hide(&var.value);
            }
        }
        if !execution.ran.is_never() {
            self.evaluate(Some(locals), execution.ran, |_, evaluator| {
                let arguments = syntax.args.iter().filter(|(name, _)| &***name != "state");
                arguments.flat_map(|it| evaluator.resolve(&it.1.value)).for_each(|it| hide(&it));
            });
        }
    }
}
