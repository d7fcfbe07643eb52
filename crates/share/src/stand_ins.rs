//! Decides which words are shared, and replaces every other word with a stand-in.
//!
//! A word is treated the same everywhere, so equal values stay equal.

use std::cell::RefCell;
use std::net::Ipv4Addr;

use indexmap::{IndexMap, IndexSet};

use super::tokens::{Token, is_letter, is_number, tokens, words};
use super::usage::Usage;
use super::words::{is_engine_word, is_known};

/// Numbers are counted up from here. They are still valid ports, but look like no usual one.
const FIRST_NUMBER: usize = 50_001;

#[derive(Default)]
pub(super) struct StandIns {
    /// Empty if names are replaced too.
    names: IndexSet<String>,
    /// Words that are replaced even inside a name.
    private: IndexSet<String>,
    /// Texts that get one stand-in as a whole: see [`Usage::phrases`].
    phrases: IndexSet<String>,
    longest_phrase: usize,
    /// A report may meet a word that no file has, because the run has computed it.
    table: RefCell<Table>,
}

/// The stand-in of each word, keyed by the word in lower case.
#[derive(Default)]
struct Table {
    entries: IndexMap<String, String>,
    /// One counter for each [`Kind`].
    counters: [Counter; 4],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Word,
    Host,
    Number,
    Address,
}

#[derive(Default)]
struct Counter {
    last: usize,
    /// All stand-ins have this many digits, so that none is the start of another.
    width: usize,
}

impl StandIns {
    /// Learns how some files use their words. Existing stand-ins do not change.
    pub(super) fn learn(&mut self, usage: Usage, keeps_names: bool) {
        let Usage { all, names, private, mut hosts, phrases, keys, stems } = usage;
        let mut sorted: Vec<String> = keys.union(&names).cloned().collect();
        self.names.extend(names.into_iter().filter(|_| keeps_names));
        self.private.extend(private);
        self.phrases.extend(phrases);
        // Hosts, names, keys and numbers are numbered in sorted order, so that their stand-ins sort
        // the same way. Other words are not, because the order would reveal their first letters.
        hosts.sort();
        sorted.sort();
        let mut batch = IndexMap::new();
        for host in hosts {
            let label = host.split('.').next().unwrap_or_default().to_lowercase();
            let is_plain = |word: String| is_known(&word) && !self.phrases.contains(&word);
            if words(&label).all(is_plain) && !is_engine_word(&label) && !is_number(&label) {
                self.phrases.insert(label.clone());
                batch.insert(label, Kind::Host);
            }
            let hidden = words(&host).filter(|word| !self.is_shareable(word));
            batch.extend(hidden.map(|word| (word.clone(), Kind::of(&word, Kind::Host))));
        }
        self.longest_phrase = self.phrases.iter().map(String::len).max().unwrap_or(0);
        let hidden = sorted.into_iter().chain(all).filter(|word| !self.is_shareable(word));
        let (mut numbers, others): (Vec<_>, Vec<_>) = hidden.partition(|word| is_number(word));
        numbers.sort_by_key(|it| (it.trim_start_matches('0').len(), it.clone()));
        for word in numbers.into_iter().chain(others) {
            let kind = Kind::of(&word, Kind::Word);
            batch.entry(word).or_insert(kind);
        }
        let new_hosts = batch.iter().filter(|it| *it.1 == Kind::Host).map(|it| it.0.clone());
        let new_hosts: Vec<String> =
            new_hosts.filter(|it| !self.table.borrow().entries.contains_key(it)).collect();
        self.table.get_mut().extend(batch);
        // The stand-in of `web01` starts as the stand-in of `web*` does, so that it still matches.
        for host in new_hosts {
            let matching = stems.iter().filter(|it| host.starts_with(*it) && host != **it);
            if let Some(stem) = matching.max_by_key(|it| it.len()).map(|it| self.mask(it)) {
                self.table.get_mut().entries[&host].insert_str(0, &stem);
            }
        }
    }

    /// Whether a word is shared unchanged. `word` must be in lower case.
    pub(super) fn is_shareable(&self, word: &str) -> bool {
        let is_name = || self.names.contains(word) && !self.private.contains(word);
        is_known(word) || (is_name() && !looks_like_a_stand_in(word))
    }

    /// Whether a word is a host's name or a variable's value. `word` must be in lower case.
    pub(super) fn is_private(&self, word: &str) -> bool {
        self.private.contains(word)
    }

    pub(super) fn mask(&self, text: &str) -> String {
        self.mask_unless(text, |_, _| false)
    }

    /// Like [`Self::mask`], but keeps each word for which `is_spared(word, offset)` is true.
    pub(super) fn mask_unless(
        &self,
        text: &str,
        is_spared: impl Fn(&str, usize) -> bool,
    ) -> String {
        let (mut masked, mut offset, mut done) = (String::with_capacity(text.len()), 0, 0);
        for token in tokens(text) {
            let (Token::Word(piece) | Token::Punctuation(piece)) = token;
            let start = offset;
            offset += piece.len();
            if start < done {
                continue;
            }
            let phrase = self.phrase_at(text, start);
            let phrase = phrase.filter(|it| it.len() >= piece.len() && !is_spared(it, start));
            let hidden = phrase.or_else(|| match token {
                Token::Word(word) if !self.is_shareable(&word.to_lowercase()) => {
                    Some(word).filter(|_| !is_spared(word, start))
                }
                _ => None,
            });
            match hidden {
                Some(hidden) => masked += &self.stand_in(hidden),
                None => masked += piece,
            }
            done = start + hidden.unwrap_or(piece).len();
        }
        masked
    }

    /// The longest phrase that starts at `start`, and is not part of a longer word.
    fn phrase_at<'t>(&self, text: &'t str, start: usize) -> Option<&'t str> {
        let (before, rest) = text.split_at(start);
        if self.phrases.is_empty() || before.ends_with(is_letter) || rest.starts_with(' ') {
            return None;
        }
        let mut ends = Vec::new();
        for (end, next) in rest.char_indices().chain([(rest.len(), ' ')]).skip(1) {
            ends.extend((!is_letter(next)).then_some(end));
            if next.is_whitespace() || end >= self.longest_phrase {
                break;
            }
        }
        let mut candidates = ends.into_iter().rev().map(|end| &rest[..end]);
        candidates.find(|it| self.phrases.contains(&it.to_lowercase()))
    }

    /// The stand-in of `word`, in the same letter case, so that `lower` and `upper` still work.
    pub(super) fn stand_in(&self, word: &str) -> String {
        let lower = word.to_lowercase();
        let stand_in = self.table.borrow_mut().get(&lower, Kind::of(&lower, Kind::Word));
        let capitals = match word.chars().skip(1).any(char::is_uppercase) {
            _ if lower == word => 0,
            _ if word.to_uppercase() == word => stand_in.len(),
            false => 1,
            true => 2,
        };
        stand_in[..capitals].to_uppercase() + &stand_in[capitals..]
    }

    /// How many different words of `texts` are replaced.
    pub(super) fn count_in<'t>(&self, texts: impl Iterator<Item = &'t str>) -> usize {
        let table = self.table.borrow();
        let given: IndexSet<&String> = table.entries.values().collect();
        let found = texts.flat_map(words).filter(|word| given.contains(word));
        found.collect::<IndexSet<_>>().len()
    }
}

/// A name such as `host1` would be confused with the stand-in of another word.
fn looks_like_a_stand_in(word: &str) -> bool {
    let is_numbered = |stem| word.strip_prefix(stem).is_some_and(is_number);
    is_numbered("word") || is_numbered("host") || (word.len() == 5 && is_numbered("5"))
}

impl Kind {
    fn of(word: &str, otherwise: Self) -> Self {
        match word.parse::<Ipv4Addr>() {
            Ok(_) => Self::Address,
            Err(_) if is_number(word) => Self::Number,
            Err(_) => otherwise,
        }
    }
}

impl Table {
    fn extend(&mut self, batch: IndexMap<String, Kind>) {
        for kind in [Kind::Word, Kind::Host] {
            let counter = &mut self.counters[kind as usize];
            if counter.last == 0 {
                counter.width = batch.values().filter(|it| **it == kind).count().to_string().len();
            }
        }
        batch.into_iter().for_each(|(word, kind)| _ = self.get(&word, kind));
    }

    fn get(&mut self, word: &str, kind: Kind) -> String {
        if let Some(stand_in) = self.entries.get(word) {
            return stand_in.clone();
        }
        let counter = &mut self.counters[kind as usize];
        counter.last += 1;
        let Counter { last: number, width } = *counter;
        let stand_in = match kind {
            Kind::Word => format!("word{number:0width$}"),
            Kind::Host => format!("host{number:0width$}"),
            Kind::Number => (FIRST_NUMBER + number - 1).to_string(),
            Kind::Address => address(number as u32).to_string(),
        };
        self.entries.insert(word.to_owned(), stand_in.clone());
        stand_in
    }
}

/// An address from the range reserved for documentation, or else from the range for benchmarks.
fn address(number: u32) -> Ipv4Addr {
    let start =
        if number < 255 { Ipv4Addr::new(192, 0, 2, 0) } else { Ipv4Addr::new(198, 18, 0, 0) };
    Ipv4Addr::from_bits(start.to_bits() + number)
}
