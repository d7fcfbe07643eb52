//! What a comparison says about a number or a version.

use std::cmp::Ordering;

use flushline_guard::{Claim, Conversion, Relation, Term};

/// A number or a version. The ordering is `Equal` if the bound is inclusive, or points inwards.
type Bound = (Vec<u64>, Ordering);

pub(super) struct Range<'a> {
    /// What is compared.
    pub(super) term: &'a Term,
    /// Whether Jinja orders it as text, where `'10' < '7'`.
    pub(super) is_ordered_as_text: bool,
    low: Option<Bound>,
    high: Option<Bound>,
}

impl<'a> Range<'a> {
    pub(super) fn of(claim: Claim<'a>) -> Option<Self> {
        let (term, relation, number, is_ordered_as_text) = match claim {
            Claim::Equals { term, spelling } if term.comparison.is_none() => {
                (term, Relation::Equal, spelling.trim_matches('\''), false)
            }
            Claim::Equals { .. } => return None,
            Claim::Is { term, truthy } => {
                let it = term.comparison.as_ref()?;
                let relation = if truthy { it.relation } else { it.relation.negated()? };
                (term, relation, &*it.constant, it.is_ordered_as_text)
            }
        };
        let parts = number.split('.').map(str::parse).collect::<Result<Vec<u64>, _>>().ok()?;
        let bound = |side| match (&parts[..], side) {
            // For whole numbers, `> 7` is the same as `>= 8`.
            ([whole], Ordering::Greater) if term.conversion == Some(Conversion::Int) => {
                Some((vec![whole.saturating_add(1)], Ordering::Equal))
            }
            _ => Some((parts.clone(), side)),
        };
        let (low, high) = match relation {
            Relation::Equal => (bound(Ordering::Equal), bound(Ordering::Equal)),
            Relation::Greater => (bound(Ordering::Greater), None),
            Relation::AtLeast => (bound(Ordering::Equal), None),
            Relation::Less => (None, bound(Ordering::Less)),
            Relation::AtMost => (None, bound(Ordering::Equal)),
        };
        Some(Self { term, is_ordered_as_text, low, high })
    }

    pub(super) fn lies_above(&self, other: &Self) -> bool {
        matches!((&self.low, &other.high), (Some(low), Some(high)) if low > high)
    }
}
