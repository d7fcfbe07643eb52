//! The tree grid. Each row draws its own slice of every bar, so any range of rows can be drawn.

mod closing;
mod dialog;
mod drawing;
mod fate_table;
mod grid;
mod header;
mod keys;
mod lane_cell;
mod legend;
mod overview;
mod row;
mod search;
mod step_bar;
mod tools;
mod viewport;
mod why;
mod widths;

use flushline_view::Bar;
use yew::prelude::*;

use super::setback::obstacle;
use super::use_store;
use dialog::{Dialog, Topic};
pub(super) use grid::focus_timeline;

#[component]
pub(super) fn TimelinePane() -> Html {
    let store = use_store();
    let topic = use_state_eq(|| None);
    let open = use_callback(topic.setter(), |topic: Topic, setter| setter.set(Some(topic)));
    let onclose = use_callback(topic.setter(), |(), setter| setter.set(None));
    html! {
        if store.run().is_some_and(|run| !run.stepper.rows().is_empty()) {
            <tools::Tools open={open.clone()} />
            <grid::Grid open={open.clone()} />
            <step_bar::StepBar {open} />
            <legend::Legend />
            if let Some(topic) = (*topic).clone() {
                <Dialog {topic} {onclose} />
            }
        } else {
            {obstacle(&store)}
        }
    }
}

pub(super) fn bar_class(bar: Bar) -> &'static str {
    match bar {
        Bar::Certain => "certain",
        Bar::Undecided => "hatched",
    }
}
