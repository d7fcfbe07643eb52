//! The left part of a row: its badge, its number and its name.

use flushline_trace::EventKind;
use flushline_view::style::usual_width;

use super::canvas::{MARGIN, TEXT, badge};
use crate::ReportModel;
use crate::font::{Font, Paragraph};
use crate::markup::Element;
use crate::strip::{MIDDLE, ROW, Strip};
use crate::symbols::{Spot, rect, stroke};
use flushline_view::grid::{Line, UnitNote};
use flushline_view::{Glyph, Row, RowKey, StepId, Timeline};

const NUMBER: Font = Font::mono(10).colour("meant");
const QUIET: Font = Font::regular(12).colour("meant");
const GAP: i32 = 10;
const BADGE: i32 = 20;
const MAX_OWNER: i32 = 110;
const MIN_ROOM: i32 = 380;
const MAX_ROOM: i32 = 520;

/// The width that most titles fit. The lanes get the rest.
pub(super) fn room(model: &ReportModel) -> i32 {
    let steps = model.stepper.rows().iter().filter_map(|row| row.key.step());
    let usual =
        usual_width(steps.map(|id| TEXT.width(&model.timeline.short_title(id).name)).collect());
    (usual + MAX_OWNER + 100).clamp(MIN_ROOM, MAX_ROOM)
}

/// The class of a flush that may not happen, or does not.
pub(super) fn flush_style(seen: &Timeline, id: StepId) -> &'static str {
    match (seen.is_skipped(id), seen.step(id).undecided) {
        (true, _) => "skipped",
        (false, true) => "maybe",
        (false, false) => "",
    }
}

/// The numbers of the chain's links that refer to a row.
fn links(strip: &Strip<'_>, row: Row) -> impl Iterator<Item = usize> {
    row.key.step().into_iter().flat_map(|id| strip.grid.stepper().numbers_of(id))
}

pub(super) struct Titles<'a> {
    strip: &'a Strip<'a>,
    /// The left edge of the titles, after the numbers.
    pub indent: i32,
    owner: i32,
    end: i32,
}

impl<'a> Titles<'a> {
    pub(super) fn new(strip: &'a Strip<'a>, rows: &[Row], end: i32) -> Self {
        let seen = strip.grid.seen();
        let second = |row: Row| links(strip, row).nth(1).map_or(0, |_| BADGE);
        let numbers = rows.iter().map(|it| second(*it) + NUMBER.width(&seen.numbers(it.key))).max();
        let owners = rows.iter().filter_map(|row| seen.short_title(row.key.step()?).owner);
        let owner = owners.map(|it| QUIET.width(it).min(MAX_OWNER) + GAP).max().unwrap_or(0);
        Self { strip, indent: MARGIN + 22 + numbers.unwrap_or(0) + GAP, owner, end }
    }

    pub(super) fn draw(&self, row: Row) -> Vec<Element> {
        let seen = self.strip.grid.seen();
        let number = NUMBER.put(self.indent - GAP, MIDDLE, &seen.numbers(row.key));
        let mut parts = vec![number.attr("text-anchor", "end")];
        let places = [MARGIN - 1, MARGIN - 1 + BADGE];
        parts.extend(links(self.strip, row).zip(places).flat_map(|(it, x)| badge(x, MIDDLE, it)));
        match row.key {
            RowKey::Fold(fold) => {
                let spot = Spot(self.indent + 4, MIDDLE, 14);
                parts.push(self.strip.symbols.put(Glyph::CHEVRON, false, spot));
                parts.extend(self.name(row, self.indent + 15, QUIET, &seen.describe_fold(fold)));
            }
            RowKey::Step(id) => parts.extend(match seen.step(id).kind {
                EventKind::Play => self.play(row, id),
                EventKind::Flush => self.flush(row, id),
                _ => self.task(row, id),
            }),
        }
        parts
    }

    fn end_of(&self, row: Row) -> i32 {
        self.end - 4
            + if self.strip.grid.has_results(&Line::of(row)) { 0 } else { self.strip.hosts_width() }
    }

    fn play(&self, row: Row, id: StepId) -> Vec<Element> {
        let seen = self.strip.grid.seen();
        let caption = seen.trace().terms().play.to_ascii_uppercase();
        let x = self.indent + Font::CAPTION.width(&caption) + 6;
        let note = seen.section_note(id).map(|note| format!(" · {note}")).unwrap_or_default();
        let text = Paragraph::default().add(TEXT.bold(), &seen.step(id).title).add(QUIET, &note);
        let lines = text.wrap(self.end_of(row) - x, 1);
        let name = lines.iter().map(|line| line.put(x, TEXT.baseline(MIDDLE)));
        [Font::CAPTION.put(self.indent, MIDDLE + 1, &caption)].into_iter().chain(name).collect()
    }

    fn flush(&self, row: Row, id: StepId) -> Vec<Element> {
        let seen = self.strip.grid.seen();
        let style = flush_style(seen, id);
        let caption = seen.flush_caption(id).to_uppercase();
        let colour = if style.is_empty() { "reversed" } else { "" };
        let (caption_font, font) = (Font::CAPTION.colour(colour), Font::mono(11).colour(colour));
        let x = self.indent + GAP + caption_font.width(&caption) + 6;
        let name = font.fit(&seen.step(id).title, self.end_of(row) - x - GAP);
        let class = if style.is_empty() { "block".to_owned() } else { format!("pill {style}") };
        let width = x + font.width(&name) + GAP - self.indent;
        vec![
            rect(&class, self.indent, 4, width, ROW - 8).attr("rx", 7),
            caption_font.put(self.indent + GAP, MIDDLE, &caption),
            font.put(x, MIDDLE, &name),
        ]
    }

    fn task(&self, row: Row, id: StepId) -> Vec<Element> {
        let seen = self.strip.grid.seen();
        let title = seen.short_title(id);
        let font = match self.strip.grid.effect_colour(&Line::of(row)) {
            Some(colour) => TEXT.bold().colour(colour),
            None if seen.step(id).kind == EventKind::Import => Font::mono(12).colour("cause"),
            None if seen.is_skipped(id) => TEXT.colour("meant"),
            None => TEXT,
        };
        let owner = title.owner.map(|it| QUIET.put_within(self.indent, MIDDLE, it, MAX_OWNER));
        let x = self.indent + title.owner.map_or(0, |_| self.owner);
        let mut parts: Vec<_> = owner.into_iter().collect();
        parts.extend(self.name(row, x, font, &title.name));
        // The thread starts at the statement that causes it.
        let (from, to) = (x + font.width(&title.name) + 6, self.end - 3);
        if self.strip.is_cause(row) && from < to {
            parts.push(stroke("thread", &format!("M{to} {MIDDLE}H{from}")));
        }
        parts
    }

    /// The row's name, with its changes to services under it.
    fn name(&self, row: Row, x: i32, font: Font, text: &str) -> Vec<Element> {
        const NOTE: Font = Font::regular(10).colour("meant");
        let end = self.end_of(row);
        let notes = self.strip.grid.units(&Line::of(row));
        let middle = if notes.is_empty() { MIDDLE } else { MIDDLE - 6 };
        let mut parts = vec![font.put_within(x, middle, text, end - x)];
        let widths = notes.iter().map(|note| NOTE.width(&note.label()) + 20);
        if notes.len() > UnitNote::MAX_TOLD || (notes.len() > 1 && x + widths.sum::<i32>() > end) {
            parts.push(NOTE.put_within(x, MIDDLE + 7, &UnitNote::tally(notes), end - x));
            return parts;
        }
        let mut x = x;
        for note in notes {
            let (glyph, label) = (Glyph::from(note.news), note.label());
            parts.push(self.strip.symbols.put(glyph, false, Spot(x + 5, MIDDLE + 8, 10)));
            let (font, left) = (NOTE.colour(glyph.colour), x + 13);
            parts.push(font.put_within(left, MIDDLE + 7, &label, end - left));
            x += NOTE.width(&label) + 20;
        }
        parts
    }
}
