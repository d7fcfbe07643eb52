//! The whole run on one line, whatever is folded.

use std::ops::Range;

use flushline_trace::{Finding, Severity};
use itertools::Itertools;

use crate::{Ending, StepId, Stepper, Timeline};

/// The number of distinct positions on the strip.
const RESOLUTION: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview {
    /// Where the handler in focus is pending.
    pub pending: Vec<Range<usize>>,
    /// In drawing order, with the most important last. Overlapping landmarks of one kind are
    /// merged.
    pub landmarks: Vec<Landmark>,
    /// The steps of all landmarks, in order.
    pub stops: Vec<StepId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Landmark {
    pub step: StepId,
    pub kind: LandmarkKind,
    pub title: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LandmarkKind {
    Flush,
    Cause,
    Finding(Severity),
    Fault { certain: bool, ending: Ending },
}

impl Overview {
    pub fn new(timeline: &Timeline, stepper: &Stepper, findings: &[Finding]) -> Self {
        let seen = stepper.view(timeline);
        let mut landmarks = Vec::new();
        let mut mark = |step, kind, title| landmarks.push(Landmark { step, kind, title });
        for &step in seen.flushes().iter().filter(|step| !seen.is_skipped(**step)) {
            mark(step, LandmarkKind::Flush, format!("Flush: {}", seen.step(step).title));
        }
        if let Some(step) = stepper.story().and_then(|story| story.cause.as_ref()?.step) {
            mark(step, LandmarkKind::Cause, format!("Cause: {}", seen.step(step).title));
        }
        let mut faults = Vec::new();
        for (_, lane) in seen.lanes() {
            for verdict in lane.verdicts().iter().filter(|it| it.ending.is_fault()) {
                let (certain, ending) = (verdict.is_certain(), verdict.ending);
                let title = format!("{}: {}", lane.name, seen.summary(verdict));
                mark(verdict.example.stop, LandmarkKind::Fault { certain, ending }, title);
                faults.push(verdict.example.stop);
            }
        }
        // A finding that needs another scenario does not happen in this run.
        let witness = stepper.evidence().map(|it| &it.finding);
        let is_shown = |finding: &&Finding| {
            witness
                .is_some_and(|it| (&it.entry, &it.scenario) == (&finding.entry, &finding.scenario))
        };
        for finding in findings.iter().filter(is_shown) {
            let step = timeline.evidence(finding).0.step.filter(|step| !faults.contains(step));
            if let Some(step) = step {
                mark(step, LandmarkKind::Finding(finding.severity), finding.message.clone());
            }
        }
        landmarks.retain(|landmark| seen.takes_part(landmark.step));

        let stops = landmarks.iter().map(|landmark| landmark.step).sorted().dedup().collect();
        let focus = stepper.evidence().and_then(|evidence| evidence.step);
        let focus = focus.or(stepper.story().map(|story| story.end));
        let spot = |it: &Landmark| {
            (Some(it.step) == focus, it.kind, it.step.0 * RESOLUTION / seen.steps().len())
        };
        landmarks.sort_by_key(spot);
        landmarks.dedup_by_key(|landmark| spot(landmark));
        Self { pending: pending(seen, stepper), landmarks, stops }
    }
}

fn pending(seen: &Timeline, stepper: &Stepper) -> Vec<Range<usize>> {
    let lane = stepper.story().map(|story| story.lane).filter(|lane| seen.has_lane(*lane));
    let mut spans: Vec<Range<usize>> = Vec::new();
    for path in lane.iter().flat_map(|lane| &seen.lane(*lane).paths) {
        match spans.last_mut() {
            Some(last) if path.sent.0 <= last.end + seen.steps().len() / RESOLUTION => {
                last.end = last.end.max(path.stop.0);
            }
            _ => spans.push(path.sent.0..path.stop.0),
        }
    }
    spans
}

impl Timeline {
    /// The step with a row that is nearest to the index `place`.
    pub fn step_near(&self, place: usize) -> Option<StepId> {
        self.step_ids().filter(|id| self.has_row(*id)).min_by_key(|id| id.0.abs_diff(place))
    }
}
