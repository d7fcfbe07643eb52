//! The legend, which lists only the marks that the rows use.

use std::collections::BTreeSet;

use super::markup::Element;
use super::strip::{Strip, bar_at};
use super::symbols::{Spot, Symbols};
use flushline_view::grid::Line;
use flushline_view::{Bar, Ending, Glyph, HostState, MarkKind, Row};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Entry {
    Mark(MarkKind),
    Pending,
    Cause,
    Undecided,
    Host(HostState),
}

pub(super) fn entries(strip: &Strip<'_>, rows: impl Iterator<Item = Row>) -> BTreeSet<Entry> {
    let mut entries = BTreeSet::new();
    for row in rows {
        let (line, mut undecided) = (Line::of(row), false);
        let mut marks = strip.grid.other_marks(&line).into_iter().map(|it| it.1).collect_vec();
        for track in strip.grid.slots().map(|slot| strip.grid.track(&line, slot)) {
            entries.extend((track.below == Some(Bar::Certain)).then_some(Entry::Pending));
            undecided |= track.below == Some(Bar::Undecided);
            marks.extend(track.arrangement().marks.into_iter().cloned());
        }
        let hosts = strip.host_cells(row);
        undecided |= marks.iter().any(|it| it.undecided) || hosts.iter().any(|it| it.undecided);
        entries.extend(marks.iter().map(|mark| Entry::Mark(mark.kind)));
        entries.extend(hosts.iter().map(|cell| Entry::Host(cell.state)));
        entries.extend(undecided.then_some(Entry::Undecided));
        entries.extend(strip.is_cause(row).then_some(Entry::Cause));
    }
    entries.remove(&Entry::Host(HostState::Absent));
    entries
}

impl Entry {
    pub(super) fn is_host(self) -> bool {
        matches!(self, Self::Host(_))
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::Mark(MarkKind::Notified) => "notify",
            Self::Mark(MarkKind::Again) => "notified again",
            Self::Mark(MarkKind::Dropped) => "never ran",
            Self::Mark(MarkKind::End(Ending::Skipped)) => "skipped by its own when",
            Self::Mark(MarkKind::End(ending)) => ending.word(true),
            Self::Pending => "pending",
            Self::Cause => "cause",
            Self::Undecided => "? undecided",
            Self::Host(state) => state.as_str(),
        }
    }

    /// Draws the mark in a square of 14 pixels around a point.
    pub(super) fn sample(self, symbols: &Symbols, x: i32, y: i32) -> Element {
        let glyph = |glyph: Glyph| symbols.put(glyph, false, Spot(x, y, 14));
        match self {
            Self::Mark(kind) => glyph(kind.into()),
            Self::Pending => bar_at(Bar::Certain, x, y - 7),
            Self::Cause => glyph(Glyph::CAUSE),
            Self::Undecided => bar_at(Bar::Undecided, x, y - 7),
            Self::Host(state) => glyph(state.into()),
        }
    }
}
