//! Runs operations on the browser's storage, through `www/page/drafts.js`.

use wasm_bindgen::prelude::*;
use web_sys::js_sys::{Array, Date, Function, Promise};

use super::settled;
use crate::project::{Project, Record, Saved, StorageOp, StorageResult};

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    #[wasm_bindgen(js_name = loadDrafts)]
    fn load_drafts(known: Vec<String>) -> Promise;
    #[wasm_bindgen(js_name = removeDrafts)]
    fn remove_drafts(ids: Vec<String>) -> Promise;
    #[wasm_bindgen(js_name = saveDraft)]
    fn save_draft(
        id: Option<&str>,
        seen: Option<&str>,
        about: &str,
        changes: &str,
        original: &Closure<dyn Fn() -> String>,
    ) -> Promise;
    /// Calls back when another tab may have changed the drafts. Returns a function that stops this.
    #[wasm_bindgen(js_name = watchDrafts)]
    pub(crate) fn watch_drafts(on_change: &Closure<dyn Fn()>) -> Function;
    #[wasm_bindgen(js_name = rememberOpen)]
    pub(crate) fn remember_open(bookmark: &str);
    #[wasm_bindgen(js_name = formatTime)]
    pub(crate) fn format_time(time: f64) -> String;
    #[wasm_bindgen(js_name = recallOpen)]
    fn recall_open() -> Option<String>;

    type Stored;
    #[wasm_bindgen(method, getter)]
    fn id(this: &Stored) -> String;
    #[wasm_bindgen(method, getter)]
    fn about(this: &Stored) -> String;
    #[wasm_bindgen(method, getter)]
    fn changes(this: &Stored) -> String;
    #[wasm_bindgen(method, getter)]
    fn original(this: &Stored) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn time(this: &Stored) -> f64;
}

pub(crate) async fn run(operation: StorageOp) -> StorageResult {
    match operation {
        StorageOp::Load(known) => {
            let stored = settled(load_drafts(known)).await.map(Array::unchecked_from_js);
            StorageResult::Loaded(
                stored.map(|all: Array| all.iter().map(record).collect()),
                recall_open(),
            )
        }
        StorageOp::Remove(ids) => {
            let outcome = settled(remove_drafts(ids.clone())).await;
            StorageResult::Removed(ids, outcome.map(drop))
        }
        StorageOp::Save(draft) => save(*draft).await,
    }
}

fn record(stored: JsValue) -> Record {
    let it: Stored = stored.unchecked_into();
    Record {
        id: it.id(),
        about: it.about(),
        changes: it.changes(),
        original: it.original(),
        time: it.time(),
    }
}

async fn save(draft: Project) -> StorageResult {
    let (key, version, before) = (draft.key, draft.version(), draft.saved.clone());
    let (about, changes) = (draft.stored_about(), draft.stored_changes());
    let (id, seen) = before.as_ref().map(|it| (&*it.id, &*it.changes)).unzip();
    let original = Closure::new(move || draft.stored_original());
    match settled(save_draft(id, seen, &about, &changes, &original)).await {
        Ok(id) => {
            let id = id.as_string().unwrap_or_default();
            StorageResult::Saved(
                key,
                Box::new(Saved { id, version, about, changes, time: Date::now() }),
            )
        }
        Err(why) => StorageResult::Refused(key, Box::new(version), why),
    }
}
