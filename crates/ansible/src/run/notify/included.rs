//! The fate of a handler that includes tasks is that of those tasks.

use flushline_trace::{Event, EventId, EventKind, FateKind, Status};
use rustc_hash::FxHashMap;

/// Corrects the fates in one host's events. A handler that includes a file has failed if an
/// included task fails, and is skipped if all of them are skipped.
pub(super) fn settle_by_included_tasks(events: &mut [Event], ids: &[EventId]) {
    let fates = ids.iter().flat_map(|id| &events[id.0].fates);
    let includes = fates.filter(|it| it.fate == FateKind::Ran).filter_map(|it| it.event);
    let mut outcomes: FxHashMap<EventId, Option<(FateKind, EventId)>> = includes
        .filter(|id| events[id.0].kind == EventKind::Include)
        .map(|id| (id, None))
        .collect();
    let heads: Vec<EventId> = outcomes.keys().copied().collect();
    for &head in &heads {
        let later = ids[ids.partition_point(|id| *id <= head)..].iter().copied();
        let included = later
            .filter(|id| events[id.0].kind != EventKind::Notify)
            .take_while(|id| events[id.0].handler == events[head.0].handler && !heads.contains(id));
        outcomes.insert(head, outcome(events, &included.collect::<Vec<_>>()));
    }
    for id in ids.iter().filter(|_| !heads.is_empty()) {
        for fate in events[id.0].fates.iter_mut().filter(|it| it.fate == FateKind::Ran) {
            if let Some((kind, result)) = fate.event.and_then(|head| *outcomes.get(&head)?) {
                (fate.fate, fate.event) = (kind, Some(result));
            }
        }
    }
}

/// The fate of the included steps and the step that shows it, or `None` if they ran successfully.
fn outcome(events: &[Event], included: &[EventId]) -> Option<(FateKind, EventId)> {
    let status = |id: &EventId| events[id.0].status;
    let has_failed = |id: &&EventId| {
        matches!(status(id), Some(Status::Failed | Status::Unreachable | Status::Ignored))
    };
    if let Some(failure) = included.iter().find(has_failed) {
        return Some((FateKind::Failed, *failure));
    }
    let is_skipped = |id: &&EventId| status(id) == Some(Status::Skipped);
    let mut work = included.iter().filter(|id| events[id.0].kind != EventKind::Include);
    let first_skip = included.iter().find(is_skipped).filter(|_| work.all(|id| is_skipped(&id)));
    first_skip.map(|id| (FateKind::Skipped, *id))
}
