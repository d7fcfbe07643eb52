//! Browser plumbing that draws nothing.

pub(crate) mod folder;
pub(crate) mod worker;

use web_sys::Element;

/// Scrolls a box as little as it takes to show what lies between two heights of its content.
pub(crate) fn scroll_to_show(scroller: &Element, top: i32, bottom: i32) {
    let lowest = bottom - scroller.client_height();
    scroller.set_scroll_top(scroller.scroll_top().max(lowest).min(top));
}
