//! Removes the Markdown fence and the common indentation from text copied from a web page.
//!
//! This applies only to pastes. Files on disk are read unchanged, as the engines read them.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{MemoryFiles, path, yaml};

/// `text` without a byte-order mark, a fence or a margin. Each line keeps its number.
pub fn unwrapped(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    match text.lines().find(|line| !is_blank(line)) {
        Some(first) if first.starts_with(' ') || is_fence(first) => {
            let (above, lines) = inside_fence(text);
            Cow::Owned("\n".repeat(above) + &without_margin(&lines, margin(&lines)))
        }
        _ => Cow::Borrowed(text),
    }
}

/// Removes any fence or margin that makes a file from a paste, a link or a draft invalid.
pub fn unwrap_pasted_files(files: &MemoryFiles) -> MemoryFiles {
    let unwrap = |file: &str, text: &Arc<str>| -> Arc<str> {
        let is_payload = matches!(path::extension(file), ".j2" | ".md")
            || file.split('/').any(|folder| matches!(folder, "files" | "templates"));
        let Cow::Owned(bare) = unwrapped(text) else { return text.clone() };
        let is_fenced = text.lines().find(|line| !is_blank(line)).is_some_and(is_fence);
        let becomes_valid = || yaml::parse(text).is_err() && yaml::parse(&bare).is_ok();
        if !is_payload && (is_fenced || becomes_valid()) { bare.into() } else { text.clone() }
    };
    files.iter().map(|(file, text)| (file, unwrap(file, text))).collect()
}

/// A paste without its fence and margin. Line numbers are not kept.
pub fn tidy_paste(text: &str) -> String {
    let (_, lines) = inside_fence(text.trim_start_matches('\u{feff}'));
    let tidy = without_margin(&lines, margin(&lines));
    with_first_line_aligned(&tidy).unwrap_or(tidy)
}

pub(crate) fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// The number of spaces that a line starts with.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The number of lines before the fenced text, and its lines. Without a fence, returns all lines.
fn inside_fence(text: &str) -> (usize, Vec<&str>) {
    let lines: Vec<&str> = text.lines().collect();
    let first = lines.iter().position(|line| !is_blank(line)).unwrap_or(0);
    let last = lines.iter().rposition(|line| !is_blank(line)).unwrap_or(0);
    // A fence that shares its line with code stays, so that the code is not lost.
    let is_bare_fence = |line: &str| is_fence(line) && !line.contains(": ");
    match first < last && is_bare_fence(lines[first]) && is_bare_fence(lines[last]) {
        true => (first + 1, lines[first + 1..last].to_vec()),
        false => (0, lines),
    }
}

fn margin(lines: &[&str]) -> usize {
    lines.iter().filter(|line| !is_blank(line)).map(|line| indent(line)).min().unwrap_or(0)
}

fn without_margin(lines: &[&str], margin: usize) -> String {
    lines.iter().flat_map(|line| [&line[indent(line).min(margin)..], "\n"]).collect()
}

/// Fixes a selection that starts at the first dash of a list, so that only the later lines have a
/// margin. This needs a second list item, because an over-indented key may be a real mistake.
fn with_first_line_aligned(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let (first, rest) = lines.split_first()?;
    let margin = margin(rest);
    let is_item = |line: &&str| line.trim_start().starts_with("- ");
    let is_list = is_item(first) && rest.iter().any(|it| indent(it) == margin && is_item(it));
    let aligned = (margin > 0 && is_list).then(|| without_margin(&lines, margin))?;
    (yaml::parse(text).is_err() && yaml::parse(&aligned).is_ok()).then_some(aligned)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FENCED: &str = "\n  ```yaml\r\n  - a:\n\n      b\n  ```\n";

    #[test]
    fn a_file_keeps_its_line_numbers_and_a_paste_starts_anew() {
        assert_eq!(unwrapped(FENCED), "\n\n- a:\n\n    b\n");
        assert_eq!(tidy_paste(FENCED), "- a:\n\n    b\n");
    }

    #[test]
    fn only_pasted_files_that_the_engine_parses_are_unwrapped() {
        for (file, text, expected) in [
            ("site.yml", FENCED, "\n\n- a:\n\n    b\n"),
            ("site.yml", "  ---\n  - a: 1\n", "---\n- a: 1\n"),
            ("site.yml", "  - a: 1\n", "  - a: 1\n"),
            ("templates/motd", FENCED, FENCED),
        ] {
            let files = unwrap_pasted_files(&[(file, text)].into_iter().collect());
            assert_eq!(&**files.get(file).unwrap(), expected);
        }
    }

    #[test]
    fn a_fence_inside_the_text_stays() {
        let text = "a: |\n  ```\n  b\n  ```\n";
        assert_eq!((&*unwrapped(text), &*tidy_paste(text)), (text, text));
    }

    #[test]
    fn a_first_line_without_the_margin_is_aligned_only_where_that_is_certain() {
        assert_eq!(tidy_paste("- a: 1\n      b: 2\n    - a: 3\n"), "- a: 1\n  b: 2\n- a: 3\n");
        for kept in ["- a: 1\n    b: 2\n", "- block:\n  - a: 1\n"] {
            assert_eq!(tidy_paste(kept), kept);
        }
    }
}
