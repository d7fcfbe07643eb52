use std::rc::Rc;

use flushline_view::Move;
use gloo::events::EventListener;
use wasm_bindgen::JsCast;
use web_sys::{Element, FocusOptions, HtmlElement};
use yew::prelude::*;

use super::columns::Columns;
use super::header::header;
use super::row::{RowContext, row_id};
use crate::browser::scroll_to_show;
use crate::components::use_store;
use crate::state::{Action, Run};

/// In pixels. The style sheet takes both from here.
const ROW_HEIGHT: usize = 32;
const HEADER_HEIGHT: usize = 64;
/// Only this many rows above and below the view are in the DOM.
const OVERSCAN: usize = 30;
const PAGE: isize = 15;
const GRID_ID: &str = "timeline";

#[derive(Clone, Copy, Default, PartialEq)]
struct Viewport {
    width: usize,
    first_row: usize,
    rows: usize,
}

#[component]
pub(in crate::components) fn Grid() -> Html {
    let store = use_store();
    let node = use_node_ref();
    let viewport = use_state_eq(Viewport::default);
    let measure = use_callback((), {
        let (node, viewport) = (node.clone(), viewport.setter());
        move |(), ()| _ = node.cast().map(|grid| viewport.set(Viewport::of(&grid)))
    });
    use_effect_with(measure.clone(), |measure| {
        let measure = measure.clone();
        let resize =
            EventListener::new(&gloo::utils::window(), "resize", move |_| measure.emit(()));
        || drop(resize)
    });
    use_effect_with((), |()| focus_timeline());
    let place = store
        .run()
        .map(|it| (Rc::as_ptr(&it.timeline), it.stepper.detail(), it.stepper.position()));
    use_effect_with((place, store.pane), {
        let (node, measure) = (node.clone(), measure.clone());
        move |(place, _)| {
            if let (Some(grid), Some((.., row))) = (node.cast(), place) {
                let top = |row: usize| (row * ROW_HEIGHT) as i32;
                scroll_to_show(&grid, top(*row) - top(1), top(row + 2) + HEADER_HEIGHT as i32);
            }
            measure.emit(());
        }
    });

    let Some(run) = store.run() else { return Html::default() };
    let columns = Columns::new(run, viewport.width);
    let context = RowContext::new(&store, run, &columns);
    let (total, selected) = (run.stepper.rows().len(), run.stepper.position());
    let end = total.min(viewport.first_row + viewport.rows + OVERSCAN);
    let window = viewport.first_row.saturating_sub(OVERSCAN).min(end)..end;
    // The selected row is always there, for assistive technology to read.
    let mut rows: Vec<_> = window.chain([selected]).collect();
    rows.sort_unstable();
    rows.dedup();
    let heights = format!("--row: {ROW_HEIGHT}px; --header: {HEADER_HEIGHT}px; --rows: {total}");
    let onkeydown = {
        let store = store.clone();
        move |event: KeyboardEvent| {
            let is_shortcut = event.ctrl_key() || event.meta_key() || event.alt_key();
            let action =
                store.run().filter(|_| !is_shortcut).and_then(|it| action(it, &event.key()));
            if let Some(action) = action {
                event.prevent_default();
                store.send(action);
            }
        }
    };
    html! {
        <div
            ref={node}
            id={GRID_ID}
            class={classes!("grid", columns.compact.then_some("compact"))}
            style={format!("{heights}; {}", columns.style())}
            role="treegrid"
            aria-label="Timeline"
            aria-rowcount={(total + 1).to_string()}
            aria-activedescendant={row_id(selected)}
            tabindex="0"
            onscroll={measure.reform(|_| ())}
            {onkeydown}
        >
            {header(&store, run, &columns)}
            <div class="rows" role="rowgroup">{for rows.into_iter().map(|index| context.row(index))}</div>
        </div>
    }
}

impl Viewport {
    fn of(grid: &Element) -> Self {
        let pixels = |size: i32| usize::try_from(size).unwrap_or(0);
        // Rounded down, so that scrolling redraws only now and then.
        let first_row = pixels(grid.scroll_top()) / ROW_HEIGHT / (OVERSCAN / 3) * (OVERSCAN / 3);
        let rows = pixels(grid.client_height()) / ROW_HEIGHT;
        Self { width: pixels(grid.client_width()), first_row, rows }
    }
}

/// Lets the arrow keys work at once, unless the user is busy in a field.
pub(in crate::components) fn focus_timeline() {
    let active = gloo::utils::document().active_element();
    let is_busy = active.is_some_and(|it| it.matches("select, textarea").unwrap_or(false));
    let grid = gloo::utils::document().get_element_by_id(GRID_ID);
    if let Some(grid) = grid.and_then(|it| it.dyn_into::<HtmlElement>().ok()).filter(|_| !is_busy) {
        let options = FocusOptions::new();
        options.set_prevent_scroll(true);
        _ = grid.focus_with_options(&options);
    }
}

fn action(run: &Run, key: &str) -> Option<Action> {
    Some(Action::Step(match key {
        "ArrowDown" | "j" => Move::By(1),
        "ArrowUp" | "k" => Move::By(-1),
        "ArrowRight" => Move::Unfold,
        "ArrowLeft" => Move::Fold,
        "PageDown" => Move::By(PAGE),
        "PageUp" => Move::By(-PAGE),
        "End" => Move::By(isize::MAX),
        "Home" => Move::By(isize::MIN),
        "f" => Move::NextFlush,
        "F" => Move::PreviousFlush,
        "]" => Move::NextLink,
        "[" => Move::PreviousLink,
        "Enter" => match run.selected_line() {
            Some(line) => return Some(Action::ShowLine(line)),
            None => Move::Press(run.stepper.selected()?),
        },
        _ => return None,
    }))
}
