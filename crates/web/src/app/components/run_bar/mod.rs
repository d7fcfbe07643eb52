//! The bar for choosing what is run, and its what-ifs.

mod restriction;
mod salt_inputs;
mod what_ifs;

use flushline_web::Inventory;
use yew::prelude::*;

use super::select::{Group, Select};
use super::{Store, use_store};
use crate::state::{Action, Pane, ScenarioAction, State};
use restriction::Restriction;
use salt_inputs::SaltInputs;
use what_ifs::WhatIfs;
pub(super) use what_ifs::withdraw;

#[component]
pub(super) fn RunBar() -> Html {
    let store = use_store();
    // A phone has no room for the whole scenario above the answer.
    let is_open = use_state(|| false);
    let toggle = {
        let is_open = is_open.clone();
        move |_| is_open.set(!*is_open)
    };
    let choices = &store.project().choices;
    let switch = |flag: &'static str, is_on: bool, set: fn(bool) -> ScenarioAction| {
        let onclick = store.on(move |_| set(!is_on));
        html! { <button class="switch" role="switch" aria-checked={is_on.to_string()} {onclick}>{flag}</button> }
    };
    html! {
        <section class={classes!("run-bar", is_open.then_some("open"))} aria-label="Scenario">
            {panes(&store)}
            <button class="opener unfold" aria-expanded={is_open.to_string()} onclick={toggle}>{"Scenario"}</button>
            <span class="caption">{"Run"}</span>
            {menus(&store)}
            if store.is_salt() { <SaltInputs /> } else { <Restriction /> }
            <WhatIfs />
            if !store.is_salt() {
                <div class="switches">
                    {switch("--force-handlers", choices.force_handlers, ScenarioAction::ForceHandlers)}
                    {switch("--check", choices.check_mode, ScenarioAction::CheckMode)}
                </div>
            }
        </section>
    }
}

/// The buttons that open the files on narrow screens: a drawer, or on a phone a tab.
fn panes(store: &Store) -> Html {
    let show = |pane| store.on(move |_| Action::ShowPane(pane));
    let tab = |pane, name| {
        html! { <button aria-pressed={(store.pane == pane).to_string()} onclick={show(pane)}>{name}</button> }
    };
    let is_out = store.pane == Pane::Files;
    html! {
        <>
            <button
                class="drawer"
                aria-expanded={is_out.to_string()}
                onclick={show(if is_out { Pane::Timeline } else { Pane::Files })}
            >{super::glyph::file()}{"Files"}</button>
            <div class="segments tabs" role="group" aria-label="Pane">
                {tab(Pane::Timeline, "Timeline")}
                {tab(Pane::Files, "Source")}
            </div>
        </>
    }
}

fn menus(store: &Store) -> Html {
    let (menu, choices) = (&store.menu, &store.project().choices);
    let releases = menu.releases.iter().rev().map(|it| (it.clone(), store.name_release(it)));
    html! {
        <>
            <Select
                label={if store.is_salt() { "SLS file" } else { "Playbook" }}
                value={choices.entry(menu).cloned().unwrap_or_default()}
                groups={entries(store)}
                onchange={store.on(ScenarioAction::Entry)}
            />
            <Select
                label="Release"
                value={choices.release.clone().unwrap_or_default()}
                groups={vec![blank(&automatic_release(store)), Group::new("", releases)]}
                onchange={store.on(|it: String| ScenarioAction::Release((!it.is_empty()).then_some(it)))}
            />
            if !store.is_salt() {
                {inventory_menu(store)}
            }
        </>
    }
}

fn inventory_menu(store: &Store) -> Html {
    /// The option for `ansible.cfg`. It cannot collide, because project paths are never absolute.
    const CONFIGURED: &str = "/ansible.cfg";
    let menu = &store.menu;
    let configured = &menu.configured_inventories;
    let value = match &store.project().choices.inventory {
        Some(Inventory::Path(path)) => path.clone(),
        Some(Inventory::None) => String::new(),
        None if configured.is_empty() => menu.default_inventory.clone().unwrap_or_default(),
        None => CONFIGURED.to_owned(),
    };
    let from_config = (!configured.is_empty())
        .then(|| (CONFIGURED.to_owned(), format!("{} (ansible.cfg)", configured.join(", "))));
    let mut others: Vec<_> = menu.inventories.iter().collect();
    others.retain(|path| *configured != [path.as_str()]);
    // A list of hosts, as in `-i web1,`, is not among the files.
    if !["", CONFIGURED].contains(&&*value) && !others.contains(&&value) {
        others.push(&value);
    }
    let groups =
        vec![Group::new("", from_config), paths("", others), blank("None: one stand-in host")];
    let onchange = store.on(|value: String| {
        ScenarioAction::Inventory(match &*value {
            CONFIGURED => None,
            "" => Some(Inventory::None),
            _ => Some(Inventory::Path(value)),
        })
    });
    html! { <Select label="Inventory" {value} {groups} {onchange} /> }
}

fn entries(state: &State) -> Vec<Group> {
    let menu = &state.menu;
    let lists = [&menu.playbooks, &menu.roles, &menu.task_files, &menu.sls_files];
    let is_listed = |path| lists.iter().any(|it| it.contains(path));
    // While it is being edited, the entry may be too broken to be recognised.
    let unlisted = state.project().choices.entry(menu).filter(|path| !is_listed(*path));
    vec![
        paths("", unlisted),
        paths("Playbooks", &menu.playbooks),
        paths("Roles", &menu.roles),
        paths("Task files", &menu.task_files),
        paths("Salt", &menu.sls_files),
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
        Some(release) => {
            format!("{} {} (auto)", release.name.trim_start_matches("ansible-"), release.version)
        }
        None => "Newest that accepts it".to_owned(),
    }
}
