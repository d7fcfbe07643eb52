//! Finds the entries of a project, runs them, and checks them against the rules.
//!
//! This crate is internal to flushline, which re-exports what is public.

mod checker;
mod config;
mod contract_coverage;
mod entries;
mod ignore;
mod refusals;
pub mod salt;
mod session;
mod states;
mod trial;
mod worker_pool;

pub use config::Config;
pub use flushline_ansible::{Entry, EntryKind, Survey, survey};
pub use flushline_rules::{RULES, Rule};
use flushline_source::Cached;
pub use flushline_trace::{Coverage, Edit, Finding, Fix, Report, Severity};
use session::open;
pub use session::{
    STACK_BYTES, ansible_versions, open_ansible, top_of_project, trace, trace_by_kind,
    trace_with_effort, unpack,
};

use checker::Checker;
use flushline_source::Files;
use flushline_trace::{Error, Location, Scenario};
use worker_pool::WorkerPool;

/// What to check, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Playbooks, roles, task files, SLS files, or folders to search for them. None means the working folder.
    pub paths: Vec<String>,
    /// What every run starts from. A witness adds to it.
    pub scenario: Scenario,
    /// The least severe level to report.
    pub level: Severity,
    pub config: Config,
    /// Whether to work out fixes, each of which takes further runs.
    pub fixes: bool,
    /// Spares the runs for all fixes but those of the findings at this line.
    pub fixes_at: Option<Location>,
    /// The rules whose fixes are wanted. None means all.
    pub fixes_of: Vec<String>,
    /// Gives each task its own finding, even where several share a cause. A baseline needs that.
    pub each_task: bool,
}

impl Default for Request {
    fn default() -> Self {
        let (paths, scenario, config) = Default::default();
        Self {
            paths,
            scenario,
            level: Severity::Warning,
            config,
            fixes: false,
            fixes_at: None,
            fixes_of: Vec::new(),
            each_task: false,
        }
    }
}

/// Finds the handlers that can go wrong in any run, and proves each finding with a run.
///
/// ```
/// use flushline::check::Request;
///
/// let files = flushline::unpack(
///     "
///     hosts: all
///     tasks: [{copy: {src: a, dest: /etc/a}, notify: restart ngnix}]
///     handlers: [{name: restart nginx, service: {name: nginx, state: restarted}}]",
/// )?;
/// let report = flushline::check(&files, &Request::default())?;
/// assert_eq!(report.findings[0].rule, "unknown-handler");
/// # Ok::<(), flushline::Error>(())
/// ```
pub fn check(files: &dyn Files, request: &Request) -> Result<Report, Error> {
    check_with(files, request, &mut |_| {})
}

/// [`check`], which also tells `hear` of each finding as soon as it is proven.
///
/// The report has the last word. It adds the fixes, and may have a better finding for the same cause.
pub fn check_with(
    files: &dyn Files,
    request: &Request,
    hear: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    check_through(files, None, request, hear)
}

/// [`check_with`] on this many threads, which gives the same report.
///
/// `hear` is told of an entry's findings once those of all before it are known.
pub fn check_on_threads(
    files: &(dyn Files + Sync),
    request: &Request,
    threads: usize,
    hear: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    check_by(files, None, (threads > 1).then_some(WorkerPool { files, threads }), request, hear)
}

/// A check whose runs load their files through `loaded`, which can so tell what they need.
pub fn check_through(
    files: &dyn Files,
    loaded: Option<&dyn Files>,
    request: &Request,
    hear: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    check_by(files, loaded, None, request, hear)
}

fn check_by(
    files: &dyn Files,
    loaded: Option<&dyn Files>,
    pool: Option<WorkerPool<'_>>,
    request: &Request,
    hear: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    let found = entries::discover(files, &request.paths, &request.config)?;
    let files = Cached::new(files);
    let mut checker = Checker::new(&files, request, &found.sources);
    checker.loaded = loaded.unwrap_or(&files);
    checker.pool = pool;
    checker.gaps.extend(found.gaps.into_iter().map(|gap| (gap, None)));
    checker.analyze_all(&found.entries, |_, _| true, hear)?;
    checker.analyze_all(&found.roles, |checker, role| !checker.has_checked_role(role), hear)?;
    checker.analyze_tree(&found.states, hear)?;
    Ok(checker.report(&found.task_files))
}
