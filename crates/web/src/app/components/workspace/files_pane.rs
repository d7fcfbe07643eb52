use flushline_trace::{Event, MissingRole, Outcome};
use flushline_view::count;
use yew::prelude::*;

use super::editor::Editor;
use super::file_list::FileList;
use crate::components::text::place;
use crate::components::{Store, use_store};
use crate::state::WorkspaceAction;

#[component]
pub(crate) fn FilesPane() -> Html {
    let store = use_store();
    let project = store.project();
    let trace = store.trace();
    // A role that was just added stays missing in the trace until the next analysis.
    let is_added = |role: &MissingRole| role.folder.as_ref().is_some_and(|it| project.has(it));
    let missing = trace.iter().flat_map(|trace| &trace.missing_roles).filter(|it| !is_added(it));
    let missing: Vec<_> = missing.map(|role| missing_role(&store, role)).collect();
    html! {
        <section class="files" aria-label="Files">
            <div class="listing"><FileList key={project.key.0} /></div>
            if !missing.is_empty() {
                <ul class="missing-roles" aria-label="Missing roles">{for missing}</ul>
            }
            if !project.left_out.is_empty() {
                <details class="left-out">
                    <summary>{count(project.left_out.len(), "file")}{" left out"}</summary>
                    <pre tabindex="0">{project.left_out.join("\n")}</pre>
                </details>
            }
            {undo_bar(&store)}
            <Editor />
            <p class="summary">{summary(&store)}</p>
        </section>
    }
}

fn missing_role(store: &Store, role: &MissingRole) -> Html {
    let wanted = role.clone();
    html! {
        <li>
            <p><strong>{&role.name}</strong>{" is missing "}{place(store, &role.at)}</p>
            if let Some(folder) = &role.folder {
                <button
                    aria-label={format!("Add role {}", role.name)}
                    title={format!("Creates {folder}/tasks/main.yml")}
                    onclick={store.on(move |_| WorkspaceAction::AddRole(wanted.clone()))}
                >
                    {"Add role"}
                </button>
            }
        </li>
    }
}

/// Both buttons stay while there is a history, so that neither drops the focus.
fn undo_bar(store: &Store) -> Html {
    let history = &store.project().history;
    let (done, undone) = (history.done.last(), history.undone.last());
    let words = match (done, undone) {
        (_, Some(step)) => format!("Undone: {}", step.label),
        (Some(step), None) => step.label.clone(),
        (None, None) => return Html::default(),
    };
    let button = |verb: &str, label: Option<&String>, action: fn() -> WorkspaceAction| {
        let name = label.map_or_else(|| verb.to_owned(), |label| format!("{verb}: {label}"));
        let onclick = store.on(move |_| action());
        html! {
            <button class="link" aria-label={name.clone()} title={name} aria-disabled={label.is_none().to_string()} {onclick}>
                {verb}
            </button>
        }
    };
    html! {
        <div class="undo-bar">
            <p aria-live="polite" title={words.clone()}>{words}</p>
            {button("Undo", done.map(|step| &step.label), || WorkspaceAction::Undo)}
            {button("Redo", undone.map(|step| &step.label), || WorkspaceAction::Redo)}
        </div>
    }
}

/// "11 files · no missing roles · no unknown values". A run that stopped claims neither.
fn summary(store: &Store) -> String {
    let mut parts = vec![count(store.project().files.len(), "file")];
    if let Some(trace) = store.trace() {
        let is_complete = trace.outcome == Outcome::Completed;
        match (trace.missing_roles.len(), trace.gaps.len()) {
            (0, 0) if is_complete && !store.is_salt() => parts.push("no missing roles".into()),
            (0, 0) => {}
            (0, gaps) => parts.push(count(gaps, "gap")),
            (roles, _) => parts.push(count(roles, "missing role")),
        }
        let steps = trace.events.chunk_by(|one, next| one.step == next.step);
        let is_undecided = |event: &Event| event.guard.is_some() || event.changed_if.is_some();
        match steps.filter(|events| events.iter().any(is_undecided)).count() {
            0 if is_complete && trace.gaps.is_empty() => parts.push("no unknown values".into()),
            0 => {}
            steps => parts.push(count(steps, "undecided step")),
        }
    }
    parts.join(" · ")
}
