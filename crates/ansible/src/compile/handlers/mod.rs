//! The handler list of a play.

mod building;
mod index;
mod lookup;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::Value;
use flushline_source::Note;
use rustc_hash::FxHashMap;

use super::{Role, Task};
use crate::syntax::{self};
pub(crate) use lookup::Reach;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct CopyId(usize);

/// One instance of a handler. Each application of a role makes its own copies.
#[derive(Clone)]
pub(crate) struct HandlerCopy {
    pub(crate) task: Rc<Task>,
    /// Why a flush aborts on reaching this place, in releases that do not refuse it at load.
    pub(crate) fault: Option<Note>,
    /// The earlier parents of a shared copy, each with the guard under which it still applies.
    earlier: Vec<(Guard, Rc<Task>)>,
    present: Guard,
    /// The name, kept from when it was first rendered.
    name: OnceCell<Value>,
}

/// Adjacent copies in the list, which are present where the guard holds.
#[derive(Clone)]
struct Group {
    guard: Guard,
    copies: Vec<CopyId>,
}

#[derive(Clone, Default)]
pub(crate) struct HandlerList {
    copies: Vec<HandlerCopy>,
    /// The groups in list order. A copy can be in more than one.
    groups: Vec<Group>,
    /// By role identity. There are several sets only if it is undecided which request came first.
    shared: FxHashMap<u64, Vec<SharedCopies>>,
    /// A cache, keyed by a notification's fingerprint and the number of groups, which only grows.
    reached: RefCell<FxHashMap<(u64, usize), Reach>>,
    index: RefCell<Rc<index::Index>>,
}

/// The copies that were made for the first request for a role.
#[derive(Clone)]
struct SharedCopies {
    guard: Guard,
    dependents: Vec<Rc<Role>>,
    groups: Vec<Group>,
}

impl Group {
    fn places(&self) -> impl Iterator<Item = (CopyId, Guard)> {
        self.copies.iter().map(|id| (*id, self.guard))
    }
}

impl HandlerList {
    pub(crate) fn copy(&self, id: CopyId) -> &HandlerCopy {
        &self.copies[id.0]
    }

    /// The entries of the list, in the order in which a flush runs them.
    pub(crate) fn places(&self) -> impl Iterator<Item = (CopyId, Guard)> {
        self.groups.iter().flat_map(Group::places)
    }

    /// Like `places`, but each guard also requires that the copy was loaded.
    pub(crate) fn present(&self, logic: &Logic) -> impl Iterator<Item = (CopyId, Guard)> {
        self.places().map(|(id, guard)| (id, logic.and(guard, self.copy(id).present)))
    }

    /// The copy at a place of the list, and when it is there and was loaded.
    fn at(&self, (id, guard): (CopyId, Guard), logic: &Logic) -> (CopyId, &HandlerCopy, Guard) {
        (id, self.copy(id), logic.and(guard, self.copy(id).present))
    }

    /// The name or topic that is closest to a misspelt notification.
    pub(crate) fn nearest(&self, text: &Value) -> Option<&str> {
        let words = self.copies.iter().flat_map(|copy| {
            let topics = copy.task.syntax.topics().iter().map(|topic| &**topic);
            topics
                .chain(copy.name.get().or(copy.task.syntax.name.as_ref()).and_then(Value::as_text))
        });
        syntax::nearest(text.as_text()?, &[&words.collect::<Vec<_>>()])
    }

    fn add(&mut self, copies: Vec<HandlerCopy>) -> Group {
        let start = self.copies.len();
        self.copies.extend(copies);
        Group { guard: Guard::ALWAYS, copies: (start..self.copies.len()).map(CopyId).collect() }
    }
}

impl HandlerCopy {
    /// The task under each parent that it may have, with guards that exclude each other.
    pub(crate) fn placements(&self, logic: &Logic) -> Vec<(Guard, Rc<Task>)> {
        let latest = logic.not(logic.any(self.earlier.iter().map(|earlier| earlier.0)));
        self.earlier.iter().cloned().chain([(latest, self.task.clone())]).collect()
    }

    /// Moves it under another parent, where `guard` holds.
    fn reparent(&mut self, task: Rc<Task>, guard: Guard, logic: &Logic) {
        let stays = self
            .placements(logic)
            .into_iter()
            .map(|(when, task)| (logic.without(when, guard), task));
        self.earlier = stays.filter(|earlier| logic.compatible(earlier.0, self.present)).collect();
        self.task = task;
    }
    /// The name if it has been rendered, and otherwise as it was written.
    pub(crate) fn label(&self) -> std::sync::Arc<str> {
        let rendered = self.name.get().and_then(Value::as_text);
        rendered.map_or_else(|| self.task.syntax.label.clone(), Into::into)
    }
}
