//! Restricts the stand-in host to the combinations of groups that the real inventory allows.
//!
//! `check` uses a stand-in to reach plays for which the inventory has no host. The stand-in may be
//! in any group, so a witness could otherwise need a host in two disjoint groups.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Evaluator, Part, Value, python};
use indexmap::{IndexMap, IndexSet};

use crate::inventory::Inventory;

type Groups = Vec<Rc<str>>;

pub(crate) struct AllowedHosts {
    inventory: Inventory,
    plays: RefCell<Vec<PlayHosts>>,
    /// The guard under which the stand-in is in each group that the run has tested.
    memberships: RefCell<IndexMap<Rc<str>, Guard>>,
    /// Whether a task adds hosts to groups. If so, an empty group may get any host.
    has_dynamic_groups: Cell<bool>,
}

enum PlayHosts {
    /// The distinct sets of groups that the play's hosts have in the inventory.
    Listed(IndexSet<Groups>),
    /// The play has no hosts. A new host would be in these groups or in empty ones.
    New(Groups),
}

impl AllowedHosts {
    pub(crate) fn of(inventory: Inventory) -> Self {
        let (plays, memberships, has_dynamic_groups) = Default::default();
        Self { inventory, plays, memberships, has_dynamic_groups }
    }

    /// Notes the rendered `hosts` of the next play.
    pub(crate) fn note_play(&self, hosts: &Value, evaluator: &Evaluator<'_>) {
        let mut found = IndexSet::new();
        let alternatives = patterns(hosts);
        for pattern in &alternatives {
            let selection = self.inventory.select(std::slice::from_ref(pattern), evaluator);
            for host in selection.unwrap_or_default().into_keys() {
                let mut groups = self.inventory.groups_of(host);
                groups.sort();
                found.insert(groups);
            }
        }
        let is_separator = |it: char| " ,:&".contains(it);
        let named = alternatives.iter().flat_map(|it| it.split(is_separator)).map(Rc::from);
        self.plays.borrow_mut().push(match found.is_empty() {
            true => PlayHosts::New(self.inventory.with_ancestors(named)),
            false => PlayHosts::Listed(found),
        });
    }

    pub(crate) fn note_membership(&self, group: &str, guard: Guard) {
        self.memberships.borrow_mut().entry(group.into()).or_insert(guard);
    }

    pub(crate) fn note_dynamic_groups(&self) {
        self.has_dynamic_groups.set(true);
    }

    /// Narrows `guard` so that its group tests match some real host of one of the plays.
    pub(super) fn restrict(&self, guard: Guard, plays: &[usize], logic: &Logic) -> Guard {
        let (memberships, known) = (self.memberships.borrow(), self.plays.borrow());
        let asked = memberships.iter().filter_map(|(group, is_in)| {
            let is_in = logic.decide(*is_in);
            let is_asked = is_in.is_decided() || logic.share_a_subject(guard, is_in);
            is_asked.then(|| (group, is_in, self.inventory.members(group).is_empty()))
        });
        let asked: Vec<_> = asked.collect();
        let host_in = |groups: &Groups, is_new: bool| {
            asked.iter().fold(Guard::ALWAYS, |all, &(group, is_in, is_empty)| {
                match groups.contains(group) {
                    true if is_new => all,
                    true => logic.and(all, is_in),
                    false if is_empty && (is_new || self.has_dynamic_groups.get()) => all,
                    false => logic.without(all, is_in),
                }
            })
        };
        let allowed = plays.iter().filter_map(|play| known.get(*play)).map(|play| match play {
            PlayHosts::Listed(hosts) => logic.any(hosts.iter().map(|it| host_in(it, false))),
            PlayHosts::New(groups) => host_in(groups, true),
        });
        allowed.reduce(|one, other| logic.or(one, other)).map_or(guard, |it| logic.and(guard, it))
    }
}

/// The patterns that `hosts` may be, with a wildcard for each part that is unknown.
fn patterns(hosts: &Value) -> Vec<String> {
    match hosts {
        Value::Choice(options) => options.iter().flat_map(|option| patterns(&option.1)).collect(),
        Value::List(items) => vec![items.iter().flat_map(patterns).collect::<Vec<_>>().join(",")],
        Value::Unknown(unknown) => {
            let parts = unknown.pattern();
            let texts = parts.iter().map(|it| if let Part::Text(text) = it { text } else { "*" });
            vec![texts.collect()]
        }
        known => vec![python::str(known)],
    }
}
