//! Saves the drafts in the browser's storage, and shows the status.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use yew::prelude::*;

use crate::browser::storage;
use crate::components::{Store, use_store};
use crate::project::{Project, StorageOp};
use crate::state::WorkspaceAction;

/// The first write of a large project takes a while, so its analysis is sent off first.
const FIRST_WRITE_DELAY_MS: u32 = 100;

#[component]
pub(super) fn SaveStatus() -> Html {
    let store = use_store();
    use_storage_operations(&store);
    use_other_tabs(&store);
    use_leave_warning(store.workspace.drafts().iter().any(Project::is_unsaved));
    // The first operation reads the bookmark that an earlier visit left.
    let bookmark =
        store.project().bookmark().filter(|_| store.workspace.storage.operations_done > 0);
    use_effect_with(bookmark, |bookmark| bookmark.iter().for_each(|it| storage::remember_open(it)));

    let project = store.project();
    let (class, words) = match (project.is_unsaved(), &project.refused) {
        _ if !project.is_draft() => return Html::default(),
        (false, _) => ("keeping", "Saved in this browser"),
        (true, None) => ("keeping", "Saving…"),
        (true, Some(_)) => ("keeping failed", "Not saved"),
    };
    html! { <p {class}>{words}</p> }
}

#[component]
pub(super) fn StorageNotices() -> Html {
    let store = use_store();
    let mut unsaved = store.workspace.drafts().iter().filter(|draft| draft.is_unsaved());
    let refusal = unsaved.find_map(|draft| Some((&draft.name, &draft.refused.as_ref()?.1)));
    html! {
        <>
            if let Some((name, why)) = refusal {
                <div class="strip bad">
                    <p role="alert">
                        <strong>{format!("“{name}” is not saved: ")}</strong>
                        {why}{". It lasts only while this tab is open."}
                    </p>
                    <button onclick={store.on(|_| WorkspaceAction::RetrySaving)}>{"Try again"}</button>
                </div>
            }
            if let Some(news) = &store.workspace.storage.news {
                <div class="strip lost">
                    <p role="alert">{news}</p>
                    <button onclick={store.on(|_| WorkspaceAction::DismissNews)}>{"Dismiss"}</button>
                </div>
            }
        </>
    }
}

/// Starts each storage operation once the state has the result of the previous one.
#[hook]
fn use_storage_operations(store: &Store) {
    let started = use_mut_ref(|| 0);
    let store = store.clone();
    use_effect(move || {
        let is_idle = *started.borrow() == store.workspace.storage.operations_done;
        let Some(operation) = is_idle.then(|| store.workspace.next_operation()).flatten() else {
            return;
        };
        *started.borrow_mut() += 1;
        let is_first_write = matches!(&operation, StorageOp::Save(draft) if draft.saved.is_none());
        let done = store.on(WorkspaceAction::OperationDone);
        let run = move || {
            yew::platform::spawn_local(async move { done.emit(storage::run(operation).await) })
        };
        match is_first_write {
            true => _ = Timeout::new(FIRST_WRITE_DELAY_MS, run).forget(),
            false => run(),
        }
    });
}

/// Reads the drafts again when another tab has written or deleted one.
#[hook]
fn use_other_tabs(store: &Store) {
    let load = store.on(|()| WorkspaceAction::LoadDrafts);
    use_effect_with((), move |()| {
        let on_change = Closure::new(move || load.emit(()));
        let stop = storage::watch_drafts(&on_change);
        move || drop((stop.call0(&JsValue::NULL), on_change))
    });
}

/// Makes the browser ask before it closes a tab with unsaved text.
#[hook]
fn use_leave_warning(unsaved: bool) {
    use_effect_with(unsaved, |unsaved| {
        let listener = unsaved.then(|| {
            let options = EventListenerOptions::enable_prevent_default();
            let (window, ask) = (gloo::utils::window(), Event::prevent_default);
            EventListener::new_with_options(&window, "beforeunload", options, ask)
        });
        || drop(listener)
    });
}
