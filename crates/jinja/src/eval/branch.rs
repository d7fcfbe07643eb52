//! Choices: how values split on a guard, and how operations spread over the options.
//!
//! Failures are never symbolic. An option that fails becomes undefined, and code that needs the
//! value uses only the other options.

use std::borrow::Cow;
use std::rc::Rc;

use flushline_guard::{Constant, Guard, Subject};

use super::{Evaluator, Input, defer_undefined};
use crate::plugin::{Order, Takes};
use crate::{Args, Error, Part, Plugin, Result, Undefined, Unknown, Value, filters, predicates};

/// A choice among more values than this becomes one unknown.
pub(super) const MAX_OPTIONS: usize = 64;
/// A variable whose guards are taller than this also becomes one unknown. Its name is then clearer
/// than the formula, and formulas over many variables stay small.
const MAX_QUESTIONS: u32 = 6;

impl Evaluator<'_> {
    /// A value that is each option under its guard. The guards must exclude each other.
    pub fn choose(&self, options: impl IntoIterator<Item = (Guard, Value)>) -> Value {
        let mut kept: Vec<(Guard, Value)> = Vec::new();
        let mut fingerprints = Vec::new();
        let mut keep = |guard: Guard, value: &Value| {
            if !self.is_possible(guard) {
                return;
            }
            let fingerprint = value.identity();
            match fingerprints.iter().position(|seen| *seen == fingerprint) {
                Some(index) => kept[index].0 = self.logic.or(kept[index].0, guard),
                None => {
                    fingerprints.push(fingerprint);
                    kept.push((guard, value.clone()));
                }
            }
        };
        for (guard, value) in options {
            match &value {
                _ if guard.is_always() => return value,
                Value::Choice(inner) => {
                    inner.iter().for_each(|it| keep(self.logic.and(guard, it.0), &it.1));
                }
                _ => keep(guard, &value),
            }
        }
        if let (Some(document), [others @ .., last]) = (self.document, kept.as_slice()) {
            let picked = others.iter().find(|option| document.pick(option.0));
            return picked.unwrap_or(last).1.clone();
        }
        match kept.as_slice() {
            [] => Value::missing("this has no value in any possible case"),
            [(_, only)] => only.clone(),
            many if many.len() > MAX_OPTIONS => self.blur(&Value::Choice(kept.into())),
            _ => Value::Choice(kept.into()),
        }
    }

    /// `then` where `guard` holds, and `otherwise` elsewhere.
    pub fn either(&self, guard: Guard, then: Value, otherwise: Value) -> Value {
        self.choose([(guard, then), (self.logic.not(guard), otherwise)])
    }

    pub fn boolean(&self, guard: Guard) -> Value {
        if guard.is_decided() {
            return guard.is_always().into();
        }
        let opposite = self.logic.not(guard);
        match (self.is_possible(guard), self.is_possible(opposite)) {
            (true, true) if self.document.is_none() => {
                Value::Choice(Rc::new([(guard, true.into()), (opposite, false.into())]))
            }
            (holds, fails) if holds != fails => holds.into(),
            _ => self.either(guard, true.into(), false.into()),
        }
    }

    /// Turns a choice into one unknown, which may be undefined if an option is.
    pub fn blur(&self, value: &Value) -> Value {
        let Value::Choice(options) = value else { return value.clone() };
        let optional = options.iter().any(|option| option.1.is_undefined());
        if !value.is_deferred() {
            return Unknown { optional, ..Unknown::opaque(value) }.into();
        }
        // The unknown depends on what the options hold, not on their sources or their addresses.
        let settled = |option: &Value| self.settle(option).unwrap_or_else(|_| option.clone());
        let options = options.iter().map(|(guard, option)| (*guard, settled(option)));
        Unknown { optional, ..Unknown::opaque(&Value::Choice(options.collect())) }.into()
    }

    /// Turns a choice into one unknown if its guards are too complex.
    pub(super) fn blur_if_complex(&self, value: Value) -> Value {
        let is_complex = |(guard, _): &(Guard, Value)| {
            // `within` can only simplify a guard, so the cheap test comes first.
            self.logic.height(*guard) > MAX_QUESTIONS && {
                let answer = self.is_complex(*guard);
                self.depends_on(Input::Complex(*guard, answer));
                answer
            }
        };
        match &value {
            Value::Choice(options) if options.iter().any(is_complex) => self.blur(&value),
            _ => value,
        }
    }

    pub(super) fn is_complex(&self, guard: Guard) -> bool {
        self.logic.height(self.logic.within(guard, self.care())) > MAX_QUESTIONS
    }

    /// Drops the options that are impossible under the `care` guard.
    pub(super) fn prune(&self, value: Value) -> Value {
        match &value {
            Value::Choice(options) if !options.iter().all(|it| self.is_possible(it.0)) => {
                self.choose(options.iter().cloned())
            }
            _ => value,
        }
    }

    /// Does `work` on a value, or on each option of a choice.
    pub fn each(
        &self,
        value: &Value,
        mut work: impl FnMut(&Value) -> Result<Value>,
    ) -> Result<Value> {
        let Value::Choice(options) = value else { return work(value) };
        let live = options.iter().filter(|option| self.is_possible(option.0));
        self.gather(live.map(|(guard, option)| (*guard, work(option))).collect())
    }

    /// Joins the results of branches. It fails only if every branch does.
    pub(super) fn gather(&self, results: Vec<(Guard, Result<Value>)>) -> Result<Value> {
        if let Some((_, Err(error))) = results.first()
            && results.iter().all(|result| result.1.is_err())
        {
            return Err(error.clone());
        }
        let options = results.into_iter().map(|(guard, result)| match result {
            Err(error) if error.is_certain() => Ok((guard, Value::Undefined(error.into()))),
            other => other.map(|value| (guard, value)),
        });
        Ok(self.choose(options.collect::<Result<Vec<_>>>()?))
    }

    /// Does `work` once for each way to pick among the choices in `args`.
    pub fn each_way(&self, args: &Args, work: &dyn Fn(&Args) -> Result<Value>) -> Result<Value> {
        let named = args.named.iter().map(|entry| &entry.1);
        if !args.positional.iter().chain(named).any(|value| matches!(value, Value::Choice(_))) {
            return work(args);
        }
        let counts = args.all().into_iter().map(|value| match value {
            Value::Choice(options) => options.len(),
            _ => 1,
        });
        let counts: Vec<usize> = counts.collect();
        let Some(index) = counts.iter().position(|count| *count > 1) else { return work(args) };
        let mut picked = args.clone();
        if counts.into_iter().fold(1, usize::saturating_mul) > MAX_OPTIONS {
            picked.all_mut().for_each(|value| *value = self.blur(value));
            return work(&picked);
        }
        self.each(args.all()[index], |option| {
            picked.all_mut().skip(index).take(1).for_each(|slot| *slot = option.clone());
            self.each_way(&picked, work)
        })
    }

    /// The value without its undefined options. Fails if all options are undefined.
    pub fn defined(&self, value: &Value) -> Result<Value> {
        let fails = |value: &Value| matches!(value, Value::Undefined(why) if *why != Undefined::MissingElse);
        match self.prune(value.clone()) {
            Value::Undefined(Undefined::MissingElse) => Ok("".into()),
            Value::Undefined(why) => Err(why.into()),
            Value::Choice(options) if options.iter().any(|option| fails(&option.1)) => {
                Ok(self.choose(options.iter().filter(|option| !fails(&option.1)).cloned()))
            }
            other => Ok(other),
        }
    }

    /// When the value is truthy.
    pub fn truth(&self, value: &Value) -> Result<Guard> {
        match value {
            Value::Bool(flag) => Ok((*flag).into()),
            Value::Choice(_) => match self.defined(value)? {
                Value::Choice(options) => {
                    let truths = options
                        .iter()
                        .map(|(guard, option)| Ok(self.logic.and(*guard, self.truth(option)?)));
                    let truth = self.logic.any(truths.collect::<Result<Vec<_>>>()?);
                    let defined = self.logic.any(options.iter().map(|option| option.0));
                    // Where the value is undefined the task would fail, so any answer will do.
                    Ok(self.logic.within(truth, defined))
                }
                only => self.truth(&only),
            },
            Value::Unknown(unknown) => Ok(self.unknown_truth(unknown)),
            Value::Map(map) if map.is_empty() => {
                Ok(map.rest.as_ref().map_or(Guard::NEVER, |rest| self.unknown_truth(rest)))
            }
            _ => value.is_truthy().map(Guard::from),
        }
    }

    fn unknown_truth(&self, unknown: &Unknown) -> Guard {
        let mut parts = unknown.parts.iter().flat_map(|parts| parts.iter());
        if parts.any(|part| matches!(part, Part::Text(_))) {
            return Guard::ALWAYS;
        }
        self.logic.truthy(self.subject(unknown.length_of.as_deref().unwrap_or(unknown)))
    }

    /// When the value is defined.
    pub fn definedness(&self, value: &Value) -> Guard {
        match value {
            Value::Undefined(_) => Guard::NEVER,
            Value::Unknown(unknown) if unknown.optional => {
                self.logic.not(self.logic.equals(self.subject(unknown), Constant::UNDEFINED))
            }
            Value::Choice(options) => self.logic.any(
                options.iter().map(|option| self.logic.and(option.0, self.definedness(&option.1))),
            ),
            _ => Guard::ALWAYS,
        }
    }

    pub(super) fn subject(&self, unknown: &Unknown) -> Subject {
        unknown.subject(self.logic)
    }

    /// The guard of a boolean unknown. Its negated label has `opposite` in place of `link`.
    pub(super) fn atom(&self, unknown: &Unknown, link: &str, opposite: &str) -> Guard {
        let unambiguous = unknown.label.matches(link).count() == 1;
        let negated: Option<Rc<str>> =
            unambiguous.then(|| unknown.label.replace(link, opposite).into());
        let Unknown { id, label, term, .. } = unknown;
        self.logic.truthy(self.logic.subject_with_term(*id, label, negated.as_ref(), term))
    }

    pub fn filter(&self, name: &str, args: &Args) -> Result<Value> {
        let short = self.scope.plugin_name(name);
        let mut args = Cow::Borrowed(args);
        if short.starts_with("from_")
            && let [text @ Value::Unknown(_)] = &args.positional[..]
        {
            args.to_mut().positional = vec![self.branches_as_choice(text)?];
        }
        let result = self.apply(self.find_filter(name)?, &args, &|it| self.filtered(short, it))?;
        self.protect(if self.dialect.qualified_text_filters { short } else { name }, &result);
        Ok(result)
    }

    pub(super) fn find_filter(&self, name: &str) -> Result<Plugin> {
        let name = self.scope.plugin_name(name);
        self.or_missing(self.scope.filter(name).or_else(|| filters::find(name)), "filter", name)
    }

    /// The unknown that a filter gives.
    pub fn filtered(&self, name: &str, args: &Args) -> Value {
        self.admit(Unknown::applied(" | ", name, args))
    }

    pub fn test(&self, name: &str, args: &Args) -> Result<Value> {
        let name = self.scope.plugin_name(name);
        let plugin = self.scope.test(name).or_else(|| predicates::find(name));
        let unknown = |args: &Args| {
            self.boolean(self.atom(&Unknown::applied(" is ", name, args), " is ", " is not "))
        };
        let plugin = self.or_missing(plugin, "test", name)?;
        // A test that accepts unknowns compares through the evaluator, which handles list order.
        let plugin = if plugin.takes == Takes::Known { plugin } else { plugin.ignoring_order() };
        self.apply(plugin, args, &unknown)
    }

    fn or_missing(&self, plugin: Option<Plugin>, kind: &str, name: &str) -> Result<Plugin> {
        let lacking = || {
            let may_exist = self.scope.may_have_plugin(name);
            if !may_exist {
                self.depends_on(Input::Untracked);
            }
            may_exist.then_some(Plugin::anything(Plugin::UNKNOWN.run))
        };
        plugin
            .or_else(lacking)
            .ok_or_else(|| Error::failed(format!("there is no {kind} named '{name}'")))
    }

    /// Runs a plugin on each option that it accepts, and calls `unknown` for the others.
    pub(super) fn apply(
        &self,
        plugin: Plugin,
        args: &Args,
        unknown: &dyn Fn(&Args) -> Value,
    ) -> Result<Value> {
        // An undefined argument is passed on, because a later `default` may replace it.
        let is_strict = self.dialect.strict_undefined;
        self.each_way(args, &|args| {
            defer_undefined(self.apply_once(plugin, args.clone(), unknown), is_strict)
        })
    }

    fn apply_once(
        &self,
        plugin: Plugin,
        mut args: Args,
        unknown: &dyn Fn(&Args) -> Value,
    ) -> Result<Value> {
        if plugin.takes != Takes::Anything {
            for (index, value) in args.all_mut().enumerate() {
                match &*value {
                    Value::Proxy(_) if index == 0 => *value = self.whole(value)?,
                    Value::Undefined(_) => *value = self.defined(value)?,
                    _ if plugin.takes == Takes::Known => drop(value.require_defined()?),
                    _ => {}
                }
            }
        }
        let all = args.all();
        let known = all.iter().all(|value| value.is_known());
        if plugin.takes == Takes::Known {
            let reads_order = plugin.order == Order::Matters;
            if !known || (reads_order && all.iter().any(|value| value.holds_unordered())) {
                return Ok(unknown(&args));
            }
            self.spend_on(&all)?;
        }
        let result = self.run_plugin(plugin, &args).and_then(|it| {
            if plugin.takes == Takes::Known { self.charged_for(it) } else { Ok(it) }
        });
        match result.and_then(Value::within_limits) {
            Err(error) if !error.is_certain() || !known => {
                self.note(&error);
                Ok(unknown(&args))
            }
            other => other,
        }
    }
}
