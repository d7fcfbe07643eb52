//! Turns the files that Ansible refuses into findings.

use flushline_ansible::entry_kind;
use flushline_rules::{Policy, invalid_file};

use super::checker::Checker;
use super::{Finding, Severity};
use crate::{Gap, GapKind, Scenario, Trace, salt};

/// The finding for a gap that the check of `entry` has left, if a plain run shows the refusal too.
///
/// An exploration also loads files that no real run does, such as each file that an unknown name
/// could mean. So a refusal that no plain run confirms stays a gap.
pub(super) fn finding(checker: &Checker<'_>, gap: &Gap, entry: &str) -> Option<Finding> {
    if gap.kind != GapKind::InvalidFile || salt::is_entry(entry) {
        return None;
    }
    let severity = checker.level(invalid_file::RULE.name, Severity::Error)?;
    let mut scenario: Scenario = checker.request.scenario.clone();
    // A limit that matches no host aborts a run too, but through no fault of any file.
    scenario.limit = None;
    let is_runnable = entry_kind(checker.files, &gap.at.file).is_some();
    let shows_refusal = |trace: Trace| {
        trace.error.is_some_and(|error| error.at == gap.at)
            || (is_runnable && trace.gaps.iter().any(|it| it.kind == gap.kind && it.at == gap.at))
    };
    let mut entries = [entry].into_iter().chain(is_runnable.then_some(&*gap.at.file));
    let witness = entries
        .find(|entry| crate::trace(checker.files, entry, &scenario).is_ok_and(shows_refusal))?;
    Some(invalid_file::finding(&gap.to_note(), severity, witness, scenario))
}
