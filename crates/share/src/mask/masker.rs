//! Finds secret text in output, also after it has been quoted, wrapped or cut short.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use flushline_source::origin::{Origin, Secret, UNMISTAKABLE_LENGTH, can_be_masked};
use flushline_source::words::words as words_in;
use indexmap::IndexSet;

use crate::words;

const MASK: &str = "***";
/// A word of a longer secret is masked on its own from this length. Quoting and wrapping can part
/// the words of a secret, and a path can lose its folder.
const MIN_WORD_LENGTH: usize = 4;
/// No message cuts a value short after more characters than this.
const LONGEST_EXCERPT: usize = 200;
/// Booleans, and status words without which the output is unreadable.
const NEVER_SECRET: [&str; 16] = [
    "changed", "error", "failed", "false", "lost", "no", "none", "null", "off", "ok", "on",
    "skipped", "stale", "true", "warning", "yes",
];

/// Replaces each secret in a text by `***`.
#[derive(Default)]
pub struct Masker {
    /// The secrets in lower case, because they are masked in any letter case.
    secrets: BTreeMap<String, Origin>,
    /// Values of vaults that are public words too, such as `postgres`. Inside a longer word, they stay.
    whole_words: BTreeSet<String>,
    /// The public words that have a secret inside, as `iptables` has `tables`. They stay.
    public_words: BTreeSet<String>,
    finder: Finder,
}

impl Masker {
    pub(super) fn new(secrets: &IndexSet<Secret>, public: &[Arc<str>]) -> Self {
        let given = secrets.iter().filter(|it| !it.is_computed && it.text.len() >= MIN_WORD_LENGTH);
        let given = Finder::new(given.map(|it| &*it.text));
        let mut texts = BTreeMap::new();
        for secret in secrets {
            // `to_json` or `format` adds words to a secret, but those words are not secret.
            let has_own_words = !secret.is_computed || given.find(&secret.text).next().is_none();
            let is_telling = |word: &&str| word.len() >= MIN_WORD_LENGTH && !is_common(word);
            let words = words_in(&secret.text).filter(|word| has_own_words && is_telling(word));
            let pieces = secret.text.lines().map(str::trim).chain(words);
            for piece in pieces
                .filter(|it| it.len() >= MIN_WORD_LENGTH || it.contains(char::is_alphanumeric))
            {
                texts.entry(piece.to_ascii_lowercase()).or_insert(secret.origin);
            }
        }
        texts.retain(|text, _| !NEVER_SECRET.contains(&text.trim_end_matches(':')));
        if texts.keys().any(|text| text.starts_with('/')) {
            let public: HashSet<&str> = public.iter().flat_map(|text| words_in(text)).collect();
            let is_public = |word: &str| public.contains(word) || words::is_known(word);
            // A path such as `/opt/app.yml` reveals nothing if all of its words are public.
            texts.retain(|text, _| !(text.starts_with('/') && words_in(text).all(is_public)));
        }
        let candidates = Finder::new(texts.keys().map(String::as_str));
        let mut public_words = BTreeSet::new();
        for text in public {
            for found in candidates.find(text) {
                let secret = text[found.clone()].to_ascii_lowercase();
                match is_whole_word(text, &found) {
                    true => _ = texts.remove(&secret),
                    // A name may be made from a vault's value, as by `add_host`.
                    false if texts.get(&secret) == Some(&Origin::Vault) && !is_common(&secret) => {}
                    false => _ = public_words.insert(word_around(text, &found).to_owned()),
                }
            }
        }
        // That a vault has a public word as a value is a secret too.
        let of_vaults = secrets.iter().filter(|it| it.origin == Origin::Vault && !it.is_computed);
        let mut whole_words = BTreeSet::new();
        for line in
            of_vaults.flat_map(|it| it.text.lines()).map(|it| it.trim().to_ascii_lowercase())
        {
            let is_maskable = can_be_masked(&line) && !NEVER_SECRET.contains(&line.as_str());
            if is_maskable && texts.insert(line.clone(), Origin::Vault).is_none() {
                whole_words.insert(line);
            }
        }
        public_words.retain(|word| !whole_words.contains(&word.to_ascii_lowercase()));
        let finder = Finder::new(texts.keys().map(String::as_str));
        Self { finder, secrets: texts, whole_words, public_words }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut ranges: Vec<Range<usize>> = self.find(text).map(|found| found.0).collect();
        if ranges.is_empty() {
            return text.into();
        }
        ranges.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in ranges {
            if range.start > done || masked.is_empty() {
                masked.extend([&text[done..range.start], MASK]);
            }
            done = done.max(range.end);
        }
        (masked + &text[done..]).into()
    }

    /// Why the secrets in `text` are secret.
    pub fn origins_in(&self, text: &str) -> BTreeSet<Origin> {
        self.find(text).map(|found| found.1).collect()
    }

    fn find(&self, text: &str) -> impl Iterator<Item = (Range<usize>, Origin)> {
        let whole = self.finder.find(text).filter(|found| {
            is_meant(text, found) && !self.public_words.contains(word_around(text, found))
        });
        let whole = whole.filter_map(|found| {
            let (secret, origin) =
                self.secrets.get_key_value(&text[found.clone()].to_ascii_lowercase())?;
            (!self.whole_words.contains(secret) || is_whole_word(text, &found))
                .then_some((found, *origin))
        });
        whole.chain(
            text.match_indices('…').filter_map(|(end, _)| self.start_of_secret(&text[..end])),
        )
    }

    /// If `text` ends with the beginning of a secret, the range of that beginning.
    fn start_of_secret(&self, text: &str) -> Option<(Range<usize>, Origin)> {
        let starts = text.len().saturating_sub(LONGEST_EXCERPT)..text.len().saturating_sub(2);
        starts.filter(|start| text.is_char_boundary(*start)).find_map(|start| {
            let tail = text[start..].to_ascii_lowercase();
            let (secret, origin) = self.secrets.range(tail.clone()..).next()?;
            secret.starts_with(&tail).then_some((start..text.len(), *origin))
        })
    }
}

/// A common word is masked only as part of its secret, or messages would become unreadable.
pub(super) fn is_common(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    words::is_known(&word) || words::is_ordinary(&word)
}

/// Whether a match is the secret, and not a step's number or a part of another word.
fn is_meant(text: &str, found: &Range<usize>) -> bool {
    let is_tiny = !can_be_masked(&text[found.clone()]);
    let before = &text[..found.start];
    let is_shown_as_value = before.ends_with(['=', '\'', '"']) || before.ends_with("= ");
    found.len() >= UNMISTAKABLE_LENGTH
        || (is_whole_word(text, found) && (is_shown_as_value || !is_tiny))
}

/// The match with the letters and digits that touch it.
fn word_around<'t>(text: &'t str, found: &Range<usize>) -> &'t str {
    let start = text[..found.start].trim_end_matches(char::is_alphanumeric).len();
    let end = text.len() - text[found.end..].trim_start_matches(char::is_alphanumeric).len();
    &text[start..end]
}

fn is_whole_word(text: &str, found: &Range<usize>) -> bool {
    let (before, own, after) = (&text[..found.start], &text[found.clone()], &text[found.end..]);
    let ends_in_style =
        |it: &str| it.trim_end_matches(|it: char| it.is_ascii_digit()).ends_with("\x1b[");
    let follows_escape =
        before.ends_with("\\n") || before.strip_suffix('m').is_some_and(ends_in_style);
    let are_joined = |left: &str, right: &str| {
        left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
    };
    (follows_escape || !are_joined(before, own)) && !are_joined(own, after)
}

/// Finds every place of every pattern, in any letter case.
#[derive(Default)]
struct Finder(Option<AhoCorasick>);

impl Finder {
    fn new<'p>(patterns: impl Iterator<Item = &'p str>) -> Self {
        // It fails only past two gigabytes of patterns, which is far above the limits on input.
        Self(AhoCorasick::builder().ascii_case_insensitive(true).build(patterns).ok())
    }

    fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().flat_map(move |it| it.find_overlapping_iter(text)).map(|found| found.range())
    }
}
