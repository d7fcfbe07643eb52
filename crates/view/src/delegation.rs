//! Shows which hosts a step is delegated to, as `n1 → n3`.

use std::collections::BTreeMap;

use flushline_trace::Event;
use itertools::Itertools;

use crate::hosts::{HostSet, list_names};
use crate::{Lane, StepId, Timeline, Verdict};

const MAX_GROUPS: usize = 3;

impl Timeline {
    /// "n1, n2 → n3", or `None` if the step runs on its own hosts.
    pub fn delegation(&self, step: StepId) -> Option<String> {
        self.delegation_of(self.results(step))
    }

    /// The delegation of the handler's results that a verdict stands for.
    pub fn delegation_in(&self, lane: &Lane, verdict: &Verdict) -> Option<String> {
        let paths = lane
            .paths
            .iter()
            .filter(|it| it.ending == verdict.ending && verdict.hosts.contains(&it.host));
        self.delegation_of(paths.filter_map(|it| self.event(it.result)))
    }

    fn delegation_of<'a>(&self, results: impl Iterator<Item = &'a Event>) -> Option<String> {
        let mut groups = BTreeMap::<_, HostSet>::new();
        for result in results.filter(|it| !it.delegates.is_empty()) {
            groups.entry(&result.delegates).or_default().extend(self.hosts.of(result));
        }
        let arrows = groups.iter().map(|(delegates, hosts)| {
            format!("{} → {}", self.hosts.list(hosts), list_names(delegates))
        });
        let more = (groups.len() > MAX_GROUPS).then(|| "…".to_owned());
        (!groups.is_empty()).then(|| arrows.take(MAX_GROUPS).chain(more).join("; "))
    }
}
