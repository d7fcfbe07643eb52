//! Which of the grid's lines are in view, and how to bring others there.

use std::ops::Range;

pub(super) use flushline_view::style::ROW_HEIGHT;
use gloo::events::EventListener;
use web_sys::Element;
use yew::prelude::*;

use crate::browser::scroll_to_show;

/// Only this many lines above and below the view are in the DOM.
const OVERSCAN: usize = 10;
/// With fewer visible lines than this, the closing rows are not pinned.
const ROOMY: usize = 13;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Viewport {
    pub width: usize,
    pub top_line: usize,
    /// The number of visible lines, including those under the header and the closing rows.
    pub lines: usize,
}

impl Viewport {
    fn of(grid: &Element) -> Self {
        let pixels = |size: i32| usize::try_from(size).unwrap_or(0);
        Self {
            width: pixels(grid.client_width()),
            top_line: (pixels(grid.scroll_top()) + ROW_HEIGHT / 2) / ROW_HEIGHT,
            lines: pixels(grid.client_height()) / ROW_HEIGHT,
        }
    }

    pub(super) fn is_roomy(self) -> bool {
        self.lines >= ROOMY
    }

    /// The lines to draw, out of `total`.
    pub(super) fn window(self, total: usize) -> Range<usize> {
        let end = total.min(self.top_line + self.lines + OVERSCAN);
        end.saturating_sub(self.lines + 2 * OVERSCAN)..end
    }
}

/// The grid's viewport, and the callback for its scroll events.
#[hook]
pub(super) fn use_viewport(grid: &NodeRef) -> (Viewport, Callback<Event>) {
    let viewport = use_state_eq(Viewport::default);
    let measure = use_callback((grid.clone(), viewport.setter()), |(), (grid, viewport)| {
        if let Some(grid) = grid.cast() {
            viewport.set(Viewport::of(&grid));
        }
    });
    use_effect_with(measure.clone(), |measure| {
        let measure = measure.clone();
        let window = gloo::utils::window();
        let resize = EventListener::new(&window, "resize", move |_| measure.emit(()));
        || drop(resize)
    });
    // Any action may change the height of the content above the grid.
    use_effect({
        let measure = measure.clone();
        move || measure.emit(())
    });
    (*viewport, measure.reform(|_| ()))
}

/// Scrolls as little as it takes to show some lines. If they do not fit, the first are shown.
pub(super) fn show_lines(grid: &NodeRef, lines: Range<usize>) {
    let Some(grid) = grid.cast::<Element>() else { return };
    let height = |part| grid.query_selector(part).ok().flatten().map_or(0, |it| it.client_height());
    let covered = height(".header") + height(".closing.pinned");
    let top = |line: usize| i32::try_from(line * ROW_HEIGHT).unwrap_or(i32::MAX - covered);
    scroll_to_show(&grid, top(lines.start), top(lines.end) + covered);
}
