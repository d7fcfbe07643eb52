//! Hints for common mistakes behind a syntax error, which the parser's message does not name.

use crate::lookalike;
use crate::wrapping::is_fence;

/// The line of the mistake and a hint. The line is that of the error, or next to it.
pub(super) fn advice(text: &str, line: u32) -> Option<(u32, &'static str)> {
    // The parser takes a fence of tildes for text, and fails only some lines later.
    let first = (1..).zip(text.lines()).find(|(_, line)| !line.trim().is_empty());
    if let Some((number, _)) = first.filter(|(_, line)| is_fence(line)) {
        return Some((number, lookalike::FENCE));
    }
    let mistake_at =
        |number: u32| Some((number, mistake(text.lines().nth(number.checked_sub(1)? as usize)?)?));
    [line, line - 1, line + 1].into_iter().find_map(mistake_at)
}

fn mistake(line: &str) -> Option<&'static str> {
    let content = line.trim_start_matches([' ', '\t']);
    let value = content.split_once(": ").map(|(_, value)| value.trim());
    if line[..line.len() - content.len()].contains('\t') {
        Some(lookalike::TAB)
    } else if let Some(advice) = lookalike::anywhere_in(line) {
        Some(advice)
    } else if value.is_some_and(|value| value.starts_with("{{")) {
        Some("a value that starts with {{ must be quoted")
    } else if value.is_some_and(|v| v.contains(": ") && !v.starts_with(['"', '\'', '{', '['])) {
        Some("a value that holds a colon and a space must be quoted")
    } else if content.split([' ', '[', ',']).any(|word| word.starts_with('*')) {
        Some("a value that starts with * must be quoted, unless it is an alias")
    } else {
        None
    }
}
