use gloo::events::{EventListener, EventListenerOptions};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::browser::folder;
use crate::components::select::{Group, Select};
use crate::components::{glyph, use_store};
use crate::project::{Kind, Project};
use crate::state::WorkspaceAction;

/// The name, and the ways to bring in a project.
#[component]
pub(crate) fn TopBar() -> Html {
    let store = use_store();
    use_leave_warning(store.workspace.projects.iter().any(Project::is_unsaved));
    let picker = use_node_ref();
    let group = |label, examples: bool| {
        let projects = store.workspace.projects.iter().enumerate();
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
            store.send(WorkspaceAction::ReadFolder);
            let done = store.on(WorkspaceAction::FolderRead);
            yew::platform::spawn_local(async move { done.emit(folder::read(picked).await) });
        }
    };
    html! {
        <header class="top-bar">
            <h1>{glyph::logo()}{"flushline"}</h1>
            <Select
                label="Project"
                value={store.workspace.current.to_string()}
                groups={vec![group("Examples", true), group("Yours", false)]}
                onchange={store.on(|index: String| WorkspaceAction::ChooseProject(index.parse().unwrap_or(0)))}
            />
            <p class="privacy">{glyph::lock()}{"Analysed in this tab. Nothing is uploaded."}</p>
            <button onclick={pick}>{"Open folder…"}</button>
            <button class="primary" onclick={store.on(|_| WorkspaceAction::ShowPaste(true))}>{"Paste…"}</button>
            <input ref={picker} type="file" webkitdirectory=true hidden=true onchange={read} />
        </header>
    }
}

fn title(project: &Project) -> String {
    format!("{}{}", project.name, if project.edited { " (edited)" } else { "" })
}

/// Has the browser ask before it closes a tab that holds the only copy of some text.
#[hook]
fn use_leave_warning(unsaved: bool) {
    use_effect_with(unsaved, |unsaved| {
        let listener = unsaved.then(|| {
            let options = EventListenerOptions::enable_prevent_default();
            let window = gloo::utils::window();
            EventListener::new_with_options(
                &window,
                "beforeunload",
                options,
                Event::prevent_default,
            )
        });
        || drop(listener)
    });
}
