//! Opens the link in the address bar, and says why if it cannot be opened.

use flushline_view::count;
use flushline_view::link::{Fault, is_link};
use gloo::events::EventListener;
use yew::prelude::*;

use crate::browser::address;
use crate::components::{Store, use_store};
use crate::state::WorkspaceAction;

#[component]
pub(super) fn LinkStrip() -> Html {
    let store = use_store();
    use_address_bar(&store);
    let Some(error) = &store.workspace.broken_link else { return Html::default() };
    let advice = match error.fault {
        Fault::Cut { .. } => {
            "Chats and mail cut long links: ask for it again, or for the HTML report."
        }
        Fault::Newer => "Open it where it was made.",
        _ => "Ask for it again.",
    };
    html! {
        <div class="strip bad">
            <p role="alert">
                <strong>{"The link cannot be opened, so it is not what you see below. "}</strong>
                {format!("Cause: {error}. {advice}")}
            </p>
            if !error.saved.is_empty() {
                <button onclick={store.on(|_| WorkspaceAction::SalvageLink)}>
                    {format!("Open the {} that can be saved", count(error.saved.len(), "file"))}
                </button>
            }
            <button onclick={store.on(|_| WorkspaceAction::DismissLink)}>{"Dismiss"}</button>
        </div>
    }
}

/// Keeps a link in the address bar while the link, or a draft made from it, is shown.
#[hook]
fn use_address_bar(store: &Store) {
    let open = store.on(WorkspaceAction::OpenLink);
    use_effect_with((), |()| {
        let listener = EventListener::new(&gloo::utils::window(), "hashchange", move |_| {
            let fragment = Some(address::current_fragment()).filter(|it| is_link(it));
            fragment.into_iter().for_each(|fragment| open.emit(fragment));
        });
        || drop(listener)
    });
    let own = store.project().fragment().cloned().unwrap_or_default();
    use_effect_with(store.workspace.broken_link.is_none().then_some(own), |fragment| {
        fragment.iter().for_each(|fragment| address::show_fragment(fragment));
    });
}
