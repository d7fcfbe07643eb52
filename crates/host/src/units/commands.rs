//! Guesses from the text of a call whose effects are not in the catalogue.

use flushline_source::words::words;
use itertools::Itertools;

/// Word prefixes that suggest a restart, in a command or a task name.
const RESTART_WORDS: [&str; 8] =
    ["restart", "reload", "reboot", "condrestart", "graceful", "hup", "sighup", "bounce"];

pub(super) fn mentions_restart(text: &str) -> bool {
    words(&text.to_lowercase()).any(|word| RESTART_WORDS.iter().any(|it| word.starts_with(it)))
}

/// The absolute paths in a call, other than the program of a command.
pub(super) fn paths_among_arguments(call: &str) -> impl Iterator<Item = &str> {
    let words = call.split(|it: char| it.is_whitespace() || "=\"';".contains(it));
    let arguments = words.tuple_windows().filter(|(before, _)| *before != "cmd");
    arguments.map(|(_, word)| word).filter(|word| word.starts_with('/'))
}

/// Whether a word of the text starts with the unit's name, as `nginxctl` does with `nginx`.
pub(super) fn names_unit(text: &str, unit: &str) -> bool {
    let (text, unit) = (text.to_lowercase(), unit.to_lowercase());
    text.match_indices(&unit).any(|(start, _)| !text[..start].ends_with(char::is_alphanumeric))
}
