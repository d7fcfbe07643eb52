//! Finds the lines of a task in its file.

use std::ops::RangeInclusive;
use std::sync::Arc;

use flushline_source::{indent, yaml};

/// A text with the start of each line, for many excerpts from one file.
pub struct Lines {
    text: Arc<str>,
    starts: Vec<usize>,
}

impl Lines {
    pub fn of(text: Arc<str>) -> Self {
        let later = text.match_indices('\n').map(|it| it.0 + 1);
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { starts: [first].into_iter().chain(later).collect(), text }
    }

    /// The text from the start of a line, counted from 1.
    fn rest(&self, number: u32) -> Option<&str> {
        Some(&self.text[*self.starts.get((number as usize).checked_sub(1)?)?..])
    }

    pub fn get(&self, number: u32) -> Option<&str> {
        self.rest(number)?.lines().next()
    }

    /// See [`extent`].
    pub fn extent(&self, line: u32) -> RangeInclusive<u32> {
        line..=line + self.rest(line).map_or(0, |rest| extent(rest, 1).end() - 1)
    }
}

/// The lines, counted from 1, of the list item or key that starts at `line`.
pub fn extent(text: &str, line: u32) -> RangeInclusive<u32> {
    let Some(above) = (line as usize).checked_sub(1) else { return line..=line };
    let start: usize = text.split_inclusive('\n').take(above).map(str::len).sum();
    let rest = &text[start..];
    let breaks_before = |offset| rest[..offset].matches('\n').count();
    let further = match yaml::first_member(rest) {
        // A comment or a blank line starts no item.
        Some(span) if breaks_before(span.start) > 0 => 0,
        Some(span) => breaks_before(span.end),
        None => indented_lines(rest),
    };
    line..=line + further as u32
}

/// How many lines are indented under the first. This is the fallback for a Salt template or a
/// broken task, which is not valid YAML and has no span.
fn indented_lines(text: &str) -> usize {
    let mut lines = text.lines().enumerate();
    let Some((_, first)) = lines.next() else { return 0 };
    let is_item = |text: &str| text.trim_start().starts_with("- ");
    // A list may have the same indentation as its key.
    let belongs = |text: &str| {
        indent(text) > indent(first)
            || (indent(text) == indent(first) && is_item(text) && first.trim_end().ends_with(':'))
                && !is_item(first)
    };
    let content = lines.filter(|(_, text)| !text.trim().is_empty());
    content.take_while(|(_, text)| belongs(text)).last().map_or(0, |last| last.0)
}

/// Up to `limit` lines of the [`extent`], with their numbers and without their common indentation.
pub fn excerpt(text: &str, line: u32, limit: usize) -> Vec<(u32, &str)> {
    let extent = extent(text, line);
    let lines = (1..).zip(text.lines()).filter(|(number, _)| extent.contains(number));
    let lines: Vec<_> = lines.take(limit).collect();
    let margin = lines.first().map_or(0, |first| indent(first.1));
    lines.into_iter().map(|(number, text)| (number, text.get(margin..).unwrap_or(""))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TASKS: &str = "- block:\n    - name: a\n\n      when:\n      - x\n\n    - name: b\n";

    #[test]
    fn an_item_ends_before_its_sibling() {
        assert_eq!(extent(TASKS, 1), 1..=7);
        assert_eq!(extent(TASKS, 2), 2..=5);
        assert_eq!(extent(TASKS, 4), 4..=5);
        assert_eq!(extent(TASKS, 99), 99..=99);
    }

    #[test]
    fn layout_does_not_end_an_item() {
        assert_eq!(extent("- a: 1\n# why\n  b: [x,\ny]\n  # next\n- c\n", 1), 1..=4);
        assert_eq!(extent("- shell: |\n    a\n    # b\n- c\n", 1), 1..=3);
    }

    #[test]
    fn a_template_goes_by_indentation() {
        assert_eq!(extent("a:\n  pkg.installed:\n    - name: {{ x }}-y\nb:\n", 1), 1..=3);
    }

    #[test]
    fn an_excerpt_starts_at_the_margin() {
        assert_eq!(excerpt(TASKS, 2, 3), [(2, "- name: a"), (3, ""), (4, "  when:")]);
        assert_eq!(excerpt(TASKS, 0, 3), []);
    }
}
