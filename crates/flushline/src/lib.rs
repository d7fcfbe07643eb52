//! Predicts what Ansible's handlers do in a run, without any host.
//!
//! ```
//! use flushline::{FateKind, Scenario};
//!
//! let files = flushline::unpack(
//!     "
//!     tasks:
//!       - copy: {src: app.conf, dest: /etc/app.conf}
//!         notify: restart app
//!     handlers:
//!       - name: restart app
//!         service: {name: app, state: restarted}
//!         when: false
//!     ",
//! )?;
//! let trace = flushline::trace(&files, ".", &Scenario::default())?;
//! let fates: Vec<_> = trace.events.iter().flat_map(|event| &event.fates).collect();
//! assert_eq!(fates[0].fate, FateKind::Skipped);
//! # Ok::<(), flushline::Error>(())
//! ```
//!
//! Nothing here touches the disk or the network. Files come in through [`Files`]. Deeply nested
//! projects recurse deeply, so call from a thread with a stack of [`STACK_BYTES`].

pub mod again;
pub mod check;
pub mod diff;
pub mod log;
pub mod mask;
pub mod report;
pub mod salt;
pub mod share;

pub use again::again;
pub use check::check;
pub use diff::diff;
use flushline_ansible::{Ansible, Release};
pub use flushline_ansible::{Entry, EntryKind, Survey, survey};
use flushline_source::{Cached, lookalike};
pub use flushline_source::{FileKind, Files, MemoryFiles, ReadError, decode};
pub use flushline_trace::units::{
    Doubt, DoubtKind, Leftover, Remedy, ServiceVerdict, Services, StaleUnit, UnitChange, UnitState,
};
pub use flushline_trace::{
    Assumption, Crowd, Effect, EffectKind, Error, Event, EventId, EventKind, FalseCondition, Fate,
    FateKind, Gap, GapKind, Handler, HandlerId, Location, MissingRole, Note, Origin, OriginId,
    Outcome, Release as EngineRelease, Scenario, Seen, Sight, Status, TaskOutcome, Trace,
    ValueRead,
};
use flushline_trace::{Effort, Engine, Inquiry};
pub use log::read_log;
pub use share::share;

/// Room for the deepest nesting that the limits let through.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 16 << 20 };

/// Simulates one run of `entry`: a playbook, a role's folder, a file of tasks or an SLS file.
///
/// A project that the engine would refuse gives an aborted trace. An [`Error`] means that the entry
/// or the scenario itself is wrong.
pub fn trace(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
    Ok(trace_with_effort(files, entry, scenario)?.0)
}

fn trace_with_effort(
    files: &dyn Files,
    entry: &str,
    scenario: &Scenario,
) -> Result<(Trace, Effort), Error> {
    let files = Cached::new(files);
    let engine = open(&files, entry, Inquiry::default())?;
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
    let inquiry = Inquiry { takes_crowds: true, ..Inquiry::default() };
    open(&Cached::new(files), entry, inquiry)?.run(scenario)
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

fn open<'a>(
    files: &'a dyn Files,
    entry: &str,
    inquiry: Inquiry,
) -> Result<Box<dyn Engine + 'a>, Error> {
    if salt::is_entry(entry) {
        return Ok(Box::new(flushline_salt::Salt::open(files, entry)?.asking(inquiry)));
    }
    Ok(Box::new(open_ansible(files, entry, "this build")?.asking(inquiry)))
}

/// For `what`, which only Ansible's entries have.
fn open_ansible<'a>(files: &'a dyn Files, entry: &str, what: &str) -> Result<Ansible<'a>, Error> {
    match salt::is_entry(entry) {
        true => Err(Error::new(format!("'{entry}' is Salt, and {what} is for Ansible only"))),
        false => Ansible::open(files, entry),
    }
}

/// The releases of ansible-core that can be simulated, oldest first.
pub fn ansible_versions() -> Vec<String> {
    Release::all().map(|release| release.to_string()).collect()
}
