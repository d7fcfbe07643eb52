//! Derives a step's result from its line in the log, or from the absence of a line.

use flushline_trace::oracle::StepContext;
use flushline_trace::{EventKind, Sight, Status};

use super::record::{Hidden, Outcome, Section};

/// Whether the simulation expects a line for this step.
pub(super) fn is_due(context: &StepContext<'_>, hidden: Hidden) -> bool {
    let forecast = context.forecast;
    let is_shown = match (forecast.status, context.kind) {
        (_, EventKind::Facts) => false,
        (Some(Status::Skipped), _) => !hidden.skipped,
        (_, EventKind::Meta) => false,
        _ => {
            (!hidden.ok || context.kind == EventKind::Include)
                && (!hidden.skipped || forecast.runs_if.is_none())
        }
    };
    is_shown && forecast.reached_if.is_none()
}

pub(super) fn of_result(
    context: &StepContext<'_>,
    section: &Section,
    result: &Outcome,
    hidden: Hidden,
) -> Sight {
    let mut sight = Sight::certain(Some(section.status(result)));
    let is_mixed = result.items.iter().any(|item| *item != result.status);
    let is_whole = !hidden.ok && !hidden.skipped;
    if is_mixed && is_whole && context.kind == EventKind::Task {
        sight.items.clone_from(&result.items);
    }
    sight
}

/// The step has a failure that only the recap counts.
pub(super) fn of_unshown_failure(section: &Section, status: Status) -> Sight {
    Sight::certain(Some(if section.ignores { Status::Ignored } else { status }))
}

/// The log has no line for the step on this host, though it may have its header.
pub(super) fn of_silence(
    context: &StepContext<'_>,
    header: Option<&Section>,
    hidden: Hidden,
) -> Option<Sight> {
    let (forecast, Hidden { ok, skipped }) = (context.forecast, hidden);
    let is_skipped = forecast.status == Some(Status::Skipped);
    let has_failed = matches!(forecast.status, Some(Status::Failed | Status::Ignored));
    let is_control = matches!(context.kind, EventKind::Meta | EventKind::Include);
    Some(match header {
        _ if context.kind == EventKind::Facts => return None,
        _ if is_skipped && skipped => return None,
        // Old releases print nothing for a loop with no items, nor any for a skipped `meta`.
        Some(_) if is_skipped => return None,
        Some(_) if is_control && forecast.reached_if.is_some() => return None,
        Some(_) if is_control && skipped => return None,
        Some(_) if context.module == "include_tasks" && forecast.runs_if.is_some() => {
            Sight::tentative(Status::Skipped)
        }
        Some(_) if is_control => Sight::certain(Some(Status::Ok)),
        None if context.kind == EventKind::Meta => return None,
        // 2.15 may print it under the name of another host's handler, so rely on its tasks.
        None if context.module == "include_role" && forecast.is_certain() => return None,
        None if context.kind == EventKind::Include && (ok || skipped) => return None,
        _ if ok && !is_skipped && !has_failed => {
            let is_open = skipped || forecast.reached_if.is_some();
            Sight { is_tentative: is_open, ..Sight::certain(Some(Status::Ok)) }
        }
        _ if skipped && forecast.runs_if.is_some() => Sight::tentative(Status::Skipped),
        Some(_) if forecast.reached_if.is_none() && forecast.runs_if.is_some() => {
            Sight::tentative(Status::Skipped)
        }
        _ => Sight::certain(None),
    })
}
