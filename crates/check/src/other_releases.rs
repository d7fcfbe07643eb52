//! Finds the handlers that another supported release of Ansible treats differently.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_trace::{EngineKind, EngineRule, FateKind, Location, Scenario, Trace};
use itertools::Itertools;

use crate::{Session, ansible_versions};

/// A larger run is not repeated on each release. `check` compares it on the project's own range.
const MAX_EVENTS: usize = 300;

/// For each handler and host: its fates, each with the line and name of the flush.
type Fates<'a> = BTreeMap<
    (&'a Location, &'a Arc<str>),
    BTreeSet<(&'a str, FateKind, Option<(&'a Location, &'a str)>)>,
>;

impl Session<'_> {
    /// Adds an explanation for each handler whose fate or flush differs in another release.
    #[doc(hidden)]
    pub fn explain_other_releases(&self, entry: &str, scenario: &Scenario, trace: &mut Trace) {
        if trace.engine_kind() != EngineKind::Ansible
            || trace.events.len() > MAX_EVENTS
            || trace.events.iter().all(|it| it.fates.is_empty())
        {
            return;
        }
        let versions = ansible_versions();
        let own = versions.iter().position(|it| *it == trace.engine.version).unwrap_or_default();
        let ours = fates(trace);
        let mut differing = BTreeMap::<(Location, Arc<str>), Vec<usize>>::new();
        for (index, version) in versions.iter().enumerate().filter(|it| it.0 != own) {
            let Ok(other) = self.trace_by_kind(entry, &scenario.on_release(version)) else {
                continue;
            };
            // A release that cannot run the project at all says nothing about one handler.
            if other.events.is_empty()
                || other.gaps.len() > trace.gaps.len()
                || other.hosts != trace.hosts
            {
                continue;
            }
            let theirs = fates(&other);
            for handler in ours
                .keys()
                .chain(theirs.keys())
                .unique()
                .filter(|it| ours.get(it) != theirs.get(it))
            {
                differing.entry((handler.0.clone(), handler.1.clone())).or_default().push(index);
            }
        }
        for ((at, handler), indexes) in differing {
            let spans = indexes.chunk_by(|one, next| one + 1 == *next).map(|span| match span {
                [first, .., last] => format!("{} to {}", versions[*first], versions[*last]),
                _ => versions[span[0]].clone(),
            });
            let releases = format!("ansible-core {}", spans.format(", "));
            let nearest =
                indexes.iter().min_by_key(|it| it.abs_diff(own)).map(|it| versions[*it].clone());
            trace.explain(
                &at,
                &EngineRule::OtherRelease {
                    handler,
                    releases,
                    nearest: nearest.unwrap_or_default(),
                },
            );
        }
    }
}

fn fates(trace: &Trace) -> Fates<'_> {
    let mut all = Fates::new();
    for event in &trace.events {
        for fate in &event.fates {
            let Some(handler) = fate.handler.map(|id| &trace.handlers[id.0]) else { continue };
            let flush = fate.flush.map(|id| &trace.events[id.0]).map(|it| (&it.at, &*it.name));
            let host = event.host.as_deref().unwrap_or_default();
            all.entry((&handler.at, &handler.name)).or_default().insert((host, fate.fate, flush));
        }
    }
    all
}
