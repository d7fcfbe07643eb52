//! One call of a module: its arguments, rendered as they are asked for, and the effects so far.

use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Evaluator, Template, Value};
use flushline_trace::{EffectKind, GuardedEffect};

use super::sketch::Sketcher;
use crate::syntax::Condition;
use crate::task::flag;

/// What the task says round the module.
pub(crate) struct TaskContext<'a> {
    /// Undefined where the argument is not known to be passed. Free text is `_raw_params`.
    pub(crate) argument: &'a dyn Fn(&str) -> Value,
    /// What the unknown part of a mapping of arguments may hold, if there is such a part.
    pub(crate) hidden_argument: &'a dyn Fn(&str) -> Value,
    /// Gives the host's name. Hosts that are simulated as one must each be asked for theirs.
    pub(crate) host: &'a dyn Fn() -> Arc<str>,
    /// When the module runs on the host, and not on a delegate.
    pub(crate) runs_here: Guard,
    pub(crate) is_retried: bool,
    pub(crate) until: &'a [Rc<Condition>],
    /// It has `changed_when: false`.
    pub(crate) claims_no_change: bool,
}

pub(crate) struct Call<'a> {
    /// Without its collection.
    pub(super) module: &'a str,
    pub(super) task: TaskContext<'a>,
    pub(super) evaluator: &'a Evaluator<'a>,
    pub(super) logic: &'a Logic,
    sketcher: Sketcher,
    /// Applies to every effect that is added.
    within: Guard,
    pub(crate) host_effects: Vec<GuardedEffect>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        module: &'a str,
        task: TaskContext<'a>,
        evaluator: &'a Evaluator<'a>,
    ) -> Self {
        let (sketcher, host_effects) = Default::default();
        let (logic, within) = (evaluator.logic, evaluator.care());
        Self { module, task, evaluator, logic, sketcher, within, host_effects }
    }

    /// The argument with any of these spellings.
    pub(super) fn arg(&self, names: &[&str]) -> Value {
        names.iter().fold(Value::missing("no such argument"), |found, name| {
            or_else(found, self.evaluator, || (self.task.argument)(name))
        })
    }

    /// An argument so central that an unknown mapping is likely to hold it, such as `state`.
    pub(super) fn main_arg(&self, names: &[&str]) -> Value {
        or_else(self.arg(names), self.evaluator, || (self.task.hidden_argument)(names[0]))
    }

    /// When a value passes a test. Where it is not passed, `default` is the answer.
    pub(super) fn when(
        &self,
        value: &Value,
        default: bool,
        test: &dyn Fn(&Value) -> Guard,
    ) -> Guard {
        match value {
            Value::Choice(options) => self.logic.any(
                options.iter().map(|it| self.logic.and(it.0, self.when(&it.1, default, test))),
            ),
            Value::Undefined(_) => default.into(),
            given => test(given),
        }
    }

    /// When an argument is passed.
    pub(super) fn has(&self, names: &[&str]) -> Guard {
        self.when(&self.arg(names), false, &|_| Guard::ALWAYS)
    }

    /// When an argument is a yes.
    pub(super) fn flag(&self, names: &[&str], default: bool) -> Guard {
        self.when(&self.arg(names), default, &|value| {
            flag(value, self.evaluator).ok().flatten().unwrap_or(default.into())
        })
    }

    /// When a value is one of these words.
    pub(super) fn is(&self, value: &Value, words: &[&str], default: bool) -> Guard {
        self.when(value, default, &|value| {
            let equals = |word: &&str| self.evaluator.equals(value, &(*word).into()).ok();
            self.logic.any(words.iter().filter_map(equals))
        })
    }

    /// When `state` is none of these words.
    pub(super) fn state_is_not(&self, words: &[&str]) -> Guard {
        self.logic.not(self.is(&self.main_arg(&["state"]), words, false))
    }

    /// When a condition on the host's variables holds.
    pub(super) fn holds(&self, condition: &str) -> Guard {
        let value = self.evaluator.render(&Template::expression(condition.into()));
        value.and_then(|value| self.evaluator.truth(&value)).unwrap_or(Guard::NEVER)
    }

    /// A sketch of each text that a value is or lists, and when it does.
    pub(super) fn texts(&self, value: &Value) -> Vec<(Guard, String)> {
        match value {
            Value::List(items) => items.iter().flat_map(|item| self.texts(item)).collect(),
            Value::Choice(options) => {
                let under = |(guard, option): &(Guard, Value)| {
                    let (guard, texts) = (*guard, self.texts(option).into_iter());
                    texts.map(move |(inner, text)| (self.logic.and(guard, inner), text))
                };
                options.iter().flat_map(under).collect()
            }
            Value::None | Value::Undefined(_) | Value::Map(_) => Vec::new(),
            one => vec![(Guard::ALWAYS, self.sketcher.sketch(one))],
        }
    }

    /// Reads on, for effects that there are only under a guard. Nothing is rendered in vain.
    pub(super) fn only_if(&mut self, guard: Guard, read: impl FnOnce(&mut Self)) {
        let outer = self.within;
        self.within = self.logic.and(outer, guard);
        if !self.within.is_never() {
            read(self);
        }
        self.within = outer;
    }

    /// Reads on for each text that a value is or lists.
    pub(super) fn for_each(&mut self, value: &Value, mut read: impl FnMut(&mut Self, &str)) {
        for (guard, text) in self.texts(value) {
            self.only_if(guard, |call| read(call, text.trim()));
        }
    }

    pub(super) fn does(&mut self, kind: EffectKind, when: Guard) {
        self.only_if(when, |call| _ = call.add(kind, ""));
    }

    /// Has the effect on each thing that `targets` names, or without a target where it is not passed.
    pub(super) fn does_to(&mut self, kind: EffectKind, targets: &Value) {
        self.for_each(targets, |call, target| _ = call.add(kind, target));
        self.does(kind, self.when(targets, true, &|_| Guard::NEVER));
    }

    /// Adds an effect on a sketched target, which is empty if there is none.
    pub(super) fn add(&mut self, kind: EffectKind, target: &str) -> Option<&mut GuardedEffect> {
        let reaches_out = matches!(kind, EffectKind::Probes | EffectKind::WaitsForWorkload);
        let here = if reaches_out { Guard::ALWAYS } else { self.task.runs_here };
        let when = self.logic.and(self.within, here);
        if when.is_never() {
            return None;
        }
        let target =
            target.strip_suffix(".service").filter(|_| kind.is_on_unit()).unwrap_or(target);
        let target = (!target.is_empty()).then(|| self.sketcher.spell(target).into());
        self.host_effects.push(GuardedEffect::new(kind, target, when));
        self.host_effects.last_mut()
    }
}

/// The value, with another in its place wherever it is undefined.
pub(crate) fn or_else(
    value: Value,
    evaluator: &Evaluator<'_>,
    other: impl FnOnce() -> Value,
) -> Value {
    match &value {
        Value::Undefined(_) => other(),
        Value::Choice(options) if options.iter().any(|it| it.1.is_undefined()) => {
            let other = other();
            let filled = |it: &Value| if it.is_undefined() { other.clone() } else { it.clone() };
            evaluator.choose(options.iter().map(|(guard, it)| (*guard, filled(it))))
        }
        _ => value,
    }
}
