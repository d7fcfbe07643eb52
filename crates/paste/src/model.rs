//! The public types, which say how a paste was read.

use std::fmt;

use flushline_source::MemoryFiles;
use flushline_trace::Scenario;
use serde::{Deserialize, Serialize};

/// The file that keeps prose, and the blocks that were not understood.
pub const NOTES_FILE: &str = "pasted-notes.txt";

/// A pasted text, and the files that were made from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paste {
    /// The parts are in the order of the text, and cover every line that is not blank.
    pub parts: Vec<Part>,
    pub files: MemoryFiles,
    /// The output of `ansible-playbook`, if the text has any.
    pub log: Option<String>,
    /// The tags, variables and switches of an `ansible-playbook` command in the text.
    pub scenario: Scenario,
}

/// Consecutive lines of a paste that have one use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Lines count from 1.
    pub first_line: u32,
    pub last_line: u32,
    /// The first line that has content, shortened.
    pub preview: String,
    pub used_as: Use,
    pub basis: Basis,
    /// The other plausible uses, each of which can be a [`Correction`].
    pub alternatives: Vec<Use>,
}

/// What becomes of a part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Use {
    /// The part is this file, or a piece of it.
    File(String),
    Log,
    /// The part is kept in [`NOTES_FILE`].
    Notes,
}

/// Why a part has its use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Basis {
    Named,
    Content,
    NotifiedByOtherPart,
    /// Another part includes, imports or applies something that only this part can be.
    UsedByOtherPart,
    /// An earlier part has the same use, so this one is kept apart.
    OtherVersion,
    Prose,
    NotUnderstood,
    Corrected,
}

/// The user's choice of a use for one part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    /// An index into [`Paste::parts`]. Corrections never change the number or order of the parts.
    pub part: usize,
    pub used_as: Use,
}

/// A project with a paste added to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    pub files: MemoryFiles,
    /// The paths that are new or have new text.
    pub changed: Vec<String>,
    /// Whether the paste has something that the project uses but lacks, such as its handlers.
    pub supplies_what_is_missing: bool,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::File(path) => path,
            Self::Log => "the log",
            Self::Notes => "notes",
        })
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named => "the text names it",
            Self::Content => "judged by its content",
            Self::NotifiedByOtherPart => "another part notifies it",
            Self::UsedByOtherPart => "another part uses it",
            Self::OtherVersion => "another version of an earlier part",
            Self::Prose => "it is not code",
            Self::NotUnderstood => "it was not understood",
            Self::Corrected => "you chose this",
        })
    }
}
