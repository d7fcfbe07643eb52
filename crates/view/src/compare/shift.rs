//! A short description of one handler's fate in each of two runs.

use std::collections::HashSet;
use std::sync::Arc;

use flushline_trace::{Event, Location};
use itertools::Itertools;

use super::{Change, ChangeKind, HandlerDiff, Landmark, Passed, Turn};
use crate::prose::{name, prose};
use crate::timeline::is_failure;
use crate::{Ending, Lane, LaneId, Prose, StepId, Timeline, count};

/// A handler whose fate, place or condition differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shift {
    pub name: Arc<str>,
    /// The handler's lane in the later run.
    pub lane: Option<LaneId>,
    pub(super) earlier_lane: Option<LaneId>,
    pub before: Standing,
    pub after: Standing,
    /// The differences that `before` and `after` do not show.
    pub notes: Vec<Prose>,
}

/// A summary of a handler's fates in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// The worst ending, or `None` if the handler is not notified.
    pub ending: Option<Ending>,
    pub undecided: bool,
    /// "lost on 1 of 3, ran on 2 of 3".
    pub words: String,
}

impl Shift {
    pub(super) fn new(handler: &HandlerDiff, before: &Timeline, after: &Timeline) -> Self {
        let written = |turn: &Turn| turn.handler.as_ref().map(|it| it.at.clone());
        let earlier = handler.changes.iter().find_map(|it| written(it.before.as_ref()?));
        let old = before.lane_of(&handler.name, earlier.as_ref());
        let lane = after.lane_of(&handler.name, handler.at.as_ref());
        let (before, after) = (before.standing(old), after.standing(lane));
        let mut notes = Vec::new();
        for note in handler.changes.iter().filter_map(|change| note(change, before == after)) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        Self { name: handler.name.clone(), lane, earlier_lane: old, before, after, notes }
    }

    pub(super) fn sentence(&self) -> Prose {
        let fates = format!("{} → {}", self.before.words, self.after.words);
        let change = match self.notes.first().cloned() {
            Some(note) if self.before == self.after => note,
            note => prose![fates, note.map(|note| prose![", and it ", note])],
        };
        prose![name(&self.name), ": ", change]
    }
}

impl Timeline {
    /// The lane with this name. If there are several, the one whose handler is nearest to `at`.
    pub fn lane_of(&self, name: &str, at: Option<&Location>) -> Option<LaneId> {
        let distance = |lane: &Lane| match lane.at.as_ref().zip(at) {
            Some((own, at)) if own.file == at.file => own.line.abs_diff(at.line),
            _ => u32::MAX,
        };
        let namesakes =
            self.notified_lanes().filter(|(_, lane)| lane.name.eq_ignore_ascii_case(name));
        namesakes.min_by_key(|(_, lane)| (distance(lane), *lane.name != *name)).map(|it| it.0)
    }

    pub fn standing(&self, lane: Option<LaneId>) -> Standing {
        let Some(lane) = lane.map(|id| self.lane(id)).filter(|it| it.is_notified()) else {
            return Standing { ending: None, undecided: false, words: "not notified".into() };
        };
        let notified = lane.verdicts().iter().filter(|it| it.ending != Ending::NotNotified);
        let words = notified.map(|it| self.summary(it)).dedup().join(", ");
        let worst = lane.worst();
        Standing { ending: Some(worst.ending), undecided: !worst.is_certain(), words }
    }

    /// The first step that fails on a host on which the same line did not fail in `earlier`.
    pub fn failure_since(&self, earlier: &Self) -> Option<StepId> {
        let failures = earlier.trace().events.iter().filter(|event| is_failure(event));
        let known: HashSet<_> = failures.map(|event| (&event.at, &event.host)).collect();
        let is_new =
            |event: &Event| is_failure(event) && !known.contains(&(&event.at, &event.host));
        self.step_ids().find(|step| self.results(*step).any(is_new))
    }

    /// The worst handler that is lost, fails or is wrongly skipped on a host on which that did not
    /// happen in `earlier`.
    pub fn missed_since(&self, earlier: &Self) -> Option<LaneId> {
        let is_newly_missed = |lane: &Lane| {
            let before = earlier.lane_of(&lane.name, lane.at.as_ref()).map(|it| earlier.lane(it));
            let known: HashSet<_> = before.iter().flat_map(|it| earlier.faults_in(it)).collect();
            self.faults_in(lane).any(|fault| !known.contains(&fault))
        };
        self.notified_lanes().find(|(_, lane)| is_newly_missed(lane)).map(|it| it.0)
    }

    fn faults_in<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = (&'a str, Ending)> {
        let faults = lane.paths.iter().filter(|path| path.ending.is_fault());
        faults.filter_map(|it| Some((self.event(Some(it.notify))?.host.as_deref()?, it.ending)))
    }

    /// The worst handler whose fate differs from its fate in `earlier`.
    pub fn news_since(&self, earlier: &Self) -> Option<LaneId> {
        let was = |lane: &Lane| earlier.standing(earlier.lane_of(&lane.name, lane.at.as_ref()));
        self.notified_lanes()
            .find(|(id, lane)| self.standing(Some(*id)) != was(lane))
            .map(|it| it.0)
    }
}

/// Describes a change. A change of fate needs a note only if both standings look the same.
fn note(change: &Change, looks_alike: bool) -> Option<Prose> {
    Some(match &change.kind {
        ChangeKind::Fate | ChangeKind::NoLongerNotified | ChangeKind::NewlyNotified => {
            let hosts = crate::hosts::list_names(&change.hosts);
            looks_alike.then(|| format!("has a different fate on {hosts}"))?.into()
        }
        ChangeKind::FewerTurns(runs) | ChangeKind::MoreTurns(runs)
            if runs.runs_before != runs.runs_after =>
        {
            format!("runs {}, not {}", count(runs.runs_after, "time"), runs.runs_before).into()
        }
        ChangeKind::FewerTurns(_) => "is due less often".into(),
        ChangeKind::MoreTurns(_) => "is due more often".into(),
        ChangeKind::Definition => "uses another definition".into(),
        ChangeKind::Flush(passed) => passing(passed).unwrap_or_else(|| "has another flush".into()),
        ChangeKind::Order(passed) => passing(passed)?,
        ChangeKind::Condition { .. } => "depends on another condition".into(),
        ChangeKind::Unreached => "cannot be compared, as one run ends before its turn".into(),
    })
}

fn passing(passed: &Passed) -> Option<Prose> {
    let clause = |word: &str, nearest: &Landmark, all: usize| {
        let others = (all > 1).then(|| format!(" and {} more", all - 1));
        prose!["now comes ", word, name(&nearest.name), others]
    };
    let Passed { now_precedes, now_follows } = passed;
    let ahead = now_precedes.first().map(|it| clause("before ", it, now_precedes.len()));
    match (ahead, now_follows.last().map(|it| clause("after ", it, now_follows.len()))) {
        (Some(ahead), Some(behind)) => Some(prose![ahead, ", and ", behind]),
        (ahead, behind) => ahead.or(behind),
    }
}
