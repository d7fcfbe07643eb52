//! The record of one call of a module, from which a plan is worked out.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::Value;
use flushline_source::{Location, Note};
use flushline_trace::plan::Withheld;
use flushline_trace::{EffectKind, EventId};

use crate::content::undecided;
use crate::{Text, Thing};

/// A task has one action for each item of its loop.
#[derive(Clone)]
pub struct Action {
    pub event: EventId,
    /// The host that it acts on, which is the delegate if there is one.
    pub host: Arc<str>,
    /// A digest of what it asks for. It does not depend on the task's name or place.
    pub request: u64,
    /// The guard under which the module is called.
    pub ran: Guard,
    /// The guard under which the module changes something, whatever `changed_when` says.
    pub changed: Guard,
    /// The guard under which it changes what a path holds. Absent if its work is not modelled.
    pub content_changed: Option<Guard>,
    /// What it manages, each with the guard under which it changes that.
    pub things: Vec<(Thing, Guard)>,
    pub units: Vec<UnitAction>,
    /// The most hosts that the engine lets run the task at once. `None` is any number.
    pub most_at_once: Option<usize>,
    /// Whether `most_at_once` may be too high, because the size of the play's batches is unknown.
    pub has_unknown_serial: bool,
    pub withheld: Option<Withheld>,
    /// An error that fails the task if it runs, but that did not stop the simulation.
    pub fault: Option<Note>,
    /// It does nothing because a path exists already, as with `creates`.
    pub is_held_back: bool,
    /// The paths on the host that it takes content from.
    pub paths_read: Vec<Thing>,
    /// Recorded only if the other revision does not make the same request.
    pub inputs: Option<Rc<Inputs>>,
}

#[derive(Clone)]
pub struct UnitAction {
    pub unit: Arc<str>,
    pub kind: EffectKind,
    /// The guard under which it does something to the unit.
    pub when: Guard,
    pub finds_it_stopped: bool,
}

/// What a request was computed from.
#[derive(Default)]
pub struct Inputs {
    /// The arguments as they are written.
    pub written: BTreeMap<String, String>,
    /// The rendered arguments and content.
    pub rendered: Vec<Text>,
    /// The templates and files of the project, each with its text.
    pub sources: Vec<(Arc<str>, Arc<str>)>,
    pub variables: Vec<Read>,
}

/// An error that fails a task only under an undecided condition.
#[derive(Clone)]
pub struct Risk {
    pub event: EventId,
    pub when: Guard,
    pub reason: Arc<str>,
    /// A variable that the project lacks may come from an inventory that was not given.
    pub is_about_variable: bool,
}

/// A variable that a task mentions, itself or through other variables.
pub struct Read {
    pub name: Rc<str>,
    /// Its definition, with templates not rendered.
    pub written: Value,
    /// Absent for a variable from the command line or from the engine.
    pub at: Option<Location>,
    /// The index of the variable whose definition mentions it.
    pub through: Option<usize>,
    /// It is an item of a loop, so it only passes on another value.
    pub is_local: bool,
}

impl Action {
    /// Replaces a long condition for a change by one that reads `label`. Such conditions add up in
    /// the guard of each handler, which would soon be too large to follow.
    pub fn simplify(&mut self, label: &str, logic: &Logic) {
        const MAX_QUESTIONS: u32 = 8;
        let is_short = |guard| logic.height(logic.within(guard, self.ran)) <= MAX_QUESTIONS;
        if self.changed.is_never()
            || (logic.is_reproducible(self.changed) && is_short(self.changed))
            || self.changed == self.ran
        {
            return;
        }
        let changed = logic.and(self.ran, undecided(label, self.request, logic));
        let things = self.things.iter_mut().map(|it| &mut it.1);
        let parts = things
            .chain(&mut self.content_changed)
            .chain(self.units.iter_mut().map(|it| &mut it.when));
        parts.filter(|it| !it.is_never()).for_each(|it| *it = changed);
        self.changed = changed;
    }

    /// The same action, as far as it concerns one of its things.
    #[must_use]
    pub fn about(&self, thing: &Thing) -> Self {
        let things = self.things.iter().filter(|it| it.0 == *thing).cloned().collect();
        Self { things, ..self.clone() }
    }

    pub(crate) fn new(host: Arc<str>, ran: Guard) -> Self {
        Self {
            event: EventId(0),
            host,
            request: 0,
            ran,
            changed: Guard::NEVER,
            content_changed: None,
            things: Vec::new(),
            units: Vec::new(),
            most_at_once: None,
            has_unknown_serial: false,
            withheld: None,
            fault: None,
            is_held_back: false,
            paths_read: Vec::new(),
            inputs: None,
        }
    }
}
