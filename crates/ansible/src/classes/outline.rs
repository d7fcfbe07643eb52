//! The part of a result that must be equal for two hosts to stay in one class.

use std::hash::Hash;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_host::units::unit_defined_by;
use flushline_jinja::{Result, Value, digest};
use flushline_trace::{GuardedEffect, ModuleCall, TaskTraits, TextMatcher};

use super::exact_digest;
use super::words::{TextKind, bare, may_vary, words};
use crate::syntax::Vars;
use crate::task::{Effect, Execution, Skip};

/// A digest of a result, and the words of its texts that [`super::words`] compares instead.
pub(crate) struct ResultDigest {
    shape: u64,
    pub(super) words: Vec<(TextKind, Rc<str>)>,
    contract_matcher: Option<TextMatcher>,
}

impl ResultDigest {
    pub(super) fn new(contract_matcher: Option<TextMatcher>) -> Self {
        Self { shape: 0, words: Vec::new(), contract_matcher }
    }

    /// Outlines with one shape have equally many words, of the same kinds.
    pub(super) fn shape(&self) -> u64 {
        self.shape
    }

    pub(crate) fn exact(&mut self, part: &(impl Hash + ?Sized)) {
        self.shape = digest((self.shape, part));
    }

    fn value(&mut self, value: &Value) {
        self.exact(&exact_digest(value));
    }

    fn values(&mut self, values: &[Value]) {
        self.exact(&values.len());
        values.iter().for_each(|value| self.value(value));
    }

    fn vars(&mut self, vars: &Vars) {
        self.value(&vars.to_value());
    }

    /// A text in which each host may have its own number, address or name.
    pub(crate) fn text(&mut self, kind: TextKind, text: &str) {
        self.exact(&self.contract_matcher.as_ref().map(|matcher| matcher(text)));
        if let Some(unit) = unit_defined_by(text).filter(|_| kind == TextKind::Path) {
            self.text(TextKind::Unit, unit);
        }
        // A path with an unknown part is a pattern, and can match a part of a word as a unit can.
        let kind =
            if kind == TextKind::Path && text.contains("{{") { TextKind::Unit } else { kind };
        self.exact(&kind);
        text.split(char::is_alphanumeric).filter(|it| !it.is_empty()).for_each(|it| self.exact(it));
        self.exact(&text.starts_with(char::is_alphanumeric));
        for word in words(text) {
            let may_vary = may_vary(word);
            self.exact(&(!may_vary).then(|| bare(word)));
            if may_vary || kind == TextKind::Unit {
                self.words.push((kind, word.into()));
            }
        }
    }

    /// All but the values that the task sets on its own host, which each member keeps for itself.
    pub(crate) fn execution(&mut self, execution: &Execution) {
        // Each field is named, so that a new one cannot be forgotten here.
        let Execution {
            status,
            ran,
            changed,
            result: _,
            reason,
            can_recover,
            skip,
            notifications,
            effects,
            host_effects,
        } = execution;
        self.exact(&(status, ran, changed, reason, can_recover));
        self.skip(skip.as_ref());
        self.exact(&(notifications.len(), effects.len(), host_effects.len()));
        for (guard, text) in notifications {
            self.exact(guard);
            self.value(text);
        }
        for (guard, effect) in effects {
            self.exact(guard);
            self.effect(effect);
        }
        host_effects.iter().for_each(|effect| self.host_effect(effect));
    }

    pub(crate) fn condition(&mut self, condition: &Result<(Guard, Option<Skip>)>) {
        match condition {
            Ok((guard, skip)) => {
                self.exact(guard);
                self.skip(skip.as_ref());
            }
            Err(error) => self.exact(&error.message),
        }
    }

    /// Which condition is false. The values that it has read are shown for the first host only.
    pub(crate) fn skip(&mut self, skip: Option<&Skip>) {
        self.exact(&skip.map(|skip| (&skip.condition.at, &skip.condition.text)));
    }

    fn effect(&mut self, effect: &Effect) {
        self.exact(&std::mem::discriminant(effect));
        match effect {
            Effect::Set { level, name, var, delegate } => {
                self.exact(&(level, name, &var.at, delegate.is_some()));
                if let Some(delegate) = delegate {
                    self.value(delegate);
                    self.value(&var.value);
                }
            }
            Effect::Gathered => {}
            Effect::UnknownFacts(prefix) => self.exact(prefix),
            Effect::AddHost { name, groups, vars } => {
                self.value(name);
                self.values(groups);
                self.vars(vars);
            }
            Effect::Join { group, parents } => {
                self.value(group);
                self.values(parents);
            }
            Effect::Include { target, loop_vars } => {
                self.exact(target);
                self.vars(loop_vars);
            }
        }
    }

    fn host_effect(&mut self, effect: &GuardedEffect) {
        let GuardedEffect { kind, target, when, masks, upgrades } = effect;
        self.exact(&(kind, when, masks, upgrades, target.is_some()));
        // A package is matched with units by its name, so it counts as one.
        let is_path = kind.is_on_file();
        if let Some(target) = target {
            self.text(if is_path { TextKind::Path } else { TextKind::Unit }, target);
        }
    }

    /// The traits that are evaluated. The others follow from how the task is written.
    pub(crate) fn traits(&mut self, traits: &TaskTraits) {
        let TaskTraits { is_assumed, can_fail, refuses, answers, privileged_by, .. } = traits;
        self.exact(&(is_assumed, can_fail, refuses, answers, privileged_by));
        self.exact(&traits.certain_error);
    }

    /// The arguments as they are written, in which the name of a unit may be looked for.
    pub(crate) fn written(&mut self, work: &ModuleCall) {
        work.args.values().for_each(|value| self.text(TextKind::Prose, value));
    }

    /// Any argument of a handler may name a unit.
    pub(crate) fn work(&mut self, work: &ModuleCall) {
        for (name, value) in &work.args {
            self.exact(name);
            self.text(TextKind::Unit, value);
        }
    }
}
