//! The tasks that fail, certainly or under a condition.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_state::Risk;
use flushline_trace::plan::Failure;
use flushline_trace::{Event, EventId, Status};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::causes::Causes;

/// An error that the old revision has too is compared only under a condition of at most this height.
const MAX_QUESTIONS: u32 = 6;

/// One failure on one host.
struct Found {
    event: EventId,
    reason: Arc<str>,
    guard: Option<Arc<str>>,
    every_run: bool,
}

pub(crate) fn all(causes: &Causes<'_>) -> Vec<Failure> {
    let mut groups = IndexMap::<_, Failure>::new();
    for found in certain(causes).chain(faults(causes)).chain(risks(causes)) {
        let Found { event, reason, guard, every_run } = found;
        let Event { name, at, host, .. } = causes.event(event).clone();
        let key = (at.clone(), reason.clone(), guard.clone(), every_run);
        let failure = Failure { name, at, hosts: Vec::new(), reason, guard, every_run, event };
        let hosts = &mut groups.entry(key).or_insert(failure).hosts;
        hosts.extend(host.filter(|it| !hosts.contains(it)));
    }
    groups.into_values().sorted_by_key(|it| (it.every_run, it.guard.is_some())).collect()
}

/// The results that end the run of a host.
fn certain(causes: &Causes<'_>) -> impl Iterator<Item = Found> {
    let has_failed = |it: &Event| matches!(it.status, Some(Status::Failed | Status::Unreachable));
    let repeated = causes.runs.repeat.run.trace.events.iter().filter(|it| has_failed(it));
    let repeated: FxHashSet<_> = repeated.map(|it| (&it.host, &it.name)).collect();
    let failed = &causes.runs.new.failed;
    let events = (0..).map(EventId).zip(&causes.trace.events);
    events
        .filter(move |(_, it)| has_failed(it) && it.host.iter().any(|it| failed.contains(it)))
        .map(move |(id, event)| Found {
            event: id,
            reason: event.reason.clone().unwrap_or_else(|| "it fails".into()),
            guard: event.guard.clone(),
            every_run: repeated.contains(&(&event.host, &event.name)),
        })
}

/// The new errors that fail a task whenever it runs, but that have not stopped the simulation.
fn faults(causes: &Causes<'_>) -> impl Iterator<Item = Found> {
    let repeated = causes.runs.repeat.actions.iter();
    let repeated: FxHashSet<_> =
        repeated.filter_map(|it| Some((&it.host, &it.fault.as_ref()?.text))).collect();
    causes.runs.new.actions.iter().filter_map(move |action| {
        let text = &action.fault.as_ref()?.text;
        (!repeated.contains(&(&action.host, text))).then(|| Found {
            event: action.event,
            reason: text.as_str().into(),
            guard: causes.event(action.event).guard.clone(),
            every_run: false,
        })
    })
}

/// The errors under a condition in which the old revision does not fail.
fn risks(causes: &Causes<'_>) -> impl Iterator<Item = Found> {
    let (logic, runs) = (causes.logic, causes.runs);
    let old_events = &runs.repeat.run.trace.events;
    let repeated = runs.repeat.risks.iter().into_group_map_by(|it| &old_events[it.event.0].host);
    runs.new.risks.iter().filter_map(move |risk| {
        let event = causes.event(risk.event);
        let of_host = repeated.get(&event.host).map_or(&[][..], Vec::as_slice);
        let is_alike =
            |old: &&Risk| old.reason == risk.reason || old_events[old.event.0].name == event.name;
        let (alike, others): (Vec<&Risk>, Vec<&Risk>) = of_host.iter().copied().partition(is_alike);
        // A long condition differs as soon as any of its unknowns does, and tells the reader nothing.
        let is_incomparable = !alike.is_empty()
            && (!logic.is_reproducible(risk.when) || logic.height(risk.when) > MAX_QUESTIONS);
        let is_same = |old: &&Risk| {
            old.when == risk.when || (old.is_about_variable && old.reason == risk.reason)
        };
        if is_incomparable || alike.iter().any(is_same) {
            return None;
        }
        let own = logic.without(risk.when, logic.any(alike.iter().map(|it| it.when)));
        // In a playbook with several plays, another task may be for other hosts.
        let fails_anyway = |old: &&Risk| runs.has_one_play() && logic.implies(own, old.when);
        let own = logic.decide(own);
        (own != Guard::NEVER && !others.iter().any(fails_anyway)).then(|| Found {
            event: risk.event,
            reason: risk.reason.clone(),
            guard: causes.describe(own),
            every_run: false,
        })
    })
}
