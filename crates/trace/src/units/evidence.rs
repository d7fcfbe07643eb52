//! Why flushline takes a unit to read a file.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::Note;

use super::Remedy;
use crate::detail::Usage;
use crate::{EffectKind, EventId, Trace};

/// A unit that reads a file which a step writes or deletes.
#[derive(Clone, Debug)]
pub struct Reader {
    pub unit: Arc<str>,
    pub path: Arc<str>,
    /// `Writes` or `Deletes`.
    pub change: EffectKind,
    pub evidence: Evidence,
    pub needs: Remedy,
    /// When the step changes the file on a host that has the unit.
    pub when: Guard,
    /// The step never replaces a file that exists.
    pub only_creates: bool,
    /// The step deletes a program or a unit file. Roles do so for old ones that most hosts no longer have.
    pub is_clean_up: bool,
    /// The run starts or restarts the unit, so it is known to be there.
    pub is_managed: bool,
}

/// Ordered from the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It is the unit's own file, or a drop-in.
    UnitFile,
    /// This step names the path, in one of the unit's files or as a mount of its container.
    Named(Usage, EventId),
    /// The table of daemons lists the path.
    Daemon,
    /// This step writes the same file, and has the unit restarted or reloaded.
    SameFile(EventId),
    /// The path has the unit's name where distributions put it, as in `/etc/app/`.
    Convention,
    /// This step writes a file of the same kind in the same folder, and has the unit restarted.
    Sibling(EventId),
    /// This step mounts a folder above the path into the unit's container.
    InMountedFolder(EventId),
    /// The path has a part of the name of a unit that the same role runs.
    RoleFolder,
}

impl Evidence {
    /// Whether it holds even if the project's handlers restart the wrong units.
    pub fn is_independent_of_notify(self) -> bool {
        matches!(self, Self::UnitFile | Self::Daemon | Self::Convention | Self::RoleFolder)
    }
}

impl Reader {
    /// The evidence in words. `change` is the step that changes the file.
    pub fn explain(&self, change: EventId, trace: &Trace) -> Note {
        let Self { unit, path, .. } = self;
        let about = |id: EventId, text: String| {
            let event = &trace.events[id.0];
            event.at.note(format!("'{}' {text}", event.name))
        };
        let here = |text: String| trace.events[change.0].at.note(text);
        match self.evidence {
            Evidence::UnitFile => here(format!("{path} defines the unit {unit}")),
            Evidence::Named(Usage::Program, id) => {
                about(id, format!("has {unit} take its program from {path}"))
            }
            Evidence::Named(Usage::WorkingFolder, id) => {
                about(id, format!("has {unit} run in {path}"))
            }
            Evidence::Named(Usage::Environment, id) => {
                about(id, format!("has {unit} take its environment from {path}"))
            }
            Evidence::Named(Usage::Mount, id) => about(id, format!("mounts {path} into {unit}")),
            Evidence::InMountedFolder(id) => {
                about(id, format!("mounts a folder that holds {path} into {unit}"))
            }
            Evidence::Named(Usage::Setting, id) => {
                about(id, format!("writes a file of {unit} that refers to {path}"))
            }
            Evidence::Daemon => here(format!("{unit} reads {path} only when it starts or reloads")),
            Evidence::SameFile(id) => {
                about(id, format!("writes {path} too, and has {unit} restarted or reloaded"))
            }
            Evidence::Sibling(id) => about(
                id,
                format!(
                    "writes a similar file beside {path}, and has {unit} restarted or reloaded"
                ),
            ),
            Evidence::Convention | Evidence::RoleFolder => {
                here(format!("by its place, {path} belongs to {unit}"))
            }
        }
    }
}
