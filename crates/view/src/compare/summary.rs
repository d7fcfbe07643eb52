//! A comparison for the playground: what is fixed, what is new, and each handler's fate.

use std::collections::HashSet;

use flushline_trace::{FateKind, Finding, Report, Severity};

use super::proof::Proof;
use super::{Change, ChangeKind, Diff, Failure, Ordered, Shift, compare_ordering};
use crate::hosts::on_hosts;
use crate::prose::{name, prose};
use crate::{Ending, Headline, Prose, Remark, Timeline, Tone, count, finding_title};

/// A run, with what a check of the same files has found.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub run: &'a Timeline,
    pub report: &'a Report,
    /// The lowest severity for which the findings are complete, or `None` if there is none yet.
    pub checked: Option<Severity>,
}

/// What the user has changed between two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edited {
    /// Only files, if anything.
    Files,
    /// The scenario, and perhaps files too.
    Scenario,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// The findings and the handlers that the later run shows to be fixed, each counted once.
    pub fixed: Vec<Remark>,
    /// The findings that are no longer reported, though the later run does not show a fix.
    pub unproven: Vec<Remark>,
    /// New errors and warnings, aborts, failures, and handlers that are now missed.
    pub new: Vec<Remark>,
    /// Fixing an error often uncovers a hint, so these do not count as new faults.
    pub new_hints: Vec<Remark>,
    /// The faults that were notes of another finding, and that are now findings of their own.
    pub remaining: Vec<Remark>,
    pub shifts: Vec<Shift>,
    /// How many other handlers have the same fate on both sides.
    pub unchanged: usize,
    /// The reasons why the counts may be incomplete.
    caveats: Vec<String>,
    /// The abort or the failure that the later run has and the earlier has not.
    new_stop: Option<Remark>,
}

impl Comparison {
    pub fn new(before: Version<'_>, after: Version<'_>, edited: Edited) -> Self {
        let diff = compare_ordering(("", before.run), ("", after.run), Ordered::Rows);
        let is_same_entry = diff.before.entry == diff.after.entry;
        let level = before.checked.min(after.checked).filter(|_| is_same_entry);
        let proof = Proof { before: before.run, after: after.run, edited };
        // An `ignore` comment also takes a finding away.
        let is_silenced = after.report.ignored > before.report.ignored;
        let (fixed, unproven): (Vec<_>, Vec<_>) =
            only_in(before, after, level).partition(|it| !is_silenced && proof.fixes(it));
        let was_noted =
            |it: &&Finding| before.report.findings.iter().any(|old| it.is_noted_in(old));
        let (remaining, added): (Vec<_>, Vec<_>) =
            only_in(after, before, level).partition(was_noted);
        let (hints, faults): (Vec<_>, Vec<_>) =
            added.into_iter().partition(|it| it.severity == Severity::Hint);

        // A finding that is gone has line numbers of the earlier files, so they are not shown.
        let title = |finding: &&Finding| Remark::new(finding_title(finding));
        let placed = |finding: &&Finding| title(finding).at(&finding.at);
        let mut comparison = Self {
            fixed: fixed.iter().map(title).collect(),
            unproven: unproven.iter().map(title).collect(),
            new: faults.iter().map(placed).collect(),
            new_hints: hints.iter().map(placed).collect(),
            remaining: remaining.iter().map(placed).collect(),
            unchanged: diff.unchanged,
            caveats: caveats(&diff, (before, after), level.is_some(), unproven.len()),
            ..Self::default()
        };
        comparison.add_stops(&diff, &faults);
        for handler in &diff.handlers {
            let shift = Shift::new(handler, before.run, after.run);
            let is_about_it = |found: &[&Finding]| found.iter().any(|it| it.name == handler.name);
            let missed = shift.earlier_lane.zip(shift.before.ending);
            let is_fixed = handler.changes.iter().any(is_improvement)
                && missed.is_some_and(|(lane, ending)| proof.runs_well(lane, ending));
            if is_fixed && !is_about_it(&fixed) {
                comparison.fixed.push(Remark::new(shift.sentence()));
            }
            if handler.changes.iter().any(is_regression) && !is_about_it(&faults) {
                comparison.new.push(Remark::new(shift.sentence()));
            }
            comparison.shifts.push(shift);
        }
        comparison
    }

    /// Adds a new abort and each new failure, unless a new finding or a handler already reports it.
    fn add_stops(&mut self, diff: &Diff, new_findings: &[&Finding]) {
        let old_abort = diff.before.error.as_ref().map(|it| &it.text);
        if let Some(abort) = diff.after.error.as_ref().filter(|it| Some(&it.text) != old_abort) {
            let stop = Remark::new(prose!["The run is aborted: ", &*abort.text]).at(&abort.at);
            if new_findings.iter().all(|finding| finding.at != abort.at) {
                self.new.push(stop.clone());
            }
            self.new_stop = Some(stop);
        }
        for Failure { step, hosts, .. } in diff.new_failures() {
            let on = on_hosts(&hosts, diff.hosts().len());
            let stop = Remark::new(prose![name(&step.name), " fails", on]).at(&step.at);
            if diff.handlers.iter().all(|handler| handler.at.as_ref() != Some(&step.at)) {
                self.new.push(stop.clone());
            }
            self.new_stop.get_or_insert(stop);
        }
    }

    pub fn headline(&self) -> Headline {
        let tone = match (self.fixed.len(), self.new.len()) {
            (1.., 0) if self.caveats.is_empty() && self.new_stop.is_none() => {
                Tone::Handler(Ending::Ran)
            }
            (_, 0) => Tone::NothingNotified,
            _ => Tone::Finding(Severity::Error),
        };
        let stop = self.new_stop.as_ref().map(|stop| prose![stop.text.clone(), ". "]);
        let caveats: String = self.caveats.iter().map(|caveat| format!(" {caveat}")).collect();
        Headline {
            tone,
            undecided: false,
            title: format!("{} fixed, {} new", self.fixed.len(), self.new.len()).into(),
            detail: prose![stop, self.describe_shifts(), caveats],
            at: None,
        }
    }

    fn describe_shifts(&self) -> Prose {
        match &self.shifts[..] {
            [] => prose!["No handler's fate or order differs from the baseline's."],
            [only] => prose![only.sentence(), "."],
            [first, rest @ ..] => {
                let verb = if rest.len() == 1 { "differs" } else { "differ" };
                let others = count(rest.len(), "other handler");
                prose![first.sentence(), format!(". {others} {verb} too.")]
            }
        }
    }
}

/// The reasons why the counts do not prove that everything is fine.
fn caveats(
    diff: &Diff,
    (before, after): (Version<'_>, Version<'_>),
    has_findings: bool,
    unproven: usize,
) -> Vec<String> {
    let mut changes = diff.handlers.iter().flat_map(|handler| &handler.changes);
    let stops_a_handler = changes.any(|change| {
        change.kind == ChangeKind::NoLongerNotified && fates(change).0 == Some(FateKind::Ran)
    });
    let is_same_entry = diff.before.entry == diff.after.entry;
    let has_gaps = diff.after.gaps.iter().chain(&after.report.gaps).any(|gap| gap.hides_tasks);
    let unproven_caveat = format!(
        "This run does not show a fix for {} that the check no longer reports.",
        count(unproven, "finding")
    );
    let caveats = [
        (unproven > 0, &*unproven_caveat),
        (stops_a_handler, "A handler that ran before is no longer notified."),
        (
            has_new_stale(before.run, after.run),
            "A service may now be left stale that was not before.",
        ),
        (diff.before.error.is_some() && diff.after.error.is_some(), "Both runs are aborted."),
        (has_gaps, "Parts of the project could not be checked."),
        (!is_same_entry, "The playbooks differ, so findings are not compared."),
        (is_same_entry && !has_findings, "A check has not finished, so findings are not compared."),
    ];
    caveats.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect()
}

fn has_new_stale(before: &Timeline, after: &Timeline) -> bool {
    let known: HashSet<_> = before.trace().stale.iter().map(|it| (&it.unit, &it.host)).collect();
    after.trace().stale.iter().any(|it| !known.contains(&(&it.unit, &it.host)))
}

/// The findings of `one` that `other` lacks. Line numbers are ignored, because edits move them.
fn only_in<'a>(
    one: Version<'a>,
    other: Version<'a>,
    level: Option<Severity>,
) -> impl Iterator<Item = &'a Finding> {
    let mut others: Vec<_> = other.report.findings.iter().collect();
    let mut is_matched = move |it: &Finding| {
        let key = (&it.rule, &it.name, &it.at.file);
        let twin = others.iter().position(|twin| (&twin.rule, &twin.name, &twin.at.file) == key);
        twin.map(|index| others.swap_remove(index)).is_some()
    };
    one.report.findings.iter().filter(move |it| Some(it.severity) <= level && !is_matched(it))
}

fn fates(change: &Change) -> (Option<FateKind>, Option<FateKind>) {
    (change.before.as_ref().map(|it| it.fate), change.after.as_ref().map(|it| it.fate))
}

fn is_improvement(change: &Change) -> bool {
    matches!(fates(change), (Some(old), Some(new)) if old >= FateKind::Skipped && new < FateKind::Pending)
}

fn is_regression(change: &Change) -> bool {
    match fates(change) {
        _ if change.kind == ChangeKind::Unreached => false,
        (Some(old), Some(new)) => old < FateKind::Pending && new >= FateKind::Skipped,
        (None, new) => new > Some(FateKind::Skipped),
        (Some(_), None) => false,
    }
}
