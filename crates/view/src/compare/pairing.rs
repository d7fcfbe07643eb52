//! Pairs the items of two lists, by the most reliable key first.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

pub(super) struct Pairing<'a, T> {
    before: &'a [T],
    after: &'a [T],
    /// For each item of `before`, the index of its partner in `after`.
    partners: Vec<Option<usize>>,
    /// For each item of `after`, whether it has a partner.
    taken: Vec<bool>,
}

impl<'a, T> Pairing<'a, T> {
    pub(super) fn new(before: &'a [T], after: &'a [T]) -> Self {
        Self { before, after, partners: vec![None; before.len()], taken: vec![false; after.len()] }
    }

    /// Pairs the remaining items by equal keys. Items that share a key are paired in order.
    pub(super) fn by<K: Hash + Eq>(mut self, key: impl Fn(&'a T) -> K) -> Self {
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (place, item) in self.after.iter().enumerate().filter(|it| !self.taken[it.0]) {
            free.entry(key(item)).or_default().push_back(place);
        }
        for (item, partner) in self.before.iter().zip(&mut self.partners) {
            if partner.is_none()
                && let Some(place) = free.get_mut(&key(item)).and_then(VecDeque::pop_front)
            {
                (*partner, self.taken[place]) = (Some(place), true);
            }
        }
        self
    }

    /// Pairs two remaining items if both come first, or both directly follow a pair.
    pub(super) fn by_position(mut self) -> Self {
        let mut next = Some(0);
        for partner in &mut self.partners {
            if partner.is_none()
                && let Some(place) = next.filter(|it| self.taken.get(*it) == Some(&false))
            {
                (*partner, self.taken[place]) = (Some(place), true);
            }
            next = partner.map(|place| place + 1);
        }
        self
    }

    pub(super) fn into_partners(self) -> Vec<Option<usize>> {
        self.partners
    }

    /// Every item of `before` with its partner, and then the unpaired items of `after`.
    pub(super) fn into_pairs(self) -> Vec<(Option<&'a T>, Option<&'a T>)> {
        let old = self.before.iter().zip(self.partners);
        let old = old.map(|(item, partner)| (Some(item), partner.map(|place| &self.after[place])));
        let new = self.after.iter().zip(self.taken).filter(|(_, taken)| !taken);
        old.chain(new.map(|(item, _)| (None, Some(item)))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_key_takes_only_what_a_strict_one_left() {
        let pairing = Pairing::new(&["A", "a", "b"], &["a", "c"]).by(|it| *it);
        assert_eq!(pairing.by(|it| it.to_lowercase()).into_partners(), [None, Some(0), None]);
    }

    #[test]
    fn position_pairs_neighbours_of_pairs() {
        let pairing = Pairing::new(&["a", "b", "c", "d"], &["x", "a", "y", "d"]).by(|it| *it);
        assert_eq!(pairing.by_position().into_partners(), [Some(1), Some(2), None, Some(3)]);
    }
}
