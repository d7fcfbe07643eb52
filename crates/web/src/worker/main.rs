//! Runs the engine off the page's thread. `www/worker-main.js` passes the requests in.

use flushline_web::engine;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

fn main() {}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = postMessage)]
    fn post_message(response: &str);
}

/// Posts each response to a request, both as JSON.
#[wasm_bindgen]
pub fn answer(request: &str) -> Result<(), JsError> {
    let mut outcome = Ok(());
    engine::answer(serde_json::from_str(request)?, &mut |response| match serde_json::to_string(
        &response,
    ) {
        Ok(json) => post_message(&json),
        Err(error) => outcome = Err(error),
    });
    Ok(outcome?)
}
