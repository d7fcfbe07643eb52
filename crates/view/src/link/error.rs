use std::fmt;

use flushline_source::MemoryFiles;

use super::MAX_BYTES;

/// Why a link cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub fault: Fault,
    /// The complete files that were read before the fault. No checksum covers them.
    pub saved: MemoryFiles,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    NoLink,
    /// The payload has `has` characters instead of `of`, which is stored at its start.
    Cut {
        has: usize,
        of: Option<usize>,
    },
    Damaged,
    Oversized,
    Newer,
    /// A path leaves the project, appears twice, or is not normalised.
    BadPath(String),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self { fault, saved: MemoryFiles::default() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fault {
            Fault::NoLink => f.write_str("this is not a flushline link"),
            Fault::Cut { has, of: Some(of) } => {
                write!(f, "the link is cut short: {has} of its {of} characters have arrived")
            }
            Fault::Cut { .. } => f.write_str("the link is cut short: only its start has arrived"),
            Fault::Damaged => f.write_str("the link is damaged: something in it has been changed"),
            Fault::Oversized => write!(
                f,
                "the link is too large: it holds over {} MiB of text, or too many files",
                MAX_BYTES >> 20
            ),
            Fault::Newer => f.write_str("the link was made by a newer flushline than this one"),
            Fault::BadPath(path) => {
                let path = path.replace(char::is_control, "\u{fffd}");
                write!(f, "a link cannot hold a file named '{path}'")
            }
        }
    }
}

impl std::error::Error for Error {}
