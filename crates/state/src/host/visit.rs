//! One call of a module on one host: what it finds there, and what it leaves.

use std::hash::Hash;

use flushline_guard::{Guard, Logic};
use flushline_jinja::digest;

use super::{HostState, Property, Slot, Thing};
use crate::content::undecided;
use crate::{Action, Content, Text};

/// The earlier value of each property that a visit has changed, the latest last. `None` means that
/// the thing itself is new.
pub(crate) type UndoLog = Vec<(Thing, Option<(Property, Slot)>)>;

pub struct Visit<'a> {
    pub logic: &'a Logic,
    pub(crate) state: &'a mut HostState,
    /// The host as the earlier run has left it. Absent if no earlier run has reached the host.
    pub(crate) start: Option<&'a HostState>,
    pub(crate) undo: &'a mut UndoLog,
    /// Identifies the new commands and packages so far, which may have changed any other file.
    pub(crate) unknown_changes: u64,
    /// The guard under which the current part of the call happens.
    pub(crate) when: Guard,
    pub action: Action,
}

impl Visit<'_> {
    pub fn state(&self) -> &HostState {
        self.state
    }

    pub fn when(&self) -> Guard {
        self.when
    }

    /// Does `work` for the cases in which `guard` holds.
    pub fn under(&mut self, guard: Guard, work: impl FnOnce(&mut Self)) {
        let outer = self.when;
        self.when = self.logic.and(outer, guard);
        if !self.when.is_never() {
            work(self);
        }
        self.when = outer;
    }

    /// Adds to what the call asks for. Two calls that ask for the same are the same request.
    pub fn asks_for(&mut self, part: impl Hash) {
        self.action.request = digest((self.action.request, part));
    }

    /// Says that the call reports a change where `guard` holds.
    pub fn changes(&mut self, guard: Guard) {
        self.action.changed = self.logic.or(self.action.changed, self.logic.and(self.when, guard));
    }

    /// Says that the call does nothing where `guard` holds, because a path exists already.
    pub fn is_held_back_if(&mut self, guard: Guard) {
        self.action.is_held_back |= !guard.is_never() && self.logic.implies(self.when, guard);
    }

    /// Gives a property a value, and returns the guard under which that is a change. `if_unset` is
    /// that guard for where no run has set the property.
    pub fn ensure(
        &mut self,
        thing: &Thing,
        property: Property,
        wanted: &Content,
        if_unset: impl FnOnce(&Self) -> Guard,
    ) -> Guard {
        let (logic, slot) = (self.logic, self.state.slot(thing, property));
        if slot.has(wanted, self.when, logic) {
            self.manages(thing, Guard::NEVER);
            return Guard::NEVER;
        }
        let mut differs = slot.differs(wanted, thing.name(), self.when, logic);
        let unset = logic.and(self.when, slot.unset(logic));
        // A guard that was cut short seems to leave cases out, although the same task has run.
        let is_repeated =
            || !logic.is_reproducible(unset) && slot.values().iter().any(|it| it.1 == *wanted);
        if !unset.is_never() && !is_repeated() {
            differs = logic.or(differs, logic.and(unset, if_unset(self)));
        }
        self.manages(thing, differs);
        self.set(thing, property, Some(wanted));
        differs
    }

    /// Records a call of a module whose work is not modelled. It changes unless an earlier call had
    /// the same arguments. Whether a module that is not `known` then changes is undecided.
    pub fn call(&mut self, module: &str, arguments: &Text, is_known: bool) -> Guard {
        let thing = Thing::Calls(digest((module, arguments.outline())));
        let wanted = Content::Text(arguments.clone());
        let mut differs = self.differs_from_all(&thing, &wanted, |_| true);
        if !is_known && !differs.is_never() {
            let label = format!("(the module {module} finds something to change)");
            differs = self.logic.and(differs, self.undecided(&label, &wanted));
        }
        self.changes(differs);
        self.set(&thing, Property::Call(digest(arguments)), Some(&wanted));
        differs
    }

    /// The guard under which none of the selected properties has the value `wanted`.
    pub(super) fn differs_from_all(
        &self,
        thing: &Thing,
        wanted: &Content,
        selects: impl Fn(Property) -> bool,
    ) -> Guard {
        let logic = self.logic;
        let slots: Vec<&Slot> =
            self.state.properties(thing).filter(|it| selects(it.0)).map(|it| it.1).collect();
        if slots.iter().any(|slot| slot.has(wanted, self.when, logic)) {
            return Guard::NEVER;
        }
        let equal = logic.any(slots.iter().map(|slot| slot.when(logic, |held| held == wanted)));
        let mut differs = logic.without(self.when, equal);
        if !equal.is_never() && !logic.is_reproducible(differs) {
            return Guard::NEVER;
        }
        // A first deploy takes every task to change, so it needs no closer look.
        for slot in slots.iter().filter(|_| self.start.is_some()) {
            if differs.is_never() {
                break;
            }
            let other = slot.differs(wanted, thing.name(), differs, logic);
            differs = logic.and(differs, logic.or(other, slot.unset(logic)));
        }
        differs
    }

    /// Notes that the call manages a thing, although it may not touch it in this run.
    pub fn leaves_alone(&mut self, thing: &Thing) {
        self.manages(thing, Guard::NEVER);
    }

    /// Notes that the call manages a thing, and changes it where `changed` holds.
    pub(super) fn manages(&mut self, thing: &Thing, changed: Guard) {
        self.changes(changed);
        let things = &mut self.action.things;
        match things.iter_mut().rev().find(|it| it.0 == *thing) {
            Some(known) => known.1 = self.logic.or(known.1, changed),
            None => things.push((thing.clone(), changed)),
        }
    }

    /// Sets a property, or with `None` unsets it, without a comparison.
    pub fn set(&mut self, thing: &Thing, property: Property, content: Option<&Content>) {
        let before = self.state.slot(thing, property);
        if content.map_or(before.values().is_empty(), |it| before.has(it, self.when, self.logic)) {
            return;
        }
        let mut slot = before.clone();
        slot.set(self.when, content, self.logic);
        self.look_at(thing);
        let before = self.state.properties_mut(thing.clone()).set(property, slot);
        self.undo.push((thing.clone(), Some((property, before))));
    }

    pub fn undecided(&self, label: &str, identity: impl Hash) -> Guard {
        undecided(label, identity, self.logic)
    }
}
