//! A command line that survives being copied into a shell.

use std::fmt::Write;

use crate::text::page::steers_the_terminal;

pub(crate) fn command(program: &str, arguments: &[String]) -> String {
    arguments.iter().fold(program.to_owned(), |line, argument| line + " " + &quote(argument))
}

fn quote(word: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-./:,@%+=".contains(c);
    // To zsh, a leading `=` asks for the path of a program.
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

/// `$'…'`, the only quoting that keeps a control character off the terminal and in the argument.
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
        let line = command(r"printf '%s\0'", &words.map(str::to_owned));
        assert!(!line.contains(steers_the_terminal));
        let output = std::process::Command::new("bash").args(["-c", &line]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("\0") + "\0");
    }
}
