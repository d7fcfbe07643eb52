//! The word lists for redaction and masking. They are in lower case, and `#` starts a comment.

use std::sync::LazyLock;

use flushline_check::RULES;
use indexmap::IndexSet;

type List = LazyLock<IndexSet<&'static str>>;

static ENGINES: List = LazyLock::new(|| {
    let rules = RULES.iter().flat_map(|rule| rule.name.split('-'));
    read(include_str!("engines.txt")).chain(rules).collect()
});
static SYSTEM: List = LazyLock::new(|| read(include_str!("system.txt")).collect());
static ENGLISH: List = LazyLock::new(|| read(include_str!("english.txt")).collect());
static MESSAGES: List = LazyLock::new(|| read(include_str!("messages.txt")).collect());

fn read(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

/// Whether Ansible, Salt, Jinja or flushline gives the word a meaning that a stand-in would break.
pub(crate) fn is_engine_word(word: &str) -> bool {
    ENGINES.contains(word)
}

/// Whether the word is one typo away from an engine word.
pub(crate) fn is_near_engine_word(word: &str) -> bool {
    let is_near =
        |it: &&str| it.len().abs_diff(word.len()) < 2 && strsim::osa_distance(it, word) == 1;
    word.len() > 3 && !is_known(word) && ENGINES.iter().any(is_near)
}

/// Whether the word is always shared unchanged. Single letters and numbers below 100 are options,
/// indexes, counts and the parts of versions, as in `v1.23`.
pub(crate) fn is_known(word: &str) -> bool {
    let is_short = match word.as_bytes() {
        [only] => only.is_ascii_alphanumeric(),
        [b'v' | b'0'..=b'9', b'0'..=b'9'] | [b'v', b'0'..=b'9', b'0'..=b'9'] => true,
        _ => false,
    };
    is_short || is_engine_word(word) || SYSTEM.contains(word)
}

/// Whether the word is so common that a name and a longer value can both have it by chance. This
/// alone does not make it shareable.
pub(crate) fn is_ordinary(word: &str) -> bool {
    ENGLISH.contains(word) || is_message_word(word)
}

/// Whether flushline's own messages use the word.
pub(crate) fn is_message_word(word: &str) -> bool {
    MESSAGES.contains(word)
}
