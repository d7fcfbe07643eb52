//! Asks for what the project needs before its run can be complete.

use std::sync::Arc;

use flushline_trace::NeededVariable;
use flushline_view::WhatIf;
use yew::prelude::*;

use super::controls::{field, form};
use super::text::place;
use super::timeline::focus_timeline;
use super::{Store, use_store};
use crate::state::{Mode, ScenarioAction, WorkspaceAction};

#[component]
pub(super) fn Questions() -> Html {
    let store = use_store();
    // A witness may set the variable, but the user's own run still needs it.
    let needs = store.analysis.iter().flat_map(|analysis| &analysis.plain.trace().needs);
    html! {
        if store.mode == Mode::Page {
            {for needs.map(|needed| variable(&store, needed))}
            {handlers(&store)}
        }
    }
}

fn variable(store: &Store, NeededVariable { name, at, values }: &NeededVariable) -> Html {
    let set = {
        let name = name.clone();
        store.on(move |[value]: [String; 1]| {
            focus_timeline();
            ScenarioAction::Supply(WhatIf::value(&name, &value))
        })
    };
    let offer = |value: &String| {
        let chosen = value.clone();
        html! { <button onclick={set.reform(move |_| [chosen.clone()])}>{value}</button> }
    };
    let label = format!("Value of {name}");
    html! {
        <section class="question" aria-label={format!("Missing variable {name}")}>
            <p>
                <strong>{"What is "}<code>{name}</code>{"? "}</strong>
                {"The run needs this variable, and nothing sets it. "}{place(store, at)}
            </p>
            <div class="choices">
                {for values.iter().map(offer)}
                {form(set.clone(), html! { <>{field(&label, "a value", "", true)}<button>{"Set it"}</button></> })}
            </div>
        </section>
    }
}

fn handlers(store: &Store) -> Html {
    let names = store.missing_handler_names();
    let name = |(index, name): (usize, &&Arc<str>)| html! { <>if index > 0 { {", "} }<code>{&***name}</code></> };
    html! {
        if !names.is_empty() {
            <section class="question" aria-label="Missing handlers">
                <p>
                    <strong>{"Where are the handlers? "}</strong>
                    {"These tasks notify "}{for names.iter().enumerate().map(name)}{", which none of the files defines."}
                </p>
                <div class="choices">
                    <button class="primary" onclick={store.on(|_| WorkspaceAction::ShowPaste(true))}>{"Paste the handlers…"}</button>
                    <button onclick={store.on_leave(|| WorkspaceAction::AddHandlers)}>{"Add placeholders"}</button>
                </div>
            </section>
        }
    }
}
