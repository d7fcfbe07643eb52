//! What is run, and how a witness differs from the run that the reader asked for.

use flushline_trace::{Assumption, Finding, Location, Scenario, TaskOutcome, Trace};
use serde::{Deserialize, Serialize};

use crate::prose::{code, name, prose};
use crate::{Prose, Remark, Timeline};

/// All that decides a run, besides the files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub entry: String,
    pub scenario: Scenario,
}

impl Setup {
    /// The run that shows a finding, given the `trace` of this one. A witness may name the very
    /// release that this run came to by itself, which makes no difference.
    pub fn witness(&self, trace: &Trace, finding: &Finding) -> Self {
        let mut scenario = finding.scenario.clone();
        scenario.ansible_version.clone_from(&self.scenario.ansible_version);
        let release = finding.scenario.ansible_version.as_ref();
        let is_same = finding.entry == self.entry
            && scenario == self.scenario
            && release.is_none_or(|release| *release == trace.engine.version);
        match is_same {
            true => self.clone(),
            false => Self { entry: finding.entry.clone(), scenario: finding.scenario.clone() },
        }
    }
}

impl Timeline {
    /// What `own`, the setup of this run, adds to the `plain` one, as clauses that follow "if".
    pub fn departures(&self, own: &Setup, plain: &Setup, plain_run: &Trace) -> Vec<Remark> {
        let (ours, theirs) = (&own.scenario, &plain.scenario);
        let engine = &self.trace().engine;
        let switches = [
            (own.entry != plain.entry).then(|| prose![code(&own.entry), " is run by itself"]),
            (engine.version != plain_run.engine.version)
                .then(|| prose![format!("the release is {} {}", engine.name, engine.version)]),
            (ours.no_inventory && !theirs.no_inventory)
                .then(|| prose!["one host stands in for the inventory"]),
        ];
        let tags = added(&ours.tags, &theirs.tags).map(|it| prose!["the tags are ", code(it)]);
        let variables = added(&ours.extra_vars, &theirs.extra_vars).map(|it| override_clause(it));
        let assumed = added(&ours.assumptions, &theirs.assumptions).map(|it| self.assumed(it));
        let givens = added(&ours.givens, &theirs.givens).map(|it| prose![code(it), " holds"]);
        let settings = switches.into_iter().flatten().chain(tags).chain(variables);
        settings.map(Remark::new).chain(assumed).chain(givens.map(Remark::new)).collect()
    }

    fn assumed(&self, assumption: &Assumption) -> Remark {
        let outcome = match assumption.outcome {
            TaskOutcome::Changed => " changes something",
            TaskOutcome::Ok => " passes with no change",
            TaskOutcome::Failed => " fails",
            TaskOutcome::Unreachable => " cannot reach its host",
        };
        let target = &assumption.target;
        let found = self.step_ids().filter(|id| !self.step(*id).implicit).find_map(|id| {
            let host = host_in(target, &self.step(id).at)?;
            Some((id, (!host.is_empty()).then(|| format!(" on {host}"))))
        });
        let Some((id, on)) = found else { return Remark::new(prose![code(target), outcome]) };
        let step = self.step(id);
        Remark::new(prose![name(&step.title), outcome, on]).at(&step.at).on(Some(id))
    }
}

/// The host, or "" for all of them, if `target` is `FILE:LINE[@HOST]` for this line.
fn host_in<'t>(target: &'t str, at: &Location) -> Option<&'t str> {
    let rest = target.strip_prefix(&*at.file)?.strip_prefix(':')?;
    let (line, host) = rest.split_once('@').unwrap_or((rest, ""));
    (line.parse() == Ok(at.line)).then_some(host)
}

/// Each new item once.
fn added<'a, T: PartialEq>(now: &'a [T], before: &'a [T]) -> impl Iterator<Item = &'a T> {
    let is_new =
        move |(index, it): &(usize, &T)| !before.contains(it) && !now[..*index].contains(it);
    now.iter().enumerate().filter(is_new).map(|(_, it)| it)
}

/// A witness sets one variable at a time, as `name=word` or as `{"name": value}`.
fn override_clause(argument: &str) -> Prose {
    let pair = match argument.strip_prefix("{\"") {
        Some(json) => json.strip_suffix('}').and_then(|json| json.split_once("\": ")),
        None => argument.split_once('='),
    };
    match pair {
        Some((variable, value)) => prose![code(variable), " is set to ", code(value)],
        None => prose![code(argument), " is set"],
    }
}
