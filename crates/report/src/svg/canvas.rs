//! A picture that is drawn from the top down.

use crate::font::{Font, Paragraph};
use crate::markup::{Element, tag};
use crate::symbols::stroke;
use flushline_view::{Prose, Span};

/// About the width of a README on GitHub.
pub(super) const WIDTH: i32 = 880;
pub(super) const MARGIN: i32 = 18;
pub(super) const TEXT: Font = Font::regular(13);
pub(super) const PLACE: Font = Font::mono(11).colour("meant");

#[derive(Default)]
pub(super) struct Canvas {
    y: i32,
    parts: Vec<Element>,
}

impl Canvas {
    /// The current vertical position.
    pub(super) fn y(&self) -> i32 {
        self.y
    }

    pub(super) fn skip(&mut self, height: i32) {
        self.y += height;
    }

    pub(super) fn add(&mut self, part: Element) {
        self.parts.push(part);
    }

    pub(super) fn extend(&mut self, parts: impl IntoIterator<Item = Element>) {
        self.parts.extend(parts);
    }

    pub(super) fn rule(&mut self) {
        self.add(stroke("edge", &format!("M0 {}.5h{WIDTH}", self.y)));
    }

    /// Up to `limit` lines of this height, from `x` to the margin.
    pub(super) fn write(&mut self, x: i32, height: i32, limit: usize, text: &Paragraph) {
        for line in text.wrap(WIDTH - MARGIN - x, limit) {
            self.add(line.put(x, self.y + height * 3 / 4));
            self.skip(height);
        }
    }

    /// The height, and all that is drawn.
    pub(super) fn finish(self) -> (i32, Vec<Element>) {
        (self.y, self.parts)
    }
}

pub(super) fn styled(prose: &Prose, plain: Font, name: Font) -> Paragraph {
    let code = Font::mono(plain.size() - 1).colour("cause");
    prose.0.iter().fold(Paragraph::default(), |paragraph, span| match span {
        Span::Plain(text) => paragraph.add(plain, text),
        Span::Name(text) | Span::Stress(text) => paragraph.add(name, text),
        Span::Code(text) => paragraph.add(code, text),
    })
}

/// The number of a link of the chain.
pub(super) fn badge(x: i32, y: i32, number: usize) -> [Element; 2] {
    let disc = tag("circle").class("block").attr("cx", x).attr("cy", y).attr("r", 9);
    [disc, Font::regular(11).bold().colour("reversed").put_centred(x, y, &number.to_string())]
}
