//! The playground. Components draw the one [`state::State`] and send it [`state::Action`]s.
//!
//! The page and its workers run the same wasm module, so that what they share is loaded once.
//! `www/entries` has the scripts that call each of these functions.

mod browser;
mod components;
mod gallery;
mod project;
mod state;
mod tree;

use flushline_web::engine;
use wasm_bindgen::prelude::{Closure, JsError, JsValue, wasm_bindgen};

fn main() {}

#[wasm_bindgen(js_name = startPage)]
pub fn start_page() {
    yew::Renderer::<components::App>::new().render();
}

/// Starts an embed, and returns the function that destroys it.
#[wasm_bindgen(js_name = startEmbed)]
pub fn start_embed(
    root: web_sys::Element,
    link: Option<String>,
    text: String,
    args: Option<String>,
    rule: Option<String>,
    is_editable: bool,
) -> JsValue {
    let props = components::EmbedProps { link, text, arguments: args, rule, is_editable };
    let embed = yew::Renderer::<components::Embed>::with_root_and_props(root, props).render();
    Closure::once_into_js(|| embed.destroy())
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = postMessage)]
    fn post_message(response: &str);
}

/// In a worker: posts each response to a request. Both are JSON.
#[wasm_bindgen]
pub fn answer(request: &str) -> Result<(), JsError> {
    let mut outcome = Ok(());
    let mut post = |response| match serde_json::to_string(&response) {
        Ok(json) => post_message(&json),
        Err(error) => outcome = Err(error),
    };
    engine::answer(serde_json::from_str(request)?, &mut post);
    Ok(outcome?)
}
