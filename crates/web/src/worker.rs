//! What a worker does with a request, in either wasm module.

use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::{Request, Response};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = postMessage)]
    fn post_message(response: &str);
}

/// Posts each response to a request, both as JSON.
pub fn serve(request: &str, answer: fn(Request, &mut dyn FnMut(Response))) -> Result<(), JsError> {
    let mut outcome = Ok(());
    let mut post = |response| match serde_json::to_string(&response) {
        Ok(json) => post_message(&json),
        Err(error) => outcome = Err(error),
    };
    answer(serde_json::from_str(request)?, &mut post);
    Ok(outcome?)
}
