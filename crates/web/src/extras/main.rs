//! The second wasm module, which only workers run. It is loaded when a request needs it.

use flushline_web::{engine, worker};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

fn main() {}

#[wasm_bindgen]
pub fn answer(request: &str) -> Result<(), JsError> {
    worker::serve(request, engine::answer_with_extras)
}
