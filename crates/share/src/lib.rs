//! Everything that leaves the user's machine: links, bundles and reports with their redaction, and
//! the masking of secrets in logs.
//!
//! This crate is internal to flushline, which re-exports what is public.

mod bundle;
mod first_cut;
mod gather;
mod hosts;
pub mod mask;
mod masking;
mod outcome;
mod packer;
mod plan;
mod redact;
mod redactor;
mod reduce;
pub mod report;
mod search;
mod settle;
mod stand_ins;
mod template;
mod tokens;
mod tree;
mod usage;
mod vocabulary;
mod words;

use flushline_source::Cached;
use flushline_view::Setup;
pub use flushline_view::link::{self, Link, Site, Verdict};
use flushline_view::link::{Deployed, FindingMark, Selection};
pub use plan::Deploy;
pub use redactor::Redactor;
use serde::{Deserialize, Serialize};

use flushline_check::Finding;
use flushline_source::{Files, MemoryFiles};
use flushline_trace::{Error, Location, Scenario};

/// What to share, and how much of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    pub entry: String,
    /// What is checked. The witness of the finding adds to it.
    pub scenario: Scenario,
    /// A finding from a check of this entry and scenario.
    pub finding: Option<Finding>,
    pub scope: Scope,
    pub redact: bool,
    /// Also replaces the names of tasks, handlers, roles, variables, groups, tags and files.
    #[serde(default)]
    pub replace_names: bool,
    /// Shares the second run, as [`again`](flushline_plan::again::again()) simulates it.
    #[serde(default)]
    pub again: bool,
}

impl Request {
    /// The whole run, redacted.
    pub fn new(entry: &str, scenario: Scenario) -> Self {
        Self {
            entry: entry.to_owned(),
            scenario,
            finding: None,
            scope: Scope::Run,
            redact: true,
            replace_names: false,
            again: false,
        }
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

/// The copy that is shared, and information about it for the sender.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shared {
    pub files: MemoryFiles,
    pub entry: String,
    pub scenario: Scenario,
    /// Whether it opens on a second run, which follows one under the scenario.
    pub again: bool,
    /// Whether it has only what the finding needs, so its line numbers differ from the project's.
    pub is_cut_down: bool,
    /// If set, it opens on the plan of deploying `files` on hosts that have this revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed: Option<Deployed>,
    pub verdict: Verdict,
    /// What a check of the shared files finds, at every level.
    pub findings: Vec<Finding>,
    /// The index in `findings` of the requested finding.
    pub finding: Option<usize>,
    /// For each of `findings`, the corresponding finding in the project.
    #[serde(skip)]
    originals: Vec<Option<Finding>>,
    /// This field and `warnings` are for the sender only.
    pub left_behind: LeftBehind,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftBehind {
    /// How many files that the run reads are not shared.
    pub files: usize,
    pub comments: usize,
    /// Encrypted values and files.
    pub vaults: usize,
    /// How many different words were replaced with stand-ins.
    pub words: usize,
    /// Each host of the run, with its stand-in.
    pub hosts: Vec<(String, String)>,
}

/// Something to look at before sending.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    /// The location in the shared files. It is `None` for the scenario or the copy as a whole.
    pub at: Option<Location>,
    pub text: String,
}

/// Makes a self-contained copy of a run, or of one finding, that can be sent to others.
///
/// Fails if a redacted copy cannot reproduce the project's results.
pub fn share(files: &dyn Files, request: &Request) -> Result<Shared, Error> {
    let mut redactor = request.redact.then(|| Redactor::new(request.replace_names));
    packer::pack(&Cached::new(files), request, redactor.as_mut())
}

impl Shared {
    /// The index in [`findings`](Self::findings) that corresponds to a finding of the project.
    pub fn counterpart_of(&self, finding: &Finding) -> Option<usize> {
        let is_it = |it: &Finding| {
            (&it.rule, &it.at, &it.name) == (&finding.rule, &finding.at, &finding.name)
        };
        self.originals.iter().position(|it| it.as_ref().is_some_and(is_it))
    }

    /// The link that opens on the finding, if one was asked for.
    pub fn link(&self) -> Link {
        let finding = self.finding.and_then(|index| self.findings.get(index));
        let finding = finding.map(|it| FindingMark::new(it, &self.findings));
        Link {
            files: self.files.clone(),
            setup: Setup { entry: self.entry.clone(), scenario: self.scenario.clone() },
            verdict: self.verdict.clone(),
            again: self.again,
            is_cut_down: self.is_cut_down,
            deployed: self.deployed.clone(),
            selection: Selection { finding, ..Selection::default() },
        }
    }
}
