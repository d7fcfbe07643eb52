//! Tries a fix: makes its edits in memory, and checks again whatever reads the edited files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use flushline_order::distinct;
use flushline_source::Overlay;
use flushline_trace::Reads;

use super::checker::Checker;
use super::{Edit, Finding, Fix, Request, Severity};
use crate::{Files, MemoryFiles, Scenario};

pub(super) struct Trials<'a> {
    checker: &'a Checker<'a>,
    /// How each entry stands with no fix.
    before: RefCell<BTreeMap<(&'a str, Severity), Rc<Tally>>>,
}

/// What a check of one entry says, without the line numbers that an edit moves.
#[derive(Default)]
struct Tally {
    findings: BTreeMap<(String, Arc<str>, Arc<str>), usize>,
    gaps: usize,
    reads: Reads,
}

impl<'a> Trials<'a> {
    pub(super) fn new(checker: &'a Checker<'a>) -> Self {
        Self { checker, before: RefCell::default() }
    }

    /// Whether the finding goes, and nothing comes: no finding, no gap, and no variable that loses its value.
    pub(super) fn passes(&self, finding: &Finding, fix: &Fix) -> bool {
        let Checker { files, request, entries, .. } = self.checker;
        let Some(edited) = edited(*files, &fix.edits) else { return false };
        let patched = Overlay { top: &edited, base: *files };
        let level = request.level.max(Severity::Warning);
        let (scenario, key) = (shifted(&request.scenario, &fix.edits), key(finding));
        let affected =
            entries.iter().filter(|(_, read)| edited.iter().any(|file| read.contains(file.0)));
        let mut has_gone = false;
        for (entry, _) in affected {
            let before = self
                .before
                .borrow_mut()
                .entry((entry, level))
                .or_insert_with(|| self.tally(*files, entry, &request.scenario, level).into())
                .clone();
            let after = self.tally(&patched, entry, &scenario, level);
            let count = |tally: &Tally, key| tally.findings.get(key).copied().unwrap_or(0);
            if after.findings.iter().any(|(key, now)| *now > count(&before, key))
                || after.gaps > before.gaps
                || after
                    .reads
                    .difference(&before.reads)
                    .any(|it| !it.1 && before.reads.contains(&(it.0.clone(), true)))
            {
                return false;
            }
            has_gone |= *entry == finding.entry && count(&after, &key) < count(&before, &key);
        }
        has_gone
    }

    fn tally(&self, files: &dyn Files, entry: &str, scenario: &Scenario, level: Severity) -> Tally {
        let request = Request { scenario: scenario.clone(), level, ..self.checker.request.clone() };
        let mut checker = Checker::new(files, &request, self.checker.sources);
        #[cfg(feature = "salt")]
        checker.surveys.clone_from(&self.checker.surveys);
        if checker.examine(entry, &mut |_| {}).is_err() {
            return Tally { gaps: usize::MAX, ..Tally::default() };
        }
        let mut findings = BTreeMap::new();
        checker.proven.values().for_each(|it| *findings.entry(key(&it.finding)).or_default() += 1);
        Tally { findings, gaps: checker.gaps.len(), reads: checker.reads }
    }
}

fn key(finding: &Finding) -> (String, Arc<str>, Arc<str>) {
    (finding.rule.clone(), finding.at.file.clone(), finding.name.clone())
}

fn edited(files: &dyn Files, edits: &[Edit]) -> Option<MemoryFiles> {
    let paths = distinct(edits.iter().map(|edit| &*edit.at.file));
    let edit = |path: &str| {
        Edit::apply(&files.read(path).ok()?, edits.iter().filter(|it| *it.at.file == *path))
    };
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
