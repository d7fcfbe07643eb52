//! Spells text as a YAML scalar that PyYAML reads back as that text.

use std::fmt::Write;

use crate::share::vocabulary::among;

pub(super) fn on_one_line(text: &str, is_in_flow: bool) -> String {
    if is_plain(text, is_in_flow) {
        return text.to_owned();
    }
    if text.contains(['"', '\\']) && !text.contains(needs_escape) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut quoted = String::from('"');
    for it in text.chars() {
        match it {
            '"' | '\\' => quoted.extend(['\\', it]),
            '\n' => quoted.push_str("\\n"),
            _ if needs_escape(it) => _ = write!(quoted, "\\u{:04x}", u32::from(it)),
            _ => quoted.push(it),
        }
    }
    quoted + "\""
}

/// The indicator under which the text can stand as it is, if it has lines and any does.
pub(super) fn block_indicator(text: &str) -> Option<&'static str> {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let fits = text.contains('\n')
        && body.starts_with(|it: char| !it.is_whitespace())
        && body.ends_with(|it: char| !it.is_whitespace())
        && !body.contains(|it| it != '\n' && needs_escape(it));
    fits.then_some(if body == text { "|-" } else { "|" })
}

fn is_plain(text: &str, is_in_flow: bool) -> bool {
    let is_word = text.len() <= 5 && among(&text.to_lowercase(), "yes no true false on off null");
    let has_syntax = text.ends_with([' ', ':'])
        || [": ", " #"].iter().any(|it| text.contains(it))
        || text.contains(|it| needs_escape(it) || (is_in_flow && ",[]{}:?".contains(it)));
    text.starts_with(|it: char| it.is_alphabetic() || "/_($".contains(it))
        && !is_word
        && !has_syntax
}

fn needs_escape(it: char) -> bool {
    it.is_control() || matches!(it, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use flushline_source::yaml::parse;

    use super::*;

    #[test]
    fn any_text_reads_back() {
        let pieces = [
            "a", "No", "1", " ", ":", "#", "\n", "'", "\"", "\\", "{{", ",", "-", "\t", "\u{85}",
            "é", "",
        ];
        for a in pieces {
            for text in pieces.iter().flat_map(|b| pieces.map(|c| [a, b, c].concat())) {
                let block = block_indicator(&text)
                    .map(|it| format!("- {it}\n  {}\n", text.replace('\n', "\n  ")));
                let lines = [
                    format!("- {}", on_one_line(&text, false)),
                    format!("[{}]", on_one_line(&text, true)),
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
}
