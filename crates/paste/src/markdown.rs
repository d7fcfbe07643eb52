//! Finds the fenced blocks of a text, and removes the markup that is around code.

use std::ops::Range;

use flushline_source::indent;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::line::{is_blank, is_fence};

const FENCE: &str = "```";
const NON_BREAKING_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];

/// Lines that are all inside one fence, or all outside any fence.
pub(crate) struct Region {
    pub(crate) lines: Range<usize>,
    pub(crate) is_fenced: bool,
}

/// Replaces the non-breaking spaces that web pages put in indentation, and after a dash or a key.
/// Those inside a value stay, because they may be why a name does not match.
pub(crate) fn with_plain_spaces(line: &str) -> String {
    let mut is_layout = true;
    let plain = line.chars().map(|it| match it {
        _ if is_layout && NON_BREAKING_SPACES.contains(&it) => ' ',
        ' ' | '-' => it,
        _ => {
            is_layout = it == ':';
            it
        }
    });
    plain.collect()
}

/// Splits the lines into regions. It also empties the fence lines, and removes quote marks.
pub(crate) fn regions(lines: &mut [String]) -> Vec<Region> {
    let margin = lines.iter().filter(|it| !is_blank(it)).map(|it| indent(it)).min().unwrap_or(0);
    let mut source = Vec::new();
    for line in lines.iter_mut() {
        let bare = without_wrappers(&line[indent(line).min(margin)..]);
        let (markdown, code) = match glued_code(bare) {
            Some(code) => (FENCE, code),
            None => (bare, bare),
        };
        source.push(markdown.to_owned());
        *line = code.to_owned();
    }
    let (mut regions, mut next) = (Vec::new(), 0);
    for fenced in fenced_ranges(&source) {
        for edge in [fenced.start, fenced.end - 1] {
            if is_fence(&lines[edge]) {
                let rest = lines[edge].trim_start().trim_start_matches(['`', '~']);
                lines[edge] = if is_language(rest) { "" } else { rest }.to_owned();
            }
        }
        regions.push(Region { lines: next..fenced.start, is_fenced: false });
        next = fenced.end;
        regions.push(Region { lines: fenced, is_fenced: true });
    }
    regions.push(Region { lines: next..lines.len(), is_fenced: false });
    regions
}

/// The lines of each fenced block, with its fences.
fn fenced_ranges(source: &[String]) -> Vec<Range<usize>> {
    let fences: Vec<usize> = (0..source.len()).filter(|it| is_fence(&source[*it])).collect();
    let are_blank = |lines: &[String]| lines.iter().all(|it| is_blank(it));
    // The playground loads the Markdown parser late, so these cases must not call it.
    match fences[..] {
        [] => Vec::new(),
        [first, last] if are_blank(&source[..first]) && are_blank(&source[last + 1..]) => {
            std::iter::once(first..last + 1).collect()
        }
        _ => parse_fenced_ranges(source),
    }
}

#[inline(never)]
fn parse_fenced_ranges(source: &[String]) -> Vec<Range<usize>> {
    // Markdown also ends a line at a lone carriage return, which would give one line two blocks.
    let text = source.join("\n").replace('\r', " ");
    let breaks: Vec<usize> = text.match_indices('\n').map(|it| it.0).collect();
    let line_of = |offset: usize| breaks.partition_point(|it| *it < offset);
    let fenced = Parser::new(&text).into_offset_iter().filter(|(event, _)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
    });
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (_, bytes) in fenced {
        let start = line_of(bytes.start);
        if let Some(previous) = ranges.last_mut() {
            previous.end = previous.end.min(start);
        }
        ranges.push(start..line_of(bytes.end.saturating_sub(1)) + 1);
    }
    ranges.retain(|it| !it.is_empty());
    ranges
}

/// The line without the marks of a quotation, HTML's code tags, or one backtick around many lines.
fn without_wrappers(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    for tag in ["<pre>", "<code>"] {
        line = line.strip_prefix(tag).unwrap_or(line);
    }
    for tag in ["</pre>", "</code>"] {
        line = line.strip_suffix(tag).unwrap_or(line);
    }
    match line.matches('`').count() {
        1 => line.strip_prefix('`').or(line.trim_end().strip_suffix('`')).unwrap_or(line),
        _ => line,
    }
}

/// The text that shares a line with a fence, unless it only names a language.
fn glued_code(line: &str) -> Option<&str> {
    if line.matches(FENCE).count() != 1 {
        return None;
    }
    if is_fence(line) {
        let rest = line.trim_start().trim_start_matches('`');
        return (!is_language(rest) && indent(line) < 4).then_some(rest);
    }
    line.trim_end().strip_suffix(FENCE).map(|it| it.trim_end_matches('`'))
}

fn is_language(text: &str) -> bool {
    text.trim().chars().all(|it| it.is_alphanumeric() || it == '+')
}
