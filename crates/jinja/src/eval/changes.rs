//! Changes to containers in place: under a guard, and with a log that can undo them.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::statement::Render;
use crate::{Args, Error, ErrorKind, Key, Result, Unknown, Value, methods};

/// The entries of a `joiner()`: its separator, and what its next call gives.
pub(crate) const JOINER: [&str; 2] = ["(separator)", "(next)"];

/// A container, or one attribute of a namespace.
#[derive(Clone)]
pub(super) struct Slot {
    cell: Weak<RefCell<Value>>,
    key: Option<Key>,
}

impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        self.cell.ptr_eq(&other.cell) && self.key == other.key
    }
}

impl Slot {
    pub(super) fn attribute(cell: &Rc<RefCell<Value>>, name: &Rc<str>) -> Self {
        Self { cell: Rc::downgrade(cell), key: Some(Key::Text(name.clone())) }
    }

    pub(super) fn read(&self) -> Result<Value> {
        let container = self.cell.upgrade().ok_or_else(Error::undecided)?.borrow().clone();
        let Some(key) = &self.key else { return Ok(container) };
        let missing = || Value::undefined(key.to_value().as_text().unwrap_or_default());
        Ok(container.closed_map()?.get(key).cloned().unwrap_or_else(missing))
    }
}

impl Render<'_> {
    /// Sets a slot, but only under the guard of the current branch.
    pub(super) fn change(&mut self, slot: &Slot, value: Value) -> Result<()> {
        self.overwrite(slot, self.evaluator.either(self.path, value, slot.read()?))
    }

    pub(super) fn overwrite(&mut self, slot: &Slot, value: Value) -> Result<()> {
        let cell = slot.cell.upgrade().ok_or_else(Error::undecided)?;
        let after = match &slot.key {
            None => value,
            Some(key) => {
                let mut entries = (**cell.borrow().closed_map()?).clone();
                entries.insert(key.clone(), value);
                Value::map(entries)
            }
        };
        let before = cell.replace(after);
        if self.unknown_loops > 0 {
            self.changes.push((slot.clone(), before));
        }
        Ok(())
    }

    /// Undoes all but the first `kept` changes. Returns their slots, except those of containers
    /// that nothing refers to any more.
    pub(super) fn undo(&mut self, kept: usize) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (slot, before) in self.changes.split_off(kept).into_iter().rev() {
            if let Some(cell) = slot.cell.upgrade() {
                cell.replace(before);
                slots.push(slot);
            }
        }
        slots.retain(|slot| slot.cell.strong_count() > 0);
        slots.reverse();
        slots
    }

    /// Calls a method that changes its owner.
    pub(super) fn mutate(&mut self, owner: &Value, name: &str, args: &Args) -> Result<Value> {
        let (evaluator, outer) = (self.evaluator, self.path);
        match owner {
            Value::Cell(cell) => self.mutate_cell(cell, name, args),
            Value::Choice(options) => {
                let results = options.iter().map(|(guard, option)| {
                    self.path = evaluator.logic.and(outer, *guard);
                    (*guard, self.mutate(option, name, args))
                });
                let results = results.collect();
                self.path = outer;
                evaluator.gather(results)
            }
            Value::Undefined(_) => Err(owner.mismatch("a container")),
            Value::Unknown(_) => {
                let call = self.unknown_call(owner, name, args)?;
                let earlier = self.untraced_changes.take().unwrap_or(Value::None);
                let all = Unknown::opaque(&Value::list([earlier, call.clone()]));
                self.untraced_changes = Some(all.depending_on(outer).into());
                Ok(returned_by(name, &call))
            }
            _ => Err(Error::undecided()),
        }
    }

    fn mutate_cell(&mut self, cell: &Rc<RefCell<Value>>, name: &str, args: &Args) -> Result<Value> {
        let evaluator = self.evaluator;
        let contents = |value: &Value| match value {
            Value::Cell(cell) if matches!(name, "extend" | "update") => cell.borrow().clone(),
            _ => value.clone(),
        };
        let positional = args.positional.iter().map(contents).collect();
        let args = Args { positional, named: args.named.clone() };
        let before = cell.borrow().clone();
        let mut returned = Vec::new();
        let after = evaluator.each(&before, |container| {
            let (changed, result) = match methods::mutate(evaluator, container, name, &args) {
                Err(error)
                    if error.kind == ErrorKind::Undecided && evaluator.document.is_none() =>
                {
                    let call = self.unknown_call(container, name, &args)?;
                    (call.clone(), returned_by(name, &call))
                }
                other => other?,
            };
            returned.push(result);
            changed.map_members(|member| self.changeable(member.clone()))
        })?;
        self.change(&Slot { cell: Rc::downgrade(cell), key: None }, after)?;
        returned.dedup_by_key(|result| result.fingerprint());
        <[Value; 1]>::try_from(returned).map(|[only]| only).map_err(|_| Error::undecided())
    }

    /// Stands for the owner after a call that cannot be followed.
    fn unknown_call(&self, owner: &Value, name: &str, args: &Args) -> Result<Value> {
        let inputs = Value::list(std::iter::once(owner).chain(args.all()).cloned());
        let inputs = self.evaluator.settle(&inputs)?;
        Ok(Unknown::opaque(&inputs).depending_on(args.signature(name)).into())
    }

    /// Notes what these containers hold, before code runs that may get only copies of them.
    pub(super) fn lend<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Vec<(Slot, Value)>> {
        let lent = values.into_iter().filter_map(|value| match value {
            Value::Cell(cell) if !self.objects.contains_key(&Rc::as_ptr(cell)) => {
                let slot = Slot { cell: Rc::downgrade(cell), key: None };
                Some(self.evaluator.settle(value).map(|contents| (slot, contents)))
            }
            _ => None,
        });
        lent.collect()
    }

    /// Makes each container unknown that has changed since, as the change may have hit a copy.
    pub(super) fn take_back(&mut self, lent: Vec<(Slot, Value)>) -> Result<()> {
        for (slot, before) in lent {
            let after = self.evaluator.settle(&slot.read()?)?;
            if after.identity() != before.identity() {
                self.change(&slot, Unknown::opaque(&Value::list([before, after])).into())?;
            }
        }
        Ok(())
    }

    /// A change to an unknown container may show in any value that is not known.
    pub(super) fn after_untraced_changes(&self, value: Value) -> Value {
        match &self.untraced_changes {
            Some(changes) if !value.is_known() => {
                Unknown::opaque(&Value::list([value, changes.clone()])).into()
            }
            _ => value,
        }
    }

    /// Calls a `joiner()`, which gives nothing at first and its separator from then on.
    pub(super) fn call_joiner(&mut self, joiner: &Rc<RefCell<Value>>) -> Result<Value> {
        let [separator, next] = JOINER.map(|name| Slot::attribute(joiner, &name.into()));
        let result = next.read().ok().filter(|it| !it.is_undefined());
        let result = result.ok_or_else(|| Error::failed("a container cannot be called"))?;
        self.change(&next, separator.read()?)?;
        Ok(result)
    }
}

fn returned_by(method: &str, call: &Value) -> Value {
    match method {
        "pop" | "setdefault" => Unknown::opaque(call).into(),
        _ => Value::None,
    }
}
