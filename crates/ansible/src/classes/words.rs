//! Lets the hosts of a class write `/etc/app/web1.conf` and `/etc/app/web2.conf`.
//!
//! The rules know some words, such as `etc` and `conf`, but hardly any with a digit in it. Of other
//! words with a digit they can only ask how it relates to the other words of the same host: whether the
//! two are equal, or whether one is a part of the other, where one of them names a unit. Hosts stay
//! in one class if their texts differ only in such words, and all those relations are the same.

use std::rc::Rc;

use flushline_jinja::digest;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Outline;

/// The only words with a digit that the rules know.
const KNOWN_WORDS: [&str; 1] = ["apache2"];

/// What a text names. A later kind is compared in more ways.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TextKind {
    /// Text in which a unit's name may be looked for, such as the name of a task.
    Prose,
    Path,
    Unit,
}

/// One word for each member of a class.
type Column = Vec<Rc<str>>;

/// The words in the texts of one class, each with the last of the kinds of text that it occurs in.
#[derive(Default)]
pub(super) struct Vocabulary {
    shared: IndexMap<Rc<str>, TextKind, FxBuildHasher>,
    own: IndexMap<Column, TextKind, FxBuildHasher>,
}

impl Vocabulary {
    /// `members` is empty if they all have the representative's outline.
    pub(super) fn add(&mut self, representative: &Outline, members: &[&Outline]) {
        for (index, (kind, word)) in representative.words.iter().enumerate() {
            // A member with another shape is leaving the class, so its words do not matter.
            let column = members.iter().map(|member| match member.words.get(index) {
                Some((_, own)) if member.shape() == representative.shape() => own,
                _ => word,
            });
            let known = match column.clone().all(|own| own == word) {
                true => self.shared.entry(word.clone()).or_insert(*kind),
                false => self.own.entry(column.cloned().collect()).or_insert(*kind),
            };
            *known = (*known).max(*kind);
        }
    }

    /// For each member, a digest of how its own words relate to the others. Where a word of the
    /// representative is in one of the `shown` texts, the member's word itself counts as well.
    /// It gives nothing if no member has words of its own.
    pub(super) fn signatures(&self, shown: &[&str]) -> Vec<u64> {
        let members = self.own.first().map_or(0, |(column, _)| column.len());
        let mut signatures = vec![0; members];
        for (place, (column, &kind)) in self.own.iter().enumerate() {
            // A representative whose word is also a shared one leaves its class for that reason.
            let is_shown = kind != TextKind::Prose
                && self.shared.get(&column[0]).is_none_or(|other| *other == TextKind::Prose)
                && shown.iter().flat_map(|text| pieces(text)).any(|word| *word == *column[0]);
            let has_parts = |other: &TextKind| kind.max(*other) == TextKind::Unit;
            let shared: Vec<_> = self.shared.iter().filter(|it| has_parts(it.1)).collect();
            for (member, (word, signature)) in column.iter().zip(&mut signatures).enumerate() {
                let is_shared_path =
                    (kind, self.shared.get(word)) == (TextKind::Path, Some(&TextKind::Path));
                *signature = digest((*signature, (is_shown || is_shared_path).then_some(word)));
                let own = self.own.iter().take(place).map(|(other, kind)| (&other[member], kind));
                for (index, (other, other_kind)) in shared.iter().copied().chain(own).enumerate() {
                    if let Some(relation) = relation((word, kind), (other, *other_kind)) {
                        *signature = digest((*signature, index, relation));
                    }
                }
            }
        }
        signatures
    }
}

/// Whether the first is the longer, and whether the longer starts and ends with the shorter. It
/// gives nothing if the rules can see no relation.
fn relation(one: (&str, TextKind), other: (&str, TextKind)) -> Option<[bool; 4]> {
    let is_longer = one.0.len() > other.0.len();
    let (long, short) = if is_longer { (one.0, other.0) } else { (other.0, one.0) };
    let is_related = match (one.1, other.1) {
        (TextKind::Unit, _) | (_, TextKind::Unit) => long.contains(short),
        (TextKind::Path, TextKind::Path) => long == short,
        _ => false,
    };
    is_related.then(|| [long == short, is_longer, long.starts_with(short), long.ends_with(short)])
}

/// The runs of letters and digits in a text, and each character between them.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |it: char| !it.is_alphanumeric();
    let parts = text.split_inclusive(is_separator).flat_map(move |part| {
        let (word, separator) = part.split_at(part.find(is_separator).unwrap_or(part.len()));
        [word, separator]
    });
    parts.filter(|piece| !piece.is_empty())
}

/// Whether the rules can know a word only by how it relates to others.
pub(super) fn may_vary(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit()) && !KNOWN_WORDS.contains(&word)
}
