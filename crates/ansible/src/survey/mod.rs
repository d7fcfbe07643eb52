//! Finds what can be run in a project, without loading it.

mod imports;
mod kind;
mod project;

use serde::{Deserialize, Serialize};

pub use imports::{Imports, imports_of};
pub use kind::{count_tasks, entry_kind};
pub use project::folders_up_from;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryKind {
    Playbook,
    Role,
    Tasks,
}
