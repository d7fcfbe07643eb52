//! The what-ifs that are available for one step.

use std::sync::Arc;

use flushline_trace::{Event, EventKind, Formula, Status, ValueRead};
use itertools::Itertools;

use crate::{StepId, Timeline};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offers {
    /// The hosts on which its outcome can be chosen. Only a module that is run has an outcome.
    pub hosts: Vec<Arc<str>>,
    /// The parts of its undecided conditions, each of which can be given.
    pub undecided: Vec<Formula>,
    /// The variables in its true conditions. Those of false conditions come with their values.
    pub variables: Vec<Variable>,
}

/// A variable that a condition reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// The opposite of its value, if it is a boolean.
    pub flipped: Option<bool>,
}

impl Variable {
    /// Returns `None` for a variable that Ansible itself sets.
    pub fn read(value: &ValueRead) -> Option<Self> {
        let flipped = match &*value.value.to_ascii_lowercase() {
            "true" | "'true'" | "'yes'" => Some(false),
            "false" | "'false'" | "'no'" => Some(true),
            _ => None,
        };
        (value.from != ValueRead::FROM_ENGINE).then(|| Self { name: value.name.clone(), flipped })
    }
}

impl Timeline {
    pub fn offers(&self, id: StepId) -> Offers {
        let trace = self.trace();
        let ran = || self.results(id).filter(|it| it.status != Some(Status::Skipped));
        let hosts = ran().filter(|it| takes_an_outcome(it)).filter_map(|it| it.host.clone());

        let texts = self.events(id).flat_map(|(_, event)| [&event.guard, &event.changed_if]);
        let formulas = texts.flatten().unique().map(|text| trace.formula(text)).collect_vec();
        let terms = formulas.iter().flat_map(Formula::terms).filter(|term| term.is_complete());

        let shown = self.results(id).flat_map(crate::explain::values).collect_vec();
        let result = ran().next().filter(|_| !self.step(id).implicit);
        let origins = trace.chain(result.and_then(|it| it.via)).map(|origin| &origin.at);
        let variables = (result.iter().map(|it| &it.at).chain(origins))
            .flat_map(|at| trace.condition_variables.iter().filter(move |it| it.at == *at))
            .filter(|variable| shown.iter().all(|it| it.name != variable.name))
            .unique_by(|it| &it.name)
            .map(|it| Variable { name: it.name.clone(), flipped: it.false_if });
        Offers {
            hosts: hosts.unique().collect(),
            undecided: terms.unique_by(|term| term.to_string()).cloned().collect(),
            variables: variables.collect(),
        }
    }
}

/// Whether `--assume` can set this result. In Salt it cannot for a `test.*` state, nor for a
/// reaction, whose line belongs to the state that is another step.
fn takes_an_outcome(result: &Event) -> bool {
    let is_reaction = matches!(result.kind, EventKind::Handler | EventKind::MinionHandler);
    let is_fixed = |function: &str| is_reaction || function.starts_with("test.");
    result.kind.is_result() && !result.function.as_deref().is_some_and(is_fixed)
}
