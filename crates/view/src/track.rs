//! What a lane shows in each row: bars that pass through it, and marks.

use std::collections::{BTreeMap, HashMap};

use crate::hosts::{HostId, HostSet};
use crate::journey::Journey;
use crate::{Ending, LaneId, Row, RowKey, StepId, Timeline};

/// One lane in one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Track<'a> {
    /// The bar that comes down from the row before.
    pub above: Option<Bar>,
    pub below: Option<Bar>,
    /// Whether dots come down from a loss toward the end of its play.
    pub lost_above: bool,
    pub lost_below: bool,
    pub marks: &'a [Mark],
}

/// A pending notification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bar {
    Undecided,
    Certain,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub kind: MarkKind,
    pub undecided: bool,
    /// "web3" or "2 hosts", unless it holds for every host.
    pub hosts: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MarkKind {
    Notified,
    /// Notified while it was pending already.
    Again,
    End(Ending),
    /// The end of the play, for a notification that was lost at an earlier step.
    Dropped,
}

impl Mark {
    pub fn is_notify(&self) -> bool {
        matches!(self.kind, MarkKind::Notified | MarkKind::Again)
    }

    /// What is written beside it.
    pub fn label(&self) -> String {
        let word = match self.kind {
            MarkKind::Notified => "notified",
            MarkKind::Again => "again",
            MarkKind::End(Ending::Ran) if self.undecided => "runs",
            MarkKind::End(ending) => ending.word(true),
            MarkKind::Dropped => "never ran",
        };
        format!("{word}{}", if self.undecided { "?" } else { "" })
    }

    /// The same in full, to follow a handler's name.
    pub(crate) fn phrase(&self) -> String {
        let words = match (self.kind, self.undecided) {
            (MarkKind::Notified, false) => "notified",
            (MarkKind::Notified, true) => "may be notified",
            (MarkKind::Again, false) => "notified again",
            (MarkKind::Again, true) => "may be notified again",
            (MarkKind::End(ending), undecided) => ending.word(!undecided),
            (MarkKind::Dropped, false) => "never ran",
            (MarkKind::Dropped, true) => "may never run",
        };
        self.hosts.as_ref().map_or(words.to_owned(), |hosts| format!("{words} on {hosts}"))
    }
}

impl Timeline {
    pub fn track(&self, lane: LaneId, row: &Row) -> Track<'_> {
        let stretch = row.key.stretch();
        let before = stretch.first.0.checked_sub(1).map(StepId);
        // An open fold only heads its steps, so no time passes in it.
        let after = if row.open { before } else { Some(stretch.last) };
        Track {
            above: before.and_then(|step| self.bar_after(lane, step)),
            below: after.and_then(|step| self.bar_after(lane, step)),
            lost_above: before.is_some_and(|step| self.is_lost_after(lane, step)),
            lost_below: after.is_some_and(|step| self.is_lost_after(lane, step)),
            marks: self.marks(lane, row.key),
        }
    }

    pub fn marks(&self, lane: LaneId, row: RowKey) -> &[Mark] {
        row.step().and_then(|step| self.lane(lane).marks.get(&step)).map_or(&[], Vec::as_slice)
    }

    pub fn bar_after(&self, lane: LaneId, step: StepId) -> Option<Bar> {
        let pending = self.lane(lane).journeys.iter().filter(|it| it.is_pending_after(step));
        pending
            .map(|it| if it.is_surely_pending_after(step) { Bar::Certain } else { Bar::Undecided })
            .max()
    }

    fn is_lost_after(&self, lane: LaneId, step: StepId) -> bool {
        let mut lost = self.lane(lane).journeys.iter().filter(|it| it.ending == Ending::Lost);
        lost.any(|it| self.step_of(it.result).is_some_and(|end| (it.stop..end).contains(&step)))
    }
}

/// The marks of one lane, with the hosts that agree merged.
pub(crate) fn marks(timeline: &Timeline, journeys: &[Journey]) -> BTreeMap<StepId, Vec<Mark>> {
    let mut certainty: BTreeMap<(StepId, MarkKind, HostId), bool> = BTreeMap::new();
    let mut pending: HashMap<_, std::ops::Range<StepId>> = HashMap::new();
    for journey in journeys {
        let Journey { host, sent, stop, .. } = *journey;
        let mut mark = |step, kind, certain: bool| {
            *certainty.entry((step, kind, host)).or_default() |= certain;
        };
        let guard = journey.sent_if.as_deref();
        let is_pending = |guard| {
            pending.get(&(host, guard)).is_some_and(|steps| steps.start < sent && sent < steps.end)
        };
        if is_pending(None) || is_pending(guard) {
            mark(sent, MarkKind::Again, guard.is_none());
        } else if journey.ending != Ending::Unmatched || stop != sent {
            mark(sent, MarkKind::Notified, guard.is_none());
            pending.insert((host, guard), sent..journey.first_stop);
        }
        // Notifications that are each undecided can add up to a result that is not.
        let result = timeline.event(journey.result);
        let sure_result = journey.ending.has_run() && result.is_some_and(|it| it.guard.is_none());
        mark(stop, MarkKind::End(journey.ending), journey.is_certain() || sure_result);
        if let Some(end) = timeline.step_of(journey.result).filter(|end| *end > stop) {
            mark(end, MarkKind::Dropped, journey.is_certain());
        }
    }

    let mut merged: BTreeMap<_, HostSet> = BTreeMap::new();
    for ((step, kind, host), certain) in certainty {
        merged.entry((step, kind, !certain)).or_default().insert(host);
    }
    let mut marks: BTreeMap<StepId, Vec<Mark>> = BTreeMap::new();
    for ((step, kind, undecided), hosts) in merged {
        let hosts = timeline.hosts.tag(&hosts);
        marks.entry(step).or_default().push(Mark { kind, undecided, hosts });
    }
    marks
}
