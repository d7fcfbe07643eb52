//! The small pieces of text that many components share. Users' text only ever becomes text nodes.

use flushline_trace::{Location, Note, ValueRead};
use flushline_view::{Prose, Remark, Span};
use yew::prelude::*;

use super::Store;
use crate::state::Action;

pub(super) fn prose(prose: &Prose) -> Html {
    let span = |span: &Span| match span {
        Span::Plain(text) => html! { {text} },
        Span::Name(text) => html! { <strong>{text}</strong> },
        Span::Code(text) => html! { <code>{text}</code> },
    };
    prose.0.iter().map(span).collect()
}

/// A `file:line` that opens in the editor, if we have that file.
pub(super) fn place(store: &Store, at: &Location) -> Html {
    // Long paths may break after any folder.
    let text = at.to_string();
    let parts = text.split_inclusive('/').map(|part| html! { <>{part}<wbr /></> });
    if store.text(&at.file).is_none() {
        return html! { <span class="place">{for parts}</span> };
    }
    let at = at.clone();
    let onclick = store.on(move |_| Action::ShowLine(at.clone()));
    html! { <button class="place" aria-label={text.clone()} {onclick}>{for parts}</button> }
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

pub(super) fn values(store: &Store, values: &[ValueRead]) -> Html {
    let value = |value: &ValueRead| {
        html! {
            <li>
                <p class="assignment">{&value.name}{" = "}<code>{&value.value}</code></p>
                if !value.from.is_empty() {
                    <span>{format!("from {} ", value.from)}</span>
                }
                {for value.at.iter().map(|at| place(store, at))}
            </li>
        }
    };
    html! {
        if !values.is_empty() {
            <ul class="values" aria-label="Values read">{for values.iter().map(value)}</ul>
        }
    }
}

/// The number of one link in the story.
pub(super) fn badge(number: usize) -> Html {
    html! { <span class="badge" aria-hidden="true">{number}</span> }
}
