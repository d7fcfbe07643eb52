//! One pass of a task: its condition, its arguments and its module.

use flushline_trace::Reason;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{ErrorKind, Evaluator, Key, Result, Unknown, Value};
use flushline_trace::{Assumption, Status, TaskOutcome};

use super::report::{Ending, Report};
use super::{Effect, Execution, Executor, modules};
use crate::plugins::OMIT;
use crate::release::Switch;
use crate::syntax::{Action, Setting, Vars};
use crate::vars::Variables;

impl Executor<'_> {
    /// Runs the task once. `locals` carries the variables that one loop item sets to the next item.
    pub(super) fn attempt(
        &self,
        locals: &mut Vars,
        loop_vars: &Vars,
        guard: Guard,
        item: usize,
    ) -> Execution {
        let (mut skip, mut is_in_condition) = (None, true);
        let started = self.evaluate(Some(locals), guard, |variables, evaluator| {
            let ran;
            (ran, skip) = self.when(variables, evaluator)?;
            is_in_condition = false;
            if ran.is_never() {
                return Ok(None);
            }
            let notifications = self.notifications(evaluator)?;
            let report = self.report(variables, evaluator, loop_vars, item)?;
            let is_module = self.task.syntax.action == Action::Module;
            let delegate = is_module.then(|| self.other_host(evaluator)).flatten();
            Ok(Some((evaluator.care(), notifications, report, delegate)))
        });
        let mut execution = match started {
            Ok(None) => Execution::skipped(None),
            Ok(Some((ran, notifications, mut report, delegate))) => {
                let changed = self.when_changed(&mut report);
                let delegates = delegate.iter().map(super::spelled).collect();
                Execution { notifications, delegates, ..self.judge(report, changed, locals, ran) }
            }
            Err(error) => Execution::raised(guard, error, is_in_condition),
        };
        self.hide_if_no_log(&execution, locals, loop_vars);
        if matches!(execution.status, Status::Ok | Status::Changed | Status::Skipped) {
            execution.skip = skip;
        }
        if !self.keeps_result(execution.status) {
            return execution;
        }
        let result = with_item(&execution.result, loop_vars);
        execution.result = match self.world.logic.within(execution.ran, guard) {
            ran if ran.is_decided() || execution.status == Status::Failed => result,
            ran => self.evaluate(None, guard, |_, evaluator| {
                let skipped = with_item(&Execution::skipped(None).result, loop_vars);
                evaluator.either(ran, result, skipped)
            }),
        };
        self.unless_ignored(execution, Some(locals))
    }

    /// The guard under which the module reports a change. An exploration leaves this undecided if a
    /// condition may read the result. Otherwise it assumes a change, where most can go wrong.
    fn when_changed(&self, report: &mut Report) -> Guard {
        if let Some(differs) = report.differs {
            return differs;
        }
        let (world, syntax) = (self.world, &self.task.syntax);
        let is_read = report.output.is_some() && self.reads_result();
        if !world.explores() || !is_read || self.sight.is_some() || self.assumption().is_some() {
            return report.changed.into();
        }
        let ends = |outcome| {
            let assumption = Assumption::at(&syntax.at, outcome);
            world.exploration.solver.outcome(assumption, self.step, &world.logic)
        };
        if syntax.failed_when.is_empty()
            && self.setting(Setting::IgnoreErrors) == Some(Guard::ALWAYS)
        {
            let failed =
                self.evaluate(None, Guard::ALWAYS, |_, it| it.boolean(ends(TaskOutcome::Failed)));
            report.fields.push(("failed", failed));
        }
        match report.changed && !modules::always_changes(syntax) {
            true => world.logic.not(ends(TaskOutcome::Ok)),
            false => report.changed.into(),
        }
    }

    pub(super) fn unless_ignored(&self, execution: Execution, locals: Option<&Vars>) -> Execution {
        let ignores = || {
            self.evaluate(locals, self.guard, |_, it| self.setting_in(Setting::IgnoreErrors, it))
        };
        let is_ignored = execution.status == Status::Failed
            && execution.can_recover
            && (ignores().is_some_and(|on| !on.is_never()) || self.ignores_by_mistake());
        if is_ignored { Execution { status: Status::Ignored, ..execution } } else { execution }
    }

    /// Keeps an error only if it is certain to occur. Any other error becomes `None`.
    pub(super) fn unless_in_doubt<T>(
        &self,
        result: Result<T>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<T>> {
        match result.inspect_err(|error| self.report_syntax_error(error)) {
            Err(error) if error.is_certain() && evaluator.care().is_always() => Err(error),
            Err(error) if error.is_certain() => {
                self.world.may_fail(evaluator.care(), || error);
                Ok(None)
            }
            other => Ok(other.ok()),
        }
    }

    fn notifications(&self, evaluator: &Evaluator<'_>) -> Result<Vec<(Guard, Value)>> {
        let mut texts = Vec::new();
        for written in self.task.settings(Setting::Notify) {
            let Some(value) = self.unless_in_doubt(evaluator.resolve(&written), evaluator)? else {
                break;
            };
            if value.as_text() != Some(OMIT) {
                collect_texts(&value, evaluator.care(), evaluator, &mut texts);
                break;
            }
        }
        Ok(texts)
    }

    fn report(
        &self,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
        loop_vars: &Vars,
        item: usize,
    ) -> Result<Report> {
        let syntax = &self.task.syntax;
        if let Some(why) = self.fault(evaluator).filter(|_| !self.is_preview) {
            return Ok(Report::failure(why));
        }
        if syntax.action != Action::Module {
            return self.include(variables, evaluator, loop_vars);
        }
        let assumed = self.assumption().map(|index| self.world.scenario.assumptions[index].outcome);
        let assumed = assumed.or_else(|| self.seen_outcome(item)).filter(|_| !self.is_preview);
        for setting in [Setting::BecomeUser, Setting::DelegateTo, Setting::Environment] {
            // Only an error matters here, and it would be ignored under an undecided condition.
            if let Some(written) =
                self.task.settings(setting).first().filter(|_| evaluator.care().is_always())
            {
                self.unless_in_doubt(evaluator.resolve(written), evaluator)?;
            }
        }
        if let Some(why) = syntax.stray_text().filter(|_| evaluator.care().is_always()) {
            return Ok(Report::failure(why));
        }
        if self.world.project.notes_reads {
            self.note_reads(variables, evaluator);
        }
        // Arguments that nothing reads are rendered only to find errors that are certain.
        let is_only_shown = &*syntax.module == "debug"
            && !self.reads_result()
            && syntax.computed_args.is_empty()
            && syntax.arg("verbosity").is_none();
        let is_unread =
            is_only_shown || (modules::runs_on_host(&syntax.module) && self.deployment().is_none());
        let args = match is_unread && !evaluator.care().is_always() {
            true => Vars::default(),
            false => self.arguments(variables, evaluator)?,
        };
        let is_overridden = self.sight.map_or(assumed.is_some(), |sight| sight.overrules);
        let mut report = match self.controller_action(&args, variables, evaluator, is_overridden)? {
            Some(report) => report,
            None => {
                let checks = self.is_in_check_mode(evaluator);
                let report = self.stand_in(variables, evaluator, item, checks);
                let gets_done =
                    !matches!(assumed, Some(TaskOutcome::Failed | TaskOutcome::Unreachable));
                match report.ending == Ending::Success && gets_done {
                    true => self.against_state(report, (&args, checks), variables, evaluator)?,
                    false => report,
                }
            }
        };
        if matches!(report.ending, Ending::Skipped(_)) {
            return Ok(report);
        }
        if let Some(outcome) = assumed.filter(|_| is_overridden || report.ending == Ending::Success)
        {
            (report.changed, report.differs) = (outcome == TaskOutcome::Changed, None);
            report.ending = match outcome {
                TaskOutcome::Changed | TaskOutcome::Ok => Ending::Success,
                TaskOutcome::Failed if self.sight.is_some() => Ending::Failure(Reason::SeenFailed),
                TaskOutcome::Failed => Ending::Failure(Reason::AssumedFailed),
                TaskOutcome::Unreachable => Ending::Unreachable,
            };
        }
        Ok(report)
    }

    /// The rendered arguments. An argument with an error that is not certain to occur is unknown.
    fn arguments(&self, variables: &Variables<'_>, evaluator: &Evaluator<'_>) -> Result<Vars> {
        let syntax = &self.task.syntax;
        let tolerates_undefined = !self.world.project.config.error_on_undefined_vars
            && self.world.has(Switch::UndefinedCanBeTolerated);
        let render = |name: &str, written: &Value| -> Result<Value> {
            let rendered = match &*syntax.module {
                "set_fact" => {
                    self.with_open_flags(variables, evaluator, |_, it| it.resolve(written))
                }
                _ => evaluator.resolve(written),
            };
            let rendered = match rendered {
                Err(error) if error.kind == ErrorKind::Undefined && tolerates_undefined => {
                    resolve_where_defined(written, evaluator)
                }
                rendered => rendered,
            };
            let rendered = self.unless_in_doubt(rendered, evaluator)?;
            Ok(rendered.unwrap_or_else(|| Unknown::named(name, self.identity()).into()))
        };
        let mut args = Vars::default();
        for computed in &syntax.computed_args {
            if let Value::Map(map) = render("args", computed)? {
                for (key, value) in map.iter() {
                    args.set(key.to_value().as_text().unwrap_or_default(), value.clone(), None);
                }
            }
        }
        let is_assert = &*syntax.module == "assert";
        for (name, var) in syntax.args.iter().filter(|it| !is_assert || &**it.0 != "that") {
            match render(name, &var.value)? {
                omitted if omitted.as_text() == Some(OMIT) => {}
                value => args.set(name, value, var.at.clone()),
            }
        }
        if let Some(written) = &syntax.free_form {
            args.set("_raw_params", render("free_form", written)?, None);
        }
        Ok(args)
    }

    /// Whether this is a call of `systemd` that asks for no state, and so never reports a change.
    pub(super) fn only_reloads_systemd(&self) -> bool {
        modules::asks_systemd_for_no_state(&self.task.syntax)
            && self.task.settings(Setting::ModuleDefaults).is_empty()
    }

    /// Whether anything uses the task's change. The recorded Ansible runs use a fake `systemd` that
    /// always reports a change, and the simulation matches them where the change is unused.
    fn is_change_read(&self) -> bool {
        self.reads_result() || !self.task.settings(Setting::Notify).is_empty()
    }

    fn is_in_check_mode(&self, evaluator: &Evaluator<'_>) -> bool {
        let setting = self.setting_in(Setting::CheckMode, evaluator);
        setting.map_or(self.world.scenario.check_mode, Guard::is_always)
    }

    /// Simulates a module that runs on the host: it changes if it can, and its output is unknown.
    fn stand_in(
        &self,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
        item: usize,
        checks: bool,
    ) -> Report {
        let syntax = &self.task.syntax;
        if checks && modules::is_skipped_in_check_mode(syntax, self.world.release) {
            return Report {
                fields: modules::output_in_check_mode(syntax, self.world.release),
                ending: Ending::Skipped(Reason::CheckMode),
                ..Report::default()
            };
        }
        let name = syntax.register.as_deref().unwrap_or("result");
        let gathers =
            matches!(&*syntax.module, "gather_facts" | "setup").then_some(Effect::Gathered);
        let effects = gathers
            .into_iter()
            .chain(modules::fact_prefix(&syntax.module).map(Effect::UnknownFacts));
        Report {
            changed: modules::can_change(syntax)
                && !(self.only_reloads_systemd() && self.is_change_read()),
            output: Some(Rc::new(Unknown::named(name, (self.identity(), item)))),
            effects: effects.map(|effect| (evaluator.care(), effect)).collect(),
            host_effects: if checks { Vec::new() } else { self.host_effects(variables, evaluator) },
            ..Report::default()
        }
    }
}

/// Leaves each template that reads an undefined variable as it was written.
fn resolve_where_defined(written: &Value, evaluator: &Evaluator<'_>) -> Result<Value> {
    match (written, evaluator.resolve(written)) {
        (Value::Template(template), Err(error)) if error.kind == ErrorKind::Undefined => {
            Ok(Value::Text(template.source().clone()))
        }
        (_, Err(error)) if error.kind == ErrorKind::Undefined => {
            written.map_members(|member| resolve_where_defined(member, evaluator))
        }
        (_, resolved) => resolved,
    }
}

/// A result with the item that it is for, as a loop registers it.
fn with_item(result: &Value, loop_vars: &Vars) -> Value {
    let (Value::Map(map), false) = (result, loop_vars.is_empty()) else { return result.clone() };
    let item = loop_vars.iter().map(|(name, var)| (Key::Text(name.clone()), var.value.clone()));
    let entries = map.iter().map(|(key, value)| (key.clone(), value.clone()));
    Value::open_map(entries.chain(item), map.rest.clone())
}

fn collect_texts(
    value: &Value,
    guard: Guard,
    evaluator: &Evaluator<'_>,
    texts: &mut Vec<(Guard, Value)>,
) {
    match value {
        Value::Choice(options) => {
            options.iter().for_each(|it| {
                collect_texts(&it.1, evaluator.logic.and(guard, it.0), evaluator, texts)
            });
        }
        Value::List(items) => {
            items.iter().for_each(|item| collect_texts(item, guard, evaluator, texts))
        }
        Value::None | Value::Undefined(_) => {}
        _ if value.as_text() == Some(OMIT) || guard.is_never() => {}
        _ => texts.push((guard, value.clone())),
    }
}
