//! The variables that belong to one host: those beside its name in the inventory, and `host_vars`.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_jinja::digest;
use flushline_source::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Variables;
use crate::classes::{Input, exact_digest};
use crate::inventory::HostId;
use crate::syntax::Vars;
use crate::world::World;

pub(super) type Names = FxHashSet<Rc<str>>;

/// What has been read and worked out for one play.
#[derive(Default)]
pub(super) struct OwnVariables {
    pub(super) play_hosts: Rc<[HostId]>,
    by_host: RefCell<FxHashMap<HostId, Rc<[Rc<Vars>]>>>,
    /// For each representative, the names in which the members of its class differ.
    differing: RefCell<FxHashMap<HostId, Names>>,
}

impl OwnVariables {
    pub(super) fn of(play_hosts: Rc<[HostId]>) -> Self {
        Self { play_hosts, ..Self::default() }
    }
}

impl World<'_> {
    /// A host's own sets of variables, the weakest first.
    pub(crate) fn own_variables(&self, host: HostId) -> Rc<[Rc<Vars>]> {
        let known = &self.inventory_view.own.by_host;
        if let Some(sets) = known.borrow().get(&host) {
            return sets.clone();
        }
        let mut sets = vec![self.inventory.host(host).vars.clone()];
        for home in self.homes().filter(|_| !self.inventory.is_stand_in) {
            let folder = path::join(home, "host_vars");
            if self.project.files.is_folder(&folder) {
                sets.extend(self.read_named(&folder, &self.inventory.name(host)));
            }
        }
        sets.retain(|vars| !vars.is_empty());
        known.borrow_mut().entry(host).or_insert(sets.into()).clone()
    }

    /// A digest of a host's own definitions of a variable, if it has any.
    pub(crate) fn own_variable_digest(&self, host: HostId, name: &str) -> Option<u64> {
        let sets = self.own_variables(host);
        let values = sets.iter().filter_map(|vars| vars.get(name));
        values.map(|var| exact_digest(&var.value)).reduce(|weaker, it| digest((weaker, it)))
    }

    /// The variables with more than `limit` different definitions among these hosts. A missing
    /// definition counts as one.
    pub(super) fn names_with_more_values(&self, hosts: &[HostId], limit: usize) -> Names {
        let mut values =
            FxHashMap::<Rc<str>, (FxHashSet<Option<u64>>, FxHashSet<HostId>)>::default();
        for &host in hosts {
            for (name, _) in self.own_variables(host).iter().flat_map(|vars| vars.iter()) {
                let (seen, owners) = values.entry(name.clone()).or_default();
                if seen.len() <= limit && owners.insert(host) {
                    seen.insert(self.own_variable_digest(host, name));
                }
            }
        }
        values.retain(|_, (seen, owners)| {
            seen.len() + usize::from(owners.len() < hosts.len()) > limit
        });
        values.into_keys().collect()
    }
}

impl Variables<'_> {
    /// The current host, if it is in a class. Without a stage, this is a read through `hostvars`,
    /// which gives the same result for every host that asks.
    pub(super) fn host_in_class(&self) -> Option<HostId> {
        self.host.filter(|host| self.stage.is_some() && self.world.inventory.class(*host).is_some())
    }

    /// Whether the members of the host's class have different values for a variable.
    pub(super) fn differs_in_class(&self, name: &str) -> bool {
        let world = self.world;
        let Some(class) = self.host_in_class().and_then(|it| world.inventory.class(it)) else {
            return false;
        };
        let mut differing = world.inventory_view.own.differing.borrow_mut();
        let names =
            differing.entry(class[0]).or_insert_with(|| world.names_with_more_values(class, 1));
        names.contains(name) || self.facts().is_some_and(|facts| facts.differs_by_member(name))
    }

    /// Reports that the value of a variable is being read.
    pub(super) fn note_value_read(&self, name: &str) {
        let Some(host) = self.host_in_class() else { return };
        match name {
            "inventory_hostname" | "inventory_hostname_short" => {
                self.world.depends_on(host, Input::Name)
            }
            "ansible_play_batch" | "ansible_play_hosts" | "play_hosts" => {
                self.world.classes.note_unique_batch()
            }
            _ if self.differs_in_class(name) => {
                self.world.depends_on(host, Input::Variable(name.into()))
            }
            _ => {}
        }
    }

    /// Reports that something asks whether and where a variable is set.
    pub(super) fn note_presence_read(&self, name: &str) {
        if let Some(host) = self.host.filter(|_| self.differs_in_class(name)) {
            self.world.depends_on(host, Input::HasVariable(name.into()));
        }
    }
}
