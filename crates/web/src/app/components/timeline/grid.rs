use std::rc::Rc;

use web_sys::{FocusOptions, HtmlElement};
use yew::prelude::*;

use super::closing::{Closing, closing_rows};
use super::dialog::Topic;
use super::drawing::{Drawing, Scene, Shared};
use super::header::Header;
use super::keys::on_key;
use super::row::{Row, row_id};
use super::viewport::{ROW_HEIGHT, show_lines, use_viewport};
use crate::browser::find;
use crate::components::use_store;
use crate::state::Mode;

const GRID_ID: &str = "timeline";

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub open: Callback<Topic>,
}

#[component]
pub(super) fn Grid(Props { open }: &Props) -> Html {
    let store = use_store();
    let node = use_node_ref();
    let (viewport, onscroll) = use_viewport(&node);
    let drawing = use_memo((Scene(store.clone()), viewport.width), |(scene, width)| {
        let drawing = Drawing::new(&scene.0, *width, open.clone())?;
        Some((closing_rows(&drawing), Shared(Rc::new(drawing))))
    });
    let place = |(_, drawing): &(_, Shared<Drawing>)| {
        Some(Place::new(drawing, store.run()?.stepper.position()))
    };
    let place = drawing.as_ref().as_ref().and_then(place).unwrap_or_default();
    let subject =
        store.run().map(|it| (Rc::as_ptr(&it.timeline), it.stepper.detail(), it.stepper.host()));
    let chain = store.run().and_then(|run| run.stepper.places().next().map(|it| it.1.clone()));
    // An embed must not take the focus from its host page.
    use_effect_with(store.mode, |mode| _ = (*mode == Mode::Page).then(focus_timeline));
    use_effect_with((subject, chain, viewport.lines), {
        let node = node.clone();
        move |_| show_lines(&node, place.chain.0..place.chain.1)
    });
    use_effect_with((subject, place.selected, place.first_link, viewport.lines), {
        let node = node.clone();
        move |_| show_lines(&node, place.selected.saturating_sub(1)..place.selected + 2)
    });

    let Some((closing_rows, drawing)) = &*drawing else { return Html::default() };
    let (grid, selected) = (&drawing.grid, place.selected);
    let total = grid.lines().len();
    // The selected row and its description are always in the DOM, for screen readers.
    let mut lines: Vec<_> = viewport.window(total).chain([selected]).collect();
    lines.extend(grid.lines_beside(selected).take(viewport.lines));
    lines.sort();
    lines.dedup();
    let row = |index: usize| {
        html! { <Row key={index} drawing={drawing.clone()} {index} selected={index == selected} /> }
    };
    let class = classes!(
        "grid",
        drawing.widths.compact.then_some("compact"),
        grid.compares().then_some("compares")
    );
    html! {
        <div
            ref={node}
            id={GRID_ID}
            {class}
            style={format!("--row: {ROW_HEIGHT}px; --rows: {total}; {}", drawing.widths.style(grid))}
            role="treegrid"
            aria-label="Timeline"
            aria-rowcount={(1 + total + closing_rows).to_string()}
            aria-activedescendant={row_id(selected)}
            tabindex="0"
            {onscroll}
            onkeydown={on_key(&store, open)}
        >
            <Header drawing={drawing.clone()} top_line={viewport.top_line} />
            <div class="rows" role="rowgroup">{for lines.into_iter().map(row)}</div>
            <Closing drawing={drawing.clone()} pinned={viewport.is_roomy()} />
        </div>
    }
}

/// The lines that should be in view.
#[derive(Clone, Copy, Default)]
struct Place {
    selected: usize,
    first_link: Option<usize>,
    /// From the chain's first line to the one after its last.
    chain: (usize, usize),
}

impl Place {
    fn new(drawing: &Drawing, position: usize) -> Self {
        let grid = &drawing.grid;
        let selected = grid.place_of(position);
        let links = || grid.stepper().chain().iter().filter_map(|link| grid.line_of(link.step?));
        let first_link = links().min();
        let chain = (first_link.unwrap_or(selected), links().max().unwrap_or(selected) + 1);
        Self { selected, first_link, chain }
    }
}

/// Focuses the timeline so that the arrow keys work, unless the user is in a text field.
pub(in crate::components) fn focus_timeline() {
    let active = gloo::utils::document().active_element();
    let fields = "select, textarea, input, [contenteditable]";
    if !active.is_some_and(|it| it.matches(fields).unwrap_or(false)) {
        focus_grid();
    }
}

pub(super) fn focus_grid() {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = element(GRID_ID).map(|grid| grid.focus_with_options(&options));
}

pub(super) fn element(id: &str) -> Option<HtmlElement> {
    find(&format!("#{id}"))
}
