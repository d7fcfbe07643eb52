//! The buttons that open files from the disk.

use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use web_sys::HtmlInputElement;
use web_sys::js_sys::Promise;
use yew::prelude::*;

use crate::browser::folder;
use crate::components::controls::close_panel;
use crate::components::{Store, use_store};
use crate::project::Project;
use crate::state::WorkspaceAction;

/// Opens a folder or an archive as a project. It also takes what is dropped on the page.
#[component]
pub(super) fn WaysIn() -> Html {
    let store = use_store();
    let read = reader(&store, |project| WorkspaceAction::FolderRead(Ok(project)));
    use_effect_with((), {
        let read = read.clone();
        move |()| {
            let on_drop = Closure::new(move |reading| read.emit(reading));
            let stop = folder::watch_drops(&on_drop);
            move || drop((stop.call0(&JsValue::NULL), on_drop))
        }
    });
    let folder = ("Open folder…", "Or drop one on the page");
    let archive = ("Open archive…", "A .zip, .tar.gz or .tar, or some loose files");
    html! { <Pickers class="ways-in" {folder} {archive} {read} /> }
}

/// Opens a folder or an archive as the deployed revision of the current project.
#[component]
pub(crate) fn DeployedPickers() -> Html {
    let store = use_store();
    let key = store.project().key;
    let read = reader(&store, move |old| WorkspaceAction::DeployedRead(key, old));
    let folder = ("Open the deployed folder…", "A checkout of the revision that the hosts have");
    let archive = ("Open the deployed archive…", "A .zip, .tar.gz or .tar, as git archive writes");
    html! { <Pickers class="choices" {folder} {archive} {read} /> }
}

fn reader(
    store: &Store,
    accept: impl Fn(Box<Project>) -> WorkspaceAction + 'static,
) -> Callback<Promise> {
    let start = store.on(|()| WorkspaceAction::ReadFolder);
    let done = store.on(move |read: Result<Project, String>| match read {
        Ok(project) => accept(Box::new(project)),
        Err(why) => WorkspaceAction::FolderRead(Err(why)),
    });
    Callback::from(move |reading: Promise| {
        start.emit(());
        let done = done.clone();
        yew::platform::spawn_local(async move { done.emit(folder::finish(reading).await) });
    })
}

#[derive(Properties, PartialEq)]
struct Props {
    class: &'static str,
    /// The label and the tooltip of each button.
    folder: (&'static str, &'static str),
    archive: (&'static str, &'static str),
    read: Callback<Promise>,
}

#[component]
fn Pickers(props: &Props) -> Html {
    let (folder_input, file_input) = (use_node_ref(), use_node_ref());
    let onchange = props.read.reform(|event: Event| {
        close_panel(&event);
        folder::read_picked(&event.target_unchecked_into())
    });
    let picker = |input: &NodeRef, (label, title): (&'static str, &'static str)| {
        let input = input.clone();
        let onclick = move |_| _ = input.cast::<HtmlInputElement>().map(|input| input.click());
        html! { <button {title} {onclick}>{label}</button> }
    };
    html! {
        <div class={props.class}>
            {picker(&folder_input, props.folder)}
            {picker(&file_input, props.archive)}
            <input ref={folder_input} type="file" webkitdirectory=true hidden=true onchange={&onchange} />
            <input ref={file_input} type="file" multiple=true hidden=true {onchange} />
        </div>
    }
}
