//! The address bar and the site's own address, through `www/page/address.js`.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    /// The fragment without its `#`.
    #[wasm_bindgen(js_name = currentFragment)]
    pub(crate) fn current_fragment() -> String;
    #[wasm_bindgen(js_name = showFragment)]
    pub(crate) fn show_fragment(fragment: &str);
    #[wasm_bindgen(js_name = isReload)]
    pub(crate) fn is_reload() -> bool;
    /// It ends in `/`.
    #[wasm_bindgen(js_name = siteAddress)]
    pub(crate) fn site() -> String;
}
