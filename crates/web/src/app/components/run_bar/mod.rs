//! The line that says what is run. It opens into the controls that change the scenario.

mod deployed;
mod restriction;
mod salt_inputs;
mod what_ifs;

use flushline_trace::Release;
use flushline_view::count;
use flushline_web::Inventory;
use yew::prelude::*;

use super::select::{Group, Select};
use super::workspace::Lesson;
use super::{Store, use_store};
use crate::state::{Action, Pane, ScenarioAction, State};
use deployed::DeployedButton;
use restriction::Restriction;
use salt_inputs::SaltInputs;
pub(super) use what_ifs::withdraw;
use what_ifs::{Chips, WhatIfs};

#[component]
pub(super) fn RunBar() -> Html {
    let store = use_store();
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
    let menu = &store.menu;
    // The roles of a lone playbook can be run too, but few want that.
    let is_entry_open_to_choice = match menu.playbooks.len() + menu.sls_files.len() {
        0 => menu.roles.len() + menu.task_files.len() > 1,
        runnable => runnable > 1,
    };
    let summary = summary(&store, !is_entry_open_to_choice);
    html! {
        <section class="run-bar" aria-label="Scenario">
            {panes(&store)}
            if is_entry_open_to_choice {
                {entry_menu(&store)}
            }
            <button
                class="opener unfold"
                title={summary.clone()}
                aria-expanded={is_open.to_string()}
                aria-controls="scenario"
                onclick={toggle}
            >
                <strong>{"Scenario"}</strong>{" "}<span>{summary}</span>
            </button>
            <DeployedButton />
            <div class="contents"><Chips /></div>
            <div class="contents"><Lesson /></div>
            <div id="scenario" hidden={!*is_open}>
                if !is_entry_open_to_choice {
                    {entry_menu(&store)}
                }
                {release_menu(&store)}
                if store.is_salt() {
                    <SaltInputs />
                } else {
                    {inventory_menu(&store)}
                    <Restriction />
                }
                <WhatIfs />
                if !store.is_salt() {
                    <div class="switches">
                        {switch("--force-handlers", choices.force_handlers, ScenarioAction::ForceHandlers)}
                        {switch("--check", choices.check_mode, ScenarioAction::CheckMode)}
                    </div>
                }
            </div>
        </section>
    }
}

/// "site.yml · core 2.22 · 3 hosts", and each choice that differs from the default and has no chip.
fn summary(state: &State, names_entry: bool) -> String {
    let choices = state.project().choices_in_force();
    let entry = choices.entry(&state.menu).filter(|_| names_entry);
    let mut parts: Vec<_> = entry.map(|path| entry_name(path)).into_iter().collect();
    if let Some(trace) = state.analysis.as_ref().map(|analysis| analysis.plain.trace()) {
        parts.push(short_release(&trace.engine));
        parts.push(count(trace.hosts.len(), trace.terms().host));
    }
    if !state.is_salt() {
        let lists = [
            ("--tags", choices.tags.join(",")),
            ("--skip-tags", choices.skip_tags.join(",")),
            ("--limit", choices.limit.clone().unwrap_or_default()),
        ];
        let lists = lists.iter().filter(|(_, value)| !value.is_empty());
        parts.extend(lists.map(|(flag, value)| format!("{flag} {value}")));
        parts.extend(choices.force_handlers.then(|| "--force-handlers".to_owned()));
        parts.extend(choices.check_mode.then(|| "--check".to_owned()));
    }
    parts.extend(choices.nothing_changes.then(|| "nothing changes".to_owned()));
    parts.join(" · ")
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

fn entry_menu(store: &Store) -> Html {
    html! {
        <Select
            label={if store.is_salt() { "SLS file" } else { "Playbook" }}
            value={store.project().choices.entry(&store.menu).cloned().unwrap_or_default()}
            groups={entries(store)}
            onchange={store.on(ScenarioAction::Entry)}
        />
    }
}

fn release_menu(store: &Store) -> Html {
    let releases = store.menu.releases.iter().rev().map(|it| (it.clone(), store.name_release(it)));
    html! {
        <Select
            label="Release"
            value={store.project().choices.release.clone().unwrap_or_default()}
            groups={vec![blank(&automatic_release(store)), Group::new("", releases)]}
            onchange={store.on(|it: String| ScenarioAction::Release((!it.is_empty()).then_some(it)))}
        />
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
    Group::new(label, paths.into_iter().map(|path| (path.clone(), entry_name(path))))
}

fn entry_name(path: &str) -> String {
    if path == "." { "This role" } else { path }.to_owned()
}

fn short_release(release: &Release) -> String {
    format!("{} {}", release.name.trim_start_matches("ansible-"), release.version)
}

fn blank(text: &str) -> Group {
    Group::new("", [(String::new(), text.to_owned())])
}

fn automatic_release(state: &State) -> String {
    let release = state.analysis.as_ref().map(|analysis| &analysis.plain.trace().engine);
    let choices = &state.project().choices;
    match release.filter(|_| choices.release.is_none()) {
        Some(release) if release.requested && choices.log.is_some() => {
            format!("{} (from the log)", short_release(release))
        }
        Some(release) if !release.requested => format!("{} (auto)", short_release(release)),
        _ => "Newest that accepts it".to_owned(),
    }
}
