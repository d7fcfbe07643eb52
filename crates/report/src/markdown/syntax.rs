//! Writes Markdown in which the user's text stays text.

use std::fmt::Write;

use flushline_view::prose::abridge;
use flushline_view::{Prose, Span};

use crate::text::one_line;

const MAX_CODE: usize = 300;

/// One line of Markdown in which the user's text is escaped. Names become code spans.
pub(super) fn inline(prose: &Prose) -> String {
    let mut pieces: Vec<(bool, String)> = Vec::new();
    let mut push = |is_code, text: &str| match pieces.last_mut() {
        // Two code spans that touch would be read as one, with the wrong delimiters.
        Some(last) if last.0 == is_code => last.1 += text,
        _ if text.is_empty() => {}
        _ => pieces.push((is_code, text.to_owned())),
    };
    for span in &prose.0 {
        match span {
            Span::Code(text) => push(true, &one_line(&abridge(text, MAX_CODE))),
            Span::Name(text) => push(true, &one_line(text)),
            Span::Plain(text) | Span::Stress(text) => {
                for (index, word) in one_line(text).split(' ').enumerate() {
                    push(false, if index > 0 { " " } else { "" });
                    push(is_linked(word), word);
                }
            }
        }
    }
    let pieces =
        pieces.iter().map(|(is_code, it)| if *is_code { code_span(it) } else { escape(it) });
    without_block_marker(pieces.collect::<String>().trim())
}

/// Whether GitHub or GitLab would turn the word into a mention, link, emoji or formula, even if it
/// is escaped.
fn is_linked(word: &str) -> bool {
    word.contains(['@', '#', '$'])
        || word.contains("://")
        || word.to_ascii_lowercase().contains("www.")
        || word.matches(':').count() > 1
}

fn escape(text: &str) -> String {
    let escaped = |it| r"\`*_[]<>&|~".contains(it).then_some('\\').into_iter().chain([it]);
    text.chars().flat_map(escaped).collect()
}

/// Escapes a leading `-` or `1.`, which would start a list.
fn without_block_marker(line: &str) -> String {
    let (digits, rest) = line.split_at(line.find(|it: char| !it.is_ascii_digit()).unwrap_or(0));
    let markers: &[char] = if digits.is_empty() { &['-', '+', '='] } else { &['.', ')'] };
    format!("{digits}{}{rest}", if rest.starts_with(markers) { "\\" } else { "" })
}

fn code_span(text: &str) -> String {
    let ticks = "`".repeat(longest_run_of_ticks(text) + 1);
    let edges = ['`', ' '];
    let is_padded = (text.starts_with(edges) || text.ends_with(edges)) && !text.trim().is_empty();
    let pad = if is_padded { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

pub(super) fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run_of_ticks(text).max(2) + 1);
    // Tabs matter in a file, so only the other control characters are escaped.
    let line = |line: &str| line.split('\t').map(one_line).collect::<Vec<_>>().join("\t") + "\n";
    format!("{fence}{language}\n{}{fence}", text.lines().map(line).collect::<String>())
}

fn longest_run_of_ticks(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

pub(super) fn address(link: &str) -> String {
    link.bytes().fold(String::new(), |mut address, byte| {
        match byte.is_ascii_graphic() && !br"()<>\`".contains(&byte) {
            true => address.push(char::from(byte)),
            false => _ = write!(address, "%{byte:02X}"),
        }
        address
    })
}
