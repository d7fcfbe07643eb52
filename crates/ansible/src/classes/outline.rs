//! The part of a result that must be equal for two hosts to stay in one class.

use std::hash::Hash;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_host::paths::unit_defined_by;
use flushline_jinja::{Result, Value, digest};
use flushline_trace::detail::Detail;
use flushline_trace::{GuardedEffect, ModuleCall, TaskTraits, TextMatcher};

use super::exact_digest;
use super::words::{TextKind, bare, may_vary, words};
use crate::syntax::Vars;
use crate::task::{Effect, Execution, Skip};

/// A digest of a result. Words that may vary are kept aside for [`super::words`] to compare.
pub(crate) struct ResultDigest {
    shape: u64,
    pub(super) words: Vec<(TextKind, Rc<str>)>,
    contract_matcher: Option<TextMatcher>,
}

impl ResultDigest {
    pub(super) fn new(contract_matcher: Option<TextMatcher>) -> Self {
        Self { shape: 0, words: Vec::new(), contract_matcher }
    }

    /// The hash. Digests with equal shapes have the same number of words, of the same kinds.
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

    /// Adds a text that may contain a number, an address or a name that differs between hosts.
    pub(crate) fn text(&mut self, kind: TextKind, text: &str) {
        self.exact(&self.contract_matcher.as_ref().map(|matcher| matcher(text)));
        if let Some(unit) = unit_defined_by(text).filter(|_| kind == TextKind::Path) {
            self.text(TextKind::Unit, &unit);
        }
        // A path with an unknown part is a pattern. Like a unit name, it can match part of a word.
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

    /// Adds an execution, except for the values that it sets on its own host, which may differ.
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
            delegates,
        } = execution;
        self.exact(&delegates.len());
        delegates.iter().for_each(|it| self.text(TextKind::Prose, it));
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

    /// Adds which condition is false. Its values are omitted: only the first host's are shown.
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
        let GuardedEffect { kind, target, when, masks, upgrades, delegate, detail } = effect;
        self.detail(detail);
        self.exact(&(kind, when, masks, upgrades, delegate, target.is_some()));
        // Package names are matched against unit names, so a package counts as a unit.
        let is_path = kind.is_on_file();
        if let Some(target) = target {
            self.text(if is_path { TextKind::Path } else { TextKind::Unit }, target);
        }
    }

    /// The text of a file is left out. Hosts that differ only in it have the same services.
    fn detail(&mut self, detail: &Detail) {
        self.exact(&std::mem::discriminant(detail));
        match detail {
            Detail::Content(content) => {
                self.exact(&(content.extent, content.is_volatile, &content.section));
                content.references.iter().for_each(|it| self.text(TextKind::Path, &it.path));
            }
            Detail::Container(mounts) => mounts.iter().for_each(|it| self.text(TextKind::Path, it)),
            Detail::Compose { folder: path, .. } | Detail::Path(path) => {
                self.text(TextKind::Path, path)
            }
            Detail::Port(port) => self.text(TextKind::Prose, port),
            Detail::ByApt(guard) => self.exact(guard),
            Detail::None | Detail::OwnCommand | Detail::Login => {}
        }
    }

    /// Adds the traits that need evaluation. The others depend only on the task's source.
    pub(crate) fn traits(&mut self, traits: &TaskTraits) {
        let TaskTraits { is_assumed, can_fail, refuses, answers, privileged_by, .. } = traits;
        self.exact(&(is_assumed, can_fail, refuses, answers, privileged_by));
        self.exact(&(&traits.certain_error, traits.needs_root_login, &traits.unset));
    }

    /// Adds the unrendered arguments, which the rules may search for the name of a unit.
    pub(crate) fn written(&mut self, work: &ModuleCall) {
        work.args.values().for_each(|value| self.text(TextKind::Prose, value));
    }

    /// Adds a handler's arguments, any of which may name a unit.
    pub(crate) fn work(&mut self, work: &ModuleCall) {
        for (name, value) in &work.args {
            self.exact(name);
            self.text(TextKind::Unit, value);
        }
    }
}
