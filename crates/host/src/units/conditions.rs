//! What a step's own `when` says about the reason for a skip.

use flushline_trace::{Event, EventKind, Step, Trace};

/// Whether a step's own condition picks hosts, by their facts, groups or names.
pub(super) fn picks_hosts(event: &Event, step: &Step, trace: &Trace) -> bool {
    let Some(skip) = &event.skipped_by else { return false };
    let is_own = trace
        .chain(skip.inherited_from)
        .next()
        .is_none_or(|it| it.at.file == event.at.file && &*it.keyword == "block");
    is_own && step.skip_reads.host
}

/// Whether a handler's own condition has the form `start is not changed`. A changed start has
/// launched a new process, which needs no restart.
pub(super) fn skips_fresh_start(handler: &Event, step: &Step, start: &Event) -> bool {
    let own = handler.skipped_by.as_ref().filter(|it| it.inherited_from.is_none());
    handler.kind == EventKind::Handler
        && own.is_some_and(|skip| {
            // The values are listed only for a condition that is decided.
            let reads_start = skip.values.is_empty()
                || skip.values.iter().any(|value| value.at.as_ref() == Some(&start.at));
            step.skip_reads.no_change && reads_start
        })
}
