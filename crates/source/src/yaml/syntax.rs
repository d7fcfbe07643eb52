//! A YAML file as it is written, with the span of every node and comment.
//!
//! The data tree ([`Node`](super::Node)) expands aliases and merge keys, so one of its nodes can
//! appear in many places. In this tree each node has one place, which is what an edit needs.

use std::ops::{Range, RangeInclusive};

use super::spans::SpanReader;
use super::{Error, Style};

/// Byte offsets into the text.
pub type Span = Range<usize>;

#[derive(Debug)]
pub struct Document {
    pub root: Syntax,
    /// In order, each from its `#` to the end of its line.
    pub comments: Vec<Span>,
    /// The name of each anchor, with its `&`.
    pub anchors: Vec<Span>,
    pub lines: LineIndex,
}

#[derive(Debug)]
pub struct Syntax {
    /// From the node's anchor or tag to its last character. An omitted value has an empty span.
    pub span: Span,
    pub has_anchor: bool,
    pub form: Form,
}

#[derive(Debug)]
pub enum Form {
    /// The text is unescaped, and is not yet resolved to a number or a boolean.
    Scalar(String),
    Alias,
    List(Style, Vec<Member>),
    Map(Style, Vec<Member>),
}

/// An item of a list or an entry of a mapping.
#[derive(Debug)]
pub struct Member {
    /// From the item's dash or the entry's key to the end of the value.
    pub span: Span,
    /// `None` for a list item.
    pub key: Option<Syntax>,
    pub value: Syntax,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, Error> {
        SpanReader::new(text).document()
    }

    /// The comment on this line of `text`, if the line holds nothing else.
    pub fn comment_filling(&self, line: u32, text: &str) -> Option<&Span> {
        let start = self.lines.start_of(line);
        let next = self.comments.get(self.comments.partition_point(|span| span.start < start))?;
        let margin = &text[start..next.start];
        margin.trim_start_matches([' ', '\t', '\u{feff}']).is_empty().then_some(next)
    }
}

/// The span of the first item, entry or scalar in `text`.
///
/// Nothing after it is read. So `text` may be the rest of a file from any line on, and may be
/// invalid further down.
pub fn first_member(text: &str) -> Option<Span> {
    SpanReader::new(text).first_member().ok()
}

impl Syntax {
    pub fn as_text(&self) -> Option<&str> {
        match &self.form {
            Form::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// The style, if this is a list or a mapping.
    pub fn style(&self) -> Option<Style> {
        match self.form {
            Form::List(style, _) | Form::Map(style, _) => Some(style),
            Form::Scalar(_) | Form::Alias => None,
        }
    }

    /// The items of a list or the entries of a mapping. Other nodes have none.
    pub fn members(&self) -> &[Member] {
        match &self.form {
            Form::List(_, members) | Form::Map(_, members) => members,
            Form::Scalar(_) | Form::Alias => &[],
        }
    }

    /// The entry with this key. Of two with the same key, the last one counts.
    pub fn entry(&self, key: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.key_text() == Some(key))
    }
}

impl Member {
    pub fn key_text(&self) -> Option<&str> {
        self.key.as_ref()?.as_text()
    }
}

/// Converts between byte offsets and line numbers, which start at 1.
#[derive(Debug)]
pub struct LineIndex {
    starts: Vec<usize>,
    length: usize,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let later = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { starts: std::iter::once(0).chain(later).collect(), length: text.len() }
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.starts.partition_point(|start| *start <= offset) as u32
    }

    /// The first and the last line of a span.
    pub fn lines_of(&self, span: &Span) -> RangeInclusive<u32> {
        self.line_at(span.start)..=self.line_at(span.end)
    }

    /// Where a line starts. A line past the last one starts at the end of the text.
    pub fn start_of(&self, line: u32) -> usize {
        self.starts.get((line as usize).saturating_sub(1)).copied().unwrap_or(self.length)
    }

    /// How many bytes lie between the start of its line and this offset.
    pub fn column_at(&self, offset: usize) -> usize {
        offset - self.start_of(self.line_at(offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each text marks the members of its root with `«»`, and its comments with `‹›`.
    const CASES: [&str; 17] = [
        "‹# a›\n--- ‹# b›\n«- x» ‹# c›\n\n«- y»",
        "«- a: |  ‹# header›\n    # text\n\n    # text»\n\n  ‹# comment›\n«- b»\n",
        "«- >-\n  folded»\n‹# comment›\n",
        "«a: |+\n  kept\n\n»\n«b: |»\n«c: 1»\n",
        "«a: 'x # y'»  ‹# z›\n«b: \"x\n  # y\"» ‹# z›\n«c: x#y»\n",
        "«a:\n- 1\n-\n- - 2»\n«b:»\n«c:» ‹# none›\n",
        "«- ‹# why›\n  a: 1»\n«-»\n",
        "«- &x\n  a: 1»\n«- *x» ‹# again›\n«- <<: *x\n  b: &y !unsafe z»\n",
        "«a: &x\n- 1»\n«&k b: !!str»\n«c: &e»\n",
        "[«a», «{b: 1, c}» , ‹# d›\n «e: f», «[]»,]",
        "{«a: [1,\n 2]», «\"b\":1», «c:», «d»}",
        "«? a\n: b»\n«? c»\n«d: e»\n",
        "«a: é ü» ‹# é›\n«b: two\n  lines»\n",
        "  «- a»\n  «- -1»\n",
        "%YAML 1.1\n---\n«a: 1»\n...\n‹# end›\n",
        "«-a: :b»\n«?c: -d»\n",
        "‹# nothing›\n",
    ];

    fn marked(text: &str) -> String {
        let document = Document::parse(text).unwrap();
        let members = document.root.members().iter().map(|member| (&member.span, ['«', '»']));
        let comments = document.comments.iter().map(|span| (span, ['‹', '›']));
        let mut marks: Vec<_> = (members.chain(comments))
            .flat_map(|(span, [open, close])| [(span.start, open), (span.end, close)])
            .collect();
        marks.sort_by_key(|(offset, _)| *offset);
        let mut text = text.to_owned();
        marks.iter().rev().for_each(|(offset, mark)| text.insert(*offset, *mark));
        text
    }

    #[test]
    fn members_and_comments_have_their_spans() {
        for case in CASES {
            for (mark, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
                let case = mark.to_owned() + &case.replace('\n', ending);
                assert_eq!(marked(&case.replace(['«', '»', '‹', '›'], "")), case);
            }
        }
    }

    #[test]
    fn the_first_member_is_read_without_the_rest() {
        for (first, rest) in [
            ("- a: *unknown\n    b: [1,\n2]", "\n  handlers:\n- c"),
            ("when:\n  - x", "\n- name: b\n"),
            ("{role: a}", ",\n  {role: b}]"),
        ] {
            let text = format!("  {first}{rest}");
            assert_eq!(first_member(&text).map(|span| &text[span]), Some(first));
        }
    }
}
