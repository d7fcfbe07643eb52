//! Quotes a command line for a shell.

use std::fmt::Write;

use itertools::Itertools;

/// A line that a shell splits into exactly these words.
pub fn shell_command(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).join(" ")
}

/// Control characters, and the marks that set the direction of text.
pub fn steers_the_terminal(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn quote(word: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-./:,@%+=".contains(c);
    // zsh expands a leading `=` to the path of a program.
    if word.chars().all(is_bare) && !word.is_empty() && !word.starts_with('=') {
        word.to_owned()
    } else if word.contains(steers_the_terminal) {
        with_escapes(word)
    } else if word.contains('\'') && !word.contains(['"', '$', '`', '\\', '!']) {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Quotes as `$'…'`, the only form that passes a control character without printing it.
fn with_escapes(word: &str) -> String {
    let mut quoted = "$'".to_owned();
    for character in word.chars() {
        if steers_the_terminal(character) || "'\\!".contains(character) {
            character.to_string().bytes().for_each(|byte| _ = write!(quoted, "\\{byte:03o}"));
        } else {
            quoted.push(character);
        }
    }
    quoted + "'"
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_what_was_meant() {
        let words = [
            "site.yml",
            "",
            "=a",
            "~",
            "*=ok",
            "a  b ",
            "x == 'y'",
            r#"{"a": "it's $HOME `x`!"}"#,
            "größe",
            "a\tb\n'\\1\u{1b}[0m\u{202e}7",
        ];
        let line = format!(r"printf '%s\0' {}", shell_command(&words.map(str::to_owned)));
        assert!(!line.contains(steers_the_terminal));
        let output = std::process::Command::new("bash").args(["-c", &line]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("\0") + "\0");
    }
}
