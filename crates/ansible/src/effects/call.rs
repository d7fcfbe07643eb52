//! One call of a module: its arguments, rendered as they are asked for, and the effects so far.

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Evaluator, Template, Value};
use flushline_trace::{Deed, EffectKind};

use crate::task::{flag, spelled};

pub(crate) struct Call<'a> {
    /// Without its collection.
    pub(crate) module: &'a str,
    /// Gives nothing for an argument that is not passed. Free text is `_raw_params`.
    pub(crate) argument: &'a dyn Fn(&str) -> Option<Value>,
    pub(crate) evaluator: &'a Evaluator<'a>,
    /// It is tried until it succeeds, and says that it changes nothing.
    pub(crate) is_retried_read: bool,
    pub(crate) deeds: Vec<Deed>,
}

impl<'a> Call<'a> {
    pub(super) fn logic(&self) -> &'a Logic {
        self.evaluator.logic
    }

    /// The argument with any of these spellings.
    pub(super) fn arg(&self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| (self.argument)(name))
    }

    /// When an argument is a yes.
    pub(super) fn flag(&self, names: &[&str], default: bool) -> Guard {
        let given = self.arg(names).and_then(|value| flag(&value, self.evaluator).ok().flatten());
        given.unwrap_or(default.into())
    }

    /// When an argument is one of these words.
    pub(super) fn is(&self, names: &[&str], words: &[&str], default: bool) -> Guard {
        let Some(value) = self.arg(names) else { return default.into() };
        self.logic().any(
            words.iter().filter_map(|word| self.evaluator.equals(&value, &(*word).into()).ok()),
        )
    }

    /// When a condition on the host's variables holds.
    pub(super) fn holds(&self, condition: &str) -> Guard {
        let value = self.evaluator.render(&Template::expression(condition.into()));
        value.and_then(|value| self.evaluator.truth(&value)).unwrap_or(Guard::NEVER)
    }

    pub(super) fn does(&mut self, kind: EffectKind, when: Guard) {
        self.add(kind, None, when);
    }

    /// Has the effect on each thing that `targets` is or lists, and returns those effects.
    pub(super) fn does_to(
        &mut self,
        kind: EffectKind,
        targets: &Value,
        when: Guard,
    ) -> &mut [Deed] {
        let start = self.deeds.len();
        match targets {
            Value::List(items) => items.iter().for_each(|item| _ = self.does_to(kind, item, when)),
            Value::Choice(options) => options
                .iter()
                .for_each(|it| _ = self.does_to(kind, &it.1, self.logic().and(when, it.0))),
            Value::None | Value::Undefined(_) => {}
            one => self.add(kind, Some(&spelled(one)), when),
        }
        &mut self.deeds[start..]
    }

    fn add(&mut self, kind: EffectKind, target: Option<&str>, when: Guard) {
        let when = self.logic().and(self.evaluator.care(), when);
        let suffix = if kind.is_on_unit() { ".service" } else { "" };
        let target = target.map(str::trim).map(|it| it.strip_suffix(suffix).unwrap_or(it).into());
        if !when.is_never() {
            self.deeds.push(Deed { kind, target, when, masks: Guard::NEVER });
        }
    }
}
