//! Verifies a fix: applies its edits in memory, and checks the affected entries again.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use flushline_ansible::EntryKind;
use flushline_rules::Sources;
use flushline_source::yaml::change::differs_only_by;
use flushline_source::{Files, MemoryFiles, Overlay};
use flushline_trace::units::DoubtKind;
use flushline_trace::{EventKind, FateKind, Reads, Scenario, Status, Trace};
use itertools::Itertools;

use super::checker::Checker;
use super::{Edit, Finding, Fix, Request, Session, Severity};

/// A playbook, and the files that its plain run reads.
type Caller<'a> = (&'a str, Vec<Arc<str>>);

pub(super) struct Trials<'a> {
    checker: &'a Checker<'a>,
    /// The summary of each entry without any fix.
    before: RefCell<BTreeMap<(&'a str, Severity), Rc<CheckSummary>>>,
    /// The project's playbooks that the check did not run.
    unchecked: OnceCell<Vec<Caller<'a>>>,
}

/// The result of checking one entry.
#[derive(Default)]
struct CheckSummary {
    findings: Vec<Finding>,
    gaps: usize,
    reads: Reads,
    work: BTreeSet<Action>,
    /// The units that its plain run leaves stale, or may leave stale.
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

impl<'a> Trials<'a> {
    pub(super) fn new(checker: &'a Checker<'a>) -> Self {
        Self { checker, before: RefCell::default(), unchecked: OnceCell::new() }
    }

    /// The proposed fix, if it is wanted and works: it removes the finding, and adds no finding or
    /// gap. It needs review if a task or handler no longer runs. Only a fix that needs review anyway
    /// may leave a variable unset.
    pub(super) fn judge(&self, finding: &Finding, proposal: Option<&Fix>) -> Option<Fix> {
        let Checker { files, session, request, .. } = self.checker;
        let is_wanted = request.fixes_at.as_ref().is_none_or(|at| *at == finding.at)
            && (request.fixes_of.is_empty() || request.fixes_of.contains(&finding.rule));
        let mut fix = proposal.filter(|_| is_wanted)?.clone();
        let edited = edited(*files, &fix)?;
        let patched = Overlay { top: &edited, base: *files };
        let patched = Session::with_cache(&patched, session.cache());
        let mut has_gone = false;
        // A fix that is applied without review must add no warning, whatever level was asked for.
        let level = match fix.needs_review {
            Some(_) => request.level,
            None => request.level.max(Severity::Warning),
        };
        let mut callers = self.callers(&edited);
        callers.sort_by_key(|(entry, _)| *entry != finding.entry);
        for (entry, scenario) in callers {
            // Each trial is a whole check, and a person decides on this fix anyway.
            if has_gone && fix.needs_review.is_some() {
                break;
            }
            let before = self
                .before
                .borrow_mut()
                .entry((entry, level))
                .or_insert_with(|| self.summarize(session, entry, &scenario, level).into())
                .clone();
            let after = self.summarize(&patched, entry, &shifted(&scenario, &fix.edits), level);
            if after.is_worse_than(&before) {
                return None;
            }
            if let Some(name) = after.lost_value(&before) {
                let reason = fix.needs_review.as_mut()?;
                *reason = format!("{reason}; also, `{name}` may then be undefined in {entry}");
            }
            has_gone |= entry == finding.entry && after.count(finding) < before.count(finding);
            let lost =
                before.work.difference(&after.work).find(|work| !work.is_removed_by(finding));
            fix = fix.for_review_if(lost.map(|work| match work {
                Action::Task(name) => format!("in {entry}, the task '{name}' would no longer run"),
                Action::Handler { name, task } => {
                    format!("in {entry}, the handler '{name}' would no longer run after '{task}'")
                }
            }));
            let stale = after.stale_units.difference(&before.stale_units).next();
            fix = fix.for_review_if(
                stale.map(|unit| format!("in {entry}, {unit} may then be left stale")),
            );
        }
        has_gone.then_some(fix)
    }

    /// The entries that read an edited file, each with the scenario to try it under.
    fn callers(&self, edited: &MemoryFiles) -> Vec<(&'a str, Scenario)> {
        let Checker { request, entries, .. } = self.checker;
        let checked =
            entries.iter().filter(|(_, read)| edited.iter().any(|(file, _)| read.contains(file)));
        // A condition can hide a part of a role from a plain run, so any file of the role counts.
        let unchecked = self.unchecked().iter().filter(|(_, read)| {
            edited
                .iter()
                .any(|(file, _)| read.iter().any(|other| role_or_file(other) == role_or_file(file)))
        });
        let checked = checked.map(|(entry, _)| (&**entry, request.scenario.clone()));
        checked.chain(unchecked.map(|(entry, _)| (*entry, Scenario::default()))).collect()
    }

    fn unchecked(&self) -> &[Caller<'a>] {
        let Checker { files, session, sources, entries, .. } = self.checker;
        self.unchecked.get_or_init(|| {
            let unread = sources.list(*files).iter().filter(|file| {
                !entries.iter().any(|(_, read)| read.contains(file.as_str()))
                    && flushline_ansible::entry_kind(*files, file) == Some(EntryKind::Playbook)
            });
            let run = |playbook: &'a String| {
                let trace = session.trace_by_kind(playbook, &Scenario::default()).ok()?;
                Some((playbook.as_str(), trace.files.into_iter().collect()))
            };
            unread.filter_map(run).collect()
        })
    }

    fn summarize(
        &self,
        session: &Session<'_>,
        entry: &str,
        scenario: &Scenario,
        level: Severity,
    ) -> CheckSummary {
        let request = Request { scenario: scenario.clone(), level, ..self.checker.request.clone() };
        let mut checker = Checker::new(session, &request, self.checker.sources);
        checker.state_trees.clone_from(&self.checker.state_trees);
        if checker.analyze(entry, &mut |_| {}).is_err() {
            return CheckSummary { gaps: usize::MAX, ..CheckSummary::default() };
        }
        let trace = session.trace_by_kind(entry, scenario).ok();
        CheckSummary {
            findings: checker.proven.values().map(|it| it.finding.clone()).collect(),
            gaps: checker.gaps.len(),
            reads: checker.totals.reads,
            work: trace.as_ref().map(work_in).unwrap_or_default(),
            stale_units: trace.iter().flat_map(stale_units_in).collect(),
        }
    }
}

impl CheckSummary {
    /// Counts the findings like this one. Line numbers are ignored, because an edit moves them.
    fn count(&self, like: &Finding) -> usize {
        self.findings.iter().filter(|it| key(it) == key(like)).count()
    }

    fn is_worse_than(&self, before: &Self) -> bool {
        let is_new = |it: &Finding| {
            self.count(it) > before.count(it)
                && !before.findings.iter().any(|old| it.is_noted_in(old))
        };
        self.findings.iter().any(is_new) || self.gaps > before.gaps
    }

    /// A variable that had a value wherever it was read before, and that is now read without one.
    fn lost_value(&self, before: &Self) -> Option<&Arc<str>> {
        let unset = self.reads.iter().filter(|it| !it.1 && !before.reads.contains(it));
        unset.map(|it| &it.0).find(|name| before.reads.contains(&(Arc::clone(name), true)))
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

fn key(finding: &Finding) -> (&str, &str, &str) {
    (&finding.rule, &finding.at.file, &finding.name)
}

/// The folder of the role that a task or handler file belongs to, or else the file itself.
fn role_or_file(file: &str) -> &str {
    file.rsplit_once("/tasks/")
        .or_else(|| file.rsplit_once("/handlers/"))
        .map_or(file, |(role, _)| role)
}

/// The files with the fix applied, or `None` if an automatic fix changes more than it declares.
fn edited(files: &dyn Files, fix: &Fix) -> Option<MemoryFiles> {
    let edit = |path: &str| {
        let old = files.read(path).ok()?;
        let new = Edit::apply(&old, fix.edits.iter().filter(|edit| *edit.at.file == *path))?;
        (fix.needs_review.is_some() || differs_only_by(&old, &new, fix.changes_to(path)))
            .then_some(new)
    };
    let paths = fix.edits.iter().map(|edit| &*edit.at.file).sorted().dedup().collect_vec();
    paths.into_iter().map(|path| Some((path, edit(path)?))).collect()
}

/// The scenario with each `FILE:LINE` still on its task after the edits.
fn shifted(scenario: &Scenario, edits: &[Edit]) -> Scenario {
    let shift = |target: &str| {
        let (file, rest) = target.rsplit_once(':')?;
        let (line, host) = rest.split_at(rest.find('@').unwrap_or(rest.len()));
        let line: u32 = line.parse().ok()?;
        let above =
            edits.iter().filter(|it| *it.at.file == *file && it.at.line + it.removed <= line);
        let moved = above.fold(line, |line, it| line + it.lines.len() as u32 - it.removed);
        Some(format!("{file}:{moved}{host}"))
    };
    let mut scenario = scenario.clone();
    for assumption in &mut scenario.assumptions {
        assumption.target = shift(&assumption.target).unwrap_or_else(|| assumption.target.clone());
    }
    scenario
}
