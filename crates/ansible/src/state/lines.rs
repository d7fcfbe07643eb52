//! What `lineinfile`, `blockinfile` and `replace` do to a text.
//!
//! Each function returns `None` if a regular expression cannot be followed.

use std::ops::Range;

use flushline_jinja::python::Pattern;

pub(super) enum Selector {
    Pattern(String),
    Substring(String),
}

/// Where new text goes. If a selector finds no line, it goes to the end.
pub(super) enum Anchor {
    Start,
    End,
    After(Selector),
    Before(Selector),
}

pub(super) struct Line {
    pub(super) text: Option<String>,
    pub(super) selector: Option<Selector>,
    pub(super) anchor: Anchor,
    pub(super) first_match: bool,
    pub(super) backrefs: bool,
}

pub(super) struct Block {
    /// An empty text removes the block.
    pub(super) text: String,
    /// The first and the last line, with their line breaks.
    pub(super) markers: [String; 2],
    /// Whether a blank line must come before the block, and whether one must follow it.
    pub(super) is_set_apart: [bool; 2],
    pub(super) anchor: Anchor,
}

impl Selector {
    pub(super) fn finds(&self, line: &str) -> Option<bool> {
        Some(!self.positions(&[line])?.is_empty())
    }

    fn positions(&self, lines: &[&str]) -> Option<Vec<usize>> {
        let found: Vec<bool> = match self {
            Self::Substring(text) => lines.iter().map(|line| line.contains(text)).collect(),
            Self::Pattern(written) => {
                let pattern = Pattern::new(written, false, false).ok()?;
                let matches =
                    |line| Some(!pattern.matches(searched(line, written)).ok()?.is_empty());
                lines.iter().map(|line| matches(line)).collect::<Option<_>>()?
            }
        };
        Some((0..lines.len()).filter(|index| found[*index]).collect())
    }
}

/// In Python, `$` also matches before the line break.
fn searched<'a>(line: &'a str, pattern: &str) -> &'a str {
    if pattern.contains('$') { line.strip_suffix('\n').unwrap_or(line) } else { line }
}

fn bare(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

fn with_line_break(text: &str) -> String {
    format!("{}\n", text.strip_suffix('\n').unwrap_or(text))
}

fn pick(positions: Vec<usize>, first: bool) -> Option<usize> {
    if first { positions.first() } else { positions.last() }.copied()
}

impl Anchor {
    /// The index of the line that new text goes before. The inner `None` is the end.
    fn position(&self, lines: &[&str], first: bool) -> Option<Option<usize>> {
        Some(match self {
            Self::Start => Some(0),
            Self::End => None,
            Self::After(selector) => pick(selector.positions(lines)?, first).map(|it| it + 1),
            Self::Before(selector) => pick(selector.positions(lines)?, first),
        })
    }
}

impl Line {
    pub(super) fn add_to(&self, text: &str) -> Option<String> {
        let (lines, wanted) =
            (text.split_inclusive('\n').collect::<Vec<_>>(), self.text.as_deref()?);
        let selected =
            self.selector.as_ref().map_or(Some(Vec::new()), |it| it.positions(&lines))?;
        let spliced = |start: usize, end: usize, line: &str| {
            [&lines[..start].concat(), line, &lines[end..].concat()].concat()
        };
        if let Some(index) = pick(selected, self.first_match) {
            return Some(spliced(
                index,
                index + 1,
                &with_line_break(&self.expanded(lines[index])?),
            ));
        }
        let position = self.anchor.position(&lines, self.first_match)?;
        // With `firstmatch`, the search for an equal line ends at the first anchor that is not one.
        let anchors = match &self.anchor {
            Anchor::After(it) | Anchor::Before(it) if self.first_match => it.positions(&lines)?,
            _ => Vec::new(),
        };
        let searched = anchors.into_iter().find(|it| bare(lines[*it]) != wanted);
        let searched = searched.unwrap_or(lines.len());
        if let Some(index) = lines[..searched].iter().rposition(|line| bare(line) == wanted) {
            return Some(spliced(index, index + 1, &with_line_break(wanted)));
        }
        let follows_anchor = |index: usize| {
            matches!(self.anchor, Anchor::After(_))
                && lines.get(index).is_some_and(|it| bare(it) == wanted)
        };
        Some(match position {
            _ if self.backrefs => text.to_owned(),
            Some(index) if follows_anchor(index) => text.to_owned(),
            Some(index) => spliced(index, index, &format!("{wanted}\n")),
            None if text.is_empty() => format!("{wanted}\n"),
            None => format!("{}{wanted}\n", with_line_break(text)),
        })
    }

    /// The wanted line, with the groups of the pattern in it if the task has `backrefs`.
    fn expanded(&self, found: &str) -> Option<String> {
        let wanted = self.text.as_deref()?;
        let (Some(Selector::Pattern(written)), true) = (&self.selector, self.backrefs) else {
            return Some(wanted.to_owned());
        };
        let (pattern, found) =
            (Pattern::new(written, false, false).ok()?, searched(found, written));
        let whole = pattern.matches(found).ok()?.first()?.get(0)?.range();
        let replaced = pattern.replace(found, wanted, 1).ok()?;
        let replaced = replaced.as_text()?;
        Some(replaced[whole.start..replaced.len() - (found.len() - whole.end)].to_owned())
    }

    pub(super) fn remove_from(&self, text: &str) -> Option<String> {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let selected =
            self.selector.as_ref().map(|it| it.positions(&lines).ok_or(())).transpose().ok()?;
        let is_kept = |(index, line): &(usize, &str)| match &selected {
            Some(positions) => !positions.contains(index),
            None => Some(bare(line)) != self.text.as_deref(),
        };
        Some(lines.into_iter().enumerate().filter(is_kept).map(|it| it.1).collect())
    }
}

impl Block {
    pub(super) fn put_into(&self, text: &str) -> Option<String> {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let [first, last] =
            self.markers.each_ref().map(|marker| lines.iter().rposition(|line| line == marker));
        let (start, end) = match first.zip(last) {
            Some((first, last)) => (first.min(last), first.max(last) + 1),
            None => {
                let index = self.anchor.position(&lines, false)?.unwrap_or(lines.len());
                (index, index)
            }
        };
        let head =
            if start == 0 { String::new() } else { with_line_break(&lines[..start].concat()) };
        let block = match self.text.is_empty() {
            true => String::new(),
            false => {
                format!("{}{}{}", self.markers[0], with_line_break(&self.text), self.markers[1])
            }
        };
        let neighbours = [lines[..start].last(), lines.get(end)];
        let [above, below] = [0, 1].map(|side| {
            let is_needed =
                self.is_set_apart[side] && neighbours[side].is_some_and(|it| *it != "\n");
            if is_needed { "\n" } else { "" }
        });
        Some([&head, above, &block, below, &lines[end..].concat()].concat())
    }
}

/// The part of a text that `replace` works on, by its `after` and `before`. The inner `None` means
/// that the text has no such part.
pub(super) fn section(text: &str, after: &str, before: &str) -> Option<Option<Range<usize>>> {
    if after.is_empty() && before.is_empty() {
        return Some(Some(0..text.len()));
    }
    let laziness = if after.is_empty() || before.is_empty() { "" } else { "?" };
    let written = format!("(?s){after}(?P<section>.*{laziness}){before}");
    let found = Pattern::new(&written, false, false).ok()?.matches(text).ok()?;
    Some(found.first().and_then(|it| it.name("section")).map(|it| it.range()))
}

pub(super) fn replace(text: &str, pattern: &str, replacement: &str) -> Option<String> {
    let replaced = Pattern::new(pattern, false, true).ok()?.replace(text, replacement, 0).ok()?;
    replaced.as_text().map(str::to_owned)
}
