//! Browser plumbing that draws nothing.

pub(crate) mod address;
pub(crate) mod editor;
pub(crate) mod folder;
pub(crate) mod storage;
pub(crate) mod worker;

use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::js_sys::{Error, Promise};
use web_sys::{Element, HtmlElement};

/// Looks in the embed that has the focus, or else in the page.
pub(crate) fn find(selector: &str) -> Option<HtmlElement> {
    let document = gloo::utils::document();
    let found = match document.active_element().and_then(|it| it.shadow_root()) {
        Some(embed) => embed.query_selector(selector),
        None => document.query_selector(selector),
    };
    Some(found.ok()??.unchecked_into())
}

/// Scrolls a box as little as possible to show its content from `top` to `bottom`.
pub(crate) fn scroll_to_show(scroller: &Element, top: i32, bottom: i32) {
    let lowest = bottom - scroller.client_height();
    scroller.set_scroll_top(scroller.scroll_top().max(lowest).min(top));
}

/// Awaits a promise. The page's JavaScript rejects with a message that can be shown.
async fn settled(promise: Promise) -> Result<JsValue, String> {
    JsFuture::from(promise).await.map_err(|error| error.unchecked_into::<Error>().message().into())
}
