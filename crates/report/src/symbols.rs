//! Glyphs as SVG. A file defines each shape once, and refers to it from then on.

use std::cell::RefCell;

use super::font::Font;
use super::markup::{Element, class_if, tag};
use flushline_view::Glyph;

#[derive(Default)]
pub(super) struct Symbols {
    /// Outlines and signs, in the order of their first use.
    shapes: RefCell<Vec<(&'static str, &'static str)>>,
}

/// A glyph's middle and its size.
#[derive(Clone, Copy)]
pub(super) struct Spot(pub i32, pub i32, pub i32);

impl Symbols {
    /// Draws a glyph. An undecided one is hollow and dashed, and has a question mark.
    pub(super) fn put(&self, glyph: impl Into<Glyph>, undecided: bool, spot: Spot) -> Element {
        let (Glyph { outline, sign, style, colour }, Spot(x, y, size)) = (glyph.into(), spot);
        let mut shapes = self.shapes.borrow_mut();
        let id = shapes.iter().position(|it| *it == (outline, sign)).unwrap_or_else(|| {
            shapes.push((outline, sign));
            shapes.len() - 1
        });
        let shape = tag("use").attr("href", format!("#g{id}"));
        let shape = shape.attr("x", x - size / 2).attr("y", y - size / 2);
        let shape = shape.attr("width", size).attr("height", size);
        let shape = shape.classes([style, colour, class_if(undecided, "undecided")]);
        if !undecided {
            return shape;
        }
        let font = Font::regular(size * 3 / 10 + 5).bold().colour("ink");
        tag("g").child(shape).child(font.put(x + size / 2 - 2, y - size / 2 + 2, "?"))
    }

    /// The `<defs>` for all glyphs drawn so far, and for the hatching.
    pub(super) fn definitions(&self) -> Element {
        let path = |class, d: &str| (!d.is_empty()).then(|| stroke(class, d));
        let shapes = self.shapes.borrow();
        let symbols = shapes.iter().enumerate().map(|(id, (outline, sign))| {
            let symbol = tag("symbol").attr("id", format!("g{id}")).attr("viewBox", "0 0 16 16");
            symbol.children(path("outline", outline)).children(path("sign", sign))
        });
        // The tile divides half a row, so the stripes line up from one slice to the next.
        let hatch = tag("pattern").attr("id", "hatch").attr("patternUnits", "userSpaceOnUse");
        let hatch = hatch.attr("width", 5).attr("height", 5).child(rect("paper", 0, 0, 5, 5));
        let hatch = hatch.child(stroke("wire", "m-1 1 2-2M0 5l5-5M4 6l2-2"));
        tag("defs").lines(symbols).lines([hatch])
    }
}

pub(super) fn stroke(class: &str, path: &str) -> Element {
    tag("path").class(class).attr("d", path)
}

pub(super) fn rect(class: &str, x: i32, y: i32, width: i32, height: i32) -> Element {
    tag("rect").class(class).attr("x", x).attr("y", y).attr("width", width).attr("height", height)
}

pub(super) fn moved(x: i32, y: i32) -> Element {
    tag("g").attr("transform", format!("translate({x} {y})"))
}
