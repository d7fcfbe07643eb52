//! `lost-on-failure` for states: a watcher is skipped after one of its targets has changed.

use flushline_trace::Severity::Warning;
use flushline_trace::{EffectKind, FateKind};

use super::lost_on_failure::RULE;
use crate::run::Delivery;
use crate::{Candidate, Run};

pub(super) fn check(run: &Run<'_>) -> Vec<Candidate> {
    let losses = run.deliveries().filter(|it| it.fate.fate == FateKind::Lost);
    losses.filter_map(|loss| suspect(run, &loss)).collect()
}

fn suspect(run: &Run<'_>, loss: &Delivery<'_>) -> Option<Candidate> {
    let (lost, sender) = (loss.result?, loss.sender);
    let failure = run.event_ref(lost.source?);
    let is_flag = sender.step.is_delegated
        || sender.effects.iter().any(|it| it.effect == EffectKind::SetsFlag);
    if is_flag || sender.traits()?.always_changes || !failure.traits()?.is_assumed {
        return None;
    }
    let (changed, failed) = (sender.label(), failure.label());
    let candidate = Candidate::new(&RULE, Warning, &lost.name, &failure.at, loss.when)
        .message(format!("{} does not react to {changed} when {failed} fails, and a second run will not react either", lost.name))
        .because(sender.at.note(format!("{changed} changes")))
        .because(failure.at.note(format!("{failed} fails")))
        .because(lost.at.note(format!("{} is skipped; in a second run {changed} does not change, so nothing reacts", lost.name)))
        .advice("use `listen`, which reacts even after a failure, or let the changing state require the one that can fail")
        .also_seen_as(lost.at.note(format!("{} is skipped in the same way", lost.name)));
    Some(candidate.affecting_service_if(!loss.notification.step.handler_effects.is_empty()))
}
