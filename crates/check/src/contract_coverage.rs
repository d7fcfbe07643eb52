//! Searches the whole project for the steps that its contracts select.

use flushline_rules::{ContractCoverage, Policy};
use flushline_source::path;
use flushline_trace::AnalysisOptions;
use indexmap::IndexSet;

use super::checker::Checker;
use super::{Finding, entries};

/// Findings for contracts whose `step` matches nothing, even outside the requested paths.
pub(super) fn unmatched_contracts(checker: &Checker<'_>) -> Vec<Finding> {
    let (files, config) = (checker.files, &checker.request.config);
    let mut coverage = ContractCoverage::new(&config.contracts, files);
    if !coverage.is_wanted(checker) {
        return Vec::new();
    }
    let checked = checker.entries.iter().map(|entry| entry.0.clone());
    let others = std::iter::once_with(|| {
        entries::discover(files, std::slice::from_ref(&config.project), config)
    });
    let others = others
        .flatten()
        .flat_map(|found| found.entries.into_iter().chain(found.roles).chain(found.states));
    let options = AnalysisOptions { doubts_conditions: true, ..config.options() };
    let mut seen = IndexSet::new();
    for entry in checked.chain(others).filter(|entry| seen.insert(entry.clone())) {
        let mains = ["tasks/main.yml", "tasks/main.yaml"].map(|it| path::join(&entry, it));
        if mains.iter().any(|main| coverage.has_read(main)) {
            continue;
        }
        if let Ok(engine) = checker.session.open(&entry, options.clone()) {
            coverage.count(&*engine, &checker.request.scenario);
        }
        if coverage.is_complete() {
            break;
        }
    }
    let leveled = coverage.findings().into_iter().filter_map(|mut finding| {
        finding.severity = checker.level(&finding.rule, finding.severity)?;
        // A viewer that opens the finding needs some run to show beside it.
        finding.entry = checker.entries.first().map(|it| it.0.clone()).unwrap_or_default();
        finding.scenario = checker.request.scenario.clone();
        Some(finding)
    });
    leveled.collect()
}
