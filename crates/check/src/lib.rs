//! Finds the entries of a project, runs them, and checks them against the rules.
//!
//! This crate is internal to flushline, which re-exports what is public.

mod changed;
mod checker;
mod config;
mod contract_coverage;
mod entries;
mod harmless;
mod ignore;
mod other_releases;
mod refusals;
mod repeats;
pub mod salt;
mod session;
mod states;
mod trial;
mod unused_ignores;
mod unused_variables;
mod why;
mod worker_pool;

pub use config::Config;
pub use entries::{Entry, Survey};
pub use flushline_ansible::{EntryKind, configured_fact_cache};
pub use flushline_rules::{RULES, Rule};
pub use flushline_trace::{Coverage, Edit, Finding, Fix, Report, Severity};
pub use session::{ParseCache, Session};
pub use why::why;

use std::collections::BTreeSet;

use flushline_source::Files;
use flushline_trace::{Error, Location, Scenario, Trace};

use worker_pool::WorkerPool;

/// What to check, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Playbooks, roles, task files, SLS files, or folders to search. Empty means `.`.
    pub paths: Vec<String>,
    /// What every run starts from. A witness adds to it.
    pub scenario: Scenario,
    /// The least severe level to report.
    pub level: Severity,
    pub config: Config,
    /// Whether to work out fixes, each of which takes further runs.
    pub fixes: bool,
    /// Whether the fixes will be written. A playbook that `paths` leaves out is then checked with
    /// each automatic fix too. Otherwise only its plain runs are compared.
    pub applies_fixes: bool,
    /// If set, only the findings at this line get a fix, which saves runs.
    pub fixes_at: Option<Location>,
    /// The rules whose fixes are wanted. Empty means all.
    pub fixes_of: Vec<String>,
    /// Gives each task its own finding, even where several share a cause. A baseline needs that.
    pub each_task: bool,
    /// If set, only the findings about the handler or the service of this name are wanted.
    pub only_about: Option<String>,
    /// If set, only the entries that read one of these paths are checked.
    pub changed: Option<BTreeSet<String>>,
    /// With `changed`: the lines that the edit has removed. A playbook or a role that they name may
    /// now be checked on its own, although none of its files has changed.
    pub removed_text: String,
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
            applies_fixes: false,
            fixes_at: None,
            fixes_of: Vec::new(),
            each_task: false,
            only_about: None,
            changed: None,
            removed_text: String::new(),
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

/// Like [`check`], but also calls `emit` with each finding as soon as it is proven.
///
/// The report is final. It adds the fixes, and may have a better finding for the same cause.
pub fn check_with(
    files: &dyn Files,
    request: &Request,
    emit: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    Session::new(files).check(request, emit)
}

/// [`check_with`] on this many threads, which gives the same report.
///
/// `emit` gets an entry's findings after the findings of all earlier entries.
pub fn check_on_threads(
    files: &(dyn Files + Sync),
    request: &Request,
    threads: usize,
    emit: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    let session = Session::new(files);
    let pool = (threads > 1).then_some(WorkerPool { files, threads });
    checker::check(&session, &session, pool, request, emit)
}

/// A check whose runs load their files through `loaded`, so that the caller can record them.
pub fn check_through(
    files: &dyn Files,
    loaded: &dyn Files,
    request: &Request,
) -> Result<Report, Error> {
    checker::check(&Session::new(files), &Session::new(loaded), None, request, &mut |_| {})
}

/// The stack size for the deepest nesting that the limits allow.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 16 << 20 };

/// Simulates one run of `entry`: a playbook, a role's folder, a file of tasks or an SLS file.
///
/// A project that the engine would refuse gives an aborted trace. An [`Error`] means that the entry
/// or the scenario itself is wrong.
pub fn trace(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
    Session::new(files).trace(entry, scenario)
}

/// Like [`trace`], but the cost depends on the number of kinds of host, not the number of hosts.
///
/// Hosts that behave the same share one set of events: see [`Trace::crowds`].
pub fn trace_by_kind(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
    Session::new(files).trace_by_kind(entry, scenario)
}

/// A trace to compare with another. It is by kind of host if two whole ones would take much memory.
#[doc(hidden)]
pub fn trace_to_compare(
    files: &dyn Files,
    entry: &str,
    scenario: &Scenario,
) -> Result<Trace, Error> {
    const MAX_RESULTS: usize = 20_000;
    Session::new(files).trace_up_to(MAX_RESULTS, entry, scenario)
}

/// Lists Ansible's playbooks, roles, task files and inventories.
pub fn survey(files: &dyn Files) -> Survey {
    Session::new(files).survey()
}

/// The path from the working folder to the top of its repository, such as `../..`. Outside a
/// repository, it ends at the last folder that looks like part of the project.
pub fn top_of_project(files: &dyn Files) -> String {
    let top = flushline_ansible::folders_up_from(files, "").pop().unwrap_or_default();
    if files.kind(&flushline_source::path::join(&top, ".git")).is_none() {
        return top.max(flushline_salt::root_of(files, "top.sls"));
    }
    top
}

/// The releases of ansible-core that can be simulated, oldest first.
pub fn ansible_versions() -> Vec<String> {
    flushline_ansible::Release::all().map(|release| release.to_string()).collect()
}
