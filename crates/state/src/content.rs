//! What a path holds, or what value a property has.

use std::hash::Hash;
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Unknown, digest};

use crate::Text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Absent,
    Folder,
    Link(Text),
    Text(Text),
    /// A file of the project that is not text, by a digest of its bytes.
    Bytes(u64),
    Download {
        url: Text,
        checksum: Option<Text>,
    },
    /// A file that was unpacked from an archive with this content.
    Unpacked(Rc<Content>),
    /// Content that is known only to be the same as any other with this identity.
    Unknown(u64),
}

impl Content {
    pub fn unknown(identity: impl Hash) -> Self {
        Self::Unknown(digest(identity))
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// The guard under which `new` is not this content. `subject` names it in a condition.
    pub fn differs(&self, new: &Self, subject: &str, context: Guard, logic: &Logic) -> Guard {
        match (self, new) {
            _ if self == new => Guard::NEVER,
            (Self::Text(old), Self::Text(new)) | (Self::Link(old), Self::Link(new)) => {
                old.differs(new, context, logic)
            }
            (Self::Unpacked(old), Self::Unpacked(new)) => old.differs(new, subject, context, logic),
            (
                Self::Download { url: old_url, checksum: old_sum },
                Self::Download { url, checksum },
            ) => {
                let sums = old_sum.as_ref().zip(checksum.as_ref());
                // A checksum is often looked up in a table, where another row says nothing of it.
                match sums.map(|(old, new)| old.differs(new, context, logic)) {
                    Some(decided) if decided.is_decided() => decided,
                    _ => old_url.differs(url, context, logic),
                }
            }
            (Self::Absent, _) | (_, Self::Absent) => Guard::ALWAYS,
            (Self::Unknown(_), _) | (_, Self::Unknown(_)) => {
                undecided(&format!("({subject} changes)"), (self, new), logic)
            }
            _ => Guard::ALWAYS,
        }
    }

    /// A text that differs whenever the content does, for the arguments of a module that reads it.
    pub fn to_text(&self) -> Text {
        match self {
            Self::Text(text) | Self::Link(text) | Self::Download { url: text, .. } => text.clone(),
            Self::Unpacked(archive) => archive.to_text(),
            Self::Unknown(id) => {
                Text::of(&Unknown::identified("the file that it reads", id).into())
            }
            Self::Absent | Self::Folder | Self::Bytes(_) => {
                digest(self).to_string().as_str().into()
            }
        }
    }

    /// The address that the content was downloaded from, directly or in an archive.
    pub fn source(&self) -> Option<&Text> {
        match self {
            Self::Download { url, .. } => Some(url),
            Self::Unpacked(archive) => archive.source(),
            _ => None,
        }
    }
}

/// A condition that cannot be decided. It is the same in each run that asks with this identity.
pub(crate) fn undecided(label: &str, identity: impl Hash, logic: &Logic) -> Guard {
    logic.truthy(Unknown::identified(label, identity).subject(logic))
}
