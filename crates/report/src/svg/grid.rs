//! The timeline: its heads, its rows, and what the run leaves behind.

use flushline_trace::EventKind;

use super::canvas::{Canvas, MARGIN, WIDTH};
use super::title::{Titles, flush_style};
use crate::font::{Font, Paragraph};
use crate::markup::{Element, class_if};
use crate::strip::{HEAD, MIDDLE, ROW, Strip};
use crate::symbols::{Spot, moved, rect, stroke};
use flushline_view::Row;
use flushline_view::grid::{Line, ServiceRow, UnitNews};

const CLOSING: Font = Font::regular(11).bold().colour("meant");

pub(super) fn draw(canvas: &mut Canvas, strip: &Strip<'_>, rows: &[Row]) {
    let (start, top) = (WIDTH - strip.width(), canvas.y());
    let titles = Titles::new(strip, rows, start);
    canvas.rule();
    canvas.add(Font::CAPTION.put(titles.indent, top + HEAD - 13, "TASK"));
    let height = HEAD + ROW * rows.len() as i32;
    canvas.add(moved(start, top).children(strip.edges(height)).children(strip.heads()));
    canvas.skip(HEAD);
    for row in rows {
        let tinted = strip.grid.effect_colour(&Line::of(*row)).filter(|_| strip.is_selected(*row));
        let tone = tinted.or(strip.is_selected(*row).then_some("notify"));
        let tone = tone.or(strip.is_cause(*row).then_some("cause"));
        let group = moved(0, canvas.y());
        let group = group.classes([class_if(tone.is_some(), "lit"), tone.unwrap_or_default()]);
        let group = group.children(tone.map(|_| rect("glow", 0, 0, WIDTH, ROW)));
        let group = group.children(strip.is_selected(*row).then(|| rect("tip", 0, 0, 3, ROW)));
        let group = group.children(flush_line(strip, *row, titles.indent));
        let lanes = moved(start, 0).children(strip.row(*row));
        canvas.add(group.children(titles.draw(*row)).child(lanes));
        canvas.skip(ROW);
    }
    canvas.add(stroke("edge", &format!("M0 {}.5h{WIDTH}", top + HEAD - 1)));
    canvas.add(moved(start, top).children(strip.tint(height)));
    draw_closing(canvas, strip, titles.indent);
}

fn flush_line(strip: &Strip<'_>, row: Row, x: i32) -> Option<Element> {
    let seen = strip.grid.seen();
    let flush = row.key.step().filter(|id| seen.step(*id).kind == EventKind::Flush)?;
    let class = format!("flush {}", flush_style(seen, flush));
    Some(stroke(class.trim_end(), &format!("M{} {MIDDLE}H{WIDTH}", x + 8)))
}

fn draw_closing(canvas: &mut Canvas, strip: &Strip<'_>, x: i32) {
    let (has_lanes, stale) = (!strip.grid.columns().is_empty(), strip.grid.seen().service_row());
    let height = (ROW - 6) * (i32::from(has_lanes) + i32::from(stale.is_some())) + 6;
    if !has_lanes && stale.is_none() {
        return;
    }
    canvas.add(rect("panel", 0, canvas.y(), WIDTH, height));
    canvas.rule();
    if has_lanes {
        canvas.add(CLOSING.put(x, canvas.y() + MIDDLE, &strip.grid.missed_title()));
        canvas.add(moved(WIDTH - strip.width(), canvas.y()).children(strip.missed()));
        canvas.skip(ROW - 6);
    }
    if let Some(ServiceRow { caption, stale, doubt, .. }) = stale {
        let y = canvas.y() + MIDDLE;
        let labels: Vec<_> = stale.iter().map(|unit| &*unit.label).collect();
        let text = doubt.map_or_else(|| labels.join("; "), |it| it.text.to_string());
        canvas.add(CLOSING.put(x, y, caption));
        let x = x + CLOSING.width(caption) + 12;
        let glyph = || strip.symbols.put(UnitNews::Stale, false, Spot(x, y, 12));
        canvas.extend((!stale.is_empty()).then(glyph));
        let font = Font::regular(11).colour("lost");
        let lines = Paragraph::default().add(font, &text);
        let lines = lines.wrap(WIDTH - MARGIN - x - 10, 1);
        canvas.extend(lines.iter().map(|line| line.put(x + 10, font.baseline(y))));
        canvas.skip(ROW - 6);
    }
    canvas.skip(6);
}
