//! Sorts hosts into kinds, within which nothing has told one from another so far.

use std::hash::Hash;

use flushline_trace::Scenario;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{HostId, Inventory};

/// Fewer hosts of a kind are as quickly simulated one by one.
const MIN_HOSTS: usize = 16;
/// A variable with more values within one kind is each host's own, as an address is.
const MAX_SHARED_VALUES: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Kinds {
    /// By host.
    numbers: Vec<usize>,
    unused: usize,
}

impl Kinds {
    pub(crate) fn of(inventory: &Inventory, scenario: &Scenario) -> Self {
        let mut kinds = Self { numbers: vec![0; inventory.hosts.len()], unused: 1 };
        if inventory.is_stand_in || inventory.hosts.len() < MIN_HOSTS {
            return Self::default();
        }
        kinds.split(inventory.hosts.values().enumerate().map(|(index, host)| {
            let names: Vec<_> = host.vars.iter().map(|(name, _)| name).collect();
            (HostId(index), (&host.groups, &host.source, host.is_unlisted, names))
        }));
        for hosts in kinds.large() {
            for (name, _) in inventory.host(hosts[0]).vars.iter() {
                let value = |host: &HostId| inventory.fingerprint(*host, name);
                let mut seen = FxHashSet::default();
                let is_shared = hosts.iter().all(|host| {
                    seen.insert(value(host));
                    seen.len() <= MAX_SHARED_VALUES
                });
                if is_shared && seen.len() > 1 {
                    kinds.split(hosts.iter().map(|host| (*host, value(host))));
                }
            }
        }
        // Playbooks so often ask for a group's first host that this saves a round.
        kinds.large().iter().for_each(|hosts| kinds.single_out(hosts[0]));
        for assumption in &scenario.assumptions {
            let target = &assumption.target;
            let named =
                target.match_indices('@').filter_map(|it| inventory.find(&target[it.0 + 1..]));
            named.for_each(|host| kinds.single_out(host));
        }
        kinds
    }

    /// Parts these hosts from the rest of their kinds, and from each other where their keys differ.
    pub(super) fn split<K: Hash + Eq>(&mut self, hosts: impl IntoIterator<Item = (HostId, K)>) {
        let (mut renumbered, first_new) = (FxHashMap::default(), self.unused);
        for (host, key) in hosts {
            // A host that a task has added has no kind, and one may be named twice.
            if let Some(number) = self.numbers.get_mut(host.0).filter(|it| **it < first_new) {
                let next = first_new + renumbered.len();
                *number = *renumbered.entry((*number, key)).or_insert(next);
            }
        }
        self.unused += renumbered.len();
    }

    pub(super) fn single_out(&mut self, host: HostId) {
        self.split([(host, ())]);
    }

    pub(super) fn are_alike(&self, one: HostId, other: HostId) -> bool {
        self.numbers[one.0] == self.numbers[other.0]
    }

    /// The kinds that are worth simulating as one, each in the inventory's order.
    pub(super) fn large(&self) -> Vec<Vec<HostId>> {
        let (mut places, mut kinds) = (FxHashMap::default(), Vec::<Vec<HostId>>::new());
        for (index, number) in self.numbers.iter().enumerate() {
            let place = *places.entry(number).or_insert(kinds.len());
            kinds.resize_with(kinds.len().max(place + 1), Vec::new);
            kinds[place].push(HostId(index));
        }
        kinds.retain(|hosts| hosts.len() >= MIN_HOSTS);
        kinds
    }
}
