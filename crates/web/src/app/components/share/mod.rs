//! The Share dialog: the options, a preview of what is shared, and the available formats.

mod forms;
mod preview;
mod snippets;

use flushline::share::Scope;
use yew::prelude::*;

use super::workspace::Dialog;
use super::{Store, use_store};
use crate::state::{ShareAction, Sharing};
use forms::Forms;
use preview::preview;

#[component]
pub(super) fn ShareDialog() -> Html {
    let store = use_store();
    let close = store.on(|()| ShareAction::Close);
    html! {
        <Dialog title="Share" class="share" open={store.sharing.is_some()} onclose={&close}>
            <p class="quiet">
                {"A link holds the data itself. No server sees it, and nobody can take it back."}
            </p>
            if let Some(sharing) = &store.sharing {
                {extent(&store, sharing)}
                {contents(&store, sharing)}
            }
            <footer><button onclick={close.reform(|_| ())}>{"Close"}</button></footer>
        </Dialog>
    }
}

/// The notices about the link that is open.
#[component]
pub(super) fn LinkNotices() -> Html {
    let notices = use_store().link_notices();
    html! {
        for notice in notices {
            <p class="notice" role="status">{notice}</p>
        }
    }
}

fn extent(store: &Store, sharing: &Sharing) -> Html {
    let request = &sharing.request.options;
    let scope = |name: &'static str, scope: Scope| {
        let onclick = store.on(move |_| ShareAction::Scope(scope));
        html! { <button aria-pressed={(request.scope == scope).to_string()} {onclick}>{name}</button> }
    };
    let (redacts, replaces_names) = (request.redact, request.replace_names);
    let what_goes_out = match (redacts, replaces_names) {
        (false, _) => "Every value, host and comment goes out as it is written.",
        (true, false) => {
            "The names of tasks, handlers, roles, variables, groups, tags and YAML files go out. \
             Other words get stand-ins, unless they are well known."
        }
        (true, true) => "Only structure and well-known words go out. All others get stand-ins.",
    };
    html! {
        <div class="extent">
            if request.finding.is_some() {
                <div class="segments" role="group" aria-label="What to share">
                    {scope("This finding only", Scope::Finding)}
                    {scope("The whole run", Scope::Run)}
                </div>
            }
            <button
                class="switch"
                role="switch"
                aria-checked={redacts.to_string()}
                onclick={store.on(move |_| ShareAction::Redact(!redacts))}
            >{"Redact"}</button>
            <button
                class="switch"
                role="switch"
                aria-checked={(redacts && replaces_names).to_string()}
                disabled={!redacts}
                onclick={store.on(move |_| ShareAction::ReplaceNames(!replaces_names))}
            >{"Replace names too"}</button>
            <span class={if redacts { "quiet" } else { "danger" }}>{what_goes_out}</span>
        </div>
    }
}

fn contents(store: &Store, sharing: &Sharing) -> Html {
    let work = match sharing.request.options.scope {
        Scope::Finding => "Cutting the project down, and replaying it to confirm the finding…",
        Scope::Run if sharing.request.plan.is_some() => {
            "Gathering what the plan reads from both revisions, and replaying it…"
        }
        Scope::Run => "Gathering what the run reads, and replaying it…",
    };
    match &sharing.share_result {
        None => html! { <p class="packing" role="status">{work}</p> },
        Some(Err(error)) => html! {
            <p class="error" role="alert">
                {format!("This cannot be shared: {error}. ")}
                <button class="link" onclick={store.on(|_| ShareAction::Retry)}>{"Try again"}</button>
            </p>
        },
        Some(Ok(share_result)) => html! {
            <div class="parcel">
                <Forms share_result={share_result.clone()} site={sharing.request.site.clone()} />
                {for share_result.copy.iter().map(preview)}
            </div>
        },
    }
}
