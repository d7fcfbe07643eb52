//! Builds the [`Document`] from the parser's events.
//!
//! Events say where scalars end. Only indicators, anchors, tags and comments can stand between two
//! scalars, so a cursor that follows the events finds the spans of those.

use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle};

use super::parse::{MAX_DEPTH, parser_options, too_deep};
use super::syntax::{Document, Form, LineIndex, Member, Span, Syntax};
use super::{Error, Style};

pub(super) struct SpanReader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The length of the byte-order mark, which the parser is not given.
    origin: usize,
    /// The end of the last token.
    cursor: usize,
    depth: usize,
    comments: Vec<Span>,
    anchors: Vec<Span>,
}

/// An event, with the offset at which it ends.
type Ended<'a> = (Event<'a>, usize);

impl<'a> SpanReader<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let body = text.trim_start_matches('\u{feff}');
        let mut options = parser_options();
        options.emit_anchor_events = false;
        options.emit_unresolved_aliases = true;
        let (parser, origin) =
            (Parser::new_from_str_with_options(body, options), text.len() - body.len());
        let (comments, anchors) = Default::default();
        Self { text, parser, origin, cursor: origin, depth: 0, comments, anchors }
    }

    pub(super) fn document(mut self) -> Result<Document, Error> {
        let first = self.first_event()?;
        let root = self.node(first, Style::Block)?;
        // Only the marker `...` and comments can follow.
        self.skip_to(self.text.len());
        let Self { text, comments, anchors, .. } = self;
        Ok(Document { root, comments, anchors, lines: LineIndex::new(text) })
    }

    pub(super) fn first_member(mut self) -> Result<Span, Error> {
        let first = self.first_event()?;
        let is_list = match first.0 {
            Event::SequenceStart { style: StructureStyle::Block, .. } => true,
            Event::MappingStart { style: StructureStyle::Block, .. } => false,
            _ => return Ok(self.node(first, Style::Block)?.span),
        };
        let start = self.next_token();
        self.properties(&first.0, Style::Block);
        let event = self.event()?;
        Ok(start..self.member(event, is_list, Style::Block)?.span.end)
    }

    fn event(&mut self) -> Result<Ended<'a>, Error> {
        let next =
            self.parser.next().ok_or_else(|| self.error("the text ends too early".into()))?;
        let (event, span) =
            next.map_err(|it| Error { line: it.marker().line() as u32, message: it.info() })?;
        Ok((event, span.end.byte_offset().map_or(self.cursor, |end| self.origin + end)))
    }

    fn error(&self, message: String) -> Error {
        Error { line: LineIndex::new(self.text).line_at(self.cursor), message }
    }

    /// Skips directives and `---`.
    fn first_event(&mut self) -> Result<Ended<'a>, Error> {
        loop {
            match self.event()? {
                (Event::DocumentStart { explicit: true, .. }, end) => self.skip_to(end),
                (Event::StreamStart { .. } | Event::DocumentStart { .. }, _) => {}
                other => return Ok(other),
            }
        }
    }

    /// `outer` is the style of the collection that holds the node.
    fn node(&mut self, (event, end): Ended<'a>, outer: Style) -> Result<Syntax, Error> {
        let (before, start) = (self.cursor, self.next_token());
        let has_anchor = self.properties(&event, outer);
        let form = match event {
            Event::Scalar { value, style, .. } => {
                match style {
                    ScalarStyle::Plain { implicit: true, .. } => {}
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                        self.block_scalar(end)
                    }
                    _ => self.take_to(end),
                }
                Form::Scalar(value.into_owned())
            }
            Event::Alias { .. } | Event::UnresolvedAlias { .. } => {
                self.take_to(end);
                Form::Alias
            }
            Event::SequenceStart { style, .. } => {
                let style = style_of(style);
                Form::List(style, self.members(true, style)?)
            }
            Event::MappingStart { style, .. } => {
                let style = style_of(style);
                Form::Map(style, self.members(false, style)?)
            }
            _ => Form::Scalar(String::new()),
        };
        let span = if self.cursor > start { start..self.cursor } else { before..before };
        Ok(Syntax { span, has_anchor, form })
    }

    fn members(&mut self, is_list: bool, style: Style) -> Result<Vec<Member>, Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(too_deep()));
        }
        let (open, close) = if is_list { ('[', ']') } else { ('{', '}') };
        // The mapping in `[a: b]` has no braces.
        let has_brackets = style == Style::Flow && self.take(open);
        let mut members = Vec::new();
        loop {
            let event = self.event()?;
            if matches!(event.0, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                break;
            }
            members.push(self.member(event, is_list, style)?);
            if has_brackets {
                self.take(',');
            }
        }
        if has_brackets {
            self.take(close);
        }
        self.depth -= 1;
        Ok(members)
    }

    fn member(&mut self, event: Ended<'a>, is_item: bool, style: Style) -> Result<Member, Error> {
        let start = self.next_token();
        let (key, event) = if is_item {
            if style == Style::Block {
                self.take('-');
            }
            (None, event)
        } else {
            if ["? ", "?\t", "?\n", "?\r"].iter().any(|mark| self.text[start..].starts_with(mark)) {
                self.take('?');
            }
            let key = self.node(event, style)?;
            self.take(':');
            (Some(key), self.event()?)
        };
        let value = self.node(event, style)?;
        Ok(Member { span: start.min(self.cursor)..self.cursor, key, value })
    }

    /// Consumes the event's anchor and tag. Returns whether there is an anchor.
    fn properties(&mut self, event: &Event<'_>, outer: Style) -> bool {
        let (Event::Scalar { anchor_id, tag, .. }
        | Event::SequenceStart { anchor_id, tag, .. }
        | Event::MappingStart { anchor_id, tag, .. }) = event
        else {
            return false;
        };
        for _ in 0..usize::from(*anchor_id != 0) + usize::from(tag.is_some()) {
            let word = self.take_word(outer);
            if self.text[word.clone()].starts_with('&') {
                self.anchors.push(word);
            }
        }
        *anchor_id != 0
    }

    /// Blank lines after the text belong to the scalar only if its header keeps them, with `+`.
    fn block_scalar(&mut self, end: usize) {
        let header = self.take_word(Style::Block);
        let body_start = self.line_end(header.end);
        let body = self.text.get(body_start..end).unwrap_or_default();
        let mut length = body.trim_end_matches(is_blank).len();
        if self.text[header].contains('+') {
            let last_break = body.rfind('\n').map(|at| body[..at].trim_end_matches('\r').len());
            length = length.max(last_break.unwrap_or(0));
        }
        if length > 0 {
            self.skip_to(body_start);
            self.cursor = body_start + length;
        }
    }

    /// Where the next token starts, after any blanks and comments.
    fn next_token(&self) -> usize {
        let mut offset = self.cursor;
        loop {
            let rest = self.text[offset..].trim_start_matches(is_blank);
            offset = self.text.len() - rest.len();
            if !rest.starts_with('#') {
                return offset;
            }
            offset = self.line_end(offset);
        }
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }

    /// Moves over text that holds no scalar, and notes its comments.
    fn skip_to(&mut self, end: usize) {
        while let Some(distance) = self.text.get(self.cursor..end).and_then(|gap| gap.find('#')) {
            let start = self.cursor + distance;
            self.cursor = self.line_end(start);
            self.comments.push(start..self.cursor);
        }
        self.cursor = self.cursor.max(end);
    }

    /// Takes the next token, which ends at `end`.
    fn take_to(&mut self, end: usize) {
        self.skip_to(self.next_token());
        self.cursor = self.cursor.max(end);
    }

    /// Takes the next token if it is this indicator.
    fn take(&mut self, indicator: char) -> bool {
        let start = self.next_token();
        let is_there = self.text[start..].starts_with(indicator);
        if is_there {
            self.take_to(start + 1);
        }
        is_there
    }

    fn take_word(&mut self, outer: Style) -> Span {
        let start = self.next_token();
        let ends_word = |next| is_blank(next) || (outer == Style::Flow && ",]}".contains(next));
        let end =
            self.text[start..].find(ends_word).map_or(self.text.len(), |length| start + length);
        self.take_to(end);
        start..end
    }
}

fn style_of(style: StructureStyle) -> Style {
    if matches!(style, StructureStyle::Flow) { Style::Flow } else { Style::Block }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}
