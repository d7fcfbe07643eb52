//! A module's report, and the keywords that judge it.

use flushline_trace::Reason;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Unknown, Value};
use flushline_trace::{GuardedEffect, Status};

use super::{Effect, Execution, Executor, modules};
use crate::release::Switch;
use crate::syntax::Vars;
use crate::vars::{FactLevel, Variables};

/// Retries differ only in `attempts`, so simulating more than this would show nothing new.
const MAX_ATTEMPTS: i64 = 100;

thread_local! {
    /// The keys that only Ansible adds to a result, and that no module returns.
    static NOT_RETURNED: [(&'static str, Value); 4] =
        ["attempts", "skipped", "skip_reason", "unreachable"].map(|key| (key, Value::undefined(key)));
}

/// A module's result, before `changed_when`, `failed_when` and `until` are applied.
#[derive(Default)]
pub(super) struct Report {
    pub(super) changed: bool,
    /// The guard under which the host differs from what the task asks for. It replaces `changed` in
    /// a run on hosts with a state.
    pub(super) differs: Option<Guard>,
    pub(super) ending: Ending,
    pub(super) fields: Vec<(&'static str, Value)>,
    /// The `var` of a `debug`, which names a field of the result, and its value.
    pub(super) shown: Option<(Rc<str>, Value)>,
    /// Stands for the rest of what a module on the host returns.
    pub(super) output: Option<Rc<Unknown>>,
    pub(super) effects: Vec<(Guard, Effect)>,
    pub(super) host_effects: Vec<GuardedEffect>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Success,
    Skipped(Reason),
    Failure(Reason),
    /// An include finds that its file is missing only after the task itself has succeeded.
    MissingFile(String),
    Unreachable,
}

impl Report {
    pub(super) fn failure(why: impl ToString) -> Self {
        Self { ending: Ending::Failure(Reason::error(why)), ..Self::default() }
    }

    fn result(&self, changed: Value, attempts: Option<i64>) -> Value {
        let failed = matches!(self.ending, Ending::Failure(_));
        let mut entries = vec![("changed", changed), ("failed", failed.into())];
        if self.output.is_some() {
            entries.extend(NOT_RETURNED.with(Clone::clone));
        }
        match &self.ending {
            Ending::Failure(why) if self.output.is_none() => {
                entries.push(("msg", why.to_string().into()))
            }
            Ending::Unreachable => entries.push(("unreachable", true.into())),
            _ => {}
        }
        entries.extend(attempts.map(|count| ("attempts", count.into())));
        let shown = self.shown.iter().map(|(name, value)| (&**name, value.clone()));
        let fields = self.fields.iter().map(|(name, value)| (*name, value.clone())).chain(shown);
        Value::open_map(entries.into_iter().chain(fields), self.output.clone())
    }
}

impl Executor<'_> {
    /// Applies `changed_when`, `failed_when` and `until`, each of which sees the result so far.
    pub(super) fn judge(
        &self,
        mut report: Report,
        mut changed: Guard,
        locals: &mut Vars,
        ran: Guard,
    ) -> Execution {
        let (syntax, logic) = (&self.task.syntax, &self.world.logic);
        if let Ending::Skipped(why) = report.ending.clone() {
            report.fields.push(("skipped", true.into()));
            let result = report.result(false.into(), None);
            return Execution { result, ..Execution::skipped(Some(why)) };
        }
        if let Ending::MissingFile(why) = report.ending {
            return Execution { can_recover: false, ..Execution::failed(ran, Reason::error(why)) };
        }
        self.remember_facts(&report, locals);
        let mut host_effects = std::mem::take(&mut report.host_effects);
        for effect in host_effects.iter_mut().filter(|effect| effect.kind.is_a_change()) {
            effect.when = logic.and(effect.when, changed);
        }
        host_effects.retain(|_| report.ending == Ending::Success);
        let attempts = self.attempts(locals, ran);
        let is_overruled = self.sight.is_some_and(|sight| sight.overrules);
        let (mut result, mut built_for) = (Value::None, None);
        for attempt in 1..=attempts.unwrap_or(1) {
            self.world.budget.charge(u32::from(attempt > 1));
            let mut test = |conditions, report: &Report, changed| {
                let state = Some((attempt, changed, report.ending.clone()));
                let is_read = self.reads_result() || report.ending != Ending::Success;
                if is_read && built_for != state {
                    let changed = self.evaluate(None, Guard::ALWAYS, |_, it| it.boolean(changed));
                    (result, built_for) =
                        (report.result(changed, attempts.and(Some(attempt))), state);
                    self.expose_result(&result, locals);
                }
                let conditions = Some(conditions).filter(|it: &&Vec<_>| {
                    !it.is_empty() && report.ending != Ending::Unreachable && !is_overruled
                })?;
                Some(self.evaluate(Some(locals), ran, |_, evaluator| {
                    self.all_hold(conditions, evaluator)
                }))
            };
            match test(&syntax.changed_when, &report, changed) {
                Some(Ok(holds)) => changed = holds,
                Some(Err(error)) => return Execution::raised(ran, error, true),
                None => {}
            }
            match test(&syntax.failed_when, &report, changed) {
                Some(Ok(Guard::NEVER)) => report.ending = Ending::Success,
                Some(Ok(Guard::ALWAYS)) if ran.is_always() => {
                    report.ending = Ending::Failure(Reason::FailedWhen)
                }
                Some(Err(error)) => return Execution::raised(ran, error, true),
                _ => {}
            }
            match test(&syntax.until, &report, changed) {
                Some(Ok(Guard::NEVER)) if ran.is_always() && attempts.is_some() => {}
                Some(Err(error)) if attempts.is_some() => {
                    return Execution::raised(ran, error, true);
                }
                _ => break,
            }
            if Some(attempt) == attempts {
                report.ending = Ending::Failure(Reason::OutOfRetries);
                result = report.result(changed.is_always().into(), attempts.map(|count| count - 1));
            }
        }
        if !changed.is_decided() && report.ending == Ending::Success && self.sight.is_none() {
            let on_success = self.evaluate(Some(locals), ran, |variables, evaluator| {
                self.changes_on_success(report.output.clone()?, variables, evaluator)
            });
            changed = if on_success == Some(Guard::NEVER) { Guard::NEVER } else { changed };
        }
        let changed = logic.and(ran, changed);
        let (status, reason) = match report.ending {
            Ending::Failure(why) => (Status::Failed, Some(why)),
            Ending::Unreachable if self.sight.is_some() => {
                (Status::Unreachable, Some(Reason::SeenUnreachable))
            }
            Ending::Unreachable => (Status::Unreachable, Some(Reason::AssumedUnreachable)),
            _ => (if changed.is_never() { Status::Ok } else { Status::Changed }, None),
        };
        let effects = report.effects;
        Execution { changed, reason, effects, host_effects, ..Execution::new(status, ran, result) }
    }

    /// The guard of `changed_when` if the module succeeds, which for a command means `rc == 0`.
    /// Without `failed_when`, every other result is a failure, and a failed task notifies nothing.
    pub(super) fn changes_on_success(
        &self,
        output: Rc<Unknown>,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Option<Guard> {
        let syntax = &self.task.syntax;
        if syntax.changed_when.is_empty() || !syntax.failed_when.is_empty() || !self.reads_result()
        {
            return None;
        }
        let code = modules::fails_by_exit_code(syntax).then(|| ("rc", Value::Int(0)));
        let success = [("failed", false.into())].into_iter().chain(code);
        let result = Value::open_map(success, Some(output));
        let mut locals = variables.locals.cloned().unwrap_or_default();
        self.expose_result(&result, &mut locals);
        let variables = Variables { locals: Some(&locals), ..*variables };
        evaluator
            .nested(&variables, |evaluator| self.all_hold(&syntax.changed_when, evaluator))
            .ok()
    }

    pub(super) fn is_retried(&self) -> bool {
        let syntax = &self.task.syntax;
        !syntax.until.is_empty()
            || (syntax.retries.is_some() && self.world.has(Switch::RetriesWithoutUntil))
    }

    /// How often the task is tried, if it is retried at all.
    fn attempts(&self, locals: &Vars, ran: Guard) -> Option<i64> {
        if !self.is_retried() {
            return None;
        }
        let retries = self.task.syntax.retries.as_ref().and_then(|written| {
            let value = self.evaluate(Some(locals), ran, |_, it| it.resolve(written)).ok()?;
            value.int().ok().or_else(|| value.as_text()?.parse().ok())
        });
        let retries = retries.unwrap_or(3);
        (retries > 0).then(|| retries.min(MAX_ATTEMPTS) + 1)
    }

    /// Lets the task's own conditions, and the next item of its loop, see what it has set.
    fn remember_facts(&self, report: &Report, locals: &mut Vars) {
        for (guard, effect) in &report.effects {
            let Effect::Set { level: FactLevel::Set, name, var, delegate: None } = effect else {
                continue;
            };
            let value = self.evaluate(Some(locals), self.guard, |_, evaluator| {
                let guard = evaluator.logic.within(*guard, self.guard);
                if guard.is_always() {
                    return var.value.clone();
                }
                let before =
                    evaluator.variable(name).unwrap_or_else(|it| Value::Undefined(it.into()));
                evaluator.either(guard, var.value.clone(), before)
            });
            locals.set(name, value, var.at.clone());
        }
    }
}
