//! The calling convention of filters, tests, methods and functions.

use std::rc::Rc;

use crate::unknown::{Binding, operand};
use crate::{Error, Evaluator, Key, Result, Value};

type PluginFunction = fn(&Evaluator<'_>, &Args) -> Result<Value>;

/// A filter or a test. It declares which unknowns it accepts, and the evaluator handles the rest.
#[derive(Clone, Copy)]
pub struct Plugin {
    pub(crate) run: PluginFunction,
    pub(crate) takes: Takes,
    pub(crate) order: Order,
}

/// How a plugin's result depends on the order of the lists among its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Matters,
    Irrelevant,
    /// Only the order of the result depends on it.
    Inherited,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Known,
    Partial,
    Anything,
}

impl Plugin {
    /// A plugin that is called only when every argument is fully known and defined.
    pub const fn known(run: PluginFunction) -> Self {
        Self { run, takes: Takes::Known, order: Order::Matters }
    }

    /// A plugin that also accepts unknowns, and containers with unknowns or choices. If it fails on
    /// those, the result is unknown.
    pub const fn partial(run: PluginFunction) -> Self {
        Self { run, takes: Takes::Partial, order: Order::Matters }
    }

    /// Like [`Plugin::partial`], and is called with undefined values too.
    pub const fn anything(run: PluginFunction) -> Self {
        Self { run, takes: Takes::Anything, order: Order::Irrelevant }
    }

    /// Declares that list order does not affect the result, or that the plugin handles it.
    #[must_use]
    pub const fn ignoring_order(self) -> Self {
        Self { order: Order::Irrelevant, ..self }
    }

    /// Says that another order of a list changes only the order of the result.
    #[must_use]
    pub const fn inheriting_order(self) -> Self {
        Self { order: Order::Inherited, ..self }
    }

    /// A plugin that the engine has, but whose result is always unknown here.
    pub const UNKNOWN: Self = Self::known(|_, _| Err(Error::undecided()));
}

/// Evaluated arguments. The subject of a filter, test or method is the first.
#[derive(Clone, Debug, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Rc<str>, Value)>,
}

impl Args {
    pub fn new(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), named: Vec::new() }
    }

    pub fn input(&self) -> &Value {
        self.positional.first().unwrap_or(&Value::None)
    }

    /// The positional arguments from `index` on.
    pub fn from(&self, index: usize) -> &[Value] {
        self.positional.get(index..).unwrap_or_default()
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|entry| *entry.0 == *name).map(|entry| &entry.1)
    }

    /// The argument at `index`, or else the one called `name`.
    pub fn get(&self, index: usize, name: &str) -> Option<&Value> {
        self.positional.get(index).or_else(|| self.keyword(name))
    }

    /// Like [`Args::get`], with `none` counting as absent.
    pub fn given(&self, index: usize, name: &str) -> Option<&Value> {
        self.get(index, name).filter(|value| !matches!(value, Value::None))
    }

    pub fn required(&self, index: usize, name: &str) -> Result<&Value> {
        self.get(index, name)
            .ok_or_else(|| Error::failed(format!("the {name} argument is missing")))
    }

    pub fn flag(&self, index: usize, name: &str) -> Result<bool> {
        self.get(index, name).map_or(Ok(false), Value::is_truthy)
    }

    pub fn int_or(&self, index: usize, name: &str, default: i64) -> Result<i64> {
        self.given(index, name).map_or(Ok(default), Value::int)
    }

    pub fn text_or<'a>(&'a self, index: usize, name: &str, default: &'a str) -> Result<&'a str> {
        self.given(index, name).map_or(Ok(default), Value::text)
    }

    pub fn all(&self) -> Vec<&Value> {
        self.positional.iter().chain(self.named.iter().map(|entry| &entry.1)).collect()
    }

    /// The keyword arguments, as entries of a mapping.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Key, Value)> {
        self.named.iter().map(|(name, value)| (Key::Text(name.clone()), value.clone()))
    }

    pub(crate) fn without_input(&self) -> Self {
        Self { positional: self.from(1).to_vec(), named: self.named.clone() }
    }

    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.positional.iter_mut().chain(self.named.iter_mut().map(|entry| &mut entry.1))
    }

    /// The arguments from `index` on, as they read in a label.
    pub(crate) fn describe(&self, index: usize) -> String {
        let word = |value| operand(value, Binding::Operator);
        let named = self.named.iter().map(|(name, value)| format!("{name}={}", word(value)));
        self.from(index).iter().map(word).chain(named).collect::<Vec<_>>().join(", ")
    }

    /// `name` with the names of the keyword arguments, which are part of a call's identity.
    pub(crate) fn signature(&self, name: &str) -> String {
        self.named.iter().fold(name.to_owned(), |signature, entry| signature + " " + &entry.0)
    }
}
