//! Simulates like batches of a `serial` play as one.
//!
//! Batches are alike if they have equally many hosts of each class. The first of them is simulated
//! for all, unless the order of the batches matters: when a host fails, when the inventory changes,
//! or when one host reads or writes the variables of another.

use std::hash::Hash;

use flushline_guard::Guard;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::inventory::HostId;
use crate::world::World;

type Batch = Vec<(HostId, Guard)>;

/// The positions of batches that are alike, in order.
pub(crate) type Series = Vec<usize>;

impl World<'_> {
    /// The series of a play, in the order of their first batches. It gives nothing if a class lies
    /// in more than one, and then splits that class for the next round.
    pub(crate) fn start_series(&self, batches: &[Batch]) -> Option<Vec<Series>> {
        if self.inventory.classes().is_empty() {
            return Some((0..batches.len()).map(|position| vec![position]).collect());
        }
        self.classes.read_by_others.take();
        let series = self.like_batches(batches, |host| self.inventory.actor(host));
        let places = self.split_by_series(batches, &series);
        let is_in_one =
            |class: &[HostId]| class.iter().all(|host| places.get(host) == places.get(&class[0]));
        self.inventory.classes().iter().all(|class| is_in_one(class)).then_some(series)
    }

    /// Whether the batch that has just run has called [`super::ClassTracker::note_unique_batch`].
    pub(crate) fn was_batch_unique(&self) -> bool {
        self.classes.is_batch_unique.take()
    }

    /// Each batch at one of the `barriers` must run on its own, and in its true place: no series
    /// may have batches on both sides of it.
    pub(crate) fn finish_series(&self, batches: &[Batch], barriers: &[usize]) {
        if batches.len() < 2 || self.inventory.classes().is_empty() {
            return;
        }
        let read = self.classes.read_by_others.take();
        let mut is_barrier: Vec<bool> =
            batches.iter().map(|batch| batch.iter().any(|it| read.contains(&it.0))).collect();
        barriers.iter().for_each(|position| is_barrier[*position] = true);
        let mut stretch = 0;
        let mut places = Vec::new();
        for (batch, is_barrier) in batches.iter().zip(is_barrier) {
            stretch += usize::from(is_barrier);
            places.extend(batch.iter().map(|(host, _)| (*host, (stretch, is_barrier))));
        }
        self.classes.split(places);
        // What the play has split makes further batches differ. Splitting those now saves a round.
        let series = self.like_batches(batches, |it| self.classes.partition.borrow().set_of(it));
        self.split_by_series(batches, &series);
    }

    fn like_batches<K: Hash + Eq>(
        &self,
        batches: &[Batch],
        class_of: impl Fn(HostId) -> K,
    ) -> Vec<Series> {
        let mut series = IndexMap::<(Vec<_>, usize), Series, FxBuildHasher>::default();
        let mut stretch = 0;
        for (position, batch) in batches.iter().enumerate() {
            let mut counts = IndexMap::<_, usize, FxBuildHasher>::default();
            for (host, guard) in batch {
                *counts.entry((class_of(*host), *guard)).or_default() += 1;
            }
            let composition = Vec::from_iter(counts);
            // A contract may be about the order of steps in different batches. Only a series of
            // neighbours keeps that order.
            if self.project.options.contract_matcher.is_some() {
                stretch += usize::from(series.last().is_some_and(|last| last.0.0 != composition));
            }
            series.entry((composition, stretch)).or_default().push(position);
        }
        series.into_values().collect()
    }

    /// Returns the series of each host of the play, and when the host takes part.
    fn split_by_series(
        &self,
        batches: &[Batch],
        series: &[Series],
    ) -> FxHashMap<HostId, (usize, Guard)> {
        let mut places = FxHashMap::default();
        for (number, positions) in series.iter().enumerate() {
            let hosts = positions.iter().flat_map(|position| &batches[*position]);
            places.extend(hosts.map(|(host, guard)| (*host, (number, *guard))));
        }
        self.classes.split(places.iter().map(|(host, place)| (*host, place)));
        places
    }
}
