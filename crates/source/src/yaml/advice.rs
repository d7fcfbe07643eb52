//! The usual slips behind a syntax error, which the parser's own message does not name.

/// Looks at the line of the error and the one before, where the slip often is.
pub(super) fn advice(text: &str, line: u32) -> Option<&'static str> {
    let before = text.lines().take(line as usize).collect::<Vec<_>>();
    before.iter().rev().take(2).find_map(|line| slip(line))
}

fn slip(line: &str) -> Option<&'static str> {
    let content = line.trim_start_matches([' ', '\t']);
    let value = content.split_once(": ").map(|(_, value)| value.trim());
    if line[..line.len() - content.len()].contains('\t') {
        Some("YAML cannot be indented with a tab; use spaces")
    } else if line.contains('\u{a0}') {
        Some("the line holds a non-breaking space; replace it with a plain one")
    } else if line.contains(['“', '”', '‘', '’']) {
        Some("the line holds typographic quotes; replace them with plain ones")
    } else if value.is_some_and(|value| value.starts_with("{{")) {
        Some("a value that starts with {{ must be quoted")
    } else if value.is_some_and(|v| v.contains(": ") && !v.starts_with(['"', '\'', '{', '['])) {
        Some("a value that holds a colon and a space must be quoted")
    } else {
        None
    }
}
