//! Shows how a paste was read and where it went, with a button for each other choice.

use flushline::paste::{Basis, Correction, NOTES_FILE, Part, Use};
use flushline_view::count;
use yew::prelude::*;

use super::controls::focus;
use super::{Store, glyph, use_store};
use crate::state::{PlacedPaste, WorkspaceAction};

#[component]
pub(super) fn PasteReport() -> Html {
    let store = use_store();
    let Some(placed) = store.placed_paste() else { return Html::default() };
    let (destination, parts) = (destination(&store, placed), placed.parts());
    if destination.is_none() && parts.len() < 2 {
        return Html::default();
    }
    let is_prose = |part: &Part| part.basis == Basis::Prose;
    let is_guessed = |part: &Part| !is_prose(part) && part.basis != Basis::Named;
    let rows = |of_prose: bool| -> Vec<Html> {
        let wanted = parts.iter().enumerate().filter(|(_, it)| is_prose(it) == of_prose);
        wanted.map(|(index, it)| part(&store, index, it)).collect()
    };
    let (listed, prose) = (rows(false), rows(true));
    html! {
        <section class="notice pasted" aria-label="Your paste">
            <div>
                {for destination}
                if parts.len() > 1 {
                    <details open={parts.iter().any(is_guessed)}>
                        <summary>
                            <strong>{format!("Your paste was read as {}.", count(listed.len(), "part"))}</strong>
                        </summary>
                        <ul>{for listed}</ul>
                        if !prose.is_empty() {
                            <details>
                                <summary>{format!("The prose around the code is kept in {NOTES_FILE}.")}</summary>
                                <ul>{for prose}</ul>
                            </details>
                        }
                    </details>
                }
                if let Some(error) = &placed.error {
                    <p class="error" role="alert">{error.to_string()}</p>
                }
            </div>
            <button class="link" aria-label="Hide how the paste was read" onclick={store.on_leave(|| WorkspaceAction::DismissPaste)}>
                {glyph::close()}
            </button>
        </section>
    }
}

/// Where the paste went, if there was a choice.
fn destination(store: &Store, placed: &PlacedPaste) -> Option<Html> {
    let (done, other) = match placed.is_joined {
        true => {
            let changed = match placed.changed() {
                [path] => path.clone(),
                paths => count(paths.len(), "file"),
            };
            (
                format!("The paste was added to this project, as {changed}."),
                "Open it as a new draft instead".to_owned(),
            )
        }
        false => (
            "The paste is a new draft.".to_owned(),
            format!("Add it to “{}” instead", store.joinable(placed)?.name),
        ),
    };
    let onclick = store.on_first_click(|_| WorkspaceAction::MovePaste);
    Some(html! { <p>{done}{" "}<button class="link" {onclick}>{other}</button></p> })
}

fn part(store: &Store, index: usize, part: &Part) -> Html {
    let lines = match part.first_line == part.last_line {
        true => format!("line {}", part.first_line),
        false => format!("lines {}–{}", part.first_line, part.last_line),
    };
    let alternative = |used_as: &Use| {
        let correction = Correction { part: index, used_as: used_as.clone() };
        let onclick = store.on_first_click(move |_| {
            // The button is about to be replaced, which would lose the keyboard focus.
            focus(".pasted summary");
            WorkspaceAction::CorrectPaste(correction.clone())
        });
        html! { <button aria-label={format!("Use {lines} as {used_as}")} {onclick}>{used_as.to_string()}</button> }
    };
    html! {
        <li>
            <p class="part" title={part.preview.clone()}><span class="quiet">{&lines}</span>{" "}<code>{&part.preview}</code></p>
            <div class="choices">
                <p><strong>{part.used_as.to_string()}</strong>{format!(" ({})", part.basis)}</p>
                if !part.alternatives.is_empty() {
                    <span class="quiet">{"or"}</span>
                }
                {for part.alternatives.iter().map(alternative)}
            </div>
        </li>
    }
}
