//! Follows each notification to each of its fates, in steps rather than events.

use std::sync::Arc;

use flushline_trace::{Event, EventId, EventKind, Fate, FateKind};

use crate::hosts::HostId;
use crate::{StepId, Timeline};

/// How a notification ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ending {
    Ran,
    RanElsewhere,
    /// The simulation stopped at a limit while the handler was due.
    Pending,
    /// By the handler's own condition, which is usually meant.
    Skipped,
    Failed,
    Lost,
    /// By a condition that was written for something else.
    SkippedInherited,
    Unmatched,
}

impl Ending {
    /// Whether it is likely to surprise the playbook's author.
    pub fn is_fault(self) -> bool {
        self > Self::Skipped
    }

    pub fn has_run(self) -> bool {
        matches!(self, Self::Ran | Self::RanElsewhere)
    }

    pub fn word(self, decided: bool) -> &'static str {
        let (certain, possible) = match self {
            Self::Ran => ("ran", "may run"),
            Self::RanElsewhere => ("ran elsewhere", "may run elsewhere"),
            Self::Pending => ("still pending", "may still be pending"),
            Self::Skipped | Self::SkippedInherited => ("skipped", "may be skipped"),
            Self::Failed => ("failed", "may fail"),
            Self::Lost => ("lost", "may be lost"),
            Self::Unmatched => ("no such handler", "may have no handler"),
        };
        if decided { certain } else { possible }
    }
}

/// One notification's way to one of its fates.
#[derive(Clone, Debug)]
pub struct NotificationPath {
    pub host: HostId,
    pub notify: EventId,
    pub sent: StepId,
    /// What must hold for the notification to be sent.
    pub sent_if: Option<Arc<str>>,
    pub flush: Option<StepId>,
    /// Where its fate is settled: the handler's result, or the failure that loses it.
    pub stop: StepId,
    /// The earliest `stop` among the notification's fates. Until then it is pending for sure.
    pub first_stop: StepId,
    /// The handler's result, or the loss.
    pub result: Option<EventId>,
    pub ending: Ending,
    /// What must hold for this fate, once the notification is sent.
    pub only_if: Option<Arc<str>>,
    /// Whether the notification ends in this way whenever it is sent, here or at another step.
    pub decided: bool,
}

impl NotificationPath {
    /// One notification path for each of `fates`, which are those of one notification at one handler.
    pub(crate) fn follow(timeline: &Timeline, notify: EventId, fates: &[&Fate]) -> Vec<Self> {
        let mut paths: Vec<_> =
            fates.iter().filter_map(|fate| Self::new(timeline, notify, fate)).collect();
        let first_stop = paths.iter().map(|path| path.stop).min();
        let agree = paths.len() > 1 && paths.iter().all(|it| it.ending == paths[0].ending);
        for path in &mut paths {
            path.first_stop = first_stop.unwrap_or(path.stop);
            path.decided |= agree;
        }
        paths
    }

    fn new(timeline: &Timeline, notify: EventId, fate: &Fate) -> Option<Self> {
        let event = timeline.event(Some(notify))?;
        let sent = timeline.step_of(Some(notify))?;
        let result = timeline.event(fate.event);
        let loss = result.filter(|it| it.kind == EventKind::Lost).and_then(|it| it.source);
        let stop = timeline.step_of(loss.or(fate.event).or(fate.flush)).unwrap_or(sent).max(sent);
        // It waits through all the steps that were simulated.
        let last = timeline.step_ids().next_back().filter(|_| fate.fate == FateKind::Pending);
        let stop = last.unwrap_or(stop);
        Some(Self {
            host: timeline.hosts.of(event)?,
            notify,
            sent,
            sent_if: event.guard.clone(),
            flush: timeline.step_of(fate.flush),
            stop,
            first_stop: stop,
            result: fate.event,
            ending: ending(timeline, fate),
            only_if: fate.guard.clone(),
            decided: fate.guard.is_none(),
        })
    }

    /// Whether nothing unknown stands between the start of the run and this fate.
    pub(crate) fn is_certain(&self) -> bool {
        self.sent_if.is_none() && self.only_if.is_none()
    }

    /// The condition that stands between the start of the run and this fate.
    pub(crate) fn doubt(&self, timeline: &Timeline) -> Option<&Arc<str>> {
        // Notifications that are each undecided can add up to a run that is not.
        let result = timeline.event(self.result);
        let is_sure = self.ending.has_run() && result.is_some_and(|it| it.guard.is_none());
        self.only_if.as_ref().or(self.sent_if.as_ref()).filter(|_| !is_sure)
    }

    /// Whether it may be waiting for its handler once `step` is done.
    pub(crate) fn is_pending_after(&self, step: StepId) -> bool {
        (self.sent..self.stop).contains(&step)
    }

    pub(crate) fn is_surely_pending_after(&self, step: StepId) -> bool {
        self.sent_if.is_none() && (self.sent..self.first_stop).contains(&step)
    }

    /// Every step at which something happens to it.
    pub(crate) fn steps(&self, timeline: &Timeline) -> impl Iterator<Item = StepId> + use<> {
        [Some(self.sent), self.flush, Some(self.stop), timeline.step_of(self.result)]
            .into_iter()
            .flatten()
    }
}

pub(crate) fn ending(timeline: &Timeline, fate: &Fate) -> Ending {
    let result = timeline.event(fate.event);
    match fate.fate {
        FateKind::Ran => Ending::Ran,
        FateKind::RanElsewhere => Ending::RanElsewhere,
        FateKind::Pending => Ending::Pending,
        FateKind::Skipped if result.is_some_and(|it| has_foreign_condition(timeline, it)) => {
            Ending::SkippedInherited
        }
        FateKind::Skipped => Ending::Skipped,
        FateKind::Failed => Ending::Failed,
        FateKind::Lost => Ending::Lost,
        FateKind::Unmatched => Ending::Unmatched,
    }
}

/// A block around a handler, in the handler's own file, was written with that handler in mind.
fn has_foreign_condition(timeline: &Timeline, handler: &Event) -> bool {
    let origin = timeline.inherited_from(handler);
    origin.is_some_and(|origin| origin.target.is_some() || origin.at.file != handler.at.file)
}
