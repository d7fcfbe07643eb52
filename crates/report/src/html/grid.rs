//! The timeline. Each row is a `<details>`: a fold opens into rows, a step into its explanation.

use flushline_source::words::capitalized;
use std::collections::BTreeMap;

use flushline_trace::EventKind;

use super::run::RunSection;
use super::text::{glyph, icon, span};
use crate::legend::{self, Entry};
use crate::markup::{Element, class_if, tag};
use crate::rows;
use crate::strip::{HEAD, ROW, Strip};
use crate::symbols::moved;
use flushline_view::grid::{Line, ServiceRow, UnitNews, UnitNote};
use flushline_view::{Glyph, Row, RowKey, Stretch};

/// The width of the hosts and lanes, in pixels. The titles get the rest of the window.
const ROOM: i32 = 520;
/// The limit on top-level rows. The rest of a run's rows are for the contents of folds.
const MAX_OUTER_ROWS: usize = 120;
const CONTROLS: &str = include_str!("../assets/controls.html");

struct Grid<'a> {
    run: &'a RunSection<'a>,
    strip: Strip<'a>,
    contents: BTreeMap<Stretch, Vec<Row>>,
}

impl RunSection<'_> {
    /// Returns `None` for a run without steps.
    pub(super) fn grid(&self) -> Option<Element> {
        let strip = Strip::new(self.model, self.symbols, ROOM, false);
        let rows = rows::within(&strip.grid, self.limit.min(MAX_OUTER_ROWS));
        let contents = rows::contents(&strip.grid, &rows, self.limit);
        let grid = Grid { run: self, strip, contents };
        let body = tag("div").class("rows").lines(rows.iter().map(|row| grid.row(*row)));
        let heads = tag("div").class("heads").child(span("title caption", "Task"));
        let heads = heads.child(grid.lanes("", HEAD, grid.strip.heads()));
        let section = tag("section").class("timeline").attr("aria-label", "Timeline");
        let section = section.lines([heads, body]).lines(grid.closing()).trusted(CONTROLS);
        (!rows.is_empty()).then(|| section.child(grid.legend(&rows)))
    }
}

impl Grid<'_> {
    /// The SVG of a row. The lane in focus is moved to the left edge for narrow windows, and the
    /// style sheet moves it back in wide ones.
    fn lanes(&self, class: &str, height: i32, parts: Vec<Element>) -> Element {
        let group = moved(-self.strip.focus_start(), 0).children(self.strip.edges(height));
        let svg = tag("svg").classes(["lanes", class]).attr("aria-hidden", true);
        let svg = svg.attr("width", self.strip.width()).attr("height", height);
        svg.child(group.children(parts).children(self.strip.tint(height)))
    }

    fn row(&self, row: Row) -> Element {
        let (grid, seen) = (&self.strip.grid, self.strip.grid.seen());
        let step = row.key.step();
        // A fold of one step has the same stretch as that step.
        let inside = self.contents.get(&row.key.stretch()).filter(|_| step.is_none());
        let links: Vec<_> = step.iter().flat_map(|id| grid.stepper().numbers_of(*id)).collect();
        let badges = tag("span").class("badges");
        let badges = badges.children(links.iter().take(2).map(|number| span("badge", number)));
        let title = tag("span").class("title").attr("aria-hidden", true).child(badges);
        let title = title.child(span("number", seen.numbers(row.key))).children(self.title(row));

        let classes = |id| grid.step_classes(&Line::of(row), id, self.strip.is_cause(row));
        let summary = tag("summary").child(span("sentence", grid.sentence(&Line::of(row))));
        let summary = summary.attr_if("class", step.map(classes));
        let lanes = self.lanes(class_if(inside.is_some(), "closed"), ROW, self.strip.row(row));
        let opened = || self.lanes("opened", ROW, self.strip.row(Row { open: true, ..row }));
        let summary = summary.child(title).child(lanes).children(inside.map(|_| opened()));

        let is_flush = step.is_some_and(|id| seen.flushes().binary_search(&id).is_ok());
        let details = tag("details").attr_if("id", step.map(|id| self.run.anchor(id))).classes([
            if inside.is_some() { "fold" } else { "step" },
            class_if(is_flush, "at-flush"),
            class_if(self.strip.is_selected(row), "selected"),
        ]);
        let details = details.child(summary).child(self.run.about(row.key, inside.is_none()));
        details.lines(inside.into_iter().flatten().map(|row| self.row(*row)))
    }

    fn title(&self, row: Row) -> Vec<Element> {
        let seen = self.strip.grid.seen();
        let id = match row.key {
            RowKey::Step(id) => id,
            RowKey::Fold(fold) => {
                let chevron = glyph(self.run.symbols, Glyph::CHEVRON, false);
                let chevron = self.contents.contains_key(&fold).then_some(chevron);
                let name = self.name(row, "name note", &seen.describe_fold(fold));
                return chevron.into_iter().chain([name]).collect();
            }
        };
        let (step, title) = (seen.step(id), seen.short_title(id));
        let name = self.name(row, "name", &title.name);
        match step.kind {
            EventKind::Play => {
                let note = seen.section_note(id).map(|note| span("note", note));
                [span("caption", capitalized(seen.trace().terms().play)), name]
                    .into_iter()
                    .chain(note)
                    .collect()
            }
            EventKind::Flush => {
                let caption = seen.flush_caption(id);
                vec![tag("span").class("pill").child(span("caption", caption)).child(name)]
            }
            _ => {
                let owner = title.owner.map(|it| span("owner", it));
                let note = seen.plan().and_then(|_| seen.step_note(id)).map(|it| span("note", it));
                owner.into_iter().chain([name]).chain(note).collect()
            }
        }
    }

    /// The row's name, with its changes to services under it.
    fn name(&self, row: Row, class: &str, text: &str) -> Element {
        let units = match self.strip.grid.units(&Line::of(row)) {
            [] => None,
            notes if notes.len() > UnitNote::MAX_TOLD => {
                Some(span("units", UnitNote::tally(notes)))
            }
            notes => {
                let notes = notes.iter().map(|note| self.unit(note.news, &note.label()));
                Some(tag("span").class("units").children(notes))
            }
        };
        tag("span").class("words").child(span(class, text)).children(units)
    }

    fn unit(&self, news: UnitNews, label: &str) -> Element {
        let unit = tag("span").classes(["service", Glyph::from(news).colour]);
        unit.child(glyph(self.run.symbols, news, false)).text(label)
    }

    /// The closing rows: missed handlers and stale services.
    fn closing(&self) -> Vec<Element> {
        let grid = &self.strip.grid;
        let missed = (!grid.columns().is_empty()).then(|| {
            let row = tag("div").class("closing").attr("role", "img");
            let row = row.attr("aria-label", grid.missed_sentence());
            let title = tag("span").class("title").child(span("name", grid.missed_title()));
            row.child(title).child(self.lanes("", ROW, self.strip.missed()))
        });
        let stale =
            grid.seen().service_row().map(|ServiceRow { caption, stale, doubt, .. }| {
                let doubt = doubt.map(|it| span("", it.text));
                let units = stale.iter().map(|unit| self.unit(UnitNews::Stale, &unit.label));
                tag("p")
                    .class("closing stale")
                    .child(span("", caption))
                    .children(units)
                    .children(doubt)
            });
        missed.into_iter().chain(stale).collect()
    }

    fn legend(&self, rows: &[Row]) -> Element {
        let rows = rows.iter().chain(self.contents.values().flatten()).copied();
        let entries = legend::entries(&self.strip, rows);
        let item = |entry: &Entry| {
            tag("li").child(icon(entry.sample(self.run.symbols, 8, 8))).text(entry.meaning())
        };
        let list = |label, of_hosts| {
            let items = entries.iter().filter(|it| it.is_host() == of_hosts).map(item);
            tag("ul")
                .class(class_if(of_hosts, "of-hosts"))
                .attr("aria-label", label)
                .children(items)
        };
        let lists = [list("Marks in lanes", false), list("Results on hosts", true)];
        tag("div").class("legend").children(lists)
    }
}
