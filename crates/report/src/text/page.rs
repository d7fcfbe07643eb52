//! Builds all text for the terminal, and escapes control characters.

use std::fmt::Write;

use flushline_trace::Location;
use flushline_view::prose::abridge;
use flushline_view::{Prose, Span, steers_the_terminal};

use super::Options;

/// Conditions are cut to this many characters, without `--all`.
const MAX_CODE: usize = 140;

/// Each value is an ANSI code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain = 0,
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Blue = 34,
    Magenta = 35,
}

pub(super) struct Page<'a> {
    options: &'a Options,
    text: String,
}

impl<'a> Page<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self { options, text: String::new() }
    }

    pub(super) fn put(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        let line = one_line(text.as_ref());
        match self.options.colour && style != Style::Plain && !line.is_empty() {
            true => _ = write!(self.text, "\x1b[{}m{line}\x1b[0m", style as u8),
            false => self.text += &line,
        }
        self
    }

    pub(super) fn plain(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.put(Style::Plain, text)
    }

    pub(super) fn indent(&mut self, columns: usize) -> &mut Self {
        self.plain(" ".repeat(columns))
    }

    pub(super) fn shows_all(&self) -> bool {
        self.options.all
    }

    pub(super) fn code(&mut self, text: &str) -> &mut Self {
        self.source(Style::Magenta, text)
    }

    /// Text from a file, cut short if it is long.
    pub(super) fn source(&mut self, style: Style, text: &str) -> &mut Self {
        self.put(style, abridge(text, if self.options.all { usize::MAX } else { MAX_CODE }))
    }

    /// How many characters [`Self::source`] writes for a text.
    pub(super) fn source_width(&self, text: &str) -> usize {
        let options = Options { colour: false, ..*self.options };
        Page::new(&options).source(Style::Plain, text).text.trim_end().chars().count()
    }

    /// A sentence with code between backticks.
    pub(super) fn ticked(&mut self, text: &str) -> &mut Self {
        for (index, piece) in text.split('`').enumerate() {
            let style = if index % 2 == 1 { Style::Magenta } else { Style::Plain };
            self.plain(if index > 0 { "`" } else { "" }).put(style, piece);
        }
        self
    }

    /// Like [`Self::ticked`], with long code cut short.
    pub(super) fn abridged(&mut self, text: &str) -> &mut Self {
        for (index, piece) in text.split('`').enumerate() {
            self.plain(if index > 0 { "`" } else { "" });
            if index % 2 == 1 {
                self.code(piece)
            } else {
                self.plain(piece)
            };
        }
        self
    }

    pub(super) fn prose(&mut self, prose: &Prose) -> &mut Self {
        for span in &prose.0 {
            match span {
                Span::Plain(text) => self.plain(text),
                Span::Name(text) | Span::Stress(text) => self.put(Style::Bold, text),
                Span::Code(text) => self.plain("`").code(text).plain("`"),
            };
        }
        self
    }

    /// A `file:line` at the end of a line, where terminals and editors can follow it.
    pub(super) fn place(&mut self, at: &impl ToString) -> &mut Self {
        self.plain("  ").put(Style::Dim, at.to_string())
    }

    pub(super) fn places<'l>(&mut self, all: impl IntoIterator<Item = &'l Location>) -> &mut Self {
        all.into_iter().fold(self, Self::place)
    }

    pub(super) fn end(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub(super) fn heading(&mut self, text: &str) -> &mut Self {
        self.end();
        self.put(Style::Bold, text)
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// The text on one line, with invisible characters and those that XML forbids escaped.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            '\u{fffe}' | '\u{ffff}' => line.extend(character.escape_default()),
            _ if steers_the_terminal(character) => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}
