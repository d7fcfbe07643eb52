//! The small pieces of text that many components share. Users' text only ever becomes text nodes.

use flushline_trace::{Location, Note};
use flushline_view::compare::Standing;
use flushline_view::{Prose, Remark, Span};
use yew::prelude::*;

use super::{Store, glyph};
use crate::state::Action;

/// A longer path is shown from its role on: `role/tasks/main.yml`.
const MAX_PATH_PARTS: usize = 4;

pub(super) fn prose(prose: &Prose) -> Html {
    let span = |span: &Span| match span {
        Span::Plain(text) => html! { {text} },
        Span::Name(text) | Span::Stress(text) => html! { <strong>{text}</strong> },
        Span::Code(text) => html! { <code>{text}</code> },
    };
    prose.0.iter().map(span).collect()
}

/// A `file:line` that opens in the editor, if we have that file.
pub(super) fn place(store: &Store, at: &Location) -> Html {
    let text = at.to_string();
    let mut parts: Vec<_> = text.split_inclusive('/').collect();
    if parts.len() > MAX_PATH_PARTS {
        parts.splice(..=parts.len() - MAX_PATH_PARTS, ["…/"]);
    }
    // Long paths may break after any folder.
    let parts = parts.into_iter().map(|part| html! { <>{part}<wbr /></> });
    if store.text(&at.file).is_none() {
        return html! { <span class="place" title={text.clone()}>{for parts}</span> };
    }
    let at = at.clone();
    let onclick = store.on(move |_| Action::ShowLine(at.clone()));
    html! { <button class="place" aria-label={text.clone()} title={text.clone()} {onclick}>{for parts}</button> }
}

pub(super) fn note(store: &Store, note: &Note) -> Html {
    html! { <>{&note.text}{" "}{place(store, &note.at)}</> }
}

pub(super) fn remark(store: &Store, remark: &Remark) -> Html {
    html! {
        <div class="remark">
            <p>{prose(&remark.text)}</p>
            {for remark.places.iter().map(|at| place(store, at))}
        </div>
    }
}

/// A handler's fate as a mark and a few words.
pub(super) fn standing(standing: &Standing) -> Html {
    html! {
        <span class="standing">
            {for standing.ending.map(|ending| glyph::symbol(ending, standing.undecided))}
            {&standing.words}
        </span>
    }
}

/// "skipped on all → ran on all".
pub(super) fn change_of_fate(before: &Standing, after: &Standing) -> Html {
    html! { <>{standing(before)}{" → "}<strong>{standing(after)}</strong></> }
}

/// The number of one link in the story.
pub(super) fn badge(number: usize) -> Html {
    html! { <span class="badge" aria-hidden="true" data-mark={number.to_string()} /> }
}
