//! Finds the contracts whose step matches nothing, which would hold for ever.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::Files;
use flushline_trace::{Engine, Finding, RunMode, Scenario, Severity, SymbolicTrace};
use rustc_hash::FxHashSet;

use super::Contract;
use super::glob::Fit;
use super::matching::Matcher;
use crate::Policy;
use crate::rules::broken_contract::RULE;

const MAX_DETOURS: usize = 64;

pub struct ContractCoverage<'a> {
    unmatched: Vec<&'a Contract>,
    files: &'a dyn Files,
    /// Some steps were not seen, or could match through what is unknown in them.
    doubted: Vec<&'a Contract>,
    /// The extra scenarios that were taken. A rescue is the same from whichever entry it is reached.
    taken: FxHashSet<Scenario>,
    read: BTreeSet<Arc<str>>,
}

impl<'a> ContractCoverage<'a> {
    pub fn new(contracts: &'a [Contract], files: &'a dyn Files) -> Self {
        let (doubted, taken, read) = Default::default();
        Self { unmatched: contracts.iter().collect(), files, doubted, taken, read }
    }

    pub fn is_wanted(&self, policy: &dyn Policy) -> bool {
        !self.is_complete() && policy.level(RULE.name, Severity::Warning).is_some()
    }

    pub fn is_complete(&self) -> bool {
        self.unmatched.is_empty()
    }

    /// Looks through one entry: in full, and as the user's scenario has it, whose values may match.
    pub fn count(&mut self, engine: &dyn Engine, asked: &Scenario) {
        let mut scenario = Scenario::default();
        scenario.no_inventory = true;
        scenario.tags.push("all,never".into());
        scenario.ansible_version.clone_from(&asked.ansible_version);
        let mut scenarios = vec![scenario];
        scenarios.extend((*asked != Scenario::default()).then(|| asked.clone()));
        for index in 0..=MAX_DETOURS {
            let Some(scenario) = scenarios.get(index).filter(|_| !self.is_complete()) else {
                return;
            };
            let Ok(run) = engine.inspect(scenario, RunMode::Explore) else { continue };
            self.tick_off(&run);
            if index == 0 {
                let mut fresh = run.extra_scenarios;
                fresh.retain(|it| self.taken.insert(it.clone()));
                // Finding the release takes a run on each one that is refused.
                let release = &run.trace.engine.version;
                scenarios.extend(fresh.iter().map(|it| it.on_release(release)));
            }
        }
    }

    pub fn has_read(&self, file: &str) -> bool {
        self.read.contains(file)
    }

    fn tick_off(&mut self, run: &SymbolicTrace) {
        self.read.extend(run.trace.files.iter().cloned());
        let matcher = Matcher::new(run, self.files);
        let is_partial =
            run.trace.error.is_some() || (run.lacks_steps && !run.trace.gaps.is_empty());
        self.unmatched.retain(|contract| {
            let may_match = !matcher.find(&contract.step, Fit::Conceivable).is_empty();
            if (is_partial || may_match) && !self.doubted.contains(contract) {
                self.doubted.push(contract);
            }
            matcher.find(&contract.step, Fit::Likely).is_empty()
        });
    }

    /// They have no replay, as no run shows that something is in none.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |contract: &&Contract| {
            let Contract { why, step, .. } = contract;
            let (severity, reach) = match self.doubted.contains(contract) {
                true => (Severity::Hint, "that could be read and worked out"),
                false => (Severity::Warning, "in the project"),
            };
            let mut finding =
                Finding::new(RULE.name, severity, step.to_string().into(), step.at.clone());
            finding.message =
                format!("no step {reach} matches {step}, so nothing is held to \"{why}\"");
            finding.advice = "select the step as it is now written, or drop the contract".into();
            finding
        };
        self.unmatched.iter().map(finding).collect()
    }
}
