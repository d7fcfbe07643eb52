//! Verifies fixes: applies their edits in memory, and checks the affected entries again.
//!
//! Each trial costs a large part of a check, so fixes are tried together. A group that fails is
//! halved.

mod callers;
mod edits;
mod summary;

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::Overlay;
use flushline_trace::{Location, Scenario};
use itertools::Itertools;

use super::checker::Checker;
use super::entries::Sources;
use super::states::StateTrees;
use super::{Edit, Finding, Fix, Request, Session, Severity, worker_pool};
use callers::Caller;
use edits::{edited, shifted, shifted_line};
use summary::{CheckSummary, Original, RunSummary};

/// The rule, the name and the place of a finding, whether it is proven or not.
pub(super) type Suspect = (String, Arc<str>, Location);

/// The data that all trials share. Their threads each have their own session.
struct Trials<'a> {
    request: &'a Request,
    sources: &'a Sources,
    state_trees: &'a StateTrees,
    original: Original<'a>,
    callers: Vec<Caller>,
    /// The files that any of the fixes edits. A trial looks for findings that involve them.
    edited_files: BTreeSet<Arc<str>>,
}

/// A finding with its proposed fix, and its place among all findings.
#[derive(Clone, Copy)]
struct Proposal<'p> {
    place: usize,
    finding: &'p Finding,
    fix: &'p Fix,
}

/// The result of a trial whose edits add no finding and no gap.
#[derive(Default)]
struct Verdict {
    /// The places of the findings that are still there.
    unfixed: Vec<usize>,
    /// Why a person must decide on one of the fixes.
    reasons: Vec<String>,
}

/// For each finding, its proposed fix if that is wanted and works: it removes the finding, and adds
/// no finding or gap. It needs review if a task or handler no longer runs. Only a fix that needs
/// review anyway may leave a variable unset.
pub(super) fn judge(
    checker: &Checker<'_>,
    proposed: &[(&Finding, Option<&Fix>)],
) -> Vec<Option<Fix>> {
    let Checker { request, session, pool, .. } = checker;
    let wanted = proposed.iter().enumerate().filter_map(|(place, &(finding, fix))| {
        let is_wanted = request.fixes_at.as_ref().is_none_or(|at| *at == finding.at)
            && (request.fixes_of.is_empty() || request.fixes_of.contains(&finding.rule));
        Some(Proposal { place, finding, fix: fix.filter(|_| is_wanted)? })
    });
    let wanted = wanted.collect_vec();
    let mut fixes = vec![None; proposed.len()];
    if wanted.is_empty() {
        return fixes;
    }
    let trials = Trials::new(checker, &wanted);
    // `--fix` applies only the first kind, so those must work without the others.
    let (automatic, reviewed): (Vec<_>, Vec<_>) = wanted.into_iter().partition(is_automatic);
    // One fix can make up for the harm of another, but a user may apply either one alone.
    let is_safe = worker_pool::map(*pool, session, &automatic, |session, proposal| {
        automatic.len() == 1 || trials.loses_nothing(session, proposal)
    });
    let mut open = vec![Vec::new(), reviewed];
    for (proposal, is_safe) in automatic.into_iter().zip(is_safe) {
        if is_safe { open[0].push(proposal) } else { open.push(vec![proposal]) }
    }
    open.retain(|group| !group.is_empty());
    while !open.is_empty() {
        let verdicts =
            worker_pool::map(*pool, session, &open, |session, it| trials.try_together(session, it));
        let tried = open.into_iter().zip(verdicts);
        open = tried.flat_map(|(group, verdict)| decide(group, verdict, &mut fixes)).collect();
    }
    fixes
}

fn is_automatic(proposal: &Proposal<'_>) -> bool {
    proposal.fix.needs_review.is_none()
}

/// Stores the fixes that a trial has settled. Returns the groups that need another trial.
fn decide<'p>(
    mut group: Vec<Proposal<'p>>,
    verdict: Option<Verdict>,
    fixes: &mut [Option<Fix>],
) -> Vec<Vec<Proposal<'p>>> {
    let halves = |group: &[Proposal<'p>]| match group {
        [] | [_] => Vec::new(),
        _ => group.chunks(group.len().div_ceil(2)).map(<[_]>::to_vec).collect(),
    };
    let Some(Verdict { unfixed, reasons }) = verdict else { return halves(&group) };
    if !reasons.is_empty() && group.len() > 1 {
        return halves(&group);
    }
    group.retain(|it| !unfixed.contains(&it.place));
    // The automatic fixes that are left must also work without the ones that are dropped.
    if !unfixed.is_empty() && group.iter().any(is_automatic) {
        return vec![group];
    }
    group.iter().for_each(|it| fixes[it.place] = Some(with_reason(it.fix, reasons.first())));
    Vec::new()
}

fn with_reason(fix: &Fix, reason: Option<&String>) -> Fix {
    match (&fix.needs_review, reason) {
        (Some(own), Some(other)) => {
            Fix { needs_review: Some(format!("{own}; also, {other}")), ..fix.clone() }
        }
        _ => fix.clone().for_review_if(reason),
    }
}

impl<'a> Trials<'a> {
    fn new(checker: &'a Checker<'a>, proposals: &[Proposal<'_>]) -> Self {
        let mut callers = Caller::checked_by(checker);
        if proposals.iter().any(is_automatic) {
            callers.extend(Caller::left_out_by(checker));
        }
        let edits = proposals.iter().flat_map(|it| &it.fix.edits);
        Self {
            request: checker.request,
            sources: checker.sources,
            state_trees: &checker.state_trees,
            original: Original::of(checker),
            callers,
            edited_files: edits.map(|it| it.at.file.clone()).collect(),
        }
    }

    /// Returns `None` if the edits overlap, or add a finding or a gap to a checked entry.
    fn try_together(&self, session: &Session<'_>, group: &[Proposal<'_>]) -> Option<Verdict> {
        let first = group.first()?;
        let is_automatic = is_automatic(first);
        let fix = Fix {
            edits: group.iter().flat_map(|it| it.fix.edits.clone()).sorted().dedup().collect(),
            changes: group.iter().flat_map(|it| it.fix.changes.clone()).sorted().dedup().collect(),
            ..first.fix.clone()
        };
        let edited = edited(session.files(), &fix)?;
        let patched = Overlay { top: &edited, base: session.files() };
        let patched = Session::with_cache(&patched, session.cache());
        // A fix that is applied without review must add no warning, whatever level was asked for.
        let level = self.request.level;
        let level = if is_automatic { level.max(Severity::Warning) } else { level };
        let findings = group.iter().map(|it| it.finding).collect_vec();
        let is_own = |caller: &Caller| findings.iter().any(|it| it.entry == caller.entry);
        // A person decides on the other kind, so the entries of its findings are enough.
        let callers = self.callers.iter().filter(|caller| {
            (is_automatic || is_own(caller)) && edited.iter().any(|it| caller.may_read(it.0))
        });
        let callers = callers.sorted_by_key(|it| !is_own(it)).collect_vec();
        let unseen =
            group.iter().filter(|it| callers.iter().all(|by| by.entry != it.finding.entry));
        let mut verdict =
            Verdict { unfixed: unseen.map(|it| it.place).collect(), reasons: Vec::new() };
        let known = self.known_suspects(&findings, &fix.edits);
        for caller in callers {
            let (entry, moved) = (&*caller.entry, shifted(&caller.scenario, &fix.edits));
            if caller.is_checked || self.request.applies_fixes {
                let mut after = self.check(&patched, (entry, &moved), level, &known);
                let own = group.iter().filter(|it| it.finding.entry == entry);
                let unfixed = own.filter(|it| after.count(it.finding) > 0).collect_vec();
                verdict.unfixed.extend(unfixed.iter().map(|it| it.place));
                unfixed.iter().for_each(|it| after.forget(it.finding));
                if !after.has_nothing_new_for(&self.original) {
                    let before = caller.checks[usize::from(!is_automatic)].get_or_init(|| {
                        let known = self.known_suspects(&[], &[]);
                        self.check(session, (entry, &caller.scenario), level, &known)
                    });
                    let lost_value = after.lost_value(before);
                    let is_worse = after.is_worse_than(before, &self.original);
                    if caller.is_checked && (is_worse || (is_automatic && lost_value.is_some())) {
                        return None;
                    }
                    // The user has not seen this playbook in the report, so the reason must name it.
                    let harm = || format!("it would add a finding or a gap in {entry}");
                    verdict.reasons.extend(is_worse.then(harm));
                    let undefined = |name| format!("`{name}` may then be undefined in {entry}");
                    verdict.reasons.extend(lost_value.map(undefined));
                }
            }
            if is_automatic {
                let (after, before) =
                    (RunSummary::of(&patched, entry, &moved), caller.run_before(session));
                verdict.reasons.extend(after.losses_since(before, &findings, entry));
            }
            let needs_another_trial = (is_automatic && !verdict.unfixed.is_empty())
                || (group.len() > 1 && !verdict.reasons.is_empty());
            if needs_another_trial {
                break;
            }
        }
        Some(verdict)
    }

    /// Whether the plain run of the finding's entry does all its work with this fix alone.
    fn loses_nothing(&self, session: &Session<'_>, proposal: &Proposal<'_>) -> bool {
        let Proposal { finding, fix, .. } = proposal;
        let caller = self.callers.iter().find(|it| it.entry == finding.entry);
        let (Some(caller), Some(edited)) = (caller, edited(session.files(), fix)) else {
            return false;
        };
        let patched = Overlay { top: &edited, base: session.files() };
        let patched = Session::with_cache(&patched, session.cache());
        let after = RunSummary::of(&patched, &caller.entry, &shifted(&caller.scenario, &fix.edits));
        after.losses_since(caller.run_before(session), &[finding], &caller.entry).is_empty()
    }

    /// What the check has suspected apart from the `fixed` findings, at the places after the edits.
    fn known_suspects(&self, fixed: &[&Finding], edits: &[Edit]) -> BTreeSet<Suspect> {
        let moved = |(rule, name, at): Suspect| {
            let line = shifted_line(&at.file, at.line, edits);
            (rule, name, Location::new(at.file, line))
        };
        self.original.suspects_other_than(fixed).map(moved).collect()
    }

    /// Proves only the findings that involve an edited file, and that are not `known`.
    fn check(
        &self,
        session: &Session<'_>,
        (entry, scenario): (&str, &Scenario),
        level: Severity,
        known: &BTreeSet<Suspect>,
    ) -> CheckSummary {
        let request = Request { scenario: scenario.clone(), level, ..self.request.clone() };
        let is_in_focus = |finding: &Finding| {
            let mut places = finding.because.iter().map(|it| &it.at).chain([&finding.at]);
            places.any(|at| self.edited_files.contains(&at.file))
                && !known.contains(&suspect(finding))
        };
        let mut checker = Checker::new(session, &request, self.sources);
        checker.state_trees.clone_from(self.state_trees);
        checker.is_in_focus = &is_in_focus;
        CheckSummary::of(checker, entry)
    }
}

pub(super) fn suspect(finding: &Finding) -> Suspect {
    (finding.rule.clone(), finding.name.clone(), finding.at.clone())
}
