//! The result of each step on each host, and short descriptions of sets of hosts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use flushline_trace::{Crowd, Event, EventKind, Status, Trace};

use crate::timeline::is_failure;
use crate::{RowKey, Step, StepId, Timeline, count};

/// Up to this many hosts get a cell each. Beyond it, hosts that agree share one.
const MAX_HOST_COLUMNS: usize = 8;
const MAX_NAMED_HOSTS: usize = 4;

/// An index into the trace's hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(pub usize);

pub(crate) type HostSet = BTreeSet<HostId>;

#[derive(Clone, Debug)]
pub struct Hosts {
    names: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, HostId>,
    /// Groups of identical hosts, keyed by the host that was simulated for the group.
    crowds: Arc<BTreeMap<HostId, Crowd>>,
    stand_in: bool,
    /// The only host that is shown, if the user has picked one.
    picked: Option<HostId>,
    /// For each host, the ranges of steps that it missed after a failure.
    absences: Vec<Vec<Range<usize>>>,
}

/// The result of a row on one host, or on several hosts with the same result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostCell {
    pub state: HostState,
    pub undecided: bool,
    pub hosts: usize,
    /// "changed on web1".
    pub description: String,
}

/// Ordered by importance. A fold shows the most important state of its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostState {
    /// The step is not for this host.
    Absent,
    /// The host has failed and left the play.
    Left,
    Skipped,
    Ok,
    Changed,
    Ignored,
    Failed,
    Unreachable,
}

impl HostState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Absent => "not run",
            Self::Left => "out of the play",
            Self::Skipped => "skipped",
            Self::Ok => "ok",
            Self::Changed => "changed",
            Self::Ignored => "failed but ignored",
            Self::Failed => "failed",
            Self::Unreachable => "unreachable",
        }
    }
}

impl From<Status> for HostState {
    fn from(status: Status) -> Self {
        match status {
            Status::Ok => Self::Ok,
            Status::Changed => Self::Changed,
            Status::Skipped => Self::Skipped,
            Status::Failed => Self::Failed,
            Status::Ignored => Self::Ignored,
            Status::Unreachable => Self::Unreachable,
        }
    }
}

impl Hosts {
    pub(crate) fn new(trace: &Trace, steps: &[Step]) -> Self {
        let names = trace.hosts.clone();
        let ids = names.iter().enumerate().map(|(id, name)| (name.clone(), HostId(id))).collect();
        let absences = vec![Vec::new(); names.len()];
        let (crowds, stand_in) = (Arc::default(), trace.has_one_stand_in());
        let mut hosts = Self { names, ids, crowds, stand_in, picked: None, absences };
        let crowds =
            trace.crowds.iter().filter_map(|it| Some((hosts.named(it.first()?)?, it.clone())));
        hosts.crowds = Arc::new(crowds.collect());
        for (index, step) in steps.iter().enumerate() {
            for event in &trace.events[step.events.clone()] {
                let Some(host) = hosts.of(event).filter(|_| event.status.is_some()) else {
                    continue;
                };
                let absences = &mut hosts.absences[host.0];
                if let Some(last) = absences.last_mut() {
                    last.end = last.end.min(index);
                }
                if is_failure(event) {
                    absences.push(index + 1..steps.len());
                }
            }
        }
        hosts
    }

    pub(crate) fn of(&self, event: &Event) -> Option<HostId> {
        self.named(event.host.as_ref()?)
    }

    pub(crate) fn named(&self, name: &str) -> Option<HostId> {
        self.ids.get(name).copied()
    }

    pub(crate) fn narrowed_to(&self, host: HostId) -> Self {
        Self { picked: Some(host), ..self.clone() }
    }

    pub(crate) fn picked(&self) -> Option<HostId> {
        self.picked
    }

    /// Whether the event is on a host that is shown. An event without a host is always shown.
    pub(crate) fn shows(&self, event: &Event) -> bool {
        let is_picked =
            |host: HostId| event.host.as_ref().is_none_or(|it| *it == self.names[host.0]);
        self.picked.is_none_or(is_picked)
    }

    fn shown(&self) -> Range<usize> {
        self.picked.map_or(0..self.names.len(), |host| host.0..host.0 + 1)
    }

    /// How many hosts are shown.
    #[expect(clippy::len_without_is_empty, reason = "no caller asks that")]
    pub fn len(&self) -> usize {
        self.shown().len()
    }

    pub(crate) fn all(&self) -> impl DoubleEndedIterator<Item = HostId> + use<> {
        self.shown().map(HostId)
    }

    fn behind(&self, host: HostId) -> &[Arc<str>] {
        self.crowds.get(&host).map_or(&self.names[host.0..=host.0], Vec::as_slice)
    }

    fn names_of<'a>(&'a self, hosts: &'a HostSet) -> impl Iterator<Item = &'a str> {
        hosts.iter().flat_map(|host| self.behind(*host)).map(|name| &**name)
    }

    /// How many hosts these are, counting every member of a crowd.
    pub(crate) fn headcount(&self, hosts: impl IntoIterator<Item = HostId>) -> usize {
        hosts.into_iter().map(|host| self.behind(host).len()).sum()
    }

    pub fn list(&self, hosts: &HostSet) -> String {
        list(&mut self.names_of(hosts), self.headcount(hosts.iter().copied()))
    }

    pub fn on(&self, hosts: &HostSet) -> String {
        let out_of = self.headcount((0..self.names.len()).map(HostId));
        on(&mut self.names_of(hosts), self.headcount(hosts.iter().copied()), out_of)
    }

    /// Like [`Self::on`], for names that may include delegates, which take no step of their own.
    pub(crate) fn on_named(&self, names: &[&str]) -> String {
        match names.iter().map(|it| self.named(it)).collect() {
            Some(hosts) => self.on(&hosts),
            None => {
                let each = names.iter().flat_map(|name| match self.named(name) {
                    Some(host) => self.behind(host).iter().map(|it| &**it).collect(),
                    None => vec![*name],
                });
                format!(" on {}", list_names(&each.collect::<Vec<_>>()))
            }
        }
    }

    /// A label that fits a lane: "web3", "web1–4" or "5 hosts".
    pub(crate) fn brief(&self, hosts: &HostSet) -> String {
        match self.names_of(hosts).collect::<Vec<_>>().as_slice() {
            [name] => (*name).to_owned(),
            names => as_range(names).unwrap_or_else(|| count(names.len(), "host")),
        }
    }

    fn has_left(&self, host: HostId, step: StepId) -> bool {
        self.absences[host.0].iter().any(|absence| absence.contains(&step.0))
    }
}

/// "web1–3" for names that differ only in a number that counts up.
fn as_range(names: &[&str]) -> Option<String> {
    let (first, last) = (names.first()?, names.last()?);
    let stem = first.trim_end_matches(|last: char| last.is_ascii_digit());
    let number = |name: &str| name.strip_prefix(stem)?.parse::<u32>().ok().map(u64::from);
    let counts_up = (number(first)?..).zip(names).all(|(next, name)| number(name) == Some(next));
    counts_up.then(|| format!("{first}–{}", &last[stem.len()..]))
}

/// "web1, web2", or "web1, web2, web3 and 9 more".
pub fn list_names(all: &[impl AsRef<str>]) -> String {
    list(&mut all.iter().map(AsRef::as_ref), all.len())
}

fn list(names: &mut dyn Iterator<Item = &str>, all: usize) -> String {
    let named = if all > MAX_NAMED_HOSTS { MAX_NAMED_HOSTS - 1 } else { all };
    let names: Vec<&str> = names.take(named).collect();
    match all - named {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

/// " on web1" or " on all 3 hosts". Empty if the run has only one host.
pub fn on_hosts(hosts: &[impl AsRef<str>], out_of: usize) -> String {
    on(&mut hosts.iter().map(AsRef::as_ref), hosts.len(), out_of)
}

fn on(names: &mut dyn Iterator<Item = &str>, some: usize, out_of: usize) -> String {
    match some {
        _ if out_of == 1 => String::new(),
        0 => String::new(),
        2 if out_of == 2 => " on both hosts".to_owned(),
        all if all == out_of => format!(" on all {all} hosts"),
        _ => format!(" on {}", list(names, some)),
    }
}

impl Timeline {
    /// "web3" or "2 hosts" for a mark, or `None` if it applies to every host of the play or batch.
    pub(crate) fn tag(&self, step: StepId, hosts: &HostSet) -> Option<String> {
        match self.hosts.headcount(hosts.iter().copied()) {
            _ if self.section_of(step).is_some_and(|section| section.hosts == *hosts) => None,
            1 => Some(self.hosts.list(hosts)),
            some => Some(count(some, "host")),
        }
    }

    /// The hosts that get a column each, or nothing if they are too many.
    pub fn host_columns(&self) -> Option<&[Arc<str>]> {
        (self.hosts.len() <= MAX_HOST_COLUMNS).then(|| &self.hosts.names[self.hosts.shown()])
    }

    /// "3 hosts: a, b, c", or a note that the run has no inventory.
    pub fn describe_hosts(&self) -> String {
        match self.hosts.headcount(self.hosts.all()) {
            _ if self.hosts.stand_in && *self.hosts.names != [Arc::from("localhost")] => {
                self.trace().terms().no_inventory.to_owned()
            }
            0 => "no hosts".to_owned(),
            all => {
                let names = self.hosts.list(&self.hosts.all().collect());
                format!("{}: {names}", count(all, self.trace().terms().host))
            }
        }
    }

    /// A cell for each of the [`host_columns`](Self::host_columns), or one for each result.
    pub fn host_cells(&self, row: RowKey) -> Vec<HostCell> {
        let cell = |(state, certain): (HostState, bool), hosts: HostSet| {
            let maybe = if certain { "" } else { "maybe " };
            let description = format!("{maybe}{}{}", state.as_str(), self.hosts.on(&hosts));
            HostCell { state, undecided: !certain, hosts: hosts.len(), description }
        };
        let states = self.hosts.all().zip(self.host_states(row));
        if self.host_columns().is_some() {
            return states.map(|(host, state)| cell(state, [host].into())).collect();
        }
        let mut groups: BTreeMap<_, HostSet> = BTreeMap::new();
        for (host, state) in states.filter(|(_, state)| state.0 != HostState::Absent) {
            groups.entry(state).or_default().insert(host);
        }
        groups.into_iter().rev().map(|(state, hosts)| cell(state, hosts)).collect()
    }

    /// For each host, its most important result in the row and whether that is certain.
    fn host_states(&self, row: RowKey) -> Vec<(HostState, bool)> {
        let stretch = row.stretch();
        let idle = |host| match self.hosts.has_left(host, stretch.first) {
            true => (HostState::Left, true),
            false => (HostState::Absent, true),
        };
        let mut states: Vec<_> = self.hosts.all().map(idle).collect();
        for event in stretch.steps().flat_map(|step| self.results(step)) {
            if matches!(row, RowKey::Fold(_)) && event.kind == EventKind::Flush {
                continue;
            }
            if let (Some(host), Some(status)) = (self.hosts.of(event), event.status) {
                let certain = event.guard.is_none() && event.changed_if.is_none();
                let state = &mut states[host.0 - self.hosts.shown().start];
                *state = (*state).max((status.into(), certain));
            }
        }
        states
    }
}

#[cfg(test)]
mod tests {
    use super::as_range;

    #[test]
    fn only_names_that_count_up_make_a_range() {
        assert_eq!(as_range(&["web09", "web10", "web11"]).as_deref(), Some("web09–11"));
        assert_eq!(as_range(&["web1", "web3"]), None);
        assert_eq!(as_range(&["web1", "db2"]), None);
        assert_eq!(as_range(&["web", "web1"]), None);
    }
}
