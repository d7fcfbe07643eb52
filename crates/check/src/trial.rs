//! Verifies fixes: applies their edits in memory, and checks the affected entries again.
//!
//! Each trial costs about one check, so fixes are tried together. A group that fails is halved.

mod summary;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use flushline_ansible::EntryKind;
use flushline_rules::Sources;
use flushline_source::yaml::change::differs_only_by;
use flushline_source::{Files, MemoryFiles, Overlay};
use flushline_trace::{Location, Scenario};
use itertools::Itertools;

use super::checker::Checker;
use super::entries::outermost;
use super::{Edit, Finding, Fix, Request, Session, Severity};
use summary::{CheckSummary, RunSummary};

/// A playbook, and the files that its plain run reads.
type Caller<'a> = (&'a str, Vec<Arc<str>>);

/// The rule, the name and the place of some findings.
type Places<'a> = BTreeSet<(&'a str, &'a str, Location)>;

struct Trials<'a> {
    checker: &'a Checker<'a>,
    /// The files that any of the fixes edits. A trial looks for findings that involve them.
    edited_files: BTreeSet<Arc<str>>,
    /// The summaries of each entry without any fix.
    checks_before: RefCell<BTreeMap<(&'a str, Severity), Rc<CheckSummary>>>,
    runs_before: RefCell<BTreeMap<String, Rc<RunSummary>>>,
    /// The project's playbooks that the check did not run.
    unchecked: OnceCell<Vec<Caller<'a>>>,
}

/// A finding with its proposed fix, and its place among all findings.
#[derive(Clone, Copy)]
struct Proposal<'p> {
    place: usize,
    finding: &'p Finding,
    fix: &'p Fix,
}

/// For each finding, its proposed fix if that is wanted and works: it removes the finding, and adds
/// no finding or gap. It needs review if a task or handler no longer runs. Only a fix that needs
/// review anyway may leave a variable unset.
pub(super) fn judge<'a>(
    checker: &'a Checker<'a>,
    proposed: &[(&Finding, Option<&Fix>)],
) -> Vec<Option<Fix>> {
    let request = checker.request;
    let wanted = proposed.iter().enumerate().filter_map(|(place, &(finding, fix))| {
        let is_wanted = request.fixes_at.as_ref().is_none_or(|at| *at == finding.at)
            && (request.fixes_of.is_empty() || request.fixes_of.contains(&finding.rule));
        Some(Proposal { place, finding, fix: fix.filter(|_| is_wanted)? })
    });
    let edits = wanted.clone().flat_map(|it| &it.fix.edits);
    let trials = Trials {
        checker,
        edited_files: edits.map(|it| it.at.file.clone()).collect(),
        checks_before: RefCell::default(),
        runs_before: RefCell::default(),
        unchecked: OnceCell::new(),
    };
    // `--fix` applies only the first kind, so those must work without the others.
    let (automatic, reviewed): (Vec<_>, Vec<_>) =
        wanted.partition(|it| it.fix.needs_review.is_none());
    let mut fixes = vec![None; proposed.len()];
    // One fix can make up for the harm of another, but a user may apply either one alone.
    let is_alone = automatic.len() == 1;
    let (safe, doubtful): (Vec<_>, Vec<_>) =
        automatic.into_iter().partition(|it| is_alone || trials.loses_nothing(it));
    let mut open = doubtful.into_iter().map(|it| vec![it]).chain([safe, reviewed]).collect_vec();
    while let Some(mut group) = open.pop() {
        match (trials.try_together(&group), &group[..]) {
            (Err(Failure::Stays(place)), _) => {
                group.retain(|it| it.place != place);
                open.push(group);
            }
            (Err(Failure::Harms), [_]) => {}
            (Ok(reasons), [only]) => {
                fixes[only.place] = Some(with_reasons(only.fix.clone(), reasons))
            }
            (Ok(reasons), _) if reasons.is_empty() => {
                group.iter().for_each(|it| fixes[it.place] = Some(it.fix.clone()));
            }
            _ => open.extend(group.chunks(group.len().div_ceil(2)).map(<[_]>::to_vec)),
        }
    }
    fixes
}

enum Failure {
    /// The finding at this place is still there.
    Stays(usize),
    /// The edits overlap, add a finding or a gap, or leave several findings.
    Harms,
}

fn with_reasons(fix: Fix, reasons: Vec<String>) -> Fix {
    match (&fix.needs_review, reasons.first()) {
        (Some(own), Some(other)) => {
            Fix { needs_review: Some(format!("{own}; also, {other}")), ..fix }
        }
        (_, first) => fix.for_review_if(first),
    }
}

impl<'a> Trials<'a> {
    /// Returns the reasons why a person must decide on one of the fixes.
    fn try_together(&self, group: &[Proposal<'_>]) -> Result<Vec<String>, Failure> {
        let Checker { files, session, request, .. } = self.checker;
        let Some(first) = group.first() else { return Ok(Vec::new()) };
        let is_automatic = first.fix.needs_review.is_none();
        let fix = Fix {
            edits: group.iter().flat_map(|it| it.fix.edits.clone()).sorted().dedup().collect(),
            changes: group.iter().flat_map(|it| it.fix.changes.clone()).sorted().dedup().collect(),
            ..first.fix.clone()
        };
        let edited = edited(*files, &fix).ok_or(Failure::Harms)?;
        let patched = Overlay { top: &edited, base: *files };
        let patched = Session::with_cache(&patched, session.cache());
        // A fix that is applied without review must add no warning, whatever level was asked for.
        let level = if is_automatic { request.level.max(Severity::Warning) } else { request.level };
        let findings = group.iter().map(|it| it.finding).collect_vec();
        let is_own = |entry: &str| findings.iter().any(|it| it.entry == entry);
        // A person decides on the other kind, so the entries of its findings are enough.
        let mut callers = self.callers(&edited, is_automatic);
        callers.retain(|(entry, _)| is_automatic || is_own(entry));
        if let Some(unseen) =
            group.iter().find(|it| callers.iter().all(|caller| caller.0 != it.finding.entry))
        {
            return Err(Failure::Stays(unseen.place));
        }
        let others = self.other_findings(&findings, &fix.edits);
        let mut reasons = Vec::new();
        for (entry, scenario) in callers.into_iter().sorted_by_key(|it| !is_own(it.0)) {
            let moved = shifted(&scenario, &fix.edits);
            let after = self.check(&patched, (entry, &moved), level, &others);
            let own = group.iter().filter(|it| it.finding.entry == entry);
            match own.filter(|it| after.count(it.finding) > 0).at_most_one() {
                Ok(None) => {}
                Ok(Some(only)) => return Err(Failure::Stays(only.place)),
                Err(_) => return Err(Failure::Harms),
            }
            if !after.has_nothing_new_for(self.checker) {
                let check = || {
                    self.check(session, (entry, &scenario), level, &self.other_findings(&[], &[]))
                        .into()
                };
                let before = self
                    .checks_before
                    .borrow_mut()
                    .entry((entry, level))
                    .or_insert_with(check)
                    .clone();
                let lost_value = after.lost_value(&before);
                if after.is_worse_than(&before, self.checker)
                    || (is_automatic && lost_value.is_some())
                {
                    return Err(Failure::Harms);
                }
                reasons.extend(
                    lost_value.map(|name| format!("`{name}` may then be undefined in {entry}")),
                );
            }
            if is_automatic {
                let before = self.run_before(entry, &scenario);
                reasons.extend(
                    RunSummary::of(&patched, entry, &moved).losses_since(&before, &findings, entry),
                );
            }
            if group.len() > 1 && !reasons.is_empty() {
                break;
            }
        }
        Ok(reasons)
    }

    /// Whether the plain run of the finding's entry does all its work with this fix alone.
    fn loses_nothing(&self, Proposal { finding, fix, .. }: &Proposal<'_>) -> bool {
        let Checker { files, session, request, .. } = self.checker;
        let Some(edited) = edited(*files, fix) else { return false };
        let patched = Overlay { top: &edited, base: *files };
        let patched = Session::with_cache(&patched, session.cache());
        let after =
            RunSummary::of(&patched, &finding.entry, &shifted(&request.scenario, &fix.edits));
        let before = self.run_before(&finding.entry, &request.scenario);
        after.losses_since(&before, &[finding], &finding.entry).is_empty()
    }

    fn run_before(&self, entry: &str, scenario: &Scenario) -> Rc<RunSummary> {
        let run = || RunSummary::of(self.checker.session, entry, scenario).into();
        self.runs_before.borrow_mut().entry(entry.to_owned()).or_insert_with(run).clone()
    }

    /// The findings that the fixes are not for, at their places after the edits.
    fn other_findings(&self, fixed: &[&Finding], edits: &[Edit]) -> Places<'a> {
        let fixed: BTreeSet<_> = fixed.iter().map(|it| (&*it.rule, &*it.name, &it.at)).collect();
        let all = self.checker.proven.values().map(|it| &it.finding);
        let others = all.map(|it| (&*it.rule, &*it.name, &it.at)).filter(|it| !fixed.contains(it));
        let moved =
            |at: &Location| Location::new(at.file.clone(), shifted_line(&at.file, at.line, edits));
        others.map(|(rule, name, at)| (rule, name, moved(at))).collect()
    }

    /// The entries that read an edited file, each with the scenario to try it under.
    fn callers(&self, edited: &MemoryFiles, has_unchecked: bool) -> Vec<(&'a str, Scenario)> {
        let Checker { request, entries, .. } = self.checker;
        let checked =
            entries.iter().filter(|(_, read)| edited.iter().any(|(file, _)| read.contains(file)));
        // A condition can hide a part of a role from a plain run, so any file of the role counts.
        let unchecked = if has_unchecked { self.unchecked() } else { &[] };
        let unchecked = unchecked.iter().filter(|(_, read)| {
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
            let outermost = outermost(*files, &unread.clone().cloned().collect_vec());
            let run = |playbook: &'a String| {
                let trace = session.trace_by_kind(playbook, &Scenario::default()).ok()?;
                Some((playbook.as_str(), trace.files.into_iter().collect()))
            };
            unread.filter(|it| outermost.contains(it)).filter_map(run).collect()
        })
    }

    /// Proves only the findings that involve an edited file, and that are not `known`.
    fn check(
        &self,
        session: &Session<'_>,
        (entry, scenario): (&str, &Scenario),
        level: Severity,
        known: &Places<'_>,
    ) -> CheckSummary {
        let request = Request { scenario: scenario.clone(), level, ..self.checker.request.clone() };
        let is_in_focus = |finding: &Finding| {
            let mut places = finding.because.iter().map(|it| &it.at).chain([&finding.at]);
            places.any(|at| self.edited_files.contains(&at.file))
                && !known.contains(&(&*finding.rule, &*finding.name, finding.at.clone()))
        };
        let mut checker = Checker::new(session, &request, self.checker.sources);
        checker.state_trees.clone_from(&self.checker.state_trees);
        checker.is_in_focus = &is_in_focus;
        CheckSummary::of(checker, entry)
    }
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
        Some(format!("{file}:{}{host}", shifted_line(file, line.parse().ok()?, edits)))
    };
    let mut scenario = scenario.clone();
    for assumption in &mut scenario.assumptions {
        assumption.target = shift(&assumption.target).unwrap_or_else(|| assumption.target.clone());
    }
    scenario
}

fn shifted_line(file: &str, line: u32, edits: &[Edit]) -> u32 {
    let above = edits.iter().filter(|it| *it.at.file == *file && it.at.line + it.removed <= line);
    above.fold(line, |line, it| line + it.lines.len() as u32 - it.removed)
}
