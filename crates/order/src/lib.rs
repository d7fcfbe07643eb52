//! Stable sorting that is compiled once.
//!
//! The standard library compiles its sort anew for each type and each closure, which costs the
//! page over a kilobyte of gzipped wasm for every call in our source.
//! This crate is internal to flushline and has no stable API.

use std::cmp::Ordering;

pub trait Order<T> {
    /// Like `sort`.
    fn order(&mut self)
    where
        T: Ord;

    /// Like `sort_by_cached_key`.
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order(&mut self)
    where
        T: Ord,
    {
        let sources = sources(self.len(), &|one, other| self[one].cmp(&self[other]));
        arrange(&sources, &mut |one, other| self.swap(one, other));
    }

    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let sources = sources(keys.len(), &|one, other| keys[one].cmp(&keys[other]));
        arrange(&sources, &mut |one, other| self.swap(one, other));
    }
}

/// The items in order, each once. Collecting into a `BTreeSet` compiles a sort too.
pub fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.order();
    items.dedup();
    items
}

/// For each place in the sorted list, where its item is now.
#[inline(never)]
fn sources(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|one, other| compare(*one, *other));
    sources
}

/// Walks each cycle of the permutation once.
#[inline(never)]
fn arrange(sources: &[usize], swap: &mut dyn FnMut(usize, usize)) {
    let mut is_placed = vec![false; sources.len()];
    for start in 0..sources.len() {
        let mut place = start;
        while !std::mem::replace(&mut is_placed[place], true) && sources[place] != start {
            swap(place, sources[place]);
            place = sources[place];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Order;

    #[test]
    fn it_sorts_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let mut ours: Vec<_> = (0..length).map(|place| (random.u8(..9), -place)).collect();
            let mut theirs = ours.clone();
            ours.order_by(|it| it.0);
            theirs.sort_by_key(|it| it.0);
            assert_eq!(ours, theirs);
            ours.order();
            theirs.sort();
            assert_eq!(ours, theirs);
        }
    }
}
