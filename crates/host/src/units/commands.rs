//! What the text of a call suggests, where the table of effects does not know what it does.

use itertools::Itertools;

/// The starts of the words with which commands and task names speak of a restart.
const RESTART_WORDS: [&str; 8] =
    ["restart", "reload", "reboot", "condrestart", "graceful", "hup", "sighup", "bounce"];

pub(super) fn speaks_of_restart(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|it: char| !it.is_alphanumeric());
    words.any(|word| RESTART_WORDS.iter().any(|it| word.starts_with(it)))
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
