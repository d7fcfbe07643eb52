//! The messages between the page and its workers, which are sent as JSON.
//!
//! Only workers call the engine, so the page never waits for it.
//! This crate is internal to flushline and has no stable API.

mod choices;
pub mod engine;
pub mod facts;
pub mod pasting;
pub mod planning;
pub mod sharing;

use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_trace::plan::Changes;
use flushline_trace::why::Answer;
use flushline_trace::{Debt, Error, Finding, Fix, LogReport, Report, Severity, Trace};
use flushline_view::Setup;
use serde::{Deserialize, Serialize};

pub use choices::{Choices, Inventory};
use pasting::{PasteRequest, PasteResult};
use planning::PlanInput;
use sharing::{ShareRequest, ShareResult};

/// A run of more steps than this is likely to have a slow check.
const MAX_SMALL_RUN: u32 = 150;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Turn an embed's text into files.
    Unpack(Rc<str>),
    /// Turn pasted text into files, and say how it was read.
    Paste(PasteRequest),
    /// Make the plain run or the plan, and then check the files.
    Analyse(Rc<MemoryFiles>, Box<Choices>, Option<PlanInput>),
    /// Make the run that shows a finding.
    Replay(Rc<MemoryFiles>, Setup),
    /// Work out the fix for a finding of this plain run, and try it.
    Fix(Rc<MemoryFiles>, Setup, Box<Finding>),
    /// Say what all entries do with a service, a handler, a path or a variable.
    Why(Rc<MemoryFiles>, Setup, String),
    /// Cut down and redact a run, and write it in each form.
    Share(Rc<MemoryFiles>, Box<ShareRequest>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    Unpacked(Result<MemoryFiles, Error>),
    Pasted(Box<Result<PasteResult, Error>>),
    /// The pasted text is the output of a run, and not a project.
    IsLog,
    Traced(Menu, Box<Result<Plain, Error>>),
    /// Follows a run, once or more. Each one replaces the previous one.
    Checked(Box<Checked>),
    Replayed(Box<Result<Trace, Error>>),
    /// The fix, if one works, with the finding's witness as it runs after that.
    Fixed(Box<Result<Option<(Fix, Trace)>, Error>>),
    Explained(Box<Result<Answer, Error>>),
    Shared(Box<Result<ShareResult, Error>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Traced {
    pub setup: Setup,
    pub trace: Trace,
}

/// The run that the choices ask for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plain {
    /// What is checked. The setup of `run` adds to it what a log or a first run has settled.
    pub asked: Setup,
    pub run: Traced,
    /// Whether the run is aborted by text that cannot be loaded, such as half-typed YAML.
    pub is_malformed: bool,
    /// If it is an error, the run is made without the log.
    pub log: Option<Result<LogReport, Error>>,
    pub retry: Option<Retry>,
    /// Set if `run` is the new run of a plan.
    pub changes: Option<Changes>,
}

/// What a second run does about all that the first has missed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retry {
    pub verdict: String,
    pub debts: Vec<Debt>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Checked {
    pub report: Result<Report, Error>,
    /// The run that shows the worst finding, unless the page has it already.
    pub witness: Option<Traced>,
    /// An error in `flushline.yml`. The check then uses the defaults.
    pub config_error: Option<Error>,
    /// The lowest severity for which the findings are complete, if there is one yet.
    pub level: Option<Severity>,
}

impl Response {
    /// Whether the worker is done with the request.
    pub fn is_last(&self) -> bool {
        match self {
            Self::Traced(_, traced) => traced.is_err(),
            Self::Checked(checked) => {
                checked.level == Some(Severity::Hint) || checked.report.is_err()
            }
            _ => true,
        }
    }
}

/// Whether the run is large enough to be shown before its check has finished.
pub fn is_large(trace: &Trace) -> bool {
    trace.events.last().is_some_and(|event| event.step > MAX_SMALL_RUN)
}

/// What there is to choose from, and what was used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Menu {
    pub playbooks: Vec<String>,
    pub roles: Vec<String>,
    pub task_files: Vec<String>,
    pub sls_files: Vec<String>,
    pub inventories: Vec<String>,
    /// The releases of the entry's engine, oldest first.
    pub releases: Vec<String>,
    pub entry: Option<String>,
    /// The sources that `ansible.cfg` names for this entry. They are used unless one is chosen.
    pub configured_inventories: Vec<String>,
    /// What is used if none is chosen and `ansible.cfg` names none.
    pub default_inventory: Option<String>,
    /// The facts among the files. They are used unless a link has named others.
    pub facts: Vec<String>,
}
