//! Reports beside the trace: how a run matches a log, and what a second run fixes.

use serde::{Deserialize, Serialize};

use crate::Location;

/// How a log and the simulation of it fit together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogReport {
    /// The lines of the run that was read.
    pub first_line: u32,
    pub last_line: u32,
    /// The results in those lines, one for each task and host.
    pub results: usize,
    /// How many of the results match a step of the simulation.
    pub matched: usize,
    /// What was inferred from the log as a whole, such as its hosts or that it is cut short.
    pub notes: Vec<String>,
    /// In the order of the run.
    pub remarks: Vec<LogRemark>,
}

impl LogReport {
    pub fn of_kind(&self, kind: LogRemarkKind) -> impl Iterator<Item = &LogRemark> {
        self.remarks.iter().filter(move |remark| remark.kind == kind)
    }

    /// How many remarks report a difference between the log and the simulation.
    pub fn conflicts(&self) -> usize {
        let is_conflict =
            |kind| matches!(kind, LogRemarkKind::Disagrees | LogRemarkKind::Unmatched);
        self.remarks.iter().filter(|remark| is_conflict(remark.kind)).count()
    }
}

/// A sentence about one step, for the hosts of which it is true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogRemark {
    pub kind: LogRemarkKind,
    /// The name of the task, handler or play.
    pub name: String,
    /// Empty if it is about a play or the run.
    pub hosts: Vec<String>,
    /// A sentence, with code in backticks.
    pub text: String,
    /// The log line that has the result, or where the result is missing.
    pub log_line: u32,
    /// Absent if the simulation has no such step.
    pub at: Option<Location>,
    /// As in [`Event::step`](crate::Event::step).
    pub step: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LogRemarkKind {
    /// The log says one thing and the simulation is certain of another.
    Disagrees,
    /// The log has something that the simulation has no step for.
    Unmatched,
    /// A handler's result cannot be predicted, or cannot be compared with the log.
    Open,
    /// The log decides a condition that the project leaves undecided.
    Settles,
}

/// A restart that a first run missed, and what a second run does about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Debt {
    pub kind: DebtKind,
    /// The name of the handler or the unit.
    pub name: String,
    pub hosts: Vec<String>,
    pub state: DebtState,
    /// What follows the name and the hosts in a sentence. Code stands between backticks.
    pub text: String,
    /// The task whose change has not been applied yet.
    pub since: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DebtKind {
    Handler,
    Service,
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DebtState {
    /// The second run does the missed work.
    Paid,
    /// The outcome depends on an unknown value.
    Undecided,
    Remains,
}
