use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::select::{Group, Select};
use super::{glyph, use_store};
use crate::browser::folder;
use crate::project::{Kind, Project};
use crate::state::Action;

/// The name, and the ways to bring in a project.
#[component]
pub(super) fn TopBar() -> Html {
    let store = use_store();
    let picker = use_node_ref();
    let group = |label, examples: bool| {
        let projects = store.projects.iter().enumerate();
        let projects = projects.filter(|(_, it)| (it.kind == Kind::Example) == examples);
        Group::new(label, projects.map(|(index, it)| (index.to_string(), title(it))))
    };
    let pick = {
        let picker = picker.clone();
        move |_| _ = picker.cast::<HtmlInputElement>().map(|input| input.click())
    };
    let read = {
        let store = store.clone();
        move |event: Event| {
            let input: HtmlInputElement = event.target_unchecked_into();
            let Some(picked) = input.files().map(gloo::file::FileList::from) else { return };
            // Otherwise picking the same folder again would not count as a change.
            input.set_value("");
            store.send(Action::ReadFolder);
            let done = store.on(Action::FolderRead);
            yew::platform::spawn_local(async move { done.emit(folder::read(picked).await) });
        }
    };
    html! {
        <header class="top-bar">
            <h1>{glyph::logo()}{"flushline"}</h1>
            <Select
                label="Project"
                value={store.current.to_string()}
                groups={vec![group("Examples", true), group("Yours", false)]}
                onchange={store.on(|index: String| Action::ChooseProject(index.parse().unwrap_or(0)))}
            />
            <p class="privacy">{glyph::lock()}{"Analysed in this tab. Nothing is uploaded."}</p>
            <button onclick={pick}>{"Open folder…"}</button>
            <button class="primary" onclick={store.on(|_| Action::ShowPaste(true))}>{"Paste…"}</button>
            <input ref={picker} type="file" webkitdirectory=true hidden=true onchange={read} />
        </header>
    }
}

fn title(project: &Project) -> String {
    format!("{}{}", project.name, if project.edited { " (edited)" } else { "" })
}
