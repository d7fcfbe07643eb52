//! What a check of one entry shows, before or after an edit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_trace::units::DoubtKind;
use flushline_trace::{EventKind, FateKind, Gap, Reads, Scenario, Status, Trace};

use crate::checker::Checker;
use crate::{Finding, Session};

/// The findings in focus, and all that the check could not read.
#[derive(Default)]
pub(super) struct CheckSummary {
    pub(super) findings: Vec<Finding>,
    /// How many findings there are of each [`key`].
    counts: BTreeMap<(String, Arc<str>, Arc<str>), usize>,
    /// `None` if the check has failed.
    gaps: Option<Vec<Gap>>,
    reads: Reads,
}

/// What an entry's plain run does.
#[derive(Default)]
pub(super) struct RunSummary {
    work: BTreeSet<Action>,
    /// The units that it leaves stale, or may leave stale.
    stale_units: BTreeSet<Arc<str>>,
}

/// Something that happens in an entry's plain run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    Task(Arc<str>),
    /// A handler that runs, and the task that triggered it, through any chain of handlers.
    Handler {
        name: Arc<str>,
        task: Arc<str>,
    },
}

impl CheckSummary {
    pub(super) fn of(mut checker: Checker<'_>, entry: &str) -> Self {
        if checker.analyze(entry, &mut |_| {}).is_err() {
            return Self::default();
        }
        let findings: Vec<Finding> = checker.proven.into_values().map(|it| it.finding).collect();
        let mut counts = BTreeMap::new();
        findings.iter().for_each(|it| *counts.entry(key(it)).or_default() += 1);
        let gaps = Some(checker.gaps.into_keys().collect());
        Self { findings, counts, gaps, reads: checker.totals.reads }
    }

    pub(super) fn count(&self, like: &Finding) -> usize {
        self.counts.get(&key(like)).copied().unwrap_or(0)
    }

    /// Whether it has only the findings, gaps and unset variables of the project's own check.
    /// Then no check of the unedited entry is needed to compare it with.
    pub(super) fn has_nothing_new_for(&self, original: &Checker<'_>) -> bool {
        let is_known = |gap: &Gap| {
            original.gaps.keys().any(|it| (&it.at.file, &it.text) == (&gap.at.file, &gap.text))
        };
        self.findings.iter().all(|it| is_noted_by(original, it))
            && self.gaps.as_ref().is_some_and(|gaps| gaps.iter().all(is_known))
            && self.reads.iter().all(|it| it.1 || original.totals.reads.contains(it))
    }

    pub(super) fn is_worse_than(&self, before: &Self, original: &Checker<'_>) -> bool {
        let is_new = |it: &Finding| {
            self.count(it) > before.count(it)
                && !before.findings.iter().any(|old| it.is_noted_in(old))
                && !is_noted_by(original, it)
        };
        let gaps = |it: &Self| it.gaps.as_ref().map_or(usize::MAX, Vec::len);
        self.findings.iter().any(is_new) || gaps(self) > gaps(before)
    }

    /// A variable that had a value wherever it was read before, and that is now read without one.
    pub(super) fn lost_value(&self, before: &Self) -> Option<&Arc<str>> {
        let unset = self.reads.iter().filter(|it| !it.1 && !before.reads.contains(it));
        unset.map(|it| &it.0).find(|name| before.reads.contains(&(Arc::clone(name), true)))
    }
}

/// Whether a finding of the project's own check has the same cause, and mentions this one.
fn is_noted_by(original: &Checker<'_>, finding: &Finding) -> bool {
    original.proven.values().any(|it| finding.is_noted_in(&it.finding))
}

/// Line numbers are left out, because an edit moves them.
fn key(finding: &Finding) -> (String, Arc<str>, Arc<str>) {
    (finding.rule.to_string(), finding.at.file.clone(), finding.name.clone())
}

impl RunSummary {
    pub(super) fn of(session: &Session<'_>, entry: &str, scenario: &Scenario) -> Self {
        let Ok(trace) = session.trace_by_kind(entry, scenario) else { return Self::default() };
        Self { work: work_in(&trace), stale_units: stale_units_in(&trace).collect() }
    }

    /// The reasons why a person must decide on the fix of these findings.
    pub(super) fn losses_since(
        &self,
        before: &Self,
        fixed: &[&Finding],
        entry: &str,
    ) -> Vec<String> {
        let mut lost = before.work.difference(&self.work);
        let lost = lost.find(|work| !fixed.iter().any(|finding| work.is_removed_by(finding)));
        let lost = lost.map(|work| match work {
            Action::Task(name) => format!("in {entry}, the task '{name}' would no longer run"),
            Action::Handler { name, task } => {
                format!("in {entry}, the handler '{name}' would no longer run after '{task}'")
            }
        });
        let stale = self.stale_units.difference(&before.stale_units).next();
        lost.into_iter()
            .chain(stale.map(|unit| format!("in {entry}, {unit} may then be left stale")))
            .collect()
    }
}

impl Action {
    /// A finding about a handler may be fixed by removing that handler.
    fn is_removed_by(&self, finding: &Finding) -> bool {
        matches!(self, Self::Handler { name, .. } if *name == finding.name)
    }
}

fn work_in(trace: &Trace) -> BTreeSet<Action> {
    let mut work = BTreeSet::new();
    // For each result of a handler, the tasks that have led to it.
    let mut causes = BTreeMap::<usize, BTreeSet<&Arc<str>>>::new();
    for event in &trace.events {
        if event.kind == EventKind::Task && event.status != Some(Status::Skipped) {
            work.insert(Action::Task(event.name.clone()));
        }
        let Some(sender) = event.source.filter(|_| event.kind == EventKind::Notify) else {
            continue;
        };
        let tasks =
            causes.get(&sender.0).cloned().unwrap_or_else(|| [&trace.events[sender.0].name].into());
        let runs = event.fates.iter().filter(|fate| fate.fate == FateKind::Ran);
        for result in runs.filter_map(|fate| fate.event) {
            let name = &trace.events[result.0].name;
            for &task in &tasks {
                work.insert(Action::Handler { name: name.clone(), task: task.clone() });
            }
            causes.entry(result.0).or_default().extend(&tasks);
        }
    }
    work
}

fn stale_units_in(trace: &Trace) -> impl Iterator<Item = Arc<str>> {
    let doubts = trace.services.doubts.iter().filter(|it| it.kind != DoubtKind::HandlerNotRun);
    trace.stale.iter().map(|it| it.unit.clone()).chain(doubts.filter_map(|it| it.name.clone()))
}
