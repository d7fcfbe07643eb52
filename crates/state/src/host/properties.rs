//! The properties of one thing.

use std::collections::{BTreeMap, BTreeSet};

use flushline_jinja::digest;

use super::{Property, Slot};
use crate::Content;

#[derive(Clone, Default)]
pub(crate) struct Properties {
    pub(super) slots: BTreeMap<Property, Slot>,
    /// The digests of the known lines that edits have ever put into the file. A file can have
    /// hundreds of managed lines, and a new one need not be compared with each of them.
    lines: BTreeSet<u64>,
    /// Whether an edit has ever put anything else there, such as a block or a partly unknown line.
    has_other_edits: bool,
}

impl Properties {
    /// Returns the slot that it replaces.
    pub(crate) fn set(&mut self, property: Property, slot: Slot) -> Slot {
        for (_, content) in slot.values().iter().filter(|_| matches!(property, Property::Edit(_))) {
            match known_line(content) {
                Some(line) => _ = self.lines.insert(digest(line)),
                None => self.has_other_edits |= *content != Content::Absent,
            }
        }
        match slot.values() {
            [] => self.slots.remove(&property),
            _ => self.slots.insert(property, slot),
        }
        .unwrap_or_default()
    }

    pub(super) fn may_have_blocks(&self) -> bool {
        self.has_other_edits
    }

    /// Whether any managed line or block may be equal to `wanted`.
    pub(super) fn may_have_edit(&self, wanted: &Content) -> bool {
        self.has_other_edits || known_line(wanted).is_none_or(|it| self.lines.contains(&digest(it)))
    }
}

fn known_line(content: &Content) -> Option<&str> {
    let Content::Text(text) = content else { return None };
    text.known().filter(|it| !it.contains('\n'))
}
