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
//! projects recurse deeply, so call from a thread with a stack of 8 MB or more.

pub mod again;
pub mod check;
pub mod diff;
pub mod log;
pub mod report;
pub mod share;

pub use again::again;
pub use check::check;
pub use diff::diff;
use flushline_ansible::{Ansible, Release};
pub use flushline_ansible::{Entry, EntryKind, Survey, survey, unpack};
use flushline_source::Cached;
pub use flushline_source::{FileKind, Files, MemoryFiles, ReadError, decode};
use flushline_trace::Engine;
pub use flushline_trace::units::{StaleUnit, UnitChange, UnitState};
pub use flushline_trace::{
    Assumption, Effect, EffectKind, Error, Event, EventId, EventKind, FalseCondition, Fate,
    FateKind, Handler, HandlerId, Location, MissingRole, Note, Origin, OriginId, Outcome,
    Release as EngineRelease, Scenario, Seen, Sight, Status, TaskOutcome, Trace, ValueRead,
};
pub use log::read_log;
pub use share::share;

/// Simulates one run of `entry`: a playbook, a role's folder or a file of tasks.
///
/// A project that Ansible would refuse gives an aborted trace. An [`Error`] means that the entry
/// or the scenario itself is wrong.
pub fn trace(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
    Ansible::open(&Cached::new(files), entry)?.run(scenario)
}

/// The releases of ansible-core that can be simulated, oldest first.
pub fn ansible_versions() -> Vec<String> {
    Release::all().map(|release| release.to_string()).collect()
}
