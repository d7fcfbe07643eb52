//! The values that one task sets on the members of a class, where they differ.

use flushline_jinja::Value;
use rustc_hash::FxHashMap;

use crate::classes::ClassResults;
use crate::task::{Effect, Execution};

/// Each list has one value for each member. There is no list where all members have the same value.
#[derive(Default)]
pub(super) struct MemberValues {
    /// What `register` stores.
    result: Option<Vec<Value>>,
    /// By the index of the effect that sets them.
    effects: FxHashMap<usize, Vec<Value>>,
}

impl MemberValues {
    pub(super) fn of(results: &ClassResults<Execution>) -> Self {
        if results.by_member().next().is_none() {
            return Self::default();
        }
        let differing = |pick: &dyn Fn(&Execution) -> Option<&Value>| {
            let own = pick(&results.own)?;
            // A member without such a value is leaving the class.
            let values = results.by_member().map(|it| pick(it).unwrap_or(own));
            values.clone().any(|it| !it.is_identical_to(own)).then(|| values.cloned().collect())
        };
        let effects = (0..results.own.effects.len()).filter_map(|index| {
            let values = differing(&|it| match &it.effects.get(index)?.1 {
                Effect::Set { var, .. } => Some(&var.value),
                _ => None,
            });
            Some((index, values?))
        });
        Self { effects: effects.collect(), result: differing(&|it| Some(&it.result)) }
    }

    pub(super) fn result(&self) -> Option<&[Value]> {
        self.result.as_deref()
    }

    pub(super) fn effect(&self, index: usize) -> Option<&[Value]> {
        self.effects.get(&index).map(Vec::as_slice)
    }
}
