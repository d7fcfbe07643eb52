//! A comparison as the page tells it: what is fixed, what is new, and how each handler fares.

use std::sync::Arc;

use flushline_trace::{FateKind, Finding, Location, Severity};

use super::{Change, ChangeKind, HandlerDiff, Landmark, Ordered, Passed, compare_ordering};
use crate::prose::{name, prose};
use crate::{Ending, Headline, Lane, LaneId, Prose, Timeline, Tone, count, finding_title};

/// A run, with what a check of the same files has found.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub run: &'a Timeline,
    pub findings: &'a [Finding],
    /// The mildest level down to which the findings are complete, if the check has come so far.
    pub checked: Option<Severity>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The findings that are gone, and the handlers that run now, each counted once.
    pub fixed: Vec<Prose>,
    pub new: Vec<Prose>,
    /// Mending an error often uncovers one, and that is no step back.
    pub new_hints: Vec<Prose>,
    pub shifts: Vec<Shift>,
    /// How many other handlers fare alike on both sides.
    pub unchanged: usize,
    /// Why the numbers do not tell everything.
    caveat: Option<&'static str>,
}

/// A handler whose fate, place or condition differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shift {
    pub name: Arc<str>,
    /// In the later run.
    pub lane: Option<LaneId>,
    pub before: Standing,
    pub after: Standing,
    /// What the two fates do not show.
    pub notes: Vec<Prose>,
}

/// How a handler fares in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// The worst, if it is notified.
    pub ending: Option<Ending>,
    pub undecided: bool,
    /// "lost on 1 of 3, ran on 2 of 3".
    pub words: String,
}

impl Comparison {
    pub fn new(before: Version<'_>, after: Version<'_>) -> Self {
        let diff = compare_ordering(("", before.run), ("", after.run), Ordered::Rows);
        let level = before.checked.min(after.checked);
        let is_aborted = |it: Version<'_>| it.run.trace().error.is_some();
        let is_same_entry = diff.before.entry == diff.after.entry;
        let cut_short = is_aborted(after) && !is_aborted(before);
        // A finding also goes when the run no longer gets that far.
        let gone = only_in(before, after, level.filter(|_| is_same_entry && !cut_short));
        let come = only_in(after, before, level.filter(|_| is_same_entry));
        let (hints, come): (Vec<_>, Vec<_>) =
            come.into_iter().partition(|it| it.severity == Severity::Hint);
        let titles = |found: &[&Finding]| found.iter().map(|it| finding_title(it)).collect();
        let mut comparison = Self {
            fixed: titles(&gone),
            new: titles(&come),
            new_hints: titles(&hints),
            shifts: Vec::new(),
            unchanged: diff.unchanged,
            caveat: match (cut_short, is_same_entry, level) {
                (true, ..) => Some("The run is now aborted."),
                (_, false, _) => Some("The playbooks differ, so findings are not compared."),
                (.., None) => Some("A check has not finished, so findings are not compared."),
                _ => None,
            },
        };
        if let Some(error) = diff.after.error.as_ref().filter(|_| cut_short && come.is_empty()) {
            comparison.new.push(format!("the run is aborted: {}", error.text).into());
        }
        for handler in &diff.handlers {
            let shift = Shift::new(handler, before.run, after.run);
            let is_news = |found: &[&Finding]| found.iter().all(|it| it.name != handler.name);
            if is_news(&gone) && handler.changes.iter().any(is_cure) {
                comparison.fixed.push(shift.sentence());
            }
            if is_news(&come) && handler.changes.iter().any(is_harm) {
                comparison.new.push(shift.sentence());
            }
            comparison.shifts.push(shift);
        }
        comparison
    }

    pub fn headline(&self) -> Headline {
        let tone = match (self.fixed.len(), self.new.len()) {
            (0, 0) => Tone::NothingNotified,
            (_, 0) => Tone::Handler(Ending::Ran),
            _ => Tone::Finding(Severity::Error),
        };
        let detail = match &self.shifts[..] {
            [] => prose!["No handler's fate or order differs from the baseline's."],
            [only] => prose![only.sentence(), "."],
            [first, rest @ ..] => {
                let verb = if rest.len() == 1 { "differs" } else { "differ" };
                let others = count(rest.len(), "other handler");
                prose![first.sentence(), format!(". {others} {verb} too.")]
            }
        };
        Headline {
            tone,
            undecided: false,
            title: format!("{} fixed, {} new", self.fixed.len(), self.new.len()).into(),
            detail: prose![detail, self.caveat.map(|caveat| format!(" {caveat}"))],
            at: None,
        }
    }
}

impl Shift {
    fn new(handler: &HandlerDiff, before: &Timeline, after: &Timeline) -> Self {
        let written = |turn: &super::Turn| turn.handler.as_ref().map(|it| it.at.clone());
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
        Self { name: handler.name.clone(), lane, before, after, notes }
    }

    fn sentence(&self) -> Prose {
        let fates = format!("{} → {}", self.before.words, self.after.words);
        let change = match self.notes.first().cloned() {
            Some(note) if self.before == self.after => note,
            note => prose![fates, note.map(|note| prose![", and it ", note])],
        };
        prose![name(&self.name), ": ", change]
    }
}

impl Timeline {
    /// The lane of that name. Of several, the one nearest to where the handler is or was written.
    pub fn lane_of(&self, name: &str, at: Option<&Location>) -> Option<LaneId> {
        let distance = |lane: &Lane| match lane.at.as_ref().zip(at) {
            Some((own, at)) if own.file == at.file => own.line.abs_diff(at.line),
            _ => u32::MAX,
        };
        let namesakes = self.lanes().filter(|(_, lane)| lane.name.eq_ignore_ascii_case(name));
        namesakes.min_by_key(|(_, lane)| (distance(lane), *lane.name != *name)).map(|it| it.0)
    }

    pub fn standing(&self, lane: Option<LaneId>) -> Standing {
        let Some(lane) = lane.map(|id| self.lane(id)) else {
            return Standing { ending: None, undecided: false, words: "not notified".into() };
        };
        let mut fates: Vec<_> = lane.verdicts().iter().map(|it| self.summary(it)).collect();
        fates.dedup();
        let worst = lane.worst();
        let (ending, undecided) = (Some(worst.ending), !worst.is_certain());
        Standing { ending, undecided, words: fates.join(", ") }
    }

    /// The worst-off handler that fares otherwise than it did in `earlier`.
    pub fn news_since(&self, earlier: &Self) -> Option<LaneId> {
        let was = |lane: &Lane| earlier.standing(earlier.lane_of(&lane.name, lane.at.as_ref()));
        self.lanes().find(|(id, lane)| self.standing(Some(*id)) != was(lane)).map(|it| it.0)
    }
}

/// The findings of `one` that `other` lacks. An edit moves lines, so these do not count.
fn only_in<'a>(one: Version<'a>, other: Version<'_>, level: Option<Severity>) -> Vec<&'a Finding> {
    let mut others: Vec<_> = other.findings.iter().collect();
    let mut is_matched = |it: &Finding| {
        let key = (&it.rule, &it.name, &it.at.file);
        let twin = others.iter().position(|twin| (&twin.rule, &twin.name, &twin.at.file) == key);
        twin.map(|index| others.swap_remove(index)).is_some()
    };
    one.findings.iter().filter(|it| Some(it.severity) <= level && !is_matched(it)).collect()
}

fn fates(change: &Change) -> (Option<FateKind>, Option<FateKind>) {
    (change.before.as_ref().map(|it| it.fate), change.after.as_ref().map(|it| it.fate))
}

fn is_cure(change: &Change) -> bool {
    matches!(fates(change), (Some(old), Some(new)) if old >= FateKind::Skipped && new < FateKind::Skipped)
}

fn is_harm(change: &Change) -> bool {
    match fates(change) {
        _ if change.kind == ChangeKind::Unreached => false,
        (Some(old), Some(new)) => old < FateKind::Skipped && new >= FateKind::Skipped,
        (None, new) => new > Some(FateKind::Skipped),
        (Some(_), None) => false,
    }
}

/// A change of fate needs no note, unless it leaves the handler's standing as it was.
fn note(change: &Change, looks_alike: bool) -> Option<Prose> {
    Some(match &change.kind {
        ChangeKind::Fate | ChangeKind::NoLongerNotified | ChangeKind::NewlyNotified => {
            let hosts = crate::hosts::list_names(&change.hosts);
            looks_alike.then(|| format!("fares otherwise on {hosts}"))?.into()
        }
        ChangeKind::FewerTurns(runs) | ChangeKind::MoreTurns(runs)
            if runs.runs_before != runs.runs_after =>
        {
            format!("runs {}, not {}", count(runs.runs_after, "time"), runs.runs_before).into()
        }
        ChangeKind::FewerTurns(_) => "comes due less often".into(),
        ChangeKind::MoreTurns(_) => "comes due more often".into(),
        ChangeKind::Definition => "is answered by another definition".into(),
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
