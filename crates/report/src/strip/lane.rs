//! One row's slice of each lane: arrows, bars, marks and the thread from a cause.

use super::{MIDDLE, MIN_LANE, ROW, Strip, dashed};
use crate::font::Font;
use crate::markup::{Element, tag};
use crate::symbols::{Spot, rect, stroke};
use flushline_view::grid::{Arrangement, Line, Side};
use flushline_view::{Bar, Glyph, Mark, Track};

/// The distances from a lane's edge to its bar, to a mark beside the bar, and to the thread.
const AXIS: i32 = 20;
const ASIDE: i32 = 42;
const THREAD: i32 = MIN_LANE - 7;
const MARK: i32 = 18;

impl Strip<'_> {
    /// Draws a line's lanes. Arrows come first, so that the lanes cover them.
    pub(super) fn lane_cells(&self, line: &Line) -> Vec<Element> {
        let tracks = self.lanes().map(|(x, slot)| (x, slot, self.grid.track(line, slot)));
        let tracks: Vec<_> = tracks.collect();
        let sender = self.grid.sender(line, Side::After).map(|place| tracks[place].0);
        let mut parts = Vec::new();
        for (x, _, track) in &tracks {
            if let Some(mark) = track.sent().filter(|_| line.row.key.step().is_some()) {
                let from = sender.filter(|it| it != x).map_or(self.hosts - 4, |it| it + AXIS);
                parts.extend(arrow(from, x + AXIS, mark.undecided));
            }
        }
        for (x, slot, track) in &tracks {
            let thread = if self.is_focus(*slot) { self.thread_in(line, *x) } else { Vec::new() };
            let end = x + if thread.is_empty() { self.lane - 2 } else { THREAD - 9 };
            let arrangement = track.arrangement();
            parts.extend(bars(*x, track, &arrangement).into_iter().chain(thread));
            parts.extend(self.marks(*x, end, &arrangement));
        }
        let focus = tracks.iter().find(|(_, slot, _)| self.is_focus(*slot));
        if let Some((x, ..)) = focus.filter(|_| self.is_cause(line.row)) {
            parts.extend(self.callout(line, *x));
        }
        parts
    }

    fn marks(&self, lane: i32, end: i32, arrangement: &Arrangement<'_>) -> Vec<Element> {
        let mut x = lane + if arrangement.aside { ASIDE } else { AXIS };
        let mut parts = Vec::new();
        for mark in &arrangement.marks {
            parts.push(self.symbols.put(mark.kind, mark.undecided, Spot(x, MIDDLE, MARK)));
            x += ASIDE - AXIS + if mark.undecided { 3 } else { 0 };
        }
        let x = x - MARK / 2;
        let lines = labels(&arrangement.marks);
        let middles = if lines.len() == 1 { &[MIDDLE][..] } else { &[MIDDLE - 6, MIDDLE + 6] };
        let lines: Vec<_> = lines.iter().map(|(font, it)| (font, font.fit(it, end - x))).collect();
        // A background keeps arrows and flush lines from crossing the text.
        let width = lines.iter().map(|(font, text)| font.width(text)).max();
        parts.extend(width.map(|width| rect("back", x - 2, MIDDLE - 4, width + 4, 8)));
        parts.extend(lines.iter().zip(middles).map(|((font, text), y)| font.put(x, *y, text)));
        parts
    }

    fn thread_in(&self, line: &Line, lane: i32) -> Vec<Element> {
        let Some((cause, effect)) = self.thread() else { return Vec::new() };
        let (x, steps) = (lane + THREAD, line.row.span());
        let passes = |edge| (cause.min(effect).0 + 1..=cause.max(effect).0).contains(&edge);
        let half =
            |edge, top| passes(edge).then(|| stroke("thread", &format!("M{x} {top}v{MIDDLE}")));
        let tip = (line.row.key.step() == Some(effect))
            .then(|| stroke("tip cause", &format!("M{} {MIDDLE}l9-4v8z", x - 8)));
        [half(steps.start, 0), half(steps.end, MIDDLE), tip].into_iter().flatten().collect()
    }

    fn callout(&self, line: &Line, lane: i32) -> Vec<Element> {
        const FONT: Font = Font::mono(11).colour("cause");
        let story = self.grid.stepper().story();
        let Some(cause) = story.and_then(|story| story.cause.as_ref()) else { return Vec::new() };
        let x = lane + AXIS + 14;
        let room = self.width() - x - 18;
        let condition = format!("when: {}", cause.condition);
        let in_full = format!("{condition} lands on the handler");
        let text = FONT.fit(if FONT.width(&in_full) <= room { &in_full } else { &condition }, room);
        let width = (FONT.width(&text) + 14).max(lane + THREAD + 4 - x);
        let start = if self.grid.has_results(line) { self.hosts } else { 0 };
        let bubble = rect("callout", x, 4, width, ROW - 8).attr("rx", 6);
        vec![
            stroke("thread", &format!("M{start} {MIDDLE}H{}", lane + THREAD)),
            self.symbols.put(Glyph::CAUSE, false, Spot(lane + AXIS, MIDDLE, 16)),
            tag("g").class("bubble").child(bubble).child(FONT.put(x + 7, MIDDLE, &text)),
        ]
    }
}

fn arrow(from: i32, to: i32, undecided: bool) -> [Element; 2] {
    let back = if from < to { -7 } else { 7 };
    let tip = to + back;
    [
        stroke(&dashed("wire", undecided), &format!("M{from} {MIDDLE}H{}", tip + back)),
        stroke("tip notify", &format!("M{tip} {MIDDLE}l{back}-4v8z")),
    ]
}

fn bars(lane: i32, track: &Track, arrangement: &Arrangement<'_>) -> Vec<Element> {
    let (axis, aside) = (lane + AXIS, lane + ASIDE);
    // When no bar goes on below, the curve alone leads to the loss.
    let bends = arrangement.branches && arrangement.aside && track.below.is_none();
    let half = |bar: Option<Bar>, top| bar.map(|it| bar_at(it, axis, top));
    let dots = |top| stroke("dots", &format!("M{aside} {top}v{MIDDLE}"));
    let curve = format!("M{axis} 0q0 {MIDDLE} {MIDDLE} {MIDDLE}H{aside}");
    let is_heavy = bends && track.above == Some(Bar::Certain);
    let parts = [
        arrangement.branches.then(|| stroke(if is_heavy { "bend" } else { "branch" }, &curve)),
        half(track.above, 0).filter(|_| !bends),
        half(track.below, MIDDLE),
        track.lost_above.then(|| dots(0)),
        track.lost_below.then(|| dots(MIDDLE)),
    ];
    parts.into_iter().flatten().collect()
}

/// Draws a bar that is half a row high.
pub(crate) fn bar_at(bar: Bar, x: i32, top: i32) -> Element {
    let class = if bar == Bar::Certain { "certain" } else { "hatched" };
    rect(class, x - 3, top, 6, MIDDLE)
}

/// The lines of text. A single mark has its label and its small print. Two have one line each.
fn labels(marks: &[&Mark]) -> Vec<(Font, String)> {
    let colour = |mark: &Mark| Glyph::from(mark.kind).colour;
    let mut lines: Vec<_> = match marks {
        [mark] => vec![
            (Font::regular(11).bold().colour(colour(mark)), mark.label()),
            (Font::mono(10).colour(colour(mark)), mark.small_print()),
        ],
        _ => (marks.iter())
            .map(|it| (it, format!("{} {}", it.label(), it.small_print())))
            .map(|(it, text)| (Font::regular(10).colour(colour(it)), text.trim_end().to_owned()))
            .collect(),
    };
    lines.retain(|(_, text)| !text.is_empty());
    lines
}
