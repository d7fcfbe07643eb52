//! The tasks that change something other than a file or a service, and the edits that stay unapplied.

use std::sync::Arc;

use flushline_state::Action;
use flushline_trace::plan::{FileChange, TaskChange, TaskChangeKind};
use flushline_trace::{Event, EventId, Status};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::causes::Causes;

pub(crate) fn changes(causes: &Causes<'_>, files: &[FileChange]) -> Vec<TaskChange> {
    let shown: FxHashSet<&EventId> = files.iter().flat_map(|it| &it.events).collect();
    let mut groups = IndexMap::<_, TaskChange>::new();
    for (id, event) in (0..).map(EventId).zip(&causes.trace.events) {
        let Some((kind, actions)) = kind_of(id, causes).filter(|_| !shown.contains(&id)) else {
            continue;
        };
        let (every_run, guard) =
            (kind == TaskChangeKind::Changed && !causes.is_caused(id), condition(event));
        let because = || match kind {
            _ if every_run => Vec::new(),
            TaskChangeKind::NotApplied => causes.edit_notes(actions[0]),
            _ => causes.chain(id, None),
        };
        let key = (kind, &event.at, &event.name, guard.clone(), every_run);
        let group = groups.entry(key).or_insert_with(|| TaskChange {
            kind,
            name: event.name.clone(),
            at: event.at.clone(),
            hosts: Vec::new(),
            guard,
            every_run,
            because: because(),
            event: id,
        });
        group.hosts.extend(actions.iter().map(|it| it.host.clone()));
    }
    let groups = groups.into_values().update(|it| it.hosts = it.hosts.drain(..).unique().collect());
    groups.sorted_by_key(|it| (it.every_run, it.guard.is_some())).collect()
}

/// Why a result is worth a line of its own, and the actions that this is about.
fn kind_of<'a>(id: EventId, causes: &Causes<'a>) -> Option<(TaskChangeKind, Vec<&'a Action>)> {
    let actions = causes.actions(id);
    let acts_on_unit = actions.iter().flat_map(|it| &it.units).any(|it| !it.when.is_never());
    if actions.is_empty() || acts_on_unit {
        return None;
    }
    let changing = || actions.iter().filter(|it| !it.changed.is_never()).collect_vec();
    let edited = actions.iter().filter(|it| causes.is_new_request(it));
    let held_back = edited.clone().filter(|it| it.is_held_back).collect_vec();
    match causes.event(id).status? {
        Status::Changed => Some((TaskChangeKind::Changed, changing())),
        Status::Ok if edited.into_iter().any(|it| !it.changed.is_never()) => {
            Some((TaskChangeKind::Unreported, changing()))
        }
        Status::Ok if !held_back.is_empty() => Some((TaskChangeKind::NotApplied, held_back)),
        _ => None,
    }
}

/// What must hold for a result to be reached and to be a change.
fn condition(event: &Event) -> Option<Arc<str>> {
    match (&event.guard, &event.changed_if) {
        (Some(runs), Some(changes)) => Some(format!("({runs}) and ({changes})").into()),
        (runs, changes) => runs.clone().or(changes.clone()),
    }
}
