//! The strips about the current project, across the top of the page.

use flushline_view::count;
use yew::prelude::*;

use crate::components::use_store;
use crate::project::Kind;
use crate::state::{ScenarioAction, WorkspaceAction};

/// The likeliest come first, and the Playbook menu has the rest.
const MAX_PLAYBOOKS: usize = 8;

/// An example's lesson. It stays after an edit, so that the editor does not jump at the first key.
#[component]
pub(super) fn LessonStrip() -> Html {
    let store = use_store();
    let project = store.project();
    let Some(lesson) =
        project.lesson.as_ref().filter(|it| !it.text.is_empty() || it.pair.is_some())
    else {
        return Html::default();
    };
    let form = |name: &'static str, number: usize| {
        let index = store.workspace.drafts().len() + number;
        let is_pressed = (index == store.workspace.current).to_string();
        let onclick = store.on(move |_| WorkspaceAction::ChooseProject(index));
        html! { <button aria-pressed={is_pressed} {onclick}>{name}</button> }
    };
    html! {
        <section class="strip lesson" aria-label="Lesson">
            <p><span class="caption">{lesson.group}</span>{" "}{with_code(&lesson.text)}</p>
            if let Some([broken, fixed]) = lesson.pair {
                <div class="segments" role="group" aria-label="Form of the example">
                    {form("Broken", broken)}{form("Fixed", fixed)}
                </div>
            }
        </section>
    }
}

/// Shows that there are other playbooks than the one that was picked for the user.
#[component]
pub(super) fn PlaybookStrip() -> Html {
    let store = use_store();
    let hidden_for = use_state_eq(|| None);
    let (project, playbooks) = (store.project(), &store.menu.playbooks);
    let is_brought = matches!(project.kind, Kind::Paste | Kind::Folder);
    if !is_brought || playbooks.len() < 2 || *hidden_for == Some(project.key) {
        return Html::default();
    }
    let running = project.choices.entry(&store.menu);
    let choice = |path: &String| {
        let (label, is_pressed) = (format!("Run {path}"), (Some(path) == running).to_string());
        let chosen = path.clone();
        let onclick = store.on(move |_| ScenarioAction::Entry(chosen.clone()));
        html! { <button aria-label={label} aria-pressed={is_pressed} {onclick}>{path}</button> }
    };
    let key = project.key;
    html! {
        <section class="strip playbooks" aria-label="Playbooks to choose from">
            <p><strong>{count(playbooks.len(), "playbook")}{". "}</strong>{"Which do you run?"}</p>
            <div class="choices">
                {for playbooks.iter().take(MAX_PLAYBOOKS).map(choice)}
                if playbooks.len() > MAX_PLAYBOOKS {
                    <span class="quiet">{"The Playbook menu has the rest."}</span>
                }
            </div>
            <button class="link" aria-label="Hide the playbooks" onclick={move |_| hidden_for.set(Some(key))}>
                {"Hide"}
            </button>
        </section>
    }
}

/// Renders text between backticks as code.
pub(super) fn with_code(text: &str) -> Html {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => html! { {part} },
        _ => html! { <code>{part}</code> },
    };
    text.split('`').enumerate().map(part).collect()
}
