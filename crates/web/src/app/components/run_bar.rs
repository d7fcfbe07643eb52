use flushline_web::Inventory;
use yew::prelude::*;

use super::select::{Group, Select};
use super::use_store;
use crate::state::{Action, Folder, Pane, Progress, State};

/// What is run: the playbook, the inventory and the release.
#[component]
pub(super) fn RunBar() -> Html {
    let store = use_store();
    let (menu, choices) = (&store.menu, &store.project().choices);
    let inventory = match choices.inventory.as_ref().unwrap_or(&menu.inventory) {
        Inventory::None => String::new(),
        Inventory::Path(path) => path.clone(),
    };
    let inventories = vec![blank("None: one stand-in host"), paths("", &menu.inventories)];
    let choose_inventory = store.on(|path: String| {
        Action::ChooseInventory(if path.is_empty() {
            Inventory::None
        } else {
            Inventory::Path(path)
        })
    });
    let releases = menu.releases.iter().rev().map(|it| (it.clone(), format!("ansible-core {it}")));
    let tab = |pane, name| {
        let onclick = store.on(move |_| Action::ShowPane(pane));
        html! { <button aria-pressed={(store.pane == pane).to_string()} {onclick}>{name}</button> }
    };
    html! {
        <div class="run-bar">
            <Select
                label="Playbook"
                value={entry(&store).cloned().unwrap_or_default()}
                groups={entries(&store)}
                onchange={store.on(Action::ChooseEntry)}
            />
            <Select label="Inventory" value={inventory} groups={inventories} onchange={choose_inventory} />
            <Select
                label="Release"
                value={choices.release.clone().unwrap_or_default()}
                groups={vec![blank(&automatic_release(&store)), Group::new("", releases)]}
                onchange={store.on(|it: String| Action::ChooseRelease((!it.is_empty()).then_some(it)))}
            />
            <p class="progress" role="status">{progress(&store)}</p>
            <div class="segments tabs" role="group" aria-label="Pane">
                {tab(Pane::Timeline, "Timeline")}
                {tab(Pane::Files, "Files")}
            </div>
        </div>
    }
}

fn entry(state: &State) -> Option<&String> {
    state.project().choices.entry.as_ref().or(state.menu.entry.as_ref())
}

fn entries(state: &State) -> Vec<Group> {
    let menu = &state.menu;
    let is_listed =
        |path| [&menu.playbooks, &menu.roles, &menu.task_files].iter().any(|it| it.contains(path));
    // While it is being edited, the entry may be too broken to be recognised.
    let unlisted = entry(state).filter(|path| !is_listed(*path));
    vec![
        paths("", unlisted),
        paths("Playbooks", &menu.playbooks),
        paths("Roles", &menu.roles),
        paths("Task files", &menu.task_files),
    ]
}

fn paths<'a>(label: &'static str, paths: impl IntoIterator<Item = &'a String>) -> Group {
    let text = |path: &str| if path == "." { "This role" } else { path }.to_owned();
    Group::new(label, paths.into_iter().map(|path| (path.clone(), text(path))))
}

fn blank(text: &str) -> Group {
    Group::new("", [(String::new(), text.to_owned())])
}

fn automatic_release(state: &State) -> String {
    let release = state.analysis.as_ref().map(|analysis| &analysis.plain.trace().engine);
    match release.filter(|release| !release.requested) {
        Some(release) => format!("{}, the newest that accepts it", release.version),
        None => "The newest that accepts it".to_owned(),
    }
}

fn progress(state: &State) -> String {
    match (state.analysis.as_ref().map(|analysis| analysis.progress), state.run()) {
        _ if state.workspace.folder == Folder::Reading => "Reading the folder…".to_owned(),
        _ if state.is_busy() => "Analysing…".to_owned(),
        (Some(Progress::Checking), _) => "Checking…".to_owned(),
        (Some(Progress::SeekingHints), _) => "Checking for hints…".to_owned(),
        (_, Some(run)) => run.timeline.describe_hosts(),
        _ => String::new(),
    }
}
