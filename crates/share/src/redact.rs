//! Writes a project tree with stand-ins, and verifies that the copy gives the same results.

use std::collections::BTreeSet;

use flushline_check::{Finding, Severity};
use flushline_source::Files;
use flushline_trace::{Error, Location, Trace};
use flushline_view::Setup;

use super::outcome::{Departure, departure, is_counterpart};
use super::settle::{OTHER_COURSE, OTHER_RESULT, refusal, settle};
use super::stand_ins::StandIns;
use super::tree::{ProjectTree, Purpose, RenderedProject};
use super::{Warning, gather, hosts};

/// The trace and the findings of a project under one setup.
pub(super) struct RunResults {
    pub(super) trace: Trace,
    /// Set only if a second run is shared.
    pub(super) second_run: Option<Trace>,
    /// The findings of all levels.
    pub(super) findings: Vec<Finding>,
    /// The index of the finding that is to be shared.
    pub(super) asked: Option<usize>,
}

impl RunResults {
    pub(super) fn of(files: &dyn Files, setup: &Setup, again: bool) -> Result<Self, Error> {
        let trace = flushline_check::trace(files, &setup.entry, &setup.scenario)?;
        Self::after(trace, files, setup, again)
    }

    fn after(trace: Trace, files: &dyn Files, setup: &Setup, again: bool) -> Result<Self, Error> {
        let retry = again
            .then(|| flushline_plan::again::again(files, &setup.entry, &setup.scenario))
            .transpose()?;
        let findings = gather::check(files, files, setup, None)?.findings;
        Ok(Self { trace, second_run: retry.map(|it| it.trace), findings, asked: None })
    }
}

/// The redacted copy, its results, and how they map to the original.
pub(super) struct Redacted {
    pub(super) rendered: RenderedProject,
    pub(super) answer: RunResults,
    /// For each finding of the copy, the corresponding finding in the project.
    pub(super) originals: Vec<Option<Finding>>,
    /// Each host that has another name in the copy, with that name.
    pub(super) hosts: Vec<(String, String)>,
    pub(super) warnings: Vec<Warning>,
}

/// `tree` is built from `files` and `setup`, whose results are `real`. A copy that `is_cut_down`
/// needs to reproduce only the requested finding.
pub(super) fn redact(
    tree: &mut ProjectTree,
    stand_ins: &StandIns,
    files: &dyn Files,
    setup: &Setup,
    real: &RunResults,
    is_cut_down: bool,
) -> Result<Redacted, Error> {
    prepare(tree, stand_ins);
    let replay = |tree: &mut ProjectTree| {
        let (rendered, trace) = settle(tree, stand_ins, &real.trace, None)?;
        let answer =
            RunResults::after(trace, &rendered.files, &rendered.setup, real.second_run.is_some());
        let answer = answer.map_err(|_| refusal(None, "it could not be checked"))?;
        let pairing = Pairing::new(&real.findings, &answer.findings, &rendered);
        Ok::<_, Error>((rendered, answer, pairing))
    };
    let (mut rendered, mut answer, mut pairing) = replay(tree)?;

    // A finding may depend on a condition that only its witness reaches.
    let settled = tree.settled.len();
    for finding in pairing.lost(&real.findings).filter(|it| !it.entry.is_empty()) {
        if let Ok(witness) = flushline_check::trace(files, &setup.entry, &finding.scenario) {
            _ = settle(tree, stand_ins, &witness, Some(&finding.scenario));
        }
    }
    if tree.settled.len() > settled {
        (rendered, answer, pairing) = replay(tree)?;
    }

    if let Some((real, copy)) = real.second_run.as_ref().zip(answer.second_run.as_ref()) {
        match departure(real, copy, &rendered) {
            Some(Departure::Course(at)) => return Err(refusal(at, OTHER_COURSE)),
            Some(Departure::Result { real, .. }) => {
                return Err(refusal(Some(&real.at), OTHER_RESULT));
            }
            None => {}
        }
    }
    if let Some(asked) = real.asked {
        let lost = || refusal(Some(&real.findings[asked].at), "it would not have this finding");
        answer.asked = Some(pairing.0[asked].ok_or_else(lost)?);
    }
    let mut warnings = settled_warnings(tree, &rendered);
    if !is_cut_down {
        let lost = pairing.lost(&real.findings).map(|it| (it, it.at.clone(), "lacks"));
        let gained =
            pairing.gained(&answer.findings).map(|it| (it, rendered.origin(&it.at), "adds"));
        for (Finding { rule, severity, .. }, at, verb) in lost.chain(gained) {
            let difference = format!("the copy {verb} the {severity} {rule}");
            if *severity != Severity::Hint {
                return Err(refusal(Some(&at), &difference));
            }
            warnings.push(Warning { at: None, text: format!("{difference} of {at}") });
        }
    }
    let hosts = real.trace.hosts.iter().zip(&answer.trace.hosts).filter(|(old, new)| old != new);
    let hosts = hosts.map(|(old, new)| (old.to_string(), new.to_string())).collect();
    let original =
        |index| Some(real.findings[pairing.0.iter().position(|it| *it == Some(index))?].clone());
    let originals = (0..answer.findings.len()).map(original).collect();
    Ok(Redacted { rendered, answer, originals, hosts, warnings })
}

/// Cuts the settings that no run uses, and makes the host patterns match the stand-ins.
pub(super) fn prepare(tree: &mut ProjectTree, stand_ins: &StandIns) {
    tree.parts.iter_mut().for_each(|part| part.is_cut = part.role == Purpose::Dropped);
    hosts::spell_out_patterns(tree, stand_ins);
}

fn settled_warnings(tree: &ProjectTree, rendered: &RenderedProject) -> Vec<Warning> {
    let warning = |id: &usize| {
        let at = rendered.destination(&Location::new(tree.path(*id)?, tree.parts[*id].lines[0]));
        let text =
            "this depends on the exact text of a value, so the copy replaces it with its result";
        Some(Warning { at, text: text.to_owned() })
    };
    let mut warnings: Vec<Warning> = tree.settled.iter().filter_map(warning).collect();
    warnings.dedup();
    warnings
}

/// For each finding of the project, the index of its counterpart in the copy.
struct Pairing(Vec<Option<usize>>);

impl Pairing {
    fn new(real: &[Finding], copy: &[Finding], rendered: &RenderedProject) -> Self {
        let mut free: BTreeSet<usize> = (0..copy.len()).collect();
        let pair = |finding: &Finding| {
            let index = *free.iter().find(|it| is_counterpart(finding, &copy[**it], rendered))?;
            free.take(&index)
        };
        Self(real.iter().map(pair).collect())
    }

    fn lost<'a>(&self, real: &'a [Finding]) -> impl Iterator<Item = &'a Finding> {
        real.iter().zip(&self.0).filter(|it| it.1.is_none()).map(|it| it.0)
    }

    fn gained<'a>(&self, copy: &'a [Finding]) -> impl Iterator<Item = &'a Finding> {
        copy.iter().enumerate().filter(|it| !self.0.contains(&Some(it.0))).map(|it| it.1)
    }
}
