//! Lets the hosts of a class write `/etc/app/web1.conf` and `/etc/app/web2.conf`.
//!
//! The rules know some words, such as `etc` and `conf`, but almost none that contain a digit. They
//! can only compare such a word with other words of the same host: for equality, or as a substring
//! if one of the two names a unit. Hosts stay in one class if their texts differ only in such
//! words, and all those comparisons give the same results.

use std::rc::Rc;

use flushline_jinja::digest;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::ResultDigest;

/// The only words with a digit that the rules know.
const KNOWN_WORDS: [&str; 1] = ["apache2"];

/// What a text names. Later variants are compared in more ways.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TextKind {
    /// Text that may be searched for a unit's name, such as the name of a task.
    Prose,
    Path,
    Unit,
}

/// One word for each member of a class.
type Column = Vec<Rc<str>>;

/// The words in the texts of one class, each with the highest [`TextKind`] in which it occurs.
#[derive(Default)]
pub(super) struct Vocabulary {
    shared: IndexMap<Rc<str>, TextKind, FxBuildHasher>,
    own: IndexMap<Column, TextKind, FxBuildHasher>,
}

impl Vocabulary {
    /// `members` is empty if all members have the representative's digest.
    pub(super) fn add(&mut self, representative: &ResultDigest, members: &[&ResultDigest]) {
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

    /// For each member, a digest of how its own words relate to the other words. If the
    /// representative's word occurs in `shown`, the digest includes the member's word itself. The
    /// list is empty if no member has words of its own.
    pub(super) fn signatures(&self, shown: &[&str]) -> Vec<u64> {
        let members = self.own.first().map_or(0, |(column, _)| column.len());
        // A shared unit has the same name on all hosts, and the signature covers its overlaps.
        let is_own = |word: &&str| self.shared.get(*word) != Some(&TextKind::Unit);
        let shown: FxHashSet<&str> = shown.iter().flat_map(|it| words(it)).filter(is_own).collect();
        let mut signatures = vec![0; members];
        for (place, (column, &kind)) in self.own.iter().enumerate() {
            let is_shown = shown.iter().any(|word| bare(word) == bare(&column[0]));
            let has_parts = |other: &TextKind| kind.max(*other) == TextKind::Unit;
            let shared: Vec<_> = self.shared.iter().filter(|it| has_parts(it.1)).collect();
            for (member, (word, signature)) in column.iter().zip(&mut signatures).enumerate() {
                let is_exact = kind != TextKind::Prose
                    && (is_shown || self.shared.get(word).is_some_and(|it| *it != TextKind::Prose));
                *signature = digest((*signature, is_exact.then_some(word)));
                for (index, (other, other_kind)) in shared.iter().enumerate() {
                    if let Some(overlap) = overlap((word, kind), (other, **other_kind)) {
                        *signature = digest((*signature, index, overlap));
                    }
                }
                for (other, other_kind) in self.own.iter().take(place) {
                    let other = &other[member];
                    let overlap = overlap((word, kind), (other, *other_kind));
                    *signature = digest((*signature, overlap, word == other));
                }
            }
        }
        signatures
    }
}

/// How each of two words occurs inside the other, or `None` if neither does.
fn overlap(one: (&str, TextKind), other: (&str, TextKind)) -> Option<[u8; 2]> {
    let place_in =
        |(part, kind): (&str, TextKind), (whole, whole_kind): (&str, TextKind)| match kind {
            TextKind::Unit if whole.contains(part) => {
                let (part, whole) = (bare(part), bare(whole));
                1 + u8::from(whole.starts_with(part)) + 2 * u8::from(whole.ends_with(part))
            }
            // The unit `sshd` reads the folder `ssh`.
            TextKind::Path => {
                u8::from(whole_kind == TextKind::Unit && whole.starts_with(bare(part)))
            }
            _ => 0,
        };
    Some([place_in(one, other), place_in(other, one)]).filter(|places| *places != [0, 0])
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric()
}

/// The runs of letters and digits in a text, each with the character on either side. This keeps the
/// `@17` of `worker@17` from matching `/app17/`. A brace is omitted, because it marks an unknown
/// part that may continue the word.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let width =
        |side: Option<char>| side.filter(|it| !"{}".contains(*it)).map_or(0, char::len_utf8);
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = done + text[done..].find(char::is_alphanumeric)?;
        done = text[start..].find(is_separator).map_or(text.len(), |length| start + length);
        let (before, after) = (text[..start].chars().next_back(), text[done..].chars().next());
        Some(&text[start - width(before)..done + width(after)])
    })
}

/// A word without the characters beside it.
pub(super) fn bare(word: &str) -> &str {
    word.trim_matches(is_separator)
}

/// Whether a word may differ within a class: it has a digit, and no rule looks for it by name.
pub(super) fn may_vary(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit()) && !KNOWN_WORDS.contains(&bare(word))
}
