//! What copying from a page leaves round a file's text: a Markdown fence, and a margin.

use std::borrow::Cow;

use crate::yaml;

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

/// A paste as the file that it was copied from.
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

pub(crate) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The lines in the fence, and how many stand above them. With no fence, that is all of them.
fn inside_fence(text: &str) -> (usize, Vec<&str>) {
    let lines: Vec<&str> = text.lines().collect();
    let first = lines.iter().position(|line| !is_blank(line)).unwrap_or(0);
    let last = lines.iter().rposition(|line| !is_blank(line)).unwrap_or(0);
    match first < last && is_fence(lines[first]) && is_fence(lines[last]) {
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

/// A selection often starts at the first dash of a list, and so has a margin on all other lines.
/// Only further items show how wide it is: a key that is indented too far may be a real mistake.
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
