use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_view::excerpt::extent;
use serde::Serialize;
use wasm_bindgen::closure::Closure;
use web_sys::Element;
use yew::prelude::*;

use crate::browser::editor;
use crate::components::{Store, use_store};
use crate::project::{Key, json};
use crate::state::{Mode, ScenarioAction, WorkspaceAction};

/// `Document` in `www/page/editor/index.js`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    project: Key,
    path: &'a str,
    read_only: bool,
    former_path: Option<String>,
    former_text: Option<&'a str>,
}

/// The file that is shown. JavaScript owns all that is inside the surface.
#[component]
pub(crate) fn Editor() -> Html {
    let store = use_store();
    let (surface, cursor) = (use_node_ref(), use_state_eq(|| 1));
    let editor = use_memo((), |()| OnceCell::new());
    use_effect_with((), {
        let (editor, surface, store, cursor) =
            (editor.clone(), surface.clone(), store.clone(), cursor.setter());
        move |()| _ = surface.cast().map(|host| editor.set(mount(&host, &store, cursor)))
    });

    let path = store.source.file.as_ref();
    let file = path.and_then(|path| Some((path.clone(), store.text(path)?.clone())));
    let project = store.project();
    let shown = file.as_ref().map(|(path, text)| (json(&document(&store, path)), text.clone()));
    use_editor(&editor, shown, |editor, (document, text)| editor.show(document, text));
    // Each file keeps its own marks, so equal ones are sent again for another.
    let place = (project.key, path.cloned());
    let marks = file.as_ref().map(|(path, text)| (json(&store.marks(path, text)), place.clone()));
    use_editor(&editor, marks, |editor, (marks, _)| editor.mark(marks));
    let lines = file.as_ref().zip(store.source.line).map(|((_, text), line)| extent(text, line));
    let revealed = lines.map(|lines| (lines, place, store.pane));
    use_editor(&editor, revealed, |editor, (lines, ..)| {
        editor.reveal(*lines.start(), *lines.end())
    });
    let added = Some(store.workspace.files_added).filter(|count| *count > 0);
    use_editor(&editor, added, |editor, _| editor.focus_at_end());

    let fault = store.fault().filter(|(at, _)| Some(&at.file) == path);
    html! {
        <div class="editor" hidden={file.is_none()}>
            <header>{for file.iter().map(|(path, _)| heading(&store, path, *cursor))}</header>
            <div class="surface" ref={surface} />
            if let Some((at, why)) = fault {
                <p class="error">{format!("Line {}: {why}", at.line)}</p>
            }
        </div>
    }
}

fn mount(host: &Element, store: &Store, cursor: UseStateSetter<u32>) -> editor::Editor {
    let typed = store.on(|(path, text): (String, String)| WorkspaceAction::Type(path.into(), text));
    let jumped = store.on(WorkspaceAction::ShowStep);
    let edited = Closure::<dyn Fn(String, String)>::new(move |path, text| typed.emit((path, text)));
    let moved = Closure::<dyn Fn(u32)>::new(move |line| cursor.set(line));
    let jumped = Closure::<dyn Fn(u32)>::new(move |line| jumped.emit(line));
    editor::Editor::new(host, edited.into_js_value(), moved.into_js_value(), jumped.into_js_value())
}

/// Passes a value to the editor whenever it changes.
#[hook]
fn use_editor<T>(
    editor: &Rc<OnceCell<editor::Editor>>,
    value: Option<T>,
    tell: fn(&editor::Editor, &T),
) where
    T: PartialEq + 'static,
{
    let editor = editor.clone();
    use_effect_with(value, move |value| {
        if let (Some(editor), Some(value)) = (editor.get(), value) {
            tell(editor, value);
        }
    });
}

fn document<'a>(store: &'a Store, path: &'a str) -> Document<'a> {
    let project = store.project();
    let history = &project.history;
    let mut latest = history.done.last().into_iter().chain(history.undone.last());
    let mut former_texts = history.done.last().into_iter().flat_map(|step| step.reverse.texts());
    Document {
        project: project.key,
        path,
        read_only: project.files.get(path).is_none()
            || store.mode == (Mode::Embed { is_editable: false }),
        former_path: latest.find_map(|step| step.reverse.moved(path)),
        former_text: former_texts.find(|it| it.0 == path).map(|it| &**it.1),
    }
}

fn heading(store: &Store, path: &Arc<str>, line: u32) -> Html {
    let mut entries = store.menu.playbooks.iter().chain(&store.menu.sls_files);
    let other_playbook = entries.find(|it| **it == **path).cloned();
    let other_playbook = other_playbook.filter(|path| store.menu.entry.as_ref() != Some(path));
    let has_step = store.move_to_line(line).is_some();
    let title = match has_step {
        true => format!("Select the step for line {line} (Ctrl+Enter)"),
        false => format!("No step of this run comes from line {line}"),
    };
    html! {
        <>
            <h3>{&**path}if !store.project().has(path) { <span>{" read-only"}</span> }</h3>
            if let Some(path) = other_playbook.filter(|_| !has_step) {
                <button class="link" onclick={store.on(move |_| ScenarioAction::Entry(path.clone()))}>
                    {if store.is_salt() { "Run this file" } else { "Run this playbook" }}
                </button>
            } else {
                <button class="link" {title} aria-disabled={(!has_step).to_string()} onclick={store.on(move |_| WorkspaceAction::ShowStep(line))}>
                    {"Show step"}
                </button>
            }
        </>
    }
}
