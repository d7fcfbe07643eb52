//! The part that each step of one run plays for a subject.

use std::sync::Arc;

use flushline_host::daemons::is_same_unit;
use flushline_trace::EffectKind::{Deletes, Masks, Reloads, Restarts, Starts, Stops, Writes};
use flushline_trace::why::{Part, Sequel, StepName};
use flushline_trace::{EffectKind, FateKind};
use itertools::Itertools;

use super::Subject;
use crate::effects::RENEWS;
use crate::run::{Delivery, EventRef, Run};

const ACTIONS: &[EffectKind] = &[Starts, Stops, Restarts, Reloads, Masks];

pub(super) fn of<'a>(run: Run<'a>, subject: Subject<'_>) -> Vec<(EventRef<'a>, Part)> {
    let steps = run.events().filter(|it| it.kind.is_result() && !it.step.happens.is_never());
    let parts = steps.flat_map(|step| {
        let parts = match subject {
            Subject::Named(path) if path.starts_with('/') => for_path(run, step, path),
            Subject::Named(name) => for_name(run, step, name),
            Subject::WatchedVariable => for_variable(run, step),
        };
        parts.into_iter().map(move |part| (step, part))
    });
    parts.collect()
}

fn for_name<'a>(run: Run<'a>, step: EventRef<'a>, name: &str) -> Vec<Part> {
    let is_unit = |unit: &str| is_same_unit(unit, name.strip_suffix(".service").unwrap_or(name));
    let is_handler = |delivery: &Delivery<'a>| {
        let names = delivery.result.into_iter().chain([delivery.notification]);
        names.map(EventRef::label).any(|it| it.eq_ignore_ascii_case(name))
    };
    let is_handler_itself = step.handler.is_some() && step.label().eq_ignore_ascii_case(name);
    let actions = step.step.host_effects.iter().filter(|it| ACTIONS.contains(&it.kind));
    let actions = actions.filter_map(|it| {
        let unit = it.target.clone().filter(|unit| is_handler_itself || is_unit(unit))?;
        Some(Part::Action { effect: it.kind, unit, is_handler: step.handler.is_some() })
    });
    let changes = changes(run, step, &is_unit, &|_| true);
    let notified = run.sent_by(step).flat_map(|it| run.deliveries_of(it)).filter(is_handler);
    let notified = notified.map(|it| Part::Change {
        path: step.step.paths().next().cloned(),
        unit: None,
        sequel: match it.fate.fate {
            FateKind::Ran if it.fate.guard.is_some() => {
                Sequel::Conditional(name_of(it.result.unwrap_or(it.notification)))
            }
            FateKind::Ran => Sequel::Triggers(name_of(it.result.unwrap_or(it.notification))),
            _ => Sequel::NotRun(name_of(it.result.unwrap_or(it.notification))),
        },
    });
    // A handler may have the name of its unit, and then the unit's answer says it all.
    let changes = if changes.is_empty() { notified.collect() } else { changes };
    actions.chain(changes).collect()
}

fn for_path<'a>(run: Run<'a>, step: EventRef<'a>, place: &str) -> Vec<Part> {
    let is_inside = |path: &str| {
        let rest = path.strip_prefix(place.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    of_files(run, step, &is_inside)
}

fn for_variable<'a>(run: Run<'a>, step: EventRef<'a>) -> Vec<Part> {
    if step.traits().is_none_or(|it| it.watched_read.is_none()) {
        return Vec::new();
    }
    let parts = of_files(run, step, &|_| true);
    if parts.is_empty() { vec![Part::Use] } else { parts }
}

/// The changes of the selected files, also of those that no unit is known to read.
fn of_files<'a>(run: Run<'a>, step: EventRef<'a>, is_meant: &dyn Fn(&str) -> bool) -> Vec<Part> {
    let Some((path, _)) = step.doing(&[Writes, Deletes]).find(|it| is_meant(it.0)) else {
        return Vec::new();
    };
    let parts = changes(run, step, &|_| true, is_meant);
    let sequel = || if has_opaque_sequel(run, step) { Sequel::Unknown } else { Sequel::Nothing };
    match parts.is_empty() {
        true => vec![Part::Change { path: Some(path.clone()), unit: None, sequel: sequel() }],
        false => parts,
    }
}

/// One part for each selected unit that reads a file of the step, or that the step has restarted.
fn changes<'a>(
    run: Run<'a>,
    step: EventRef<'a>,
    is_unit: &dyn Fn(&str) -> bool,
    is_path: &dyn Fn(&str) -> bool,
) -> Vec<Part> {
    let read = step.step.readers.iter().filter(|it| is_path(&it.path));
    let read = read.map(|it| (&it.unit, Some(&it.path)));
    let gated =
        step.step.hints.iter().flat_map(|it| &it.gated_restarts).flat_map(|it| &it.1.target);
    let triggered = run.renewed_by(step).chain(gated).filter(|_| step.handler.is_none());
    let triggered = triggered.map(|unit| (unit, step.step.paths().find(|it| is_path(it))));
    let change = |(unit, path): (&Arc<str>, Option<&Arc<str>>)| Part::Change {
        path: path.cloned(),
        unit: Some(unit.clone()),
        sequel: sequel(run, step, unit),
    };
    read.chain(triggered).filter(|it| is_unit(it.0)).unique_by(|it| it.0).map(change).collect()
}

fn sequel<'a>(run: Run<'a>, change: EventRef<'a>, unit: &str) -> Sequel {
    // What a service reads is not followed from one host to another.
    let is_delegated = |it: EventRef<'a>| it.traits().is_some_and(|it| it.has_delegate);
    let mut handlers =
        run.sent_by(change).flat_map(|it| run.deliveries_of(it)).filter_map(|it| it.result);
    if is_delegated(change) || handlers.any(is_delegated) {
        return Sequel::Unknown;
    }
    let renews = |it: &EventRef<'a>| {
        it.step.host_effects.iter().any(|it| {
            (RENEWS.contains(&it.kind) || it.is_compose_up())
                && it.target.as_ref().is_some_and(|it| is_same_unit(it, unit))
        }) && run.logic.compatible(change.step.happens, it.step.happens)
    };
    let renewals = run.active_after(change).filter(renews);
    let is_triggered = |step: &EventRef<'a>| {
        let mut gated = change.step.hints.iter().flat_map(|it| &it.gated_restarts);
        gated.any(|it| it.0 == step.at)
            || (step.handler.is_some()
                && (run.triggers(change, *step) || run.causes_of(*step).contains(&change.at)))
    };
    let is_bare = |it: &EventRef<'a>| {
        it.handler.is_none() && it.traits().is_none_or(|it| !it.tests_for_change)
    };
    let renewals = renewals.collect_vec();
    let is_stale = run.logic.implies(change.step.happens, run.left_stale_by(change, unit));
    let mut notified = run.sent_by(change).flat_map(|it| &it.step.handler_effects);
    let meant = notified
        .find(|it| RENEWS.contains(&it.1.kind) && it.1.target.as_deref() == Some(unit))
        .map(|it| &it.0);
    let unrun = meant.map(|at| {
        let step = run.after(change).find(|it| it.at == *at).or_else(|| run.sent_by(change).next());
        StepName { name: step.unwrap_or(change).label().clone(), at: at.clone() }
    });
    // A task that only may change sends its notifications only then.
    let sent = run.logic.any(run.sent_by(change).map(|it| it.step.happens));
    let is_due = if sent.is_never() { change.step.happens } else { sent };
    let following = renewals.iter().filter(|it| is_triggered(it) || is_bare(it));
    let is_sure = run.logic.implies(is_due, run.logic.any(following.map(|it| it.step.happens)));
    match (
        renewals.iter().copied().find(is_triggered),
        renewals.iter().copied().find(is_bare),
        unrun,
    ) {
        (Some(step), ..) if is_stale => Sequel::NotEnough(name_of(step)),
        (Some(step), ..) | (_, Some(step), _) if !is_sure && !is_stale => {
            Sequel::Conditional(name_of(step))
        }
        (Some(step), ..) => Sequel::Triggers(name_of(step)),
        (_, Some(step), _) if !is_stale => Sequel::RenewedAnyway(name_of(step)),
        (.., Some(handler)) => Sequel::NotRun(handler),
        _ if has_opaque_sequel(run, change) => Sequel::Unknown,
        _ if is_stale => Sequel::Nothing,
        // A later play may have other hosts.
        _ => (run.events().filter(|it| it.id > change.id && is_bare(it)).find(renews))
            .map_or(Sequel::Nothing, |step| Sequel::Conditional(name_of(step))),
    }
}

/// Whether the step notifies a handler whose effects are unknown, or one that was not read.
fn has_opaque_sequel<'a>(run: Run<'a>, step: EventRef<'a>) -> bool {
    run.sent_by(step).any(|it| run.is_opaque(it))
}

fn name_of(step: EventRef<'_>) -> StepName {
    StepName { name: step.label().clone(), at: step.at.clone() }
}
