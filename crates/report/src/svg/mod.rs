//! A picture with no script and nothing to load, for a README. Sizes are in pixels.

mod canvas;
mod grid;
mod plan;
mod title;

use std::collections::BTreeSet;

use super::font::{Font, Paragraph};
use super::legend::{self, Entry};
use super::markup::tag;
use super::strip::Strip;
use super::symbols::{Spot, Symbols, rect};
use super::{MARKS, Options, ReportModel, rows, theme};
use canvas::{Canvas, MARGIN, PLACE, TEXT, WIDTH, badge, styled};
use flushline_view::grid::Line;
use flushline_view::{Glyph, Headline, Row};

const MAX_ROWS: usize = 32;
const MAX_LINKS: usize = 12;
/// Where text starts that has a glyph or a badge before it.
const INDENT: i32 = MARGIN + 28;

pub struct Picture {
    pub text: String,
    pub width: i32,
    pub height: i32,
}

pub fn svg(model: &ReportModel, options: &Options<'_>) -> Picture {
    let symbols = Symbols::default();
    let strip = Strip::new(model, &symbols, WIDTH - title::room(model), options.all);
    let rows = rows::within(&strip.grid, if options.all { usize::MAX } else { MAX_ROWS });
    let headline = model.headline();

    let mut canvas = Canvas::default();
    draw_headline(&mut canvas, &symbols, model, &headline);
    if !rows.is_empty() {
        grid::draw(&mut canvas, &strip, &rows);
        draw_legend(&mut canvas, &symbols, &legend::entries(&strip, rows.iter().copied()));
    }
    match model.timeline.plan() {
        Some(_) => plan::draw(&mut canvas, &symbols, model, options.all),
        None => draw_chain(&mut canvas, model),
    }
    draw_footer(&mut canvas, model, options);

    let (height, parts) = canvas.finish();
    // The picture has its own background, because the page's theme may not be the system's.
    let frame = |class| rect(class, 0, 0, WIDTH, height).attr("rx", 8);
    let picture = match options.link {
        Some(link) => tag("a").attr("href", link).attr("target", "_top"),
        None => tag("g"),
    };
    let picture = picture.lines([frame("paper")]).lines(parts).lines([frame("frame")]);
    let root = tag("svg").attr("xmlns", "http://www.w3.org/2000/svg");
    let root = root.attr("width", WIDTH).attr("height", height);
    let root = root.attr("viewBox", format!("0 0 {WIDTH} {height}")).attr("role", "img");
    let root = root.attr("aria-labelledby", "title").attr("aria-describedby", "desc").lines([
        tag("title").attr("id", "title").text(&headline.title),
        tag("desc").attr("id", "desc").text(description(model, &headline, &strip, &rows)),
        tag("style").trusted(&theme()).trusted(MARKS),
        symbols.definitions(),
        picture,
    ]);
    Picture { text: format!("{root}\n"), width: WIDTH, height }
}

/// All that the picture shows, for a screen reader.
fn description(
    model: &ReportModel,
    headline: &Headline,
    strip: &Strip<'_>,
    rows: &[Row],
) -> String {
    let opening = [Some(headline.detail.clone()), model.assumptions()];
    let opening = opening.into_iter().flatten().map(|prose| prose.to_string());
    let links = (1..).zip(model.stepper.chain()).map(|(number, link)| {
        let place = link.places.first().map(|at| format!(" ({at})")).unwrap_or_default();
        format!("Link {number}: {}{place}.", link.text.to_string().trim_end_matches('.'))
    });
    let rows = rows.iter().map(|row| strip.grid.sentence(&Line::of(*row)));
    let plan = model.timeline.plan().into_iter().flat_map(plan::description);
    opening
        .chain(plan)
        .chain(links)
        .chain(rows)
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn draw_headline(canvas: &mut Canvas, symbols: &Symbols, model: &ReportModel, headline: &Headline) {
    const X: i32 = MARGIN + 42;
    let (glyph, font) = (Glyph::from(headline.tone), Font::regular(17).bold());
    canvas.skip(16);
    canvas.add(symbols.put(glyph, headline.undecided, Spot(MARGIN + 14, canvas.y() + 14, 28)));
    canvas.write(X, 25, 3, &styled(&headline.title, font, font.colour(glyph.colour)));
    let text = TEXT.colour("ink");
    canvas.write(X, 20, 3, &styled(&headline.detail, text, text.bold()));
    if let Some(assumptions) = model.assumptions() {
        canvas.write(X, 20, 3, &styled(&assumptions, text, text.bold()));
    }
    let place = headline.at.as_ref().map(|at| format!("{at} ")).unwrap_or_default();
    let verdict = model.verdict().map(|it| format!("· {it}")).unwrap_or_default();
    canvas.write(X, 20, 2, &Paragraph::default().add(PLACE, &place).add(PLACE, &verdict));
    canvas.skip(14);
}

fn draw_legend(canvas: &mut Canvas, symbols: &Symbols, entries: &BTreeSet<Entry>) {
    const FONT: Font = Font::regular(11).colour("meant");
    const LINE: i32 = 22;
    if entries.is_empty() {
        return;
    }
    canvas.rule();
    canvas.skip(6);
    let first_host = entries.iter().find(|entry| entry.is_host());
    let room = |entry: &Entry| 19 + FONT.width(entry.meaning()) + 14;
    let mut x = MARGIN;
    for entry in entries {
        let caption = (Some(entry) == first_host).then_some("Hosts:");
        let lead = caption.map_or(0, |it| FONT.width(it) + 6);
        // The hosts' entries wrap as one group.
        let width = lead + caption.map_or(room(entry), |_| entries.range(entry..).map(room).sum());
        if x + width > WIDTH - MARGIN {
            canvas.skip(LINE);
            x = MARGIN;
        }
        let y = canvas.y() + LINE / 2;
        canvas.extend(caption.map(|it| FONT.put(x, y, it)));
        canvas.add(entry.sample(symbols, x + lead + 7, y));
        canvas.add(FONT.put(x + lead + 19, y, entry.meaning()));
        x += lead + room(entry);
    }
    canvas.skip(LINE + 6);
}

fn draw_chain(canvas: &mut Canvas, model: &ReportModel) {
    let (chain, evidence) = (model.stepper.chain(), model.evidence());
    if chain.is_empty() && evidence.is_none() {
        return;
    }
    canvas.rule();
    canvas.skip(10);
    if !chain.is_empty() {
        canvas.write(MARGIN, 22, 1, &Paragraph::default().add(Font::CAPTION, "WHY"));
    }
    for (number, link) in (1..=MAX_LINKS).zip(chain) {
        canvas.extend(badge(MARGIN + 9, canvas.y() + 10, number));
        canvas.write(INDENT, 19, 3, &styled(&link.text, TEXT, TEXT.bold()));
        let places: Vec<_> = link.places.iter().map(ToString::to_string).collect();
        canvas.write(INDENT, 17, 2, &Paragraph::default().add(PLACE, &places.join(", ")));
        canvas.skip(7);
    }
    if chain.len() > MAX_LINKS {
        let more = format!("And {} more.", chain.len() - MAX_LINKS);
        canvas.write(INDENT, 22, 1, &Paragraph::default().add(TEXT, &more));
    }
    if let Some(advice) = model.advice() {
        canvas.write(MARGIN, 19, 4, &styled(&advice, TEXT, TEXT.bold()));
        canvas.skip(7);
    }
    canvas.skip(5);
}

fn draw_footer(canvas: &mut Canvas, model: &ReportModel, options: &Options<'_>) {
    const FONT: Font = Font::regular(11).colour("meant");
    canvas.rule();
    canvas.skip(9);
    let open = if options.link.is_some() { " Open it in the playground." } else { "" };
    let basis = Paragraph::default().add(FONT, &model.basis()).add(FONT.colour("notify"), open);
    canvas.write(MARGIN, 17, 2, &basis);
    canvas.write(MARGIN, 17, 3, &Paragraph::default().add(PLACE, &model.command()));
    canvas.skip(10);
}
