//! Asks for what the project needs before its run can be complete.

use std::sync::Arc;

use yew::prelude::*;

use super::{Store, use_store};
use crate::state::{Mode, WorkspaceAction};

#[component]
pub(super) fn Questions() -> Html {
    let store = use_store();
    html! {
        if store.mode == Mode::Page {
            {handlers(&store)}
        }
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
