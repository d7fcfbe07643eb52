//! What a lane shows in each row: bars that pass through it, and marks.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use crate::hosts::{HostId, HostSet};
use crate::path::NotificationPath;
use crate::{Ending, LaneId, Row, RowKey, StepId, Timeline};

/// One lane in one row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Track {
    /// The bar that comes down from the row before.
    pub above: Option<Bar>,
    pub below: Option<Bar>,
    /// Whether dots come down from a loss toward the flush that it missed.
    pub lost_above: bool,
    pub lost_below: bool,
    /// A fold has one mark for each kind that it hides.
    pub marks: Vec<Mark>,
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
    /// "web3" or "2 hosts", unless it holds for every host of the play or batch.
    pub hosts: Option<String>,
    /// The condition that leaves it undecided.
    pub depends_on: Option<Arc<str>>,
    /// How many steps of a fold have this mark.
    pub times: usize,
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

    /// The word beside the mark.
    pub fn label(&self) -> String {
        let word = match self.kind {
            MarkKind::Notified => "notified",
            MarkKind::Again => "again",
            MarkKind::End(Ending::Ran) if self.undecided => "runs",
            MarkKind::End(ending) => ending.word(true),
            MarkKind::Dropped => "never ran",
        };
        let word = format!("{word}{}", if self.undecided { "?" } else { "" });
        if self.times > 1 { format!("{word} ×{}", self.times) } else { word }
    }

    /// The label in full words, to follow a handler's name.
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
        match &self.hosts {
            _ if self.times > 1 => format!("{words} {} times", self.times),
            Some(hosts) => format!("{words} on {hosts}"),
            None => words.to_owned(),
        }
    }
}

impl Row {
    /// The steps that the row covers. An open fold covers none, because they have their own rows.
    pub fn span(&self) -> Range<usize> {
        let stretch = self.key.stretch();
        stretch.first.0..if self.open { stretch.first.0 } else { stretch.last.0 + 1 }
    }
}

impl Timeline {
    /// The track of a lane over the steps of one row.
    pub(crate) fn track(&self, lane: LaneId, steps: Range<usize>) -> Track {
        let [before, after] = [steps.start, steps.end].map(|it| it.checked_sub(1).map(StepId));
        Track {
            above: before.and_then(|step| self.bar_after(lane, step)),
            below: after.and_then(|step| self.bar_after(lane, step)),
            lost_above: before.is_some_and(|step| self.is_lost_after(lane, step)),
            lost_below: after.is_some_and(|step| self.is_lost_after(lane, step)),
            marks: self.marks_within(lane, steps),
        }
    }

    pub(crate) fn marks_within(&self, lane: LaneId, steps: Range<usize>) -> Vec<Mark> {
        let is_fold = steps.len() > 1;
        let within = self.lane(lane).marks.range(StepId(steps.start)..StepId(steps.end));
        let mut marks: Vec<Mark> = Vec::new();
        for mark in within.flat_map(|(_, marks)| marks) {
            let is_alike = |it: &&mut Mark| (it.kind, it.undecided) == (mark.kind, mark.undecided);
            match marks.iter_mut().find(is_alike) {
                Some(known) => {
                    *known =
                        Mark { hosts: None, depends_on: None, times: known.times + 1, ..*known }
                }
                None => marks.push(mark.clone()),
            }
        }
        marks.sort_by_key(|mark| (mark.kind, mark.undecided));
        // In a summary, "it may happen" adds nothing to "it happens".
        marks.dedup_by(|next, one| is_fold && next.kind == one.kind);
        marks
    }

    pub fn marks(&self, lane: LaneId, row: RowKey) -> &[Mark] {
        row.step().and_then(|step| self.lane(lane).marks.get(&step)).map_or(&[], Vec::as_slice)
    }

    pub fn bar_after(&self, lane: LaneId, step: StepId) -> Option<Bar> {
        let pending = self.lane(lane).paths.iter().filter(|it| it.is_pending_after(step));
        pending
            .map(|it| if it.is_surely_pending_after(step) { Bar::Certain } else { Bar::Undecided })
            .max()
    }

    fn is_lost_after(&self, lane: LaneId, step: StepId) -> bool {
        let mut lost = self.lane(lane).paths.iter().filter(|it| it.ending == Ending::Lost);
        lost.any(|it| self.missed_flush(it).is_some_and(|end| (it.stop..end).contains(&step)))
    }

    /// The next flush after a loss, or the end of the play if none comes.
    fn missed_flush(&self, lost: &NotificationPath) -> Option<StepId> {
        let end = self.step_of(lost.result)?;
        let later = &self.flushes()[self.flushes().partition_point(|it| *it <= lost.stop)..];
        let flush =
            later.iter().copied().take_while(|it| *it < end).find(|it| !self.is_skipped(*it));
        flush.or(Some(end))
    }
}

/// The marks of one lane, with the hosts that agree merged.
pub(crate) fn marks(
    timeline: &Timeline,
    paths: &[NotificationPath],
) -> BTreeMap<StepId, Vec<Mark>> {
    // `None` sorts first, so one certain notification makes the mark certain.
    let mut doubts: BTreeMap<(StepId, MarkKind, HostId), Option<&Arc<str>>> = BTreeMap::new();
    let mut pending: HashMap<_, Range<StepId>> = HashMap::new();
    for path in paths {
        let NotificationPath { host, sent, stop, .. } = *path;
        let mut mark = |step, kind, doubt| {
            let known = doubts.entry((step, kind, host)).or_insert(doubt);
            *known = doubt.min(*known);
        };
        let guard = path.sent_if.as_deref();
        let is_pending = |guard| {
            pending.get(&(host, guard)).is_some_and(|steps| steps.start < sent && sent < steps.end)
        };
        if is_pending(None) || is_pending(guard) {
            mark(sent, MarkKind::Again, path.sent_if.as_ref());
        } else if path.ending != Ending::Unmatched || stop != sent {
            mark(sent, MarkKind::Notified, path.sent_if.as_ref());
            pending.insert((host, guard), sent..path.first_stop);
        }
        mark(stop, MarkKind::End(path.ending), path.doubt(timeline));
        if let Some(end) = timeline.step_of(path.result).filter(|end| *end > stop) {
            mark(end, MarkKind::Dropped, path.doubt(timeline));
        }
    }

    let mut merged: BTreeMap<_, (HostSet, _)> = BTreeMap::new();
    for ((step, kind, host), doubt) in doubts {
        let known = merged.entry((step, kind, doubt.is_some()));
        known.or_insert((HostSet::new(), doubt)).0.insert(host);
    }
    let mut marks: BTreeMap<StepId, Vec<Mark>> = BTreeMap::new();
    for ((step, kind, undecided), (hosts, doubt)) in merged {
        let (hosts, depends_on) = (timeline.tag(step, &hosts), doubt.cloned());
        marks.entry(step).or_default().push(Mark { kind, undecided, hosts, depends_on, times: 1 });
    }
    marks
}
