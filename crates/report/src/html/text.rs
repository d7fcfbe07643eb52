//! The small pieces that many parts of the page share.

use flushline_trace::{Gap, Location, ValueRead};

use crate::markup::{Element, tag};
use crate::symbols::{Spot, Symbols};
use flushline_view::excerpt::excerpt;
use flushline_view::prose::abridge;
use flushline_view::{Glyph, Prose, Remark, Span, Texts, count};

const MAX_GAPS: usize = 20;
const MAX_SOURCE_LINES: usize = 10;
/// The limit for one line of source, or for one condition.
const MAX_CHARACTERS: usize = 400;

pub(super) fn prose(parent: Element, prose: &Prose) -> Element {
    prose.0.iter().fold(parent, |parent, span| match span {
        Span::Plain(text) => parent.text(text),
        Span::Name(text) | Span::Stress(text) => parent.child(tag("strong").text(text)),
        Span::Code(text) => parent.child(tag("code").text(abridge(text, MAX_CHARACTERS))),
    })
}

pub(super) fn span(class: &str, text: impl std::fmt::Display) -> Element {
    tag("span").class(class).text(text)
}

pub(super) fn place(at: &Location) -> Element {
    span("place", at)
}

pub(super) fn remark(remark: &Remark) -> Element {
    let places = remark.places.iter().map(place);
    tag("div").class("remark").child(prose(tag("p"), &remark.text)).children(places)
}

pub(super) fn caption(text: &str) -> Element {
    tag("h3").class("caption").text(text)
}

pub(super) fn source(texts: Texts<'_>, at: &Location) -> Option<Element> {
    let text = texts(&at.file)?;
    let lines = excerpt(&text, at.line, MAX_SOURCE_LINES);
    let line = |(number, text): &(u32, &str)| {
        tag("span").attr("data-line", number).text(abridge(text, MAX_CHARACTERS))
    };
    (!lines.is_empty()).then(|| tag("pre").class("excerpt").children(lines.iter().map(line)))
}

/// The list of values that a condition read.
pub(super) fn values(values: &[ValueRead]) -> Option<Element> {
    let value = |ValueRead { name, value, from, at }: &ValueRead| {
        let value = tag("code").text(abridge(value, MAX_CHARACTERS));
        let assignment = tag("p").class("assignment").text(format!("{name} = ")).child(value);
        let from = if from.is_empty() { String::new() } else { format!("from {from} ") };
        tag("li").child(assignment).text(from).children(at.as_ref().map(place))
    };
    (!values.is_empty()).then(|| tag("ul").class("values").children(values.iter().map(value)))
}

pub(super) fn gaps(gaps: &[Gap]) -> Option<Element> {
    let title = format!("{} of the project could not be simulated", count(gaps.len(), "part"));
    let told = gaps.iter().take(MAX_GAPS);
    let told = told.map(|gap| remark(&Remark::new(gap.text.clone().into()).at(&gap.at)));
    let list = tag("details").class("gaps").child(tag("summary").text(title)).children(told);
    (!gaps.is_empty()).then(|| list.children(more(gaps.len(), MAX_GAPS)))
}

pub(super) fn more(all: usize, shown: usize) -> Option<Element> {
    (all > shown).then(|| tag("p").text(format!("And {} more.", all - shown)))
}

/// A square of 16 for a glyph, which the style sheet may enlarge.
pub(super) fn icon(content: Element) -> Element {
    tag("svg").class("icon").attr("viewBox", "0 0 16 16").attr("aria-hidden", true).child(content)
}

pub(super) fn glyph(symbols: &Symbols, glyph: impl Into<Glyph>, undecided: bool) -> Element {
    icon(symbols.put(glyph, undecided, Spot(8, 8, 16)))
}
