//! Compares the results of a project and its copy, ignoring moved lines and stand-ins.

use std::sync::Arc;

use flushline_check::{Finding, Report};
use flushline_source::words::{among, names_in};
use flushline_trace::{Error, Event, Location, Scenario, Trace};
use indexmap::{IndexMap, IndexSet};

use super::gather::{self, Watched};
use super::search::Budget;
use super::tree::{ProjectTree, Purpose, RenderedProject};

/// Up to this much work, the cost of a replay is estimated from its size and its events.
const USUAL_WORK: u32 = 2_000;

/// Whether two findings have one rule, level, name and cause chain. Their words may differ.
pub(super) fn is_same_finding(
    old: &Finding,
    new: &Finding,
    tree: &ProjectTree,
    rendered: &RenderedProject,
) -> bool {
    (&old.rule, old.severity) == (&new.rule, new.severity)
        && old.name == new.name
        && (new.by_default || !old.by_default)
        && asks_no_more(old, &new.scenario, &rendered.setup.scenario, tree)
        && rendered.has_moved(&old.at, &new.at)
        && pairwise(&old.because, &new.because, |old, new| rendered.has_moved(&old.at, &new.at))
}

/// Whether the new witness overrides no variable of the chain beyond the old witness and `base`.
/// Such an override would replace a definition that the reader needs to see.
fn asks_no_more(old: &Finding, new: &Scenario, base: &Scenario, tree: &ProjectTree) -> bool {
    let known: IndexSet<&str> =
        overridden_names(&old.scenario).chain(overridden_names(base)).collect();
    let is_in_chain =
        |name| old.because.iter().any(|link| names_in(&link.text).any(|it| it == name));
    let is_defined =
        |name| tree.parts.iter().any(|it| it.role == Purpose::Variable && it.name() == name);
    new.assumptions.len() <= old.scenario.assumptions.len()
        && (old.scenario.no_inventory || !new.no_inventory)
        && overridden_names(new).all(|it| known.contains(it) || !is_in_chain(it) || !is_defined(it))
}

/// The names in the overrides and the given conditions.
pub(super) fn overridden_names(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let names = scenario.extra_vars.iter().chain(&scenario.givens).flat_map(|it| names_in(it));
    names.filter(|it| !among(it, "and in is not or"))
}

/// Whether `new` is what `old` has become in a redacted copy, whose names may be stand-ins.
pub(super) fn is_counterpart(old: &Finding, new: &Finding, copy: &RenderedProject) -> bool {
    (&old.rule, old.severity, old.by_default) == (&new.rule, new.severity, new.by_default)
        && copy.has_moved(&old.at, &new.at)
}

/// The first point at which the run of a copy differs from the real run.
pub(super) enum Departure<'a> {
    /// A host reaches the same step in both runs, but gets a different result.
    Result { real: &'a Event, copy: &'a Event },
    /// The runs have different steps, fates or stale services.
    Course(Option<&'a Location>),
}

/// Returns `None` if each host takes the same steps with the same results, each notification has
/// the same fate, and the same changes leave a service stale.
pub(super) fn departure<'a>(
    real: &'a Trace,
    copy: &'a Trace,
    rendered: &RenderedProject,
) -> Option<Departure<'a>> {
    let hosts: IndexMap<&Arc<str>, &Arc<str>> = real.hosts.iter().zip(&copy.hosts).collect();
    let pairs = || real.events.iter().zip(&copy.events);
    let result = |it: &Event| (it.kind, it.status, it.guard.is_some(), it.changed_if.is_some());
    for (real, copy) in pairs() {
        let host = real.host.as_ref().and_then(|it| hosts.get(it).copied());
        if host != copy.host.as_ref() || !rendered.has_moved(&real.at, &copy.at) {
            return Some(Departure::Course(Some(&real.at)));
        }
        if result(real) != result(copy) {
            return Some(Departure::Result { real, copy });
        }
    }
    let has_same_fates = |(real, copy): &(&Event, &Event)| {
        pairwise(&real.fates, &copy.fates, |a, b| (a.fate, a.event) == (b.fate, b.event))
    };
    let [real_stale, copy_stale] = [real, copy].map(|trace| {
        trace.stale.iter().map(|it| (it.since, it.guard.is_some())).collect::<IndexSet<_>>()
    });
    let stale = real_stale.symmetric_difference(&copy_stale).next();
    let event = (pairs().find(|it| !has_same_fates(it)).map(|it| it.0))
        .or(real.events.get(copy.events.len()))
        .or_else(|| real.events.get(stale?.0.0));
    let is_same_end = (real.outcome, &real.engine.version) == (copy.outcome, &copy.engine.version)
        && (real.events.len(), real.gaps.len()) == (copy.events.len(), copy.gaps.len())
        && pairwise(real.error.as_slice(), copy.error.as_slice(), |a, b| {
            rendered.has_moved(&a.at, &b.at)
        });
    let at = event.map(|it| &it.at).or(real.error.as_ref().map(|it| &it.at));
    (event.is_some() || !is_same_end).then_some(Departure::Course(at))
}

fn pairwise<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
}

impl RenderedProject {
    pub(super) fn size(&self) -> usize {
        const PER_FILE: usize = 50;
        self.files.iter().map(|(_, text)| text.len() + PER_FILE).sum()
    }

    pub(super) fn trace_in(
        &self,
        scenario: &Scenario,
        budget: &mut Budget,
    ) -> Result<Trace, Error> {
        budget.spend(100 + self.size() / 20);
        let (trace, effort) = flushline_check::Session::new(&self.files)
            .trace_with_cost(&self.setup.entry, scenario)?;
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
}
