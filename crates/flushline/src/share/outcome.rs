//! What a project answers, in terms that neither a cut nor a mask changes.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::draft::{Draft, MASK, Replica, Role};
use super::gather::{self, Watched};
use super::rename::Spot;
use super::search::Budget;
use super::vocabulary::{among, names_in};
use crate::check::{Finding, Report};
use crate::{Error, Event, Location, Scenario, Trace};

/// Up to this much work, the size of a project and of its run say what a replay costs.
const USUAL_WORK: u32 = 2_000;

/// Whether two findings have one rule, level, name and cause chain. Their words may differ.
pub(super) fn is_same_finding(
    old: &Finding,
    new: &Finding,
    draft: &Draft,
    replica: &Replica,
) -> bool {
    (&old.rule, old.severity) == (&new.rule, new.severity)
        && (old.name == new.name || draft.renames.apply(&old.name, Spot::Value) == *new.name)
        && (new.by_default || !old.by_default)
        && asks_no_more(old, &new.scenario, &replica.setup.scenario, draft)
        && replica.has_moved(&old.at, &new.at)
        && pairwise(&old.because, &new.because, |old, new| replica.has_moved(&old.at, &new.at))
}

/// Whether the new witness, beyond its `base`, steers nothing of the chain that the old one left
/// alone. If it did, an override would stand in for a definition that is part of the story.
fn asks_no_more(old: &Finding, new: &Scenario, base: &Scenario, draft: &Draft) -> bool {
    let known: IndexSet<&str> = levers(&old.scenario).chain(levers(base)).collect();
    let is_in_chain =
        |name| old.because.iter().any(|link| names_in(&link.text).any(|it| it == name));
    let is_defined =
        |name| draft.parts.iter().any(|it| it.role == Role::Variable && it.name() == name);
    new.assumptions.len() <= old.scenario.assumptions.len()
        && (old.scenario.no_inventory || !new.no_inventory)
        && levers(new).all(|it| known.contains(it) || !is_in_chain(it) || !is_defined(it))
}

/// The names in the overrides and the given conditions.
pub(super) fn levers(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let names = scenario.extra_vars.iter().chain(&scenario.givens).flat_map(|it| names_in(it));
    names.filter(|it| !among(it, "and in is not or") && !it.starts_with(MASK))
}

pub(super) fn are_same_findings(
    old: &[Finding],
    new: &[Finding],
    draft: &Draft,
    replica: &Replica,
) -> bool {
    let is_kept = |old| new.iter().any(|new| is_same_finding(old, new, draft, replica));
    old.len() == new.len() && old.iter().all(is_kept)
}

/// Whether each host takes the same steps with the same results, and each notification has the
/// same fate. `with_targets`, effects must also be on the same files and services.
pub(super) fn is_same_run(old: &Trace, new: &Trace, replica: &Replica, with_targets: bool) -> bool {
    let host = |trace: &Trace, name: &Option<Arc<str>>| {
        trace.hosts.iter().position(|it| Some(it) == name.as_ref())
    };
    let is_same_event = |a: &Event, b: &Event| {
        (a.kind, a.status, a.guard.is_some()) == (b.kind, b.status, b.guard.is_some())
            && host(old, &a.host) == host(new, &b.host)
            && replica.has_moved(&a.at, &b.at)
            && pairwise(&a.fates, &b.fates, |a, b| (a.fate, a.event) == (b.fate, b.event))
            && pairwise(&a.units, &b.units, |a, b| a.state == b.state)
            && pairwise(&a.effects, &b.effects, |a, b| {
                a.effect == b.effect && (!with_targets || a.target == b.target)
            })
    };
    (old.outcome, &old.engine.version) == (new.outcome, &new.engine.version)
        && old.gaps.len() >= new.gaps.len()
        && old.stale.len() == new.stale.len()
        && pairwise(old.error.as_slice(), new.error.as_slice(), |a, b| {
            // A mask can mend broken YAML into something that is refused for another reason.
            a.text.starts_with("invalid YAML") == b.text.starts_with("invalid YAML")
                && replica.has_moved(&a.at, &b.at)
        })
        && pairwise(&old.events, &new.events, is_same_event)
}

fn pairwise<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
}

impl Replica {
    pub(super) fn size(&self) -> usize {
        const PER_FILE: usize = 50;
        self.files.iter().map(|(_, text)| text.len() + PER_FILE).sum()
    }

    pub(super) fn trace(&self, budget: &mut Budget) -> Result<Trace, Error> {
        self.trace_in(&self.setup.scenario, budget)
    }

    pub(super) fn trace_in(
        &self,
        scenario: &Scenario,
        budget: &mut Budget,
    ) -> Result<Trace, Error> {
        budget.spend(100 + self.size() / 20);
        let (trace, effort) = crate::trace_with_effort(&self.files, &self.setup.entry, scenario)?;
        budget.spend(4 * trace.events.len().max(effort.work.saturating_sub(USUAL_WORK) as usize));
        Ok(trace)
    }

    pub(super) fn check(
        &self,
        only: Option<&str>,
        hosts: usize,
        budget: &mut Budget,
    ) -> Result<Report, Error> {
        let report = gather::check(&self.files, &self.files, &self.setup, only);
        let steps = report.as_ref().map_or(0, |it| it.read.tasks * hosts);
        budget.spend(100 + (self.size() + steps * 20) / if only.is_some() { 3 } else { 1 });
        report
    }

    /// The files that an exploration loads.
    pub(super) fn files_loaded(&self, budget: &mut Budget) -> IndexMap<String, bool> {
        let watched = Watched::new(&self.files);
        budget.spend(self.size() / 5);
        // If it cannot be checked, the judge refuses whatever is guessed from this.
        _ = gather::check(&self.files, &watched, &self.setup, Some(""));
        watched.into_used()
    }

    /// Puts the answers of this replica in terms of the lines of the project.
    pub(super) fn trace_back(&self, trace: &mut Trace, findings: &mut [Finding]) {
        let chains = findings
            .iter_mut()
            .flat_map(|it| it.because.iter_mut().map(|it| &mut it.at).chain([&mut it.at]));
        let events = trace.events.iter_mut().map(|it| &mut it.at);
        let places = chains.chain(events).chain(trace.error.iter_mut().map(|it| &mut it.at));
        places.for_each(|at: &mut Location| *at = self.origin(at));
    }
}
