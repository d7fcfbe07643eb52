//! Works out when a step lacks what should come before or after it.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_trace::{EventId, EventKind};
use rustc_hash::FxHashMap;

use super::language::Scope;
use super::matching::Match;
use crate::Run;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Before,
    After,
}

/// For each of `steps`, when one of `partners` runs on that side. A step can be its own partner.
pub(crate) fn partnered(
    run: &Run<'_>,
    steps: &[Match],
    partners: &[Match],
    (side, scope): (Side, Scope),
) -> Vec<Guard> {
    let logic = &run.logic;
    let mut ids: Vec<usize> = (0..run.steps.len()).collect();
    if side == Side::After {
        ids.reverse();
    }
    let place = |list: &[Match], id| list.binary_search_by_key(&EventId(id), |it| it.id).ok();
    let mut found = vec![Guard::NEVER; steps.len()];
    let mut met = FxHashMap::<Option<&Arc<str>>, Guard>::default();
    for id in ids {
        let event = &run.symbolic.trace.events[id];
        // The stand-in may be a different host, in other groups, in each play. It may also be the
        // same host, so the partners from earlier plays still count.
        if event.kind == EventKind::Play {
            met.values_mut().for_each(|it| *it = run.solver.on_some_host(*it, logic));
        }
        let host = event.host.as_ref().filter(|_| scope == Scope::Host);
        if let Some(index) = place(partners, id) {
            let when = match scope {
                Scope::Host => partners[index].when,
                Scope::Run => run.solver.on_some_host(partners[index].when, logic),
            };
            let so_far = met.entry(host).or_insert(Guard::NEVER);
            *so_far = logic.or(*so_far, when);
        }
        if let Some(index) = place(steps, id) {
            found[index] = met.get(&host).copied().unwrap_or(Guard::NEVER);
        }
    }
    found
}
