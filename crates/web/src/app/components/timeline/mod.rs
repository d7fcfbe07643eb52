//! The tree grid. Each row draws its own slice of every bar, so any window of rows stands alone.

mod columns;
mod grid;
mod header;
mod lane_cell;
mod row;

use flushline_view::Bar;

pub(super) use grid::{Grid, focus_timeline};

pub(super) fn bar_class(bar: Bar) -> &'static str {
    match bar {
        Bar::Certain => "certain",
        Bar::Undecided => "hatched",
    }
}
