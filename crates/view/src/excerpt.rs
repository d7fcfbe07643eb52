//! Finds the lines of a task in its file, by indentation alone so that broken YAML has them too.

use std::ops::RangeInclusive;

/// The lines, counted from 1, of the list item or key that starts at `line`.
pub fn extent(text: &str, line: u32) -> RangeInclusive<u32> {
    let mut lines = (1..).zip(text.lines()).skip_while(|(number, _)| *number != line);
    let Some((_, first)) = lines.next() else { return line..=line };
    let is_item = |text: &str| text.trim_start().starts_with("- ");
    // A list may stand as far left as its key.
    let belongs = |text: &str| {
        indent(text) > indent(first)
            || (indent(text) == indent(first) && is_item(text) && first.trim_end().ends_with(':'))
                && !is_item(first)
    };
    let content = lines.filter(|(_, text)| !text.trim().is_empty());
    line..=content.take_while(|(_, text)| belongs(text)).last().map_or(line, |last| last.0)
}

/// Up to `limit` lines of the [`extent`], with their numbers and without their common indentation.
pub fn excerpt(text: &str, line: u32, limit: usize) -> Vec<(u32, &str)> {
    let extent = extent(text, line);
    let lines = (1..).zip(text.lines()).filter(|(number, _)| extent.contains(number));
    let lines: Vec<_> = lines.take(limit).collect();
    let margin = lines.first().map_or(0, |first| indent(first.1));
    lines.into_iter().map(|(number, text)| (number, text.get(margin..).unwrap_or(""))).collect()
}

pub(crate) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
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
    fn an_excerpt_starts_at_the_margin() {
        assert_eq!(excerpt(TASKS, 2, 3), [(2, "- name: a"), (3, ""), (4, "  when:")]);
        assert_eq!(excerpt(TASKS, 0, 3), []);
    }
}
