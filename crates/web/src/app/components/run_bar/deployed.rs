//! The button that marks the files as deployed. Afterwards it shows that state, and opens the
//! panel that updates or drops it.

use flushline_view::count;
use yew::prelude::*;

use crate::components::controls::close_panel;
use crate::components::select::{Group, Select};
use crate::components::workspace::DeployedPickers;
use crate::components::{Store, glyph, use_store};
use crate::project::{Deployed, FileEdit};
use crate::state::{Action, Pane, ScenarioAction, WorkspaceAction};

const PANEL: &str = "deployed";
const MAX_LISTED_EDITS: usize = 50;

/// It stays one element in both states, so that it keeps the keyboard focus.
#[component]
pub(super) fn DeployedButton() -> Html {
    let store = use_store();
    let (deployed, edits) = (store.project().deployed.as_deref(), store.project().edits());
    let mark = store.on(|click: MouseEvent| {
        // The same click would otherwise open the panel that it adds.
        click.prevent_default();
        WorkspaceAction::MarkDeployed
    });
    let state = match edits.len() {
        0 => "no edits".to_owned(),
        edits => format!("{} edited", count(edits, "file")),
    };
    let hint = "Take the hosts to have these files. Then edit, and see what that changes.";
    html! {
        <div class="contents">
            <button
                class={classes!("deploy", deployed.map(|_| "opener"))}
                title={deployed.is_none().then_some(hint)}
                popovertarget={deployed.map(|_| PANEL)}
                aria-haspopup={deployed.map(|_| "dialog")}
                onclick={deployed.is_none().then_some(mark)}
            >
                {glyph::flag()}
                <strong>{if deployed.is_some() { "Deployed" } else { "Mark as deployed" }}</strong>
                {" "}<span hidden={deployed.is_none()}>{deployed.map(|_| state)}</span>
            </button>
            <div id={PANEL} class="panel" popover="auto" role="dialog" aria-label="Deployed revision">
                {for deployed.map(|deployed| panel(&store, deployed, &edits))}
            </div>
        </div>
    }
}

fn panel(store: &Store, deployed: &Deployed, edits: &[(String, FileEdit)]) -> Html {
    let act = |action: fn() -> WorkspaceAction| {
        store.on(move |click: MouseEvent| {
            close_panel(&click);
            action()
        })
    };
    html! {
        <>
            <p>
                {"The plan takes the hosts to have "}
                if let Some(source) = &deployed.source {
                    <strong>{source}</strong>{". "}
                } else {
                    {"the files as they were marked. "}
                }
                {"The scenario's inventory and variables apply to both revisions, and all else to the new run."}
            </p>
            if !edits.is_empty() {
                <ul class="edits" aria-label="Edited files">
                    {for edits.iter().take(MAX_LISTED_EDITS).map(|it| edit(store, it))}
                    if edits.len() > MAX_LISTED_EDITS {
                        <li class="quiet">{format!("and {} more", edits.len() - MAX_LISTED_EDITS)}</li>
                    }
                </ul>
            }
            {entry_menu(store, deployed)}
            <div class="choices">
                if !edits.is_empty() {
                    <button class="primary" onclick={act(|| WorkspaceAction::MarkDeployed)}>{"Mark these edits as deployed"}</button>
                }
                <button onclick={act(|| WorkspaceAction::DropDeployed)}>{"Stop planning"}</button>
            </div>
            <DeployedPickers />
        </>
    }
}

fn edit(store: &Store, (path, kind): &(String, FileEdit)) -> Html {
    let show = {
        let (store, path) = (store.clone(), path.clone());
        move |click: MouseEvent| {
            close_panel(&click);
            store.send(Action::ShowFile(path.as_str().into()));
            store.send(Action::ShowPane(Pane::Files));
        }
    };
    html! {
        <li>
            if *kind == FileEdit::Deleted {
                <span class="place">{path}</span>
            } else {
                <button class="place" onclick={show}>{path}</button>
            }
            <span class="quiet">{kind.word()}</span>
        </li>
    }
}

/// The choice of what the deployed revision was run with, if it has something else to offer.
fn entry_menu(store: &Store, deployed: &Deployed) -> Html {
    let (project, menu) = (store.project(), &store.menu);
    let (entry, chosen) = (project.choices.entry(menu), project.choices.deployed_with.as_deref());
    let is_offered = |path: &&str| {
        let is_listed = menu.playbooks.iter().chain(&menu.sls_files).any(|it| it == path);
        // Only the new revision is surveyed, so a file that it lacks is judged by its place.
        let may_be_gone = !project.has(path)
            && [".yml", ".yaml", ".sls"].iter().any(|it| path.ends_with(it))
            && !path.split('/').any(|it| ["roles", "group_vars", "host_vars"].contains(&it));
        Some(*path) == chosen || ((is_listed || may_be_gone) && entry.is_none_or(|it| it != path))
    };
    let others = deployed.files.iter().map(|(path, _)| path).filter(is_offered);
    let others: Vec<_> = others.map(|path| (path.to_owned(), path.to_owned())).collect();
    let same = (String::new(), entry.cloned().unwrap_or_default());
    html! {
        if !others.is_empty() {
            <Select
                label="Deployed with"
                value={chosen.unwrap_or_default().to_owned()}
                groups={vec![Group::new("", [same].into_iter().chain(others))]}
                onchange={store.on(|it: String| ScenarioAction::DeployedWith((!it.is_empty()).then_some(it)))}
            />
        }
    }
}
