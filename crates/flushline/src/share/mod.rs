//! What [`share`](crate::share()) takes and what it answers.

mod bundle;
mod credentials;
mod draft;
mod first_cut;
mod gather;
mod hosts;
mod outcome;
mod packer;
mod redact;
mod reduce;
mod rename;
mod search;
mod vocabulary;
mod warnings;

use flushline_source::Cached;
use flushline_view::Setup;
pub use flushline_view::link::{self, Link, Site, Verdict};
use flushline_view::link::{FindingMark, Selection};
use serde::{Deserialize, Serialize};

use crate::check::Finding;
use crate::{Error, Files, Location, MemoryFiles, Scenario};

/// What to share, and how much of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    pub entry: String,
    /// What is checked. The witness of the finding adds to it.
    pub scenario: Scenario,
    /// One that a check of this entry and scenario has given.
    pub finding: Option<Finding>,
    pub scope: Scope,
    pub redact: bool,
}

impl Request {
    /// The whole run, redacted.
    pub fn new(entry: &str, scenario: Scenario) -> Self {
        Self { entry: entry.to_owned(), scenario, finding: None, scope: Scope::Run, redact: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// Only what the finding needs.
    Finding,
    /// Every file that the run and its check read, with each task on its own line.
    Run,
}

/// Exactly what goes out, and what to tell the sender.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shared {
    pub files: MemoryFiles,
    pub entry: String,
    pub scenario: Scenario,
    pub verdict: Verdict,
    /// What a check of the shared files finds, at every level.
    pub findings: Vec<Finding>,
    /// The index among them of the one that was asked for.
    pub finding: Option<usize>,
    /// For the sender alone, as are the warnings.
    pub left_behind: LeftBehind,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftBehind {
    /// Of those that the run reads.
    pub files: usize,
    pub comments: usize,
    /// Encrypted values and files.
    pub vaults: usize,
    pub values: usize,
    /// Each host name or address, with what stands for it.
    pub hosts: Vec<(String, String)>,
}

/// Something to look at before sending.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    /// In the shared files. Absent if it is about the scenario, or about the whole.
    pub at: Option<Location>,
    pub text: String,
}

/// Makes a copy of a run, or of one finding, that stands by itself and can be sent to others.
pub fn share(files: &dyn Files, request: &Request) -> Result<Shared, Error> {
    packer::pack(&Cached::new(files), request)
}

impl Shared {
    /// The link that opens on the finding, if one was asked for.
    pub fn link(&self) -> Link {
        let finding = self.finding.and_then(|index| self.findings.get(index));
        let finding = finding.map(|it| FindingMark::new(it, &self.findings));
        Link {
            files: self.files.clone(),
            setup: Setup { entry: self.entry.clone(), scenario: self.scenario.clone() },
            verdict: self.verdict.clone(),
            selection: Selection { finding, step: None },
        }
    }
}
