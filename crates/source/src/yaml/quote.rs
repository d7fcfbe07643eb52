//! Writes text as a scalar that PyYAML reads back as the same text.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Kind, scalar};

/// The style of a collection. Inside a flow collection, more characters are syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Laid out by indentation.
    Block,
    /// Written in `[ ]` or `{ }`.
    Flow,
}

/// `text` as a scalar on one line, in a collection of this style. It is quoted only if it must be.
pub fn quote(text: &str, style: Style) -> Cow<'_, str> {
    if can_be_plain(text, style) {
        Cow::Borrowed(text)
    } else if text.contains(needs_escape) {
        Cow::Owned(double_quoted(text))
    } else {
        Cow::Owned(single_quoted(text))
    }
}

/// Single quotes have no escapes, so `text` must not hold a line break or a control character.
pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\0'..='\u{ff}' if needs_escape(character) => {
                _ = write!(quoted, "\\x{:02x}", u32::from(character));
            }
            _ if needs_escape(character) => _ = write!(quoted, "\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// The header (`|` or `|-`) under which a text of several lines can be written unchanged, if any.
pub fn block_header(text: &str) -> Option<&'static str> {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let fits = text.contains('\n')
        && body.trim() == body
        && !body.is_empty()
        && !body.contains(|character| character != '\n' && needs_escape(character));
    fits.then_some(if body == text { "|-" } else { "|" })
}

/// Text that starts with a digit is always quoted, because PyYAML may read it as a date.
fn can_be_plain(text: &str, style: Style) -> bool {
    let starts_well =
        text.starts_with(|first: char| first.is_alphabetic() || "/_($.".contains(first));
    let has_syntax = text.starts_with("...")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(needs_escape)
        || (style == Style::Flow && text.contains([',', '[', ']', '{', '}', ':', '?']));
    starts_well && !has_syntax && matches!(scalar::resolve(text), Kind::Text(_))
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse;

    const PIECES: [&str; 19] = [
        "a", "No", "1", ".", " ", ":", "#", "\n", "'", "\"", "\\", "{{", ",", "-", "\t", "\u{85}",
        "\u{2028}", "é", "",
    ];

    #[test]
    fn any_text_reads_back() {
        let pairs = PIECES.iter().flat_map(|first| PIECES.map(|second| [first, second].concat()));
        for text in pairs.flat_map(|pair| PIECES.map(|third| pair.clone() + third)) {
            let block = block_header(&text)
                .map(|header| format!("- {header}\n  {}\n", text.replace('\n', "\n  ")));
            let lines = [
                format!("- {}", quote(&text, Style::Block)),
                format!("[{}]", quote(&text, Style::Flow)),
                format!("[{}]", double_quoted(&text)),
            ];
            for yaml in lines.into_iter().chain(block) {
                assert_eq!(
                    parse(&yaml).unwrap().one_or_many()[0].as_text(),
                    Some(&*text),
                    "{yaml}"
                );
            }
        }
    }
}
