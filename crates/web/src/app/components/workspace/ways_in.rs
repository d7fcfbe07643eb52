use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use web_sys::HtmlInputElement;
use web_sys::js_sys::Promise;
use yew::prelude::*;

use crate::browser::folder;
use crate::components::use_store;
use crate::state::WorkspaceAction;

/// The buttons that open files from the disk. It also takes what is dropped on the page.
#[component]
pub(super) fn WaysIn() -> Html {
    let store = use_store();
    let (folder_input, file_input) = (use_node_ref(), use_node_ref());
    let read = {
        let (start, done) =
            (store.on(|()| WorkspaceAction::ReadFolder), store.on(WorkspaceAction::FolderRead));
        Callback::from(move |reading: Promise| {
            start.emit(());
            let done = done.clone();
            yew::platform::spawn_local(async move {
                done.emit(folder::finish(reading).await.map(Box::new));
            });
        })
    };
    use_effect_with((), {
        let read = read.clone();
        move |()| {
            let on_drop = Closure::new(move |reading| read.emit(reading));
            let stop = folder::watch_drops(&on_drop);
            move || drop((stop.call0(&JsValue::NULL), on_drop))
        }
    });
    let onchange = read.reform(|event: Event| folder::read_picked(&event.target_unchecked_into()));
    let picker = |input: &NodeRef, what: &'static str, title: &'static str| {
        let input = input.clone();
        let onclick = move |_| _ = input.cast::<HtmlInputElement>().map(|input| input.click());
        html! { <button {title} {onclick}>{format!("Open {what}…")}</button> }
    };
    html! {
        <div class="ways-in">
            {picker(&folder_input, "folder", "Or drop one on the page")}
            {picker(&file_input, "archive", "A .zip, .tar.gz or .tar, or some loose files")}
            <input ref={folder_input} type="file" webkitdirectory=true hidden=true onchange={&onchange} />
            <input ref={file_input} type="file" multiple=true hidden=true {onchange} />
        </div>
    }
}
