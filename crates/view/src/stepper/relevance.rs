//! Chooses the handlers that get a lane when there is no room for all.

use std::cmp::Reverse;

use flushline_trace::Finding;

use crate::{LaneId, Stepper, Timeline};

impl Stepper {
    /// The lanes in this order: the handler in focus, handlers that notify it or that it notifies,
    /// handlers in its cause chain, handlers with findings, other faults, and the rest of its
    /// flush.
    pub(crate) fn lanes_by_relevance(&self, seen: &Timeline, findings: &[Finding]) -> Vec<LaneId> {
        let focus = self.story().map(|story| story.lane).filter(|lane| seen.has_lane(*lane));
        let subject = focus.map(|lane| seen.lane(lane));
        let links = self.layout.links();
        let mut lanes: Vec<_> = seen.lanes().collect();
        let notable = seen.notable_unnotified_lanes();
        lanes.retain(|(id, lane)| lane.is_notified() || Some(*id) == focus || notable.contains(id));
        if self.detail().is_narrow() {
            // A lane that is idle in every row shown would only take up room.
            lanes.retain(|(id, lane)| {
                Some(*id) == focus || lane.marks.keys().any(|it| self.position_of(*it).is_some())
            });
        }
        lanes.sort_by_key(|(id, lane)| {
            Reverse([
                Some(*id) == focus,
                subject.is_some_and(|it| it.notifies(lane) || lane.notifies(it)),
                links.iter().any(|step| lane.marks.contains_key(step)),
                lane.is_notified(),
                findings.iter().any(|finding| finding.name == lane.name),
                lane.worst().ending.is_fault(),
                subject.is_some_and(|it| it.shares_a_flush_with(lane)),
            ])
        });
        lanes.into_iter().map(|(id, _)| id).collect()
    }
}
