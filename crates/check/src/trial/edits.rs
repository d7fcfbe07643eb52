//! Applies a fix in memory, and moves line numbers along with its edits.

use flushline_source::yaml::change::differs_only_by;
use flushline_source::{Files, MemoryFiles};
use flushline_trace::Scenario;
use itertools::Itertools;

use crate::{Edit, Fix};

/// The files with the fix applied, or `None` if an automatic fix changes more than it declares.
pub(super) fn edited(files: &dyn Files, fix: &Fix) -> Option<MemoryFiles> {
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
pub(super) fn shifted(scenario: &Scenario, edits: &[Edit]) -> Scenario {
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

pub(super) fn shifted_line(file: &str, line: u32, edits: &[Edit]) -> u32 {
    let above = edits.iter().filter(|it| *it.at.file == *file && it.at.line + it.removed <= line);
    above.fold(line, |line, it| line + it.lines.len() as u32 - it.removed)
}
