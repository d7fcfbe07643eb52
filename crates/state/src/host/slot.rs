//! The values that one property of one thing may have.

use std::hash::{Hash, Hasher};

use flushline_guard::{Guard, Logic};
use flushline_jinja::digest;

use crate::Content;

#[derive(Clone, Debug, Default)]
pub struct Slot {
    /// Under guards that exclude each other. Where no guard holds, no run has set the property.
    values: Vec<(Guard, Content)>,
    /// The guard of each write that nothing has overwritten, with a digest of its value. A task
    /// that repeats its write finds it here, even if the sum of all guards is too large to follow.
    writes: Vec<(Guard, u64)>,
}

impl Slot {
    pub(super) const UNSET: Self = Self { values: Vec::new(), writes: Vec::new() };

    pub fn values(&self) -> &[(Guard, Content)] {
        &self.values
    }

    pub fn unset(&self, logic: &Logic) -> Guard {
        logic.not(logic.any(self.values.iter().map(|it| it.0)))
    }

    /// The guard under which it has a value that passes `test`.
    pub fn when(&self, logic: &Logic, test: impl Fn(&Content) -> bool) -> Guard {
        logic.any(self.values.iter().filter(|it| test(&it.1)).map(|it| it.0))
    }

    /// Whether it is sure to have this value wherever `context` holds.
    pub fn has(&self, wanted: &Content, context: Guard, logic: &Logic) -> bool {
        let Some((guard, _)) = self.values.iter().find(|it| it.1 == *wanted) else { return false };
        let value = digest(wanted);
        let mut writes = self.writes.iter().filter(|it| it.1 == value).map(|it| it.0);
        guard.is_always()
            || self.writes.contains(&(context, value))
            || logic.implies(context, *guard)
            || writes.any(|write| logic.implies(context, write))
    }

    /// The guard under which it has another value than `wanted`.
    pub fn differs(&self, wanted: &Content, subject: &str, context: Guard, logic: &Logic) -> Guard {
        let others =
            self.values.iter().filter(|it| it.1 != *wanted && logic.compatible(it.0, context));
        let cases = others.map(|(guard, held)| (logic.and(*guard, context), held));
        logic.any(
            cases.map(|(case, held)| logic.and(case, held.differs(wanted, subject, case, logic))),
        )
    }

    /// Sets the value where `when` holds. `None` unsets it.
    pub(super) fn set(&mut self, when: Guard, content: Option<&Content>, logic: &Logic) {
        for (guard, held) in &mut self.values {
            if Some(&*held) == content {
                // `writes` stands in for the part that would make the guard too large.
                let wider = logic.or(*guard, when);
                *guard = if logic.is_reproducible(wider) { wider } else { *guard };
            } else if logic.compatible(*guard, when) {
                *guard = logic.without(*guard, when);
            }
        }
        self.values.retain(|it| !it.0.is_never());
        let new = content.filter(|content| self.values.iter().all(|it| it.1 != **content));
        self.values.extend(new.map(|content| (when, content.clone())));
        let value = content.map(digest);
        self.writes.retain(|it| Some(it.1) == value || !logic.compatible(it.0, when));
        self.writes.extend(value.map(|value| (when, value)));
    }
}

impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl Hash for Slot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.values.hash(state);
    }
}
