//! Makes a project of a folder, an archive or loose files. `www/page/intake` reads them.

use flushline_source::bundle::Bundle;
use flushline_source::{MemoryFiles, decode, unwrap_pasted_files, unwrapped};
use wasm_bindgen::prelude::*;
use web_sys::HtmlInputElement;
use web_sys::js_sys::{Function, Promise, Uint8Array};

use super::settled;
use crate::project::{Kind, Project};

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    /// Returns the promise that [`finish`] takes.
    #[wasm_bindgen(js_name = readPicked)]
    pub(crate) fn read_picked(input: &HtmlInputElement) -> Promise;

    /// Calls back with a promise for [`finish`] on each drop. Returns a function that stops this.
    #[wasm_bindgen(js_name = watchDrops)]
    pub(crate) fn watch_drops(on_drop: &Closure<dyn Fn(Promise)>) -> Function;

    type Opened;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Opened) -> String;
    #[wasm_bindgen(method, getter)]
    fn paths(this: &Opened) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    fn contents(this: &Opened) -> Vec<Uint8Array>;
    #[wasm_bindgen(method, getter, js_name = leftOut)]
    fn left_out(this: &Opened) -> Vec<String>;
}

pub(crate) async fn finish(reading: Promise) -> Result<Project, String> {
    let opened: Opened = settled(reading).await?.unchecked_into();
    let (name, mut left_out) = (opened.name(), opened.left_out());
    let mut files = MemoryFiles::default();
    for (path, bytes) in opened.paths().into_iter().zip(opened.contents()) {
        let bytes = bytes.to_vec();
        match decode(&bytes) {
            Ok(text) if !text.contains('\0') => files.insert(&path, text),
            Err(why) if !bytes.contains(&0) => left_out.push(format!("{path}: {why}")),
            _ => left_out.push(format!("{path}: not text")),
        }
    }
    left_out.sort();
    if files.is_empty() {
        let first = left_out.first().map(|why| format!(" ({why})")).unwrap_or_default();
        return Err(format!("{name} holds no text files{first}."));
    }
    let files = unbundled(&files).unwrap_or(files);
    Ok(Project { left_out: left_out.into(), ..Project::new(name, Kind::Folder, files) })
}

/// Unpacks a single file that is a bundle.
fn unbundled(files: &MemoryFiles) -> Option<MemoryFiles> {
    let (_, text) = files.iter().next().filter(|_| files.len() == 1)?;
    let text = unwrapped(text);
    let bundle = Bundle::parse(&text).filter(|bundle| bundle.repeated_path().is_none())?;
    Some(unwrap_pasted_files(&bundle.to_files()))
}
