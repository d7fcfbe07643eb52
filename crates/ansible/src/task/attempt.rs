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
    /// `locals` carries what one item of a loop sets over to the next.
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
            Ok(Some((evaluator.care(), notifications, report)))
        });
        let mut execution = match started {
            Ok(None) => Execution::skipped(None),
            Ok(Some((ran, notifications, mut report))) => {
                let changed = self.when_changed(&mut report);
                Execution { notifications, ..self.judge(report, changed, locals, ran) }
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
                evaluator.either(
                    ran,
                    result,
                    with_item(&Execution::skipped(None).result, loop_vars),
                )
            }),
        };
        self.unless_ignored(execution, Some(locals))
    }

    /// An exploration leaves open how a module ends, where a condition may ask and the host goes on
    /// either way. For a task that only notifies, a change is the case in which most can go wrong.
    fn when_changed(&self, report: &mut Report) -> Guard {
        let (world, syntax) = (self.world, &self.task.syntax);
        let is_read = report.output.is_some() && self.reads_result();
        if !world.explores() || !is_read || self.sight.is_some() || self.assumption().is_some() {
            return report.changed.into();
        }
        let ends = |outcome| {
            world.exploration.solver.outcome(
                Assumption::at(&syntax.at, outcome),
                self.step,
                &world.logic,
            )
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
        match execution.status {
            Status::Failed
                if execution.can_recover
                    && (ignores().is_some_and(|on| !on.is_never())
                        || self.ignores_by_mistake()) =>
            {
                Execution { status: Status::Ignored, ..execution }
            }
            _ => execution,
        }
    }

    /// An error that is not certain to be met is looked past, and gives nothing.
    pub(super) fn unless_in_doubt<T>(
        &self,
        result: Result<T>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<T>> {
        match result.inspect_err(|error| self.report_syntax_error(error)) {
            Err(error) if error.is_certain() && evaluator.care().is_always() => Err(error),
            other => Ok(other.ok()),
        }
    }

    fn notifications(&self, evaluator: &Evaluator<'_>) -> Result<Vec<(Guard, Value)>> {
        let mut texts = Vec::new();
        for written in self.settings(Setting::Notify) {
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
            // Only an error matters here, and one that is in doubt would be looked past anyway.
            if let Some(written) =
                self.settings(setting).first().filter(|_| evaluator.care().is_always())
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
        // Of arguments that lead to nothing here, only a certain error matters.
        let is_only_shown = &*syntax.module == "debug"
            && !self.reads_result()
            && syntax.computed_args.is_empty()
            && syntax.arg("verbosity").is_none();
        let is_unread = is_only_shown || modules::runs_on_host(&syntax.module);
        let args = match is_unread && !evaluator.care().is_always() {
            true => Vars::default(),
            false => self.arguments(variables, evaluator)?,
        };
        let is_overridden = self.sight.map_or(assumed.is_some(), |sight| sight.overrules);
        let mut report = match self.controller_action(&args, variables, evaluator, is_overridden)? {
            Some(report) => report,
            None => self.stand_in(variables, evaluator, item),
        };
        if matches!(report.ending, Ending::Skipped(_)) {
            return Ok(report);
        }
        if let Some(outcome) = assumed.filter(|_| is_overridden || report.ending == Ending::Success)
        {
            report.changed = outcome == TaskOutcome::Changed;
            report.ending = match outcome {
                TaskOutcome::Changed | TaskOutcome::Ok => Ending::Success,
                TaskOutcome::Failed if self.sight.is_some() => Ending::Failure(Reason::SeenFailed),
                TaskOutcome::Failed => Ending::Failure(Reason::AssumedFailed),
                TaskOutcome::Unreachable => Ending::Unreachable,
            };
        }
        Ok(report)
    }

    /// The rendered arguments. One that cannot be rendered, where that is not certain, is unknown.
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
            Ok(rendered.unwrap_or_else(|| Unknown::named(name, self.step).into()))
        };
        let mut args = Vars::default();
        for computed in &syntax.computed_args {
            if let Value::Map(map) = render("args", computed)? {
                for (key, value) in map.iter() {
                    args.set(key.to_value().as_text().unwrap_or_default(), value.clone(), None);
                }
            }
        }
        let written = syntax
            .args
            .iter()
            .filter(|(name, _)| &***name != "that" || &*syntax.module != "assert");
        for (name, var) in written {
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
            && self.settings(Setting::ModuleDefaults).is_empty()
    }

    /// The records of real Ansible have a stand-in for `systemd` that always changes. Where nothing
    /// reads the change, a run keeps to those records.
    fn is_change_read(&self) -> bool {
        self.reads_result() || !self.settings(Setting::Notify).is_empty()
    }

    /// A module that would run on the host: it changes if it can, and its output is unknown.
    fn stand_in(
        &self,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
        item: usize,
    ) -> Report {
        let syntax = &self.task.syntax;
        let checks = self
            .setting_in(Setting::CheckMode, evaluator)
            .map_or(self.world.scenario.check_mode, Guard::is_always);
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
            output: Some(Rc::new(Unknown::named(name, (self.step, item)))),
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
    let Value::Map(map) = result else { return result.clone() };
    let item = loop_vars.iter().map(|(name, var)| (Key::Text(name.clone()), var.value.clone()));
    match loop_vars.is_empty() {
        true => result.clone(),
        false => Value::open_map(
            map.iter().map(|(key, value)| (key.clone(), value.clone())).chain(item),
            map.rest.clone(),
        ),
    }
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
