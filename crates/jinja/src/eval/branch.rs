//! Choices: how values split on a guard, and how operations spread over the options.
//!
//! Failures are never symbolic. An option that fails becomes undefined, and whoever needs the
//! value looks past it to the options that do not.

use crate::Undefined;
use std::rc::Rc;

use flushline_guard::{Constant, Guard, Subject};

use super::{Evaluator, Input};
use crate::plugin::{Order, Takes};
use crate::{Args, Error, ErrorKind, Part, Plugin, Result, Unknown, Value, filters, predicates};

/// A choice among more values than this becomes one unknown.
pub(super) const MAX_OPTIONS: usize = 64;
/// So does a variable whose value hangs on more questions than this. Its name then says more than
/// the formula would, and formulas that are built from many variables stay small.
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
            let fingerprint = value.fingerprint();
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
                    inner
                        .iter()
                        .for_each(|option| keep(self.logic.and(guard, option.0), &option.1));
                }
                _ => keep(guard, &value),
            }
        }
        if let (Some(document_state), [others @ .., last]) = (self.document_state, kept.as_slice())
        {
            return others
                .iter()
                .find(|option| document_state.pick(option.0))
                .unwrap_or(last)
                .1
                .clone();
        }
        match kept.as_slice() {
            [] => Value::missing("no case is left in which this has a value"),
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
            (true, true) if self.document_state.is_none() => {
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
        Unknown { optional, ..Unknown::opaque(value) }.into()
    }

    /// Blurs a choice that is too intricate to be worth following.
    pub(super) fn tame(&self, value: Value) -> Value {
        let is_intricate = |(guard, _): &(Guard, Value)| {
            // The cases of interest can only make a guard simpler.
            self.logic.height(*guard) > MAX_QUESTIONS && {
                let answer = self.is_intricate(*guard);
                self.depends_on(Input::Intricate(*guard, answer));
                answer
            }
        };
        match &value {
            Value::Choice(options) if options.iter().any(is_intricate) => self.blur(&value),
            _ => value,
        }
    }

    pub(super) fn is_intricate(&self, guard: Guard) -> bool {
        self.logic.height(self.logic.within(guard, self.care())) > MAX_QUESTIONS
    }

    /// Drops the options that are no longer of interest.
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

    /// The value without its undefined options. Fails if there is no other.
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
                    // Where no option is left the task would fail, so any answer will do there.
                    Ok(self
                        .logic
                        .within(truth, self.logic.any(options.iter().map(|option| option.0))))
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

    /// The atom that a yes-or-no unknown stands for. `link` and `opposite` word its negation.
    pub(super) fn atom(&self, unknown: &Unknown, link: &str, opposite: &str) -> Guard {
        let unambiguous = unknown.label.matches(link).count() == 1;
        let negated: Option<Rc<str>> =
            unambiguous.then(|| unknown.label.replace(link, opposite).into());
        self.logic.truthy(self.logic.subject_with_term(
            unknown.id,
            &unknown.label,
            negated.as_ref(),
            &unknown.term,
        ))
    }

    pub fn filter(&self, name: &str, args: &Args) -> Result<Value> {
        let short = self.scope.plugin_name(name);
        let result = self.apply(self.find_filter(name)?, args, &|it| self.filtered(short, it))?;
        self.protect(if self.dialect.qualified_text_filters { short } else { name }, &result);
        Ok(result)
    }

    pub(super) fn find_filter(&self, name: &str) -> Result<Plugin> {
        let name = self.scope.plugin_name(name);
        self.or_lacking(self.scope.filter(name).or_else(|| filters::find(name)), "filter", name)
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
        let plugin = self.or_lacking(plugin, "test", name)?;
        // A test that can take unknowns compares through the evaluator, which minds the order.
        let plugin = if plugin.takes == Takes::Known { plugin } else { plugin.ignoring_order() };
        self.apply(plugin, args, &unknown)
    }

    fn or_lacking(&self, plugin: Option<Plugin>, kind: &str, name: &str) -> Result<Plugin> {
        let lacking = || {
            let may_exist = self.scope.may_have_plugin(name);
            if !may_exist {
                self.depends_on(Input::Untold);
            }
            may_exist.then_some(Plugin::anything(Plugin::UNKNOWN.run))
        };
        plugin
            .or_else(lacking)
            .ok_or_else(|| Error::failed(format!("there is no {kind} named '{name}'")))
    }

    /// Runs a plugin on as much as it can take, and falls back on `unknown` for the rest.
    pub(super) fn apply(
        &self,
        plugin: Plugin,
        args: &Args,
        unknown: &dyn Fn(&Args) -> Value,
    ) -> Result<Value> {
        self.each_way(args, &|args| match self.apply_once(plugin, args.clone(), unknown) {
            // The undefined argument is passed on, and a later `default` may replace it.
            Err(error) if error.kind == ErrorKind::Undefined && self.dialect.strict_undefined => {
                Ok(Value::Undefined(error.into()))
            }
            other => other,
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
        let result = self.run_plugin(plugin, &args);
        let result = result
            .and_then(|it| if plugin.takes == Takes::Known { self.paid_for(it) } else { Ok(it) });
        match result.and_then(Value::within_limits) {
            Err(error) if !error.is_certain() || !known => {
                self.note(&error);
                Ok(unknown(&args))
            }
            other => other,
        }
    }
}
