//! Follows each notification to each of its fates, in steps rather than events.

use std::sync::Arc;

use flushline_trace::{Event, EventId, EventKind, Fate, FateKind};

use crate::hosts::HostId;
use crate::{StepId, Timeline};

/// How a notification ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ending {
    /// A task names the handler, but sends no notification.
    NotNotified,
    Ran,
    RanElsewhere,
    /// The simulation stopped at a limit while the handler was due.
    Pending,
    /// Skipped by the handler's own condition, which is usually intended.
    Skipped,
    Failed,
    Lost,
    /// Skipped by a condition that was written for something else, such as an `import_role`.
    SkippedInherited,
    Unmatched,
}

impl From<FateKind> for Ending {
    fn from(kind: FateKind) -> Self {
        match kind {
            FateKind::Ran => Self::Ran,
            FateKind::RanElsewhere => Self::RanElsewhere,
            FateKind::Pending => Self::Pending,
            FateKind::Skipped => Self::Skipped,
            FateKind::Failed => Self::Failed,
            FateKind::Lost => Self::Lost,
            FateKind::Unmatched => Self::Unmatched,
        }
    }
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
            Self::NotNotified => ("not notified", "not notified"),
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

/// The path of one notification to one of its fates.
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
    /// Whether the notification always has this ending once it is sent, possibly at another step.
    pub decided: bool,
}

impl NotificationPath {
    /// One path for each of `fates`, which belong to one notification and one handler.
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
        // A pending notification lasts until the last simulated step.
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

    /// Whether this fate depends on no undecided condition.
    pub(crate) fn is_certain(&self) -> bool {
        self.sent_if.is_none() && self.only_if.is_none()
    }

    /// The undecided condition that this fate depends on, if any.
    pub(crate) fn doubt(&self, timeline: &Timeline) -> Option<&Arc<str>> {
        // Several undecided notifications together can make the handler certain to run.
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
        FateKind::Skipped if result.is_some_and(|it| has_foreign_condition(timeline, it)) => {
            Ending::SkippedInherited
        }
        kind => kind.into(),
    }
}

/// Whether the handler is skipped by a condition that was written for something else. A block
/// around it in its own file does not count.
fn has_foreign_condition(timeline: &Timeline, handler: &Event) -> bool {
    let origin = timeline.inherited_from(handler);
    origin.is_some_and(|origin| origin.target.is_some() || origin.at.file != handler.at.file)
}
