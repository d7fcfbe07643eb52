//! Groups the candidates by their cause, and proves the best one of a group.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use flushline_source::{Location, Note};
use flushline_trace::{Finding, Gap, GapKind, Scenario, ScenarioPatch, SymbolicTrace, Trace};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Analyzer, per_host};
use crate::candidate::{Candidate, Cause};
use crate::witness::{
    Replayer, Witness, guess, isolate, notifiers_among_many_aborts, steer, unavoidable_aborts,
};
use crate::{Proven, Rank, Rule};

/// A task can have candidates on many hosts and in many batches. Only the best are replayed.
const MAX_ATTEMPTS_PER_TASK: usize = 3;
/// With more hosts than this, a problem of one host is replayed with `--limit`, which is much faster.
const MAX_HOSTS_WITHOUT_LIMIT: usize = 8;
const MAX_ALSO_NOTES: usize = 4;

/// The candidates with one cause. The flag in `key` is set if an `ignore` comment covers them.
pub(crate) struct CandidateGroup {
    rule: &'static Rule,
    pub(crate) key: (Cause, bool),
    candidates: Vec<RankedCandidate>,
}

struct RankedCandidate {
    candidate: Candidate,
    patch: ScenarioPatch,
    /// How many plays a replay must run to show the problem. `None` means all.
    plays: Option<usize>,
    /// What its replays are likely to add to the scenario patch.
    guess: Option<ScenarioPatch>,
    /// In a run with many aborting notifications, the patch that stops other tasks from notifying.
    isolation: Option<ScenarioPatch>,
}

impl CandidateGroup {
    pub(super) fn rank(&self) -> Option<Rank> {
        self.candidates.first().map(RankedCandidate::rank)
    }

    pub(super) fn is_about_refusal(&self) -> bool {
        self.candidates.iter().any(|it| it.candidate.is_refusal)
    }

    /// Whether its candidates involve no other places than these.
    pub(super) fn lies_within(&self, places: &BTreeSet<Location>) -> bool {
        self.candidates.iter().all(|RankedCandidate { candidate, .. }| {
            let notes = candidate.finding.because.iter().map(|it| &it.at);
            notes.chain(&candidate.fingerprint).all(|at| places.contains(at))
        })
    }

    /// The gap that is left when its candidates are neither proven nor ruled out.
    pub(super) fn given_up(&self, why: &str) -> Option<Gap> {
        let at = &self.candidates.first().filter(|_| !self.key.1)?.candidate.finding.at;
        let text = format!("a possible {} finding was not replayed, because {why}", self.rule.name);
        Some(Gap::new(GapKind::Limit, at.note(text)).hiding_tasks())
    }

    /// Fills the replayer's cache with the runs that the proof will probably need.
    pub(crate) fn preview(&self, replayer: &Replayer<'_>, base: &Scenario) {
        for first in self.candidates.iter().take(1) {
            replayer.witness(self.rule, &first.candidate, &first.limited(base), None, first.plays);
        }
    }
}

impl Analyzer<'_> {
    /// Groups candidates by cause. The groups, and the candidates in each, are sorted by rank.
    pub(crate) fn by_cause(
        &self,
        rule: &'static Rule,
        mut candidates: Vec<Candidate>,
        exploration: &SymbolicTrace,
    ) -> Vec<CandidateGroup> {
        per_host::unite_causes(&mut candidates, exploration);
        let (mut by_cause, aborts) =
            (IndexMap::<_, Vec<RankedCandidate>>::new(), unavoidable_aborts(exploration));
        let notifiers = OnceCell::new();
        let Trace { hosts, crowds, .. } = &exploration.trace;
        let in_crowds: usize = crowds.iter().map(|it| it.len() - 1).sum();
        let has_many_hosts = hosts.len() + in_crowds > MAX_HOSTS_WITHOUT_LIMIT;
        for mut candidate in candidates {
            if self.policy.reports_each_task() {
                candidate.cause.task = Some(candidate.finding.at.clone());
            }
            let Finding { rule, severity, at, .. } = &candidate.finding;
            let level = self.policy.level(rule, *severity).filter(|_| !self.policy.excludes(at));
            let patch = level.and_then(|_| steer(&candidate, &aborts, exploration));
            let (Some(level), Some(patch)) = (level, patch) else { continue };
            let key = (candidate.cause.clone(), self.policy.ignores(rule, at));
            if self.policy.is_unwanted(self.entry, &candidate.finding, level) {
                continue;
            }
            candidate.finding.severity = level;
            candidate.host.take_if(|_| !has_many_hosts);
            let plays = candidate.settled_with.and_then(|event| exploration.plays_through(event));
            let notifiers = notifiers.get_or_init(|| notifiers_among_many_aborts(exploration));
            by_cause.entry(key).or_default().push(RankedCandidate {
                isolation: isolate(&candidate, notifiers),
                candidate,
                patch,
                plays,
                guess: None,
            });
        }
        for candidates in by_cause.values_mut() {
            candidates.sort_by_key(RankedCandidate::rank);
            if let Some(first) = candidates.first_mut().filter(|it| it.patch.departs()) {
                first.guess = Some(guess(&first.candidate, exploration));
            }
        }
        let groups =
            by_cause.into_iter().map(|(key, candidates)| CandidateGroup { rule, key, candidates });
        groups.sorted_by_key(CandidateGroup::rank).collect()
    }

    pub(crate) fn prove(
        &self,
        replayer: &Replayer<'_>,
        group: &CandidateGroup,
        base: &Scenario,
    ) -> Option<Proven> {
        let (rule, candidates, is_ignored) = (group.rule, &group.candidates, group.key.1);
        let mut tried = IndexSet::new();
        let distinct = candidates
            .iter()
            .filter(|it| tried.insert((&it.candidate.fingerprint, &it.patch.extra_vars)));
        let news = distinct
            .take_while(|it| !self.policy.knows(&it.candidate.cause, is_ignored, it.rank()));
        let mut attempts = IndexMap::<&Location, usize>::new();
        let mut news = news.filter(|it| {
            let made = attempts.entry(&it.candidate.finding.at).or_default();
            *made += 1;
            *made <= MAX_ATTEMPTS_PER_TASK
        });
        let (chosen, patch, witness) = news.find_map(|it| {
            // A value computed from a default can seem to need an override, so try without one.
            let plain = (it.patch.departs() && !it.patch.is_required).then(ScenarioPatch::default);
            // A replay may reach the same lines only in a later play.
            let alike = candidates
                .iter()
                .filter(|other| other.candidate.fingerprint == it.candidate.fingerprint);
            let most = alike.map(|it| it.plays).max_by_key(|plays| plays.unwrap_or(usize::MAX));
            let base = &it.limited(base);
            let lengths = [Some(it.plays), most.filter(|most| *most != it.plays)];
            plain.into_iter().chain([it.patch.clone()]).find_map(|patch| {
                let isolated = it.isolation.iter().map(|isolation| isolation.applied_to(base));
                let witness = isolated.chain([base.clone()]).find_map(|start| {
                    let scenario = patch.applied_to(&start);
                    let guess = it.guess.as_ref().filter(|_| patch.departs());
                    let mut lengths = lengths.into_iter().flatten();
                    lengths.find_map(|plays| {
                        replayer.witness(rule, &it.candidate, &scenario, guess, plays)
                    })
                })?;
                Some((it, patch, witness))
            })
        })?;
        Some(Proven {
            cause: chosen.candidate.cause.clone(),
            finding: self.finding(&chosen.candidate, base, &patch, witness, candidates),
            rank: chosen.rank(),
            is_ignored,
            proposal: chosen
                .candidate
                .proposal(candidates.iter().map(|it| &it.candidate), self.project),
            piece: 0,
        })
    }

    fn finding(
        &self,
        candidate: &Candidate,
        base: &Scenario,
        patch: &ScenarioPatch,
        witness: Witness,
        candidates: &[RankedCandidate],
    ) -> Finding {
        let mut finding = candidate.finding.clone();
        if candidate.is_worded_by_replay {
            finding = Finding::clone(&witness.seen.finding);
            finding.severity = candidate.finding.severity;
        }
        // The replay knows the values that the exploration left open.
        for (link, seen) in finding.because.iter_mut().zip(&witness.seen.finding.because) {
            if link.at == seen.at && candidate.fingerprint.contains(&link.at) {
                link.clone_from(seen);
            }
        }
        let asides = candidates.iter().filter_map(|it| it.candidate.also_seen.as_ref());
        let asides: IndexSet<&Note> =
            asides.filter(|it| Some(*it) != candidate.also_seen.as_ref()).collect();
        finding.also.extend(asides.into_iter().take(MAX_ALSO_NOTES).cloned());
        let is_plain = base.extra_vars.is_empty()
            && base.assumptions.is_empty()
            && base.tags.is_empty()
            && base.skip_tags.is_empty();
        finding.by_default =
            is_plain && !candidate.needs.iter().chain([patch]).any(ScenarioPatch::departs);
        finding.entry = self.entry.to_owned();
        finding.replay = [vec![finding.entry.clone()], witness.scenario.arguments()].concat();
        finding.scenario = witness.scenario;
        finding
    }
}

impl RankedCandidate {
    fn limited(&self, base: &Scenario) -> Scenario {
        let mut limited = base.clone();
        limited.limit = self.candidate.host.as_deref().map(String::from).or(limited.limit);
        limited
    }

    fn rank(&self) -> Rank {
        let Candidate { finding, affects_service, .. } = &self.candidate;
        Rank {
            severity: finding.severity,
            spares_services: !affects_service,
            cost: self.patch.cost,
        }
    }
}
