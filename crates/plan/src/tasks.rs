//! The tasks that change something other than a file or a service, and those that fail.

use std::sync::Arc;

use flushline_trace::plan::{Failure, FileChange, TaskChange};
use flushline_trace::{Event, EventId, Status};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::causes::Causes;

pub(crate) fn changes(causes: &Causes<'_>, files: &[FileChange]) -> Vec<TaskChange> {
    let shown: FxHashSet<&EventId> = files.iter().flat_map(|it| &it.events).collect();
    let mut groups = IndexMap::<_, TaskChange>::new();
    for (id, event) in (0..).map(EventId).zip(&causes.trace.events) {
        let actions = causes.actions(id);
        let acts_on_unit = actions.iter().flat_map(|it| &it.units).any(|it| !it.when.is_never());
        if event.status != Some(Status::Changed)
            || actions.is_empty()
            || acts_on_unit
            || shown.contains(&id)
        {
            continue;
        }
        let (every_run, guard) = (!causes.is_caused(id), condition(event));
        let group = groups
            .entry((&event.at, &event.name, guard.clone(), every_run))
            .or_insert_with(|| TaskChange {
                name: event.name.clone(),
                at: event.at.clone(),
                hosts: Vec::new(),
                guard,
                every_run,
                because: if every_run { Vec::new() } else { causes.chain(id, None) },
                event: id,
            });
        group
            .hosts
            .extend(actions.iter().filter(|it| !it.changed.is_never()).map(|it| it.host.clone()));
    }
    let groups = groups.into_values().update(|it| it.hosts = it.hosts.drain(..).unique().collect());
    groups.sorted_by_key(|it| (it.every_run, it.guard.is_some())).collect()
}

/// What must hold for a result to be reached and to be a change.
fn condition(event: &Event) -> Option<Arc<str>> {
    match (&event.guard, &event.changed_if) {
        (Some(runs), Some(changes)) => Some(format!("({runs}) and ({changes})").into()),
        (runs, changes) => runs.clone().or(changes.clone()),
    }
}

pub(crate) fn failures(causes: &Causes<'_>) -> Vec<Failure> {
    let runs = causes.runs;
    let has_failed =
        |event: &Event| matches!(event.status, Some(Status::Failed | Status::Unreachable));
    let repeated: FxHashSet<_> = runs
        .repeat
        .run
        .trace
        .events
        .iter()
        .filter(|it| has_failed(it))
        .map(|it| (&it.host, &it.name))
        .collect();
    let certain = (0..).map(EventId).zip(&causes.trace.events).filter(|(_, event)| {
        has_failed(event) && event.host.as_ref().is_some_and(|host| runs.new.failed.contains(host))
    });
    let certain = certain.map(|(id, event)| {
        (
            id,
            event.reason.clone().unwrap_or_else(|| "it fails".into()),
            repeated.contains(&(&event.host, &event.name)),
        )
    });
    let old_faults: FxHashSet<_> = runs
        .repeat
        .actions
        .iter()
        .filter_map(|it| Some((&it.host, &it.fault.as_ref()?.text)))
        .collect();
    let possible = runs.new.actions.iter().filter_map(|action| {
        let text = &action.fault.as_ref()?.text;
        (!old_faults.contains(&(&action.host, text)))
            .then(|| (action.event, text.as_str().into(), false))
    });
    let mut groups = IndexMap::<_, Failure>::new();
    for (id, reason, every_run) in certain.chain(possible) {
        let Event { name, at, host, guard, .. } = causes.event(id).clone();
        let key = (at.clone(), Arc::<str>::clone(&reason), guard.clone(), every_run);
        let failure = Failure { name, at, hosts: Vec::new(), reason, guard, every_run, event: id };
        let hosts = &mut groups.entry(key).or_insert(failure).hosts;
        hosts.extend(host.filter(|it| !hosts.contains(it)));
    }
    groups.into_values().sorted_by_key(|it| it.every_run).collect()
}
