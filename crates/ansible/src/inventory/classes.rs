//! The classes of equivalent hosts in one run, as [`crate::classes`] has computed them.

use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{HostId, Inventory};

/// Two or more hosts that are simulated as one. The first represents them all.
pub(crate) type HostClass = Rc<[HostId]>;

/// A host that takes steps in a batch, for itself or for its class.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Actor {
    pub(crate) host: HostId,
    /// The guard under which the host is in the play.
    pub(crate) guard: Guard,
    /// How many hosts of the batch it stands for.
    pub(crate) headcount: usize,
}

impl Inventory {
    pub(crate) fn with_classes(mut self, classes: Vec<HostClass>) -> Self {
        for class in &classes {
            class.iter().for_each(|host| self.hosts[host.0].class = Some(class.clone()));
        }
        self.classes = classes;
        self
    }

    pub(crate) fn classes(&self) -> &[HostClass] {
        &self.classes
    }

    pub(crate) fn class(&self, host: HostId) -> Option<&HostClass> {
        self.host(host).class.as_ref()
    }

    /// The host that takes this host's steps: the representative of its class, or itself.
    pub(crate) fn actor(&self, host: HostId) -> HostId {
        self.class(host).map_or(host, |class| class[0])
    }

    /// The actors of a batch, each at the position of the first host that it stands for.
    pub(crate) fn actors(&self, batch: &[(HostId, Guard)]) -> Vec<Actor> {
        let mut counts = IndexMap::<_, usize, FxBuildHasher>::default();
        for (host, guard) in batch {
            *counts.entry((self.actor(*host), *guard)).or_default() += 1;
        }
        let actor = |((host, guard), headcount)| Actor { host, guard, headcount };
        counts.into_iter().map(actor).collect()
    }

    /// The classes of these representatives, by name, as a trace lists them.
    pub(crate) fn crowds_among(&self, names: &[Arc<str>]) -> Vec<flushline_trace::Crowd> {
        let classes = names.iter().filter_map(|name| self.class(self.find(name)?));
        classes.map(|class| class.iter().map(|host| self.name(*host)).collect()).collect()
    }
}
