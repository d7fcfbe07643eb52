//! What a check of one entry shows, before or after an edit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_trace::units::DoubtKind;
use flushline_trace::{EventKind, FateKind, Gap, Reads, Scenario, Status, Trace};

use super::{Suspect, suspect};
use crate::checker::Checker;
use crate::{Finding, Session};

/// What the project's own check has found.
pub(super) struct Original<'a> {
    findings: Vec<&'a Finding>,
    suspects: BTreeSet<Suspect>,
    gaps: Vec<&'a Gap>,
    reads: &'a Reads,
}

/// The findings in focus, and all that the check could not read.
#[derive(Default)]
pub(super) struct CheckSummary {
    findings: BTreeMap<Key, Vec<Finding>>,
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

impl<'a> Original<'a> {
    pub(super) fn of(checker: &'a Checker<'a>) -> Self {
        Self {
            findings: checker.proven.values().map(|it| &it.finding).collect(),
            suspects: checker.suspects.lock().map(|it| it.clone()).unwrap_or_default(),
            gaps: checker.gaps.keys().collect(),
            reads: &checker.totals.reads,
        }
    }

    /// An unproven suspect that is like a `fixed` finding is left out too, because it may have the
    /// same cause. The fix must then remove it as well.
    pub(super) fn suspects_other_than(&self, fixed: &[&Finding]) -> impl Iterator<Item = Suspect> {
        let places: BTreeSet<Suspect> = fixed.iter().map(|it| suspect(it)).collect();
        let keys: BTreeSet<Key> = fixed.iter().map(|it| key(it)).collect();
        let proven = self.findings.iter().map(|it| suspect(it));
        let unlike = self.suspects.iter().filter(move |(rule, name, at)| {
            !keys.contains(&(rule.clone(), at.file.clone(), name.clone()))
        });
        proven.filter(move |it| !places.contains(it)).chain(unlike.cloned())
    }

    /// Whether one of its findings has the same cause, and mentions this one.
    fn notes(&self, finding: &Finding) -> bool {
        self.findings.iter().any(|it| finding.is_noted_in(it))
    }
}

impl CheckSummary {
    pub(super) fn of(mut checker: Checker<'_>, entry: &str) -> Self {
        if checker.analyze(entry, &mut |_| {}).is_err() {
            return Self::default();
        }
        let mut findings = BTreeMap::<Key, Vec<Finding>>::new();
        for proven in checker.proven.into_values() {
            findings.entry(key(&proven.finding)).or_default().push(proven.finding);
        }
        let gaps = Some(checker.gaps.into_keys().collect());
        Self { findings, gaps, reads: checker.totals.reads }
    }

    pub(super) fn count(&self, like: &Finding) -> usize {
        self.findings.get(&key(like)).map_or(0, Vec::len)
    }

    pub(super) fn forget(&mut self, like: &Finding) {
        self.findings.remove(&key(like));
    }

    fn all(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values().flatten()
    }

    /// Whether it has only the findings, gaps and unset variables of the project's own check.
    /// Then no check of the unedited entry is needed to compare it with.
    pub(super) fn has_nothing_new_for(&self, original: &Original<'_>) -> bool {
        let is_known = |gap: &Gap| {
            original.gaps.iter().any(|it| (&it.at.file, &it.text) == (&gap.at.file, &gap.text))
        };
        self.all().all(|it| original.notes(it))
            && self.gaps.as_ref().is_some_and(|gaps| gaps.iter().all(is_known))
            && self.reads.iter().all(|it| it.1 || original.reads.contains(it))
    }

    pub(super) fn is_worse_than(&self, before: &Self, original: &Original<'_>) -> bool {
        let is_new = |it: &Finding| {
            self.count(it) > before.count(it)
                && !before.all().any(|old| it.is_noted_in(old))
                && !original.notes(it)
        };
        let gaps = |it: &Self| it.gaps.as_ref().map_or(usize::MAX, Vec::len);
        self.all().any(is_new) || gaps(self) > gaps(before)
    }

    /// A variable that had a value wherever it was read before, and that is now read without one.
    pub(super) fn lost_value(&self, before: &Self) -> Option<&Arc<str>> {
        let unset = self.reads.iter().filter(|it| !it.1 && !before.reads.contains(it));
        unset.map(|it| &it.0).find(|name| before.reads.contains(&(Arc::clone(name), true)))
    }
}

/// A finding's rule, file and name. Its line is left out, because an edit moves it.
type Key = (String, Arc<str>, Arc<str>);

fn key(finding: &Finding) -> Key {
    (finding.rule.to_string(), finding.at.file.clone(), finding.name.clone())
}

impl From<&Trace> for RunSummary {
    fn from(trace: &Trace) -> Self {
        Self { work: work_in(trace), stale_units: stale_units_in(trace).collect() }
    }
}

impl RunSummary {
    pub(super) fn of(session: &Session<'_>, entry: &str, scenario: &Scenario) -> Self {
        session.trace_by_kind(entry, scenario).map(|it| Self::from(&it)).unwrap_or_default()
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
