//! Compares the conditions of two runs by their meaning.
//!
//! A run orders a condition's terms as it first met the unknown values, so an unrelated edit can
//! change the text.

use flushline_guard::{Formula, Guard, Logic};
use itertools::Itertools;

use super::ChangeKind;

/// The terms of each condition that the other does not imply, if there are any.
pub(super) fn change(before: Option<&Formula>, after: Option<&Formula>) -> Option<ChangeKind> {
    if before.map(Formula::to_string) == after.map(Formula::to_string) {
        return None;
    }
    let logic = Logic::default();
    let terms_beyond = |own: Option<&Formula>, other: Option<&Formula>| -> Vec<String> {
        let other = other.map_or(Guard::ALWAYS, |it| it.to_guard(&logic));
        let terms = own.into_iter().flat_map(Formula::terms);
        let new = terms.filter(|term| !logic.implies(other, term.to_guard(&logic)));
        new.map(Formula::to_string).dedup().collect()
    };
    let (added, removed) = (terms_beyond(after, before), terms_beyond(before, after));
    (!added.is_empty() || !removed.is_empty()).then_some(ChangeKind::Condition { added, removed })
}
