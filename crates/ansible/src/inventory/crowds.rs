//! Lets one made-up host take the steps of many that are alike.
//!
//! A crowd's name is unknown to it, as is any variable in which its hosts differ, so what it does
//! holds for them all. Whatever tells its hosts apart splits their kind, and the run starts again.
//! One more host of the kind runs beside it as itself: the probe. If the two fare differently, the
//! unknown name has cost some certainty, and those hosts are simulated one by one.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Unknown, Value};
use flushline_trace::{Event, Inspection, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Host, HostId, Inventory, Kinds};

#[derive(Clone, Debug, Default)]
pub(super) struct Crowds {
    all: FxHashMap<HostId, Crowd>,
    kinds: RefCell<Kinds>,
    answers: RefCell<Answers>,
}

/// By crowd and by the address of a list, which is kept so that the address stays its own.
type Answers = FxHashMap<(HostId, *const ()), (Value, bool)>;

#[derive(Clone, Debug)]
struct Crowd {
    probe: HostId,
    hosts: Rc<[HostId]>,
}

impl Inventory {
    pub(crate) fn with_crowds(mut self, kinds: Kinds) -> Self {
        for kind in kinds.large() {
            let (probe, hosts) = (kind[0], &kind[1..]);
            let mut host = Host { is_unlisted: true, ..self.host(probe).clone() };
            for (name, var) in self.host(probe).vars.iter() {
                let own = self.fingerprint(probe, name);
                if hosts.iter().any(|other| self.fingerprint(*other, name) != own) {
                    let unknown = Unknown::named(name, "each host's own").into();
                    Rc::make_mut(&mut host.vars).set(name, unknown, var.at.clone());
                }
            }
            let key = format!("{} and its like", self.name(hosts[0]));
            let id = HostId(self.hosts.insert_full(key.into(), host).0);
            hosts.iter().for_each(|host| self.hosts[host.0].crowd = Some(id));
            self.crowds.all.insert(id, Crowd { probe, hosts: hosts.into() });
        }
        self.crowds.kinds = kinds.into();
        self
    }

    pub(super) fn fingerprint(&self, host: HostId, variable: &str) -> Option<u64> {
        self.host(host).vars.get(variable).map(|var| var.value.fingerprint())
    }

    pub(crate) fn has_crowds(&self) -> bool {
        !self.crowds.all.is_empty()
    }

    /// The hosts that this one stands for, if it is a crowd.
    pub(crate) fn crowd(&self, id: HostId) -> Option<&Rc<[HostId]>> {
        self.crowds.all.get(&id).map(|crowd| &crowd.hosts)
    }

    pub(crate) fn headcount(&self, id: HostId) -> usize {
        self.crowd(id).map_or(1, |hosts| hosts.len())
    }

    /// The one that takes a host's steps: its crowd, or itself.
    pub(crate) fn actor(&self, host: HostId) -> HostId {
        self.host(host).crowd.unwrap_or(host)
    }

    /// Those who take the steps of a batch, each crowd in the place of its first host.
    pub(crate) fn actors(&self, batch: &[(HostId, Guard)]) -> Vec<(HostId, Guard)> {
        let mut seen = FxHashSet::default();
        let actors = batch.iter().map(|(host, guard)| (self.actor(*host), *guard));
        actors.filter(|(actor, _)| seen.insert(*actor)).collect()
    }

    /// Notes that something treats this host as it treats no other.
    pub(crate) fn single_out(&self, host: HostId) {
        self.crowds.kinds.borrow_mut().single_out(host);
    }

    /// Notes who is in which batch. Returns whether each crowd is in one batch whole, or in none.
    pub(crate) fn note_batches(&self, batches: &[Vec<(HostId, Guard)>]) -> bool {
        let mut places = vec![None; self.hosts.len()];
        for (number, batch) in batches.iter().enumerate() {
            batch.iter().for_each(|(host, guard)| places[host.0] = Some((number, *guard)));
        }
        let placed = places.iter().enumerate().map(|(index, place)| (HostId(index), place));
        self.crowds.kinds.borrow_mut().split(placed);
        let is_whole =
            |it: &Crowd| it.hosts.iter().all(|host| places[host.0] == places[it.probe.0]);
        self.crowds.all.values().all(is_whole)
    }

    /// Whether a crowd's name is this text or one of this list. Hosts for which it differs are split.
    pub(crate) fn is_named_by(&self, crowd: HostId, names: &Value) -> bool {
        let key = (crowd, names.address());
        if let Some((_, answer)) = self.crowds.answers.borrow().get(&key) {
            return *answer;
        }
        let texts =
            if let Value::List(items) = names { items } else { std::slice::from_ref(names) };
        let named = texts.iter().filter_map(|it| self.hosts.get_index_of(it.as_text()?));
        let named: Vec<HostId> = named.map(HostId).collect();
        self.crowds.kinds.borrow_mut().split(named.iter().map(|host| (*host, ())));
        let answer = named.iter().any(|host| self.actor(*host) == crowd);
        if !key.1.is_null() {
            self.crowds.answers.borrow_mut().insert(key, (names.clone(), answer));
        }
        answer
    }

    /// Each crowd is in the groups that its hosts are in.
    pub(super) fn regroup_crowds(&mut self) {
        for (id, crowd) in &self.crowds.all {
            self.hosts[id.0].groups = self.hosts[crowd.hosts[0].0].groups.clone();
        }
    }

    /// The crowds as a trace tells of them, in the order of its hosts.
    pub(crate) fn crowds_among(&self, names: &[Arc<str>]) -> Vec<flushline_trace::Crowd> {
        let crowds = names.iter().filter_map(|name| self.crowd(self.actor(self.find(name)?)));
        crowds.map(|hosts| hosts.iter().map(|host| self.name(*host)).collect()).collect()
    }

    /// The kinds to start again with, unless each crowd has held together through this run.
    pub(crate) fn finer_kinds(&self, run: &Inspection) -> Option<Kinds> {
        let mut kinds = self.crowds.kinds.take();
        let is_whole = |kinds: &Kinds, crowd: &Crowd| {
            crowd.hosts.iter().all(|host| kinds.are_alike(*host, crowd.probe))
        };
        if self.crowds.all.values().all(|crowd| is_whole(&kinds, crowd)) {
            for (id, Crowd { probe, hosts }) in &self.crowds.all {
                if !self.course(*id, run).eq(self.course(*probe, run)) {
                    kinds.split(hosts.iter().map(|host| (*host, *host)));
                }
            }
        }
        (!self.crowds.all.values().all(|crowd| is_whole(&kinds, crowd))).then_some(kinds)
    }

    /// How a host fares, without the words, which may hold its name.
    fn course(&self, host: HostId, run: &Inspection) -> impl Iterator<Item = impl PartialEq> {
        let outline = |(event, step): (&Event, &Step)| {
            let fates: Vec<_> = event.fates.iter().map(|it| (it.fate, it.handler)).collect();
            let units: Vec<_> = event.units.iter().map(|it| (it.unit.clone(), it.state)).collect();
            let is_certain = (step.happens.is_decided(), event.changed_if.is_none());
            (event.step, event.kind, event.status, is_certain, fates, units)
        };
        let name = Some(self.name(host));
        run.trace.events.iter().zip(&run.steps).filter(move |it| it.0.host == name).map(outline)
    }
}
