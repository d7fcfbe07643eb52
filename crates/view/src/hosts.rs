//! Who took part in what, and how to name a set of hosts briefly.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use flushline_trace::{Event, EventKind, Status, Trace};

use crate::timeline::is_failure;
use crate::{RowKey, Step, StepId, Timeline, count};

/// Up to this many hosts get a cell each. Beyond it, hosts that agree share one.
const MAX_HOST_COLUMNS: usize = 8;
const MAX_NAMED_HOSTS: usize = 4;
pub(crate) const STAND_IN: &str = "no inventory, so one host stands in for all";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct HostId(usize);

pub(crate) type HostSet = BTreeSet<HostId>;

#[derive(Debug)]
pub(crate) struct Hosts {
    names: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, HostId>,
    stand_in: bool,
    /// For each host, the steps that it sat out after failing.
    absences: Vec<Vec<Range<usize>>>,
}

/// How a row went on one host, or on several that agree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostCell {
    pub state: HostState,
    pub undecided: bool,
    pub hosts: usize,
    /// "changed on web1".
    pub description: String,
}

/// Ordered by how much it matters, which decides what a fold shows.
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
        let mut hosts = Self { names, ids, stand_in: trace.stand_in, absences };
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
        self.ids.get(event.host.as_ref()?).copied()
    }

    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = HostId> + use<> {
        (0..self.len()).map(HostId)
    }

    fn names_of(&self, hosts: &HostSet) -> Vec<&str> {
        hosts.iter().map(|host| &*self.names[host.0]).collect()
    }

    pub(crate) fn list(&self, hosts: &HostSet) -> String {
        list_names(&self.names_of(hosts))
    }

    pub(crate) fn on(&self, hosts: &HostSet) -> String {
        on_hosts(&self.names_of(hosts), self.len())
    }

    /// A word or two for a mark, unless it holds for every host.
    pub(crate) fn tag(&self, hosts: &HostSet) -> Option<String> {
        match hosts.len() {
            all if all == self.len() => None,
            1 => Some(self.list(hosts)),
            some => Some(count(some, "host")),
        }
    }

    fn has_left(&self, host: HostId, step: StepId) -> bool {
        self.absences[host.0].iter().any(|absence| absence.contains(&step.0))
    }
}

/// "web1, web2", or "web1, web2, web3 and 9 more".
pub(crate) fn list_names(all: &[impl AsRef<str>]) -> String {
    let named = if all.len() > MAX_NAMED_HOSTS { MAX_NAMED_HOSTS - 1 } else { all.len() };
    let names: Vec<&str> = all.iter().take(named).map(AsRef::as_ref).collect();
    match all.len() - named {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

/// " on web1" or " on all 3 hosts". With only one host there is nothing to tell apart.
pub(crate) fn on_hosts(hosts: &[impl AsRef<str>], out_of: usize) -> String {
    match hosts.len() {
        _ if out_of == 1 => String::new(),
        0 => String::new(),
        2 if out_of == 2 => " on both hosts".to_owned(),
        all if all == out_of => format!(" on all {all} hosts"),
        _ => format!(" on {}", list_names(hosts)),
    }
}

impl Timeline {
    /// The hosts that get a column each, or nothing if they are too many.
    pub fn host_columns(&self) -> Option<&[Arc<str>]> {
        (self.hosts.len() <= MAX_HOST_COLUMNS).then_some(&self.hosts.names)
    }

    /// "3 hosts: a, b, c", or what stands in for them.
    pub fn describe_hosts(&self) -> String {
        match self.hosts.len() {
            _ if self.hosts.stand_in => STAND_IN.to_owned(),
            0 => "no hosts".to_owned(),
            all => {
                format!("{}: {}", count(all, "host"), self.hosts.list(&self.hosts.all().collect()))
            }
        }
    }

    /// A cell for each of the [`host_columns`](Self::host_columns), or one for each result.
    pub fn host_cells(&self, row: RowKey) -> Vec<HostCell> {
        let cell = |(state, certain): (HostState, bool), hosts: HostSet| HostCell {
            state,
            undecided: !certain,
            hosts: hosts.len(),
            description: format!(
                "{}{}{}",
                if certain { "" } else { "maybe " },
                state.as_str(),
                self.hosts.on(&hosts)
            ),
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

    /// For each host, its weightiest result in the row and whether that is certain.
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
                states[host.0] = states[host.0].max((status.into(), certain));
            }
        }
        states
    }
}
