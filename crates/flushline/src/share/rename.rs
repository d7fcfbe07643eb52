//! Replaces words alike in every file, path and flag, so that what was equal stays equal.

use indexmap::{IndexMap, IndexSet};

#[derive(Default)]
pub(super) struct Renames {
    pub(super) entries: IndexMap<String, Rename>,
    /// The first run of letters and digits in each old text, which spares most look-ups.
    openings: IndexSet<String>,
    /// Of the old texts, the longest first.
    lengths: Vec<usize>,
}

pub(super) struct Rename {
    pub(super) new: String,
    pub(super) is_host: bool,
    /// The word also names something else, such as a role, and there it stays.
    pub(super) is_ambiguous: bool,
    pub(super) is_on: bool,
}

/// Where a text stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spot {
    /// Where only hosts and groups are named.
    Hosts,
    /// `TASK@HOSTS=RESULT`.
    Result,
    Key,
    Value,
}

impl Renames {
    /// The index of the entry, which is off. The first for a text counts.
    pub(super) fn add(&mut self, old: &str, rename: Rename) -> usize {
        self.openings.insert(opening(old).to_owned());
        if let Err(place) = self.lengths.binary_search_by(|it| old.len().cmp(it)) {
            self.lengths.insert(place, old.len());
        }
        let entry = self.entries.entry(old.to_owned());
        let index = entry.index();
        entry.or_insert(rename);
        index
    }

    pub(super) fn in_path(&self, path: &str) -> String {
        let mut previous = "";
        let segments = path.split('/').map(|segment| {
            let is_host = std::mem::replace(&mut previous, segment) == "host_vars";
            self.apply(segment, if is_host { Spot::Hosts } else { Spot::Value })
        });
        segments.collect::<Vec<_>>().join("/")
    }

    pub(super) fn apply(&self, text: &str, spot: Spot) -> String {
        if self.entries.is_empty() {
            return text.to_owned();
        }
        let (mut renamed, mut at) = (String::with_capacity(text.len()), 0);
        while at < text.len() {
            let (length, new) = self.found_at(text, at, spot).unwrap_or_else(|| {
                let word = opening(&text[at..]);
                (word.len(), word)
            });
            renamed.push_str(new);
            at += length;
        }
        renamed
    }

    /// The length of the longest old text that starts here, and what replaces it.
    fn found_at(&self, text: &str, start: usize, spot: Spot) -> Option<(usize, &str)> {
        let (before, rest) = text.split_at(start);
        self.openings.get(opening(rest))?;
        self.lengths.iter().copied().filter(|it| rest.is_char_boundary(*it)).find_map(|length| {
            let (old, after) = rest.split_at(length);
            if old.ends_with(is_letter) && after.starts_with(is_letter) {
                return None;
            }
            let rename = self.entries.get(old).filter(|it| it.is_on)?;
            let is_sure = spot == Spot::Hosts
                || (spot == Spot::Result && before.contains('@'))
                || before.ends_with('@')
                || (before.ends_with(['\'', '"']) && after.starts_with(['\'', '"']));
            let is_keyword = spot == Spot::Key && old.chars().all(|it| it.is_ascii_lowercase());
            (is_sure || !(rename.is_ambiguous || is_keyword)).then_some((length, &*rename.new))
        })
    }
}

fn is_letter(it: char) -> bool {
    it.is_alphanumeric() || it == '_'
}

/// The first word, or else the first character.
fn opening(text: &str) -> &str {
    let word = text.find(|it| !is_letter(it)).unwrap_or(text.len());
    &text[..word.max(text.chars().next().map_or(0, char::len_utf8))]
}
