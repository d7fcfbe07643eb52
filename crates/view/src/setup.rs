//! What is run, and how a witness differs from the run that the user asked for.

use flushline_trace::{Assumption, Finding, Scenario, TaskOutcome, Trace};
use serde::{Deserialize, Serialize};

use crate::prose::{code, name, prose};
use crate::what_if::{describe_hosts, parse_target, quoted};
use crate::{Prose, Remark, Revision, Timeline, WhatIf};

/// All that decides a run, besides the files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub entry: String,
    pub scenario: Scenario,
}

impl Setup {
    /// A finding's witness. `None` if no run shows it, as for a contract that matches no step.
    pub fn of_witness(finding: &Finding) -> Option<Self> {
        let Finding { entry, scenario, .. } = finding;
        (!entry.is_empty()).then(|| Self { entry: entry.clone(), scenario: scenario.clone() })
    }

    /// The run that shows a finding, given the `trace` of this setup. Returns this setup if the
    /// witness only pins the release that was chosen anyway.
    pub fn witness(&self, trace: &Trace, finding: &Finding) -> Self {
        let Some(witness) = Self::of_witness(finding) else { return self.clone() };
        let mut scenario = finding.scenario.clone();
        scenario.ansible_version.clone_from(&self.scenario.ansible_version);
        let release = finding.scenario.ansible_version.as_ref();
        let is_same = finding.entry == self.entry
            && scenario == self.scenario
            && release.is_none_or(|release| *release == trace.engine.version);
        if is_same { self.clone() } else { witness }
    }

    /// Applies the differences between `plain` and `witness` to this setup. Where this setup
    /// differs from `plain` too, its own value wins.
    #[must_use]
    pub fn departing_like(&self, witness: &Self, plain: &Self) -> Self {
        if self.entry != plain.entry {
            return self.clone();
        }
        let (theirs, base, mut ours) = (&witness.scenario, &plain.scenario, self.scenario.clone());
        let settings = [
            (&mut ours.ansible_version, &base.ansible_version, &theirs.ansible_version),
            (&mut ours.salt_version, &base.salt_version, &theirs.salt_version),
            (&mut ours.limit, &base.limit, &theirs.limit),
            (&mut ours.pillar, &base.pillar, &theirs.pillar),
            (&mut ours.grains, &base.grains, &theirs.grains),
        ];
        for (ours, _, theirs) in settings.into_iter().filter(|(ours, base, _)| **ours == **base) {
            ours.clone_from(theirs);
        }
        if (&ours.inventories, ours.no_inventory) == (&base.inventories, base.no_inventory) {
            ours.inventories.clone_from(&theirs.inventories);
            ours.no_inventory = theirs.no_inventory;
        }
        ours.tags.extend(added(&theirs.tags, &base.tags).cloned());
        ours.extra_vars.extend(added(&theirs.extra_vars, &base.extra_vars).cloned());
        ours.assumptions.extend(added(&theirs.assumptions, &base.assumptions).cloned());
        ours.givens.extend(added(&theirs.givens, &base.givens).cloned());
        Self { entry: witness.entry.clone(), scenario: ours }
    }

    /// Moves each assumption to its task's new line, and drops it if the task is deleted.
    #[must_use]
    pub fn following(&self, revision: Revision<'_>) -> Self {
        let mut setup = self.clone();
        let follow = |it: &mut Assumption| revision.target(&it.target).map(|new| it.target = new);
        setup.scenario.assumptions.retain_mut(|it| follow(it).is_some());
        setup
    }

    /// The variables, outcomes and conditions that this setup adds to `plain`. `run` is its run.
    pub fn what_ifs_beyond(&self, plain: &Self, run: &Timeline) -> Vec<WhatIf> {
        let (ours, theirs) = (&self.scenario, &plain.scenario);
        let values = added(&ours.extra_vars, &theirs.extra_vars).filter_map(|argument| {
            let (name, value) = split_override(argument)?;
            let value = if argument.starts_with('{') { value.to_owned() } else { quoted(value) };
            Some(WhatIf::Value { name: name.to_owned(), value })
        });
        let outcomes = added(&ours.assumptions, &theirs.assumptions);
        let outcomes = outcomes.map(|it| WhatIf::assuming(it, Some(run)));
        let givens = added(&ours.givens, &theirs.givens).map(|it| WhatIf::given(it, true));
        values.chain(outcomes).chain(givens).collect()
    }

    /// The equivalent `flushline trace` or `flushline check` command, as a list of words.
    pub fn command(&self, verb: &str) -> Vec<String> {
        // Without `./`, the entry would be parsed as a flag.
        let lead = if self.entry.starts_with('-') { "./" } else { "" };
        let call = ["flushline".to_owned(), verb.to_owned(), format!("{lead}{}", self.entry)];
        call.into_iter().chain(self.scenario.arguments()).collect()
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
        let inputs = [
            ("the hosts are limited to ", &ours.limit, &theirs.limit),
            ("the pillar is ", &ours.pillar, &theirs.pillar),
            ("the grains are ", &ours.grains, &theirs.grains),
        ];
        let inputs = inputs.into_iter().filter(|(_, ours, theirs)| ours != theirs);
        let inputs = inputs.filter_map(|(lead, ours, _)| Some(prose![lead, code(ours.as_ref()?)]));
        let tags = added(&ours.tags, &theirs.tags).map(|it| prose!["the tags are ", code(it)]);
        let variables = added(&ours.extra_vars, &theirs.extra_vars).map(|it| override_clause(it));
        let assumed = added(&ours.assumptions, &theirs.assumptions).map(|it| self.assumed(it));
        let givens = added(&ours.givens, &theirs.givens).map(|it| prose![code(it), " holds"]);
        let settings = switches.into_iter().flatten().chain(inputs).chain(tags).chain(variables);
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
        if target == "*" {
            return Remark::new(prose!["every other task", outcome]);
        }
        let found = parse_target(target).and_then(|(at, host)| {
            let mut written = self.step_ids().filter(|id| !self.step(*id).implicit);
            Some((written.find(|id| self.step(*id).at == at)?, describe_hosts(host.as_slice())))
        });
        let Some((id, on)) = found else { return Remark::new(prose![code(target), outcome]) };
        let step = self.step(id);
        Remark::new(prose![name(&step.title), outcome, on]).at(&step.at).on(Some(id))
    }
}

/// The items of `now` that are not in `before`, without duplicates.
fn added<'a, T: PartialEq>(now: &'a [T], before: &'a [T]) -> impl Iterator<Item = &'a T> {
    let is_new =
        move |(index, it): &(usize, &T)| !before.contains(it) && !now[..*index].contains(it);
    now.iter().enumerate().filter(is_new).map(|(_, it)| it)
}

/// Splits `name=word` or `{"name": value}`, the two forms in which a witness sets a variable.
pub(crate) fn split_override(argument: &str) -> Option<(&str, &str)> {
    match argument.strip_prefix("{\"") {
        Some(json) => json.strip_suffix('}')?.split_once("\": "),
        None => argument.split_once('='),
    }
}

fn override_clause(argument: &str) -> Prose {
    match split_override(argument) {
        Some((variable, value)) => prose![code(variable), " is set to ", code(value)],
        None => prose![code(argument), " is set"],
    }
}
