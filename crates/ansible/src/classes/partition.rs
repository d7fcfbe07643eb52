//! Groups hosts into sets whose members have behaved identically so far.

use std::hash::Hash;

use flushline_trace::Scenario;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::inventory::{HostClass, HostId, Inventory};

/// A smaller inventory is just as fast to simulate host by host.
const MIN_HOSTS: usize = 16;

/// Sets of hosts that have behaved the same so far, so that one host can run for all of its set.
///
/// Sets are only ever split, and a split is always safe. By default, each host is alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Partition {
    /// For each `HostId`, the ID of its set.
    sets: Vec<usize>,
    next_set: usize,
}

impl Partition {
    /// Hosts start in one set if they have the same groups and come from the same file.
    pub(crate) fn of(inventory: &Inventory, scenario: &Scenario) -> Self {
        let count = inventory.host_count();
        if inventory.is_stand_in || count < MIN_HOSTS {
            return Self::default();
        }
        let mut partition = Self { sets: vec![0; count], next_set: 1 };
        partition.split((0..count).map(|index| (HostId(index), inventory.place(HostId(index)))));
        // Playbooks often use a group's first host, so splitting it off early saves a round.
        for class in partition.classes().iter().filter(|class| class.len() >= MIN_HOSTS) {
            partition.single_out(class[0]);
        }
        for assumption in &scenario.assumptions {
            let target = &assumption.target;
            let named =
                target.match_indices('@').filter_map(|it| inventory.find(&target[it.0 + 1..]));
            named.for_each(|host| partition.single_out(host));
        }
        partition
    }

    /// Moves these hosts into new sets. Two of them stay together only if their keys are equal.
    pub(super) fn split<K: Hash + Eq>(&mut self, hosts: impl IntoIterator<Item = (HostId, K)>) {
        let (mut new_sets, first_new) = (FxHashMap::default(), self.next_set);
        for (host, key) in hosts {
            // A host that a task has added has no set, and a host may be listed twice.
            if let Some(set) = self.sets.get_mut(host.0).filter(|set| **set < first_new) {
                let next = first_new + new_sets.len();
                *set = *new_sets.entry((*set, key)).or_insert(next);
            }
        }
        self.next_set += new_sets.len();
    }

    pub(super) fn single_out(&mut self, host: HostId) {
        self.split([(host, ())]);
    }

    /// Applies the splits of another partition of the same hosts.
    pub(crate) fn refine_by(&mut self, other: &Self) {
        if self.sets.len() == other.sets.len() {
            self.split((0..).map(HostId).zip(&other.sets));
        }
    }

    /// A value that is equal for the hosts of one set, and for no others.
    pub(super) fn set_of(&self, host: HostId) -> Result<usize, HostId> {
        self.sets.get(host.0).copied().ok_or(host)
    }

    pub(crate) fn keeps_together(&self, class: &[HostId]) -> bool {
        class.iter().all(|host| self.set_of(*host) == self.set_of(class[0]))
    }

    /// The sets of two or more hosts, each in the inventory's order.
    pub(crate) fn classes(&self) -> Vec<HostClass> {
        let mut sets = IndexMap::<usize, Vec<HostId>, FxBuildHasher>::default();
        for (index, set) in self.sets.iter().enumerate() {
            sets.entry(*set).or_default().push(HostId(index));
        }
        sets.into_values().filter(|hosts| hosts.len() > 1).map(HostClass::from).collect()
    }
}
