//! The tree grid. Each row draws its own slice of every bar, so any window of rows stands alone.

mod columns;
mod grid;
mod header;
mod lane_cell;
mod legend;
mod row;
mod step_bar;

use flushline_view::Bar;
use yew::prelude::*;

use super::use_store;
pub(super) use grid::focus_timeline;

#[component]
pub(super) fn TimelinePane() -> Html {
    let store = use_store();
    html! {
        if store.run().is_some_and(|run| !run.stepper.rows().is_empty()) {
            <grid::Grid />
            <step_bar::StepBar />
            <legend::Legend />
        }
    }
}

pub(super) fn bar_class(bar: Bar) -> &'static str {
    match bar {
        Bar::Certain => "certain",
        Bar::Undecided => "hatched",
    }
}
