//! Opens the entries of a project, and runs them.

use flushline_ansible::{Ansible, Release};
use flushline_source::{Cached, Files, MemoryFiles, lookalike};
use flushline_trace::{AnalysisOptions, Engine, Error, Gap, Note, RunCost, Scenario, Trace};

use crate::salt;

/// Room for the deepest nesting that the limits let through.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 16 << 20 };

/// Simulates one run of `entry`: a playbook, a role's folder, a file of tasks or an SLS file.
///
/// A project that the engine would refuse gives an aborted trace. An [`Error`] means that the entry
/// or the scenario itself is wrong.
pub fn trace(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
    Ok(trace_with_effort(files, entry, scenario)?.0)
}

pub fn trace_with_effort(
    files: &dyn Files,
    entry: &str,
    scenario: &Scenario,
) -> Result<(Trace, RunCost), Error> {
    let files = Cached::new(files);
    let engine = open(&files, entry, AnalysisOptions::default())?;
    let mut trace = engine.run(scenario)?;
    let told: Vec<Note> =
        trace.error.iter().cloned().chain(trace.gaps.iter().map(Gap::to_note)).collect();
    let lookalikes = lookalike::in_files(&files, &mut trace.files.iter().map(|it| &**it), &told);
    trace.warnings.extend(lookalikes.iter().map(Note::to_string));
    Ok((trace, engine.effort()))
}

/// [`trace`], at a cost that follows the kinds of host and not their number.
///
/// Many hosts that fare alike have one set of events among them: see [`Trace::crowds`].
pub fn trace_by_kind(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
    let options = AnalysisOptions { takes_crowds: true, ..AnalysisOptions::default() };
    open(&Cached::new(files), entry, options)?.run(scenario)
}

/// Turns whatever was pasted into files: many under headers, a playbook, tasks or Salt's states.
pub fn unpack(text: &str) -> Result<MemoryFiles, Error> {
    salt::unpack(text).map_or_else(|| flushline_ansible::unpack(text), Ok)
}

/// The way up from the working folder to the top of its repository, as in `../..`. Outside a
/// repository it ends at the last folder that looks like part of the project.
pub fn top_of_project(files: &dyn Files) -> String {
    let top = flushline_ansible::folders_up_from(files, "").pop().unwrap_or_default();
    if files.kind(&flushline_source::path::join(&top, ".git")).is_none() {
        return top.max(flushline_salt::root_of(files, "top.sls"));
    }
    top
}

pub(crate) fn open<'a>(
    files: &'a dyn Files,
    entry: &str,
    options: AnalysisOptions,
) -> Result<Box<dyn Engine + 'a>, Error> {
    if salt::is_entry(entry) {
        return Ok(Box::new(flushline_salt::Salt::open(files, entry)?.asking(options)));
    }
    Ok(Box::new(open_ansible(files, entry, "this build")?.asking(options)))
}

/// For `what`, which only Ansible's entries have.
pub fn open_ansible<'a>(
    files: &'a dyn Files,
    entry: &str,
    what: &str,
) -> Result<Ansible<'a>, Error> {
    match salt::is_entry(entry) {
        true => Err(Error::new(format!("'{entry}' is Salt, and {what} is for Ansible only"))),
        false => Ansible::open(files, entry),
    }
}

/// The releases of ansible-core that can be simulated, oldest first.
pub fn ansible_versions() -> Vec<String> {
    Release::all().map(|release| release.to_string()).collect()
}
