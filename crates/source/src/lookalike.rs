//! Finds characters that look like YAML or Jinja syntax, such as typographic quotes. Word
//! processors and web pages insert them.
//!
//! Most of them change a file's meaning but leave it valid, so the parser reports nothing.

use crate::wrapping::{indent, is_fence};
use crate::{Files, Location, Note, path};

pub(crate) const TAB: &str = "YAML cannot be indented with a tab; use spaces";
pub(crate) const FENCE: &str = "the line is a Markdown fence; remove it and any text outside it";
const SPACE: &str = "the line holds a non-breaking space; replace it with a plain one";
const QUOTES: &str = "the line holds typographic quotes; replace them with plain ones";
const DASH: &str = "the line starts with a typographic dash; replace it with a hyphen";
const INVISIBLE: &str = "the line holds an invisible zero-width character; retype the line";

/// Only these files are checked. Others are templates or payloads, and may hold any character.
const ENDINGS: [&str; 7] = ["", ".yml", ".yaml", ".sls", ".jinja", ".ini", ".cfg"];

/// One note for each kind of lookalike in each file, except those already reported in `reported`.
pub fn in_files(
    files: &dyn Files,
    names: &mut dyn Iterator<Item = &str>,
    reported: &[Note],
) -> Vec<Note> {
    let mut notes = Vec::new();
    for name in names {
        let is_payload = name.split('/').any(|folder| matches!(folder, "files" | "templates"));
        if !is_payload && ENDINGS.contains(&path::extension(name)) {
            notes.extend(in_text(name, &files.read(name).unwrap_or_default()));
        }
    }
    notes.retain(|note| {
        !reported.iter().any(|it| it.at.file == note.at.file && it.text.contains(&note.text))
    });
    notes
}

/// Adds a hint to an error if its line of `text` has a lookalike.
pub fn explain(mut error: Note, text: &str) -> Note {
    let line = text.lines().nth((error.at.line as usize).wrapping_sub(1));
    if let Some(advice) = line.and_then(anywhere_in).filter(|it| !error.text.contains(it)) {
        error.text += &format!(" ({advice})");
    }
    error
}

/// Advice for any lookalike in a line that is known to be invalid, even one inside prose.
pub(crate) fn anywhere_in(line: &str) -> Option<&'static str> {
    let line = line.trim_start_matches('\u{feff}');
    in_code(line).or_else(|| line.chars().find_map(kind_of)).or(is_fence(line).then_some(FENCE))
}

fn kind_of(character: char) -> Option<&'static str> {
    match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Some(SPACE),
        '“' | '”' | '„' | '‘' | '’' => Some(QUOTES),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => Some(INVISIBLE),
        _ => None,
    }
}

fn in_text(file: &str, text: &str) -> Vec<Note> {
    let mut notes: Vec<Note> = Vec::new();
    if text.is_ascii() && !text.contains('\t') {
        return notes;
    }
    let is_yaml = matches!(path::extension(file), ".yml" | ".yaml" | ".sls");
    // The column of the key that has opened a block of text.
    let mut block = None;
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        if block.is_some_and(|outer| indent(line) > outer || line.trim().is_empty()) {
            continue;
        }
        block = opens_block(line).then(|| owner_column(line));
        let found = if is_yaml && has_stray_tab(line) { Some(TAB) } else { in_code(line) };
        if let Some(advice) = found.filter(|it| notes.iter().all(|note| note.text != *it)) {
            notes.push(Location::new(file, number).note(advice));
        }
    }
    notes
}

/// Where the line's key starts, or if it has none, its dash.
fn owner_column(line: &str) -> usize {
    match line.contains(": ") {
        true => line.len() - line.trim_start_matches([' ', '-']).len(),
        false => indent(line),
    }
}

fn opens_block(line: &str) -> bool {
    let code = line.split(" #").next().unwrap_or(line).trim_end();
    let code = code.trim_end_matches(|it: char| it.is_ascii_digit() || matches!(it, '-' | '+'));
    code.ends_with(" |") || code.ends_with(" >")
}

/// Finds tabs that our YAML 1.2 parser accepts but PyYAML rejects.
fn has_stray_tab(line: &str) -> bool {
    let content = line.trim_start();
    let is_outside_brackets = content.is_empty() || content.starts_with(['#', '-']);
    content.starts_with("-\t") || (line.starts_with('\t') && is_outside_brackets)
}

/// Advice for a lookalike in code. It skips comments, quotes inside prose, and the non-breaking
/// spaces of French punctuation and of units.
fn in_code(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with(['–', '—']) {
        return Some(DASH);
    }
    // The previous character, and the previous one that is not a space.
    let (mut previous, mut sign) = (' ', '-');
    let (mut is_quoted, mut is_jinja) = (false, false);
    for (at, character) in line.char_indices() {
        let rest = &line[at + character.len_utf8()..];
        let is_misplaced = match kind_of(character) {
            Some(SPACE) => {
                let is_typeset = previous.is_ascii_digit()
                    || previous == '«'
                    || rest.starts_with([':', ';', '!', '?', '»']);
                !is_typeset
            }
            Some(QUOTES) => is_jinja || (!is_quoted && ":-=[".contains(sign)),
            other => other.is_some(),
        };
        match (previous, character) {
            _ if is_misplaced => return kind_of(character),
            (' ' | '\t' | '{', '#' | ';') if !is_quoted => return None,
            ('{', '{' | '%') => is_jinja = true,
            ('}' | '%', '}') => is_jinja = false,
            // A string literal starts here, and it may hold prose.
            (_, '"' | '\'') if is_jinja => (is_jinja, is_quoted) = (false, true),
            (' ' | '=' | '[' | '(', '"' | '\'') => is_quoted = true,
            _ => {}
        }
        previous = character;
        sign = if character == ' ' { sign } else { character };
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookalike_in_code_is_named() {
        let lines = [
            ("  notify: “restart app”", QUOTES),
            ("  - ‘restart app’", QUOTES),
            ("  when: os == “Debian”", QUOTES),
            ("  msg: \"{{ a | default(‘b’) }}\"", QUOTES),
            ("web1 role=„db“", QUOTES),
            ("\u{a0} tasks:", SPACE),
            ("  notify: \"restart\u{a0}app\"", SPACE),
            ("  notify: app\u{200b}", INVISIBLE),
            ("  – name: a", DASH),
            ("\t# note", TAB),
            ("-\tname: a", TAB),
        ];
        for (line, advice) in lines {
            let notes = in_text("a.yml", &format!("- a: |\n    b\n{line}\n{line}\n"));
            assert_eq!(notes, [Location::new("a.yml", 3).note(advice)], "{line}");
        }
    }

    #[test]
    fn prose_may_hold_them() {
        let texts = [
            "\u{feff}- name: Don’t start “app” – yet",
            "- name: Étape\u{a0}: «\u{a0}copier\u{a0}» 10\u{a0}Go",
            "a: b # notify:\u{a0}“c”",
            "msg: \"Note: “a”\"",
            "msg: \"{{ 'don’t' }}\"",
            "- content: |-\n    a: “b”\n\t\n    – c",
            "- >\n  “a”",
            "{\n\t\"a\": 1\n}",
        ];
        for text in texts {
            assert_eq!(in_text("a.yml", text), [], "{text}");
        }
    }
}
