//! Simulates equivalent batches of a `serial` play only once.
//!
//! Batches are equivalent if they have the same number of hosts from each class. The first batch
//! stands for all, unless their order matters: when a host fails, when the inventory changes, or
//! when one host reads or writes the variables of another.

use std::hash::Hash;

use flushline_guard::Guard;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::inventory::HostId;
use crate::world::World;

type Batch = Vec<(HostId, Guard)>;

/// The positions of equivalent batches, in order.
pub(crate) type Series = Vec<usize>;

impl World<'_> {
    /// Groups a play's batches into series, ordered by their first batch. If a class is spread over
    /// several series, this splits the class for the next round and returns `None`.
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

    /// Splits classes so that each batch in `barriers` runs alone and at its real position: no
    /// series may have batches on both sides of a barrier.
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
        // The splits made in this play make more batches differ. Splitting those saves a round.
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
            // A contract may check the order of steps across batches. A series keeps that order
            // only if its batches are adjacent.
            if self.project.options.contract_matcher.is_some() {
                stretch += usize::from(series.last().is_some_and(|last| last.0.0 != composition));
            }
            series.entry((composition, stretch)).or_default().push(position);
        }
        series.into_values().collect()
    }

    /// Returns the series number and the guard of each host of the play.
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
