//! What-ifs: assumptions that the user adds. Each is a chip on the page and a flag of the CLI.

mod aim;
mod offers;
mod target;

use flushline_trace::{Assumption, Formula, Location, Scenario, TaskOutcome, Test, split_turn};
use serde::{Deserialize, Serialize};

use crate::prose::{code, name, prose};
use crate::setup::split_override;
use crate::{Prose, Timeline};
pub(crate) use aim::describe_hosts;
pub use offers::{Offers, Variable};
pub use target::Revision;
pub(crate) use target::parse_target;

/// Drafts store these, so no name may change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WhatIf {
    Outcome {
        /// As `--assume` spells it: `FILE:LINE`, a name or `*`.
        task: String,
        /// The name to show if the run does not reach the task.
        name: String,
        /// As `--assume` spells them: `HOST`, or `HOST#N` for one turn. Empty for all hosts.
        hosts: Vec<String>,
        outcome: TaskOutcome,
    },
    Value {
        name: String,
        /// YAML on one line.
        value: String,
    },
    Given {
        condition: String,
    },
}

impl WhatIf {
    /// Sets a variable. `typed` is YAML if it is a number, boolean, null, list, map or quoted
    /// string, and plain text otherwise.
    pub fn value(name: &str, typed: &str) -> Self {
        let typed = typed.trim();
        let is_number = typed.parse::<i64>().is_ok_and(|number| number.to_string() == typed);
        let value = match typed {
            "True" | "true" => "true".to_owned(),
            "False" | "false" => "false".to_owned(),
            "None" | "null" => "null".to_owned(),
            _ if typed.starts_with("{{") => quoted(typed),
            _ if is_number || typed.starts_with(['[', '{', '"', '\'']) => typed.to_owned(),
            _ => quoted(typed),
        };
        Self::Value { name: name.trim().to_owned(), value }
    }

    pub fn given(condition: &str, holds: bool) -> Self {
        let condition = condition.trim();
        Self::Given { condition: if holds { condition.into() } else { negated(condition) } }
    }

    /// Settles one of the undecided conditions that a step offers.
    pub fn deciding(condition: &Formula, holds: bool) -> Self {
        match condition {
            Formula::Atom { subject, test: Test::Falsy(_), .. } if !holds => {
                Self::given(subject, true)
            }
            _ => Self::given(&condition.to_string(), holds),
        }
    }

    /// Removes everything that what-ifs can express from a scenario. Applying them restores it.
    pub fn take_from(scenario: &mut Scenario) -> Vec<Self> {
        // A later variable wins, so either all of them move or none does.
        let values: Option<Vec<_>> =
            scenario.extra_vars.iter().map(|it| Self::setting(it)).collect();
        if values.is_some() {
            scenario.extra_vars.clear();
        }
        let outcomes = scenario.assumptions.drain(..).map(|it| Self::assuming(&it, None));
        let givens = scenario.givens.drain(..).map(|condition| Self::Given { condition });
        values.into_iter().flatten().chain(outcomes).chain(givens).collect()
    }

    /// Converts an argument of `-e`. Returns `None` unless it sets exactly one variable.
    fn setting(argument: &str) -> Option<Self> {
        let (name, value) = split_override(argument)?;
        let is_word =
            |text: &str| text.chars().all(|it| it.is_alphanumeric() || "_-./".contains(it));
        let value = match argument.starts_with('{') {
            true => value.to_owned(),
            false => is_word(value).then(|| quoted(value))?,
        };
        is_word(name).then(|| Self::Value { name: name.to_owned(), value })
    }

    /// Converts an assumption. The task's name is looked up in `run`.
    pub(crate) fn assuming(assumption: &Assumption, run: Option<&Timeline>) -> Self {
        let Assumption { target, outcome } = assumption;
        let place = parse_target(target);
        let task = place.as_ref().map_or_else(|| target.clone(), |(at, _)| at.to_string());
        let title = place.as_ref().zip(run).and_then(|((at, _), run)| run.title_at(at));
        let name = title.unwrap_or(if task == "*" { "Any other task" } else { &task }).into();
        let hosts = place.and_then(|(_, host)| host).map(str::to_owned).into_iter().collect();
        Self::Outcome { task, name, hosts, outcome: *outcome }
    }

    /// Adds it to a list, replacing whatever it contradicts.
    pub fn join(self, list: &mut Vec<Self>) {
        list.retain_mut(|older| older.remove_overridden(&self));
        list.push(self);
    }

    /// Removes the part that `newer` overrides, and returns whether anything is left.
    fn remove_overridden(&mut self, newer: &Self) -> bool {
        match (self, newer) {
            (Self::Outcome { task, hosts, .. }, Self::Outcome { task: same, hosts: taken, .. })
                if task == same =>
            {
                let is_for_all = hosts.is_empty();
                let is_taken = |host: &str| taken.iter().any(|it| it == host);
                hosts.retain(|host| !is_taken(host) && !is_taken(split_turn(host).0));
                !taken.is_empty() && (is_for_all || !hosts.is_empty())
            }
            (Self::Value { name, .. }, Self::Value { name: other, .. }) => name != other,
            (Self::Given { condition }, Self::Given { condition: other }) => {
                condition != other && *condition != negated(other) && negated(condition) != *other
            }
            _ => true,
        }
    }

    pub fn apply(&self, scenario: &mut Scenario) {
        match self {
            Self::Outcome { task, hosts, outcome, .. } => {
                let on_each = hosts.iter().map(|host| format!("{task}@{host}"));
                let targets = on_each.chain(hosts.is_empty().then(|| task.clone()));
                let outcome = *outcome;
                scenario.assumptions.extend(targets.map(|target| Assumption { target, outcome }));
            }
            Self::Value { name, value } => {
                scenario.extra_vars.push(format!("{{{}: {value}}}", quoted(name)));
            }
            Self::Given { condition } => scenario.givens.push(condition.clone()),
        }
    }

    /// Moves it to its task's new line after an edit.
    pub fn follow(&mut self, revision: Revision<'_>) {
        if let Self::Outcome { task, name, .. } = self {
            // If the task is deleted, its name replaces the line, so it is found if it comes back.
            *task = revision.target(task).unwrap_or_else(|| name.clone());
        }
    }

    /// A copy that targets the task by name. A what-if becomes this when its task is deleted.
    #[must_use]
    pub fn by_name(&self) -> Self {
        let mut what_if = self.clone();
        if let Self::Outcome { task, name, .. } = &mut what_if {
            task.clone_from(name);
        }
        what_if
    }

    /// Whether it adds this value of `--assume`, `--given` or `-e` to a scenario.
    pub fn has_argument(&self, argument: &str) -> bool {
        let mut own = Scenario::default();
        self.apply(&mut own);
        let assumptions = own.assumptions.iter().map(ToString::to_string);
        assumptions.chain(own.extra_vars).chain(own.givens).any(|it| it == argument)
    }

    /// A clause that follows "what if". The task's name is looked up in `run`.
    pub fn label(&self, run: Option<&Timeline>) -> Prose {
        match self {
            Self::Outcome { task, name: last_known, hosts, outcome } => {
                let step = parse_target(task).zip(run).and_then(|((at, _), run)| run.title_at(&at));
                let on = describe_hosts(hosts);
                prose![name(step.unwrap_or(last_known)), " ", Self::verb(*outcome), on]
            }
            Self::Value { name, value } => prose![code(&format!("{name} = {value}"))],
            Self::Given { condition } => prose![code(condition), " holds"],
        }
    }

    pub fn verb(outcome: TaskOutcome) -> &'static str {
        match outcome {
            TaskOutcome::Changed => "changes",
            TaskOutcome::Ok => "does not change",
            TaskOutcome::Failed => "fails",
            TaskOutcome::Unreachable => "is unreachable",
        }
    }
}

impl Timeline {
    pub(crate) fn title_at(&self, at: &Location) -> Option<&str> {
        self.steps().iter().find(|step| step.at == *at && !step.implicit).map(|step| &*step.title)
    }
}

fn negated(condition: &str) -> String {
    if condition.contains(' ') { format!("not ({condition})") } else { format!("not {condition}") }
}

pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
