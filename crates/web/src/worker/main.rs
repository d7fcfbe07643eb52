//! Runs the engine off the page's thread. `www/worker-main.js` passes the messages in and out.

use flushline::{EntryKind, Error, MemoryFiles, Scenario, Survey, Trace};
use flushline_web::{Choices, Inventory, Menu, Request, Response};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

fn main() {}

/// Answers a [`Request`] with a [`Response`], both as JSON.
#[wasm_bindgen]
pub fn answer(request: &str) -> Result<String, JsError> {
    let response = match serde_json::from_str(request)? {
        Request::Unpack(text) => Response::Unpacked(flushline::unpack(&text)),
        Request::Trace(files, choices) => {
            let menu = menu(flushline::survey(&*files), &choices);
            let trace = trace(&files, &menu, choices.release);
            Response::Traced(menu, Box::new(trace))
        }
    };
    Ok(serde_json::to_string(&response)?)
}

fn menu(survey: Survey, choices: &Choices) -> Menu {
    let best = survey.entries.first().map(|entry| entry.path.clone());
    let default_inventory = survey.default_inventory.map(Inventory::Path);
    let mut menu = Menu {
        inventories: survey.inventories,
        releases: flushline::ansible_versions(),
        entry: choices.entry.clone().or(best),
        inventory: choices.inventory.clone().or(default_inventory).unwrap_or_default(),
        ..Menu::default()
    };
    for entry in survey.entries {
        match entry.kind {
            EntryKind::Playbook => menu.playbooks.push(entry.path),
            EntryKind::Role => menu.roles.push(entry.path),
            EntryKind::Tasks => menu.task_files.push(entry.path),
        }
    }
    menu
}

fn trace(files: &MemoryFiles, menu: &Menu, release: Option<String>) -> Result<Trace, Error> {
    let nothing = || Error::new("there is no playbook, role or task list among these files");
    let entry = menu.entry.as_deref().ok_or_else(nothing)?;
    let mut scenario = Scenario::default();
    scenario.ansible_version = release;
    if let Inventory::Path(path) = &menu.inventory {
        scenario.inventories.push(path.clone());
    }
    flushline::trace(files, entry, &scenario)
}
