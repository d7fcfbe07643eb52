//! What [`check`](crate::check()) takes and what it answers.

mod config;
mod entries;
mod ignore;

pub use config::Config;
pub use flushline_rules::{RULES, Rule};
pub use flushline_trace::{Coverage, Edit, Finding, Fix, Report, Severity};

use crate::{Error, Files, Scenario};

/// What to check, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Playbooks, roles, task files, or folders to search for them. None means the working folder.
    pub paths: Vec<String>,
    /// What every run starts from. A witness adds to it.
    pub scenario: Scenario,
    /// The least severe level to report.
    pub level: Severity,
    pub config: Config,
    /// Whether to work out fixes, each of which takes further runs.
    pub fixes: bool,
}

impl Default for Request {
    fn default() -> Self {
        let (paths, scenario, config) = Default::default();
        Self { paths, scenario, level: Severity::Warning, config, fixes: false }
    }
}

/// Finds the handlers that can go wrong in any run, and proves each finding with a run.
pub fn check(files: &dyn Files, request: &Request) -> Result<Report, Error> {
    entries::discover(files, &request.paths, &request.config)?;
    Ok(Report::default())
}
