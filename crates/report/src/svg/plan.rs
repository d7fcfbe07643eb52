//! A plan under its timeline: each item with its chain and its diff.

use flushline_view::patch::Sign;
use flushline_view::plan::{DiffLine, Item, PlanSummary, Section, SectionKind};
use flushline_view::prose::{code, marked_up};
use flushline_view::{Prose, count, prose};

use super::INDENT;
use super::canvas::{Canvas, MARGIN, PLACE, TEXT, WIDTH, badge, styled};
use crate::ReportModel;
use crate::font::{Font, Paragraph};
use crate::symbols::{Spot, Symbols, rect};

/// The limits keep the picture small enough for a README.
const MAX_ITEMS: usize = 8;
const MAX_DIFF_LINES: usize = 14;
const CODE: Font = Font::mono(12);
const QUIET: Font = TEXT.colour("meant");

pub(super) fn draw(canvas: &mut Canvas, symbols: &Symbols, model: &ReportModel, all: bool) {
    let Some(plan) = model.timeline.plan() else { return };
    let limit = |usual| if all { usize::MAX } else { usual };
    for Section { kind, items } in &plan.sections {
        canvas.rule();
        canvas.skip(10);
        let caption = Paragraph::default().add(Font::CAPTION, &kind.title().to_uppercase());
        canvas.write(MARGIN, 22, 1, &caption);
        for (id, _, item) in plan.items().filter(|it| it.1 == *kind).take(limit(MAX_ITEMS)) {
            let spot = Spot(MARGIN + 9, canvas.y() + 10, 16);
            canvas.add(symbols.put(item.mark, item.condition.is_some(), spot));
            write(canvas, INDENT, &title(item), item.at.as_ref().map(ToString::to_string));
            // What happens in every run is not news, so its title is enough.
            if *kind != SectionKind::EveryRun || all {
                draw_chain(canvas, item, model.stepper.item() == Some(id));
                item.details.iter().for_each(|detail| write(canvas, INDENT, detail, None));
                draw_diff(canvas, &item.diff, limit(MAX_DIFF_LINES));
            }
            canvas.skip(6);
        }
        if items.len() > limit(MAX_ITEMS) {
            let more = format!("And {} more.", items.len() - MAX_ITEMS);
            canvas.write(INDENT, 22, 1, &Paragraph::default().add(QUIET, &more));
        }
        canvas.skip(6);
    }
}

/// The items and the lines that change, for a screen reader.
pub(super) fn description(plan: &PlanSummary) -> impl Iterator<Item = String> {
    plan.sections.iter().map(|Section { kind, items }| {
        let told = items.iter().take(MAX_ITEMS).map(|item| {
            let lines = item.diff.iter().take(MAX_DIFF_LINES).filter(|it| it.is_change());
            let lines: String = lines.map(|it| format!(" ({})", it.unified())).collect();
            format!(" {}{lines}.", title(item))
        });
        format!("{}:{}", kind.title(), told.collect::<String>())
    })
}

fn title(item: &Item) -> Prose {
    prose![item.title.clone(), item.condition.as_deref().map(|it| prose![", if ", code(it)])]
}

fn write(canvas: &mut Canvas, x: i32, text: &Prose, place: Option<String>) {
    let place = place.map(|it| format!(" {it}")).unwrap_or_default();
    canvas.write(x, 20, 3, &styled(text, TEXT, TEXT.bold()).add(PLACE, &place));
}

/// The timeline numbers only the chain of the item that it opens on.
fn draw_chain(canvas: &mut Canvas, item: &Item, is_numbered: bool) {
    for (number, note) in (1..).zip(&item.because) {
        if is_numbered {
            canvas.skip(2);
            canvas.extend(badge(INDENT + 9, canvas.y() + 10, number));
        }
        let x = INDENT + if is_numbered { 26 } else { 0 };
        write(canvas, x, &marked_up(&note.text, ""), Some(note.at.to_string()));
    }
}

fn draw_diff(canvas: &mut Canvas, lines: &[DiffLine], limit: usize) {
    const HEIGHT: i32 = 18;
    let room = WIDTH - MARGIN - INDENT;
    canvas.skip(if lines.is_empty() { 0 } else { 4 });
    for line in lines.iter().take(limit) {
        let (class, colour) = match line {
            DiffLine::Line(Sign::Added, _) => ("tint good", "good"),
            DiffLine::Line(Sign::Removed, _) => ("tint bad", "bad"),
            _ => ("panel", "ink"),
        };
        // SVG would collapse the indentation.
        let text = line.unified().replace('\t', "\\t").replace(' ', "\u{a0}");
        let y = canvas.y();
        canvas.add(rect(class, INDENT, y, room, HEIGHT));
        canvas.add(CODE.colour(colour).put_within(INDENT + 8, y + HEIGHT / 2, &text, room - 16));
        canvas.skip(HEIGHT);
    }
    if lines.len() > limit {
        let more = format!("And {}.", count(lines.len() - limit, "more line"));
        canvas.write(INDENT, 20, 1, &Paragraph::default().add(QUIET, &more));
    }
}
