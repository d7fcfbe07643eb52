//! Lists whose items are known and whose order is not, such as those made from a Python set.
//!
//! Length, membership and sorted forms of such a list stay known. Whatever reads a position gets
//! an unknown instead of an item.

use super::Evaluator;
use crate::plugin::Order;
use crate::{Args, Error, Plugin, Result, Unknown, Value};

impl Evaluator<'_> {
    /// The list with an unknown at each position, if its order is unknown.
    pub(crate) fn by_position(&self, value: &Value) -> Result<Value> {
        let (Value::List(list), true) = (value, value.is_unordered()) else {
            return Ok(value.clone());
        };
        self.spend(list.len())?;
        let at = |index: usize| Unknown::member(value, &index.into()).defined().into();
        Ok(Value::list((0..list.len()).map(at)))
    }

    /// Runs a plugin so that its result does not depend on an order that is unknown.
    pub(super) fn run_plugin(&self, plugin: Plugin, args: &Args) -> Result<Value> {
        let mut all = args.positional.iter().chain(args.named.iter().map(|entry| &entry.1));
        if plugin.order == Order::Irrelevant || !all.any(Value::is_unordered) {
            return (plugin.run)(self, args);
        }
        if plugin.order == Order::Inherited {
            return self.each(&(plugin.run)(self, args)?, |list| Ok(list.unordered()));
        }
        let mut args = args.clone();
        args.all_mut().try_for_each(|value| self.by_position(value).map(|it| *value = it))?;
        (plugin.run)(self, &args).map_err(|_| Error::undecided())
    }
}
