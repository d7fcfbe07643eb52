//! Bindings to the editor in `www/page/editor`, which documents the methods.

use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    pub(crate) type Editor;

    #[wasm_bindgen(constructor)]
    pub(crate) fn new(host: &Element, edited: JsValue, moved: JsValue, jumped: JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub(crate) fn show(this: &Editor, document: &str, text: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn mark(this: &Editor, layers: &str);
    #[wasm_bindgen(method)]
    pub(crate) fn reveal(this: &Editor, first: u32, last: u32);
    #[wasm_bindgen(method, js_name = focusAtEnd)]
    pub(crate) fn focus_at_end(this: &Editor);
}
