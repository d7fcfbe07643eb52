use std::rc::Rc;

use flushline_source::{Files, path};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::path_form::{Naming, PathForm};
use crate::browser::scroll_to_show;
use crate::components::text::badge;
use crate::components::{Store, glyph, use_store};
use crate::project::{Change, FileEdit, is_within};
use crate::state::{Action, WorkspaceAction};
use crate::tree::{self, Line};

/// A project with no more files than this starts with every folder open.
const MAX_UNFOLDED_FILES: usize = 8;
/// Up to this many, the folders that hold the cause chain start open. Above it they would not fit.
const MAX_FILES_WITH_OPEN_CHAIN: usize = 24;

/// What the user has done to the list itself.
#[derive(Clone, Default, PartialEq)]
struct Listing {
    /// The folders that stay open or closed. The others open to show the current file.
    settled: Vec<(String, bool)>,
    /// The line that keys and buttons act on, and the file that was shown when it was picked.
    picked: Option<(String, String)>,
    naming: Option<Naming>,
    /// Incremented whenever the picked line must take the focus.
    focus_calls: u32,
}

enum Gesture {
    Pick(String),
    /// Picks a line while the second path becomes the file that is shown.
    PickShowing(String, String),
    Toggle(String, bool),
    Name(Option<Naming>),
    Refocus,
}

/// The tree of files, under the buttons that change it. It is one tab stop, and arrows move in it.
#[component]
pub(super) fn FileList() -> Html {
    let store = use_store();
    let listing = use_state_eq(Listing::default);
    let (list, active_line) = (use_node_ref(), use_node_ref());
    let (files, shown) = (&store.project().files, store.source.file.as_deref().unwrap_or_default());
    let chain = store.run().filter(|_| files.len() <= MAX_FILES_WITH_OPEN_CHAIN);
    let chain = chain.into_iter().flat_map(|run| run.stepper.places()).map(|(_, at)| &at.file);
    let wanted: Vec<_> = chain.chain(&store.source.file).cloned().collect();
    // The memo keeps the files alive, so no later ones can have the same address.
    let tree =
        use_memo((Rc::as_ptr(files), wanted, listing.settled.clone()), |(_, wanted, settled)| {
            let is_open = |folder: &str| match settled.iter().find(|it| it.0 == folder) {
                Some((_, open)) => *open,
                None => {
                    files.len() <= MAX_UNFOLDED_FILES
                        || wanted.iter().any(|it| is_within(it, folder))
                }
            };
            (tree::lines(&**files, &is_open), files.clone())
        });
    let generated = store.trace().filter(|trace| trace.generated.is_some()).map(|trace| Line {
        path: trace.entry.to_string(),
        label: trace.entry.to_string(),
        depth: 0,
        open: None,
    });
    let lines: Rc<[Line]> = generated.into_iter().chain(tree.0.iter().cloned()).collect();
    let picked = listing.picked.as_ref().filter(|it| it.1 == shown).map(|it| &it.0);
    let picked = lines.iter().position(|line| Some(&line.path) == picked);
    let active =
        picked.or_else(|| lines.iter().rposition(|it| is_within(shown, &it.path))).unwrap_or(0);
    let target = lines.get(active).map(|line| line.path.clone());

    use_effect_with((target.clone(), store.pane), {
        let (list, line) = (list.clone(), active_line.clone());
        move |_| {
            if let (Some(list), Some(line)) = (list.cast(), line.cast::<HtmlElement>()) {
                let (top, height) = (line.offset_top(), line.offset_height());
                scroll_to_show(&list, top - height, top + 2 * height);
            }
        }
    });
    use_effect_with(listing.focus_calls, {
        let line = active_line.clone();
        move |calls| _ = line.cast::<HtmlElement>().filter(|_| *calls > 0).map(|it| it.focus())
    });

    let gesture = {
        let (listing, shown, lines) = (listing.clone(), shown.to_owned(), lines.clone());
        Callback::from(move |gesture| listing.set(listing.after(gesture, &shown, &lines)))
    };
    let target = target.filter(|path| store.project().has(path));
    let folder =
        target.as_deref().map(|it| if files.is_folder(it) { it } else { path::parent(it) });
    let add = Naming::New(folder.unwrap_or_default().to_owned());
    let onkeydown = {
        let (store, gesture, lines) = (store.clone(), gesture.clone(), lines.clone());
        move |key: KeyboardEvent| {
            // A key that is held down would delete one file after another.
            if key.repeat() && key.key() == "Delete" {
                return;
            }
            if let Some(done) = press(&store, &lines, active, &key.key()) {
                key.prevent_default();
                gesture.emit(done);
            }
        }
    };
    let onclose = {
        let (naming, shown) = (listing.naming.clone(), shown.to_owned());
        gesture.reform(move |path: Option<String>| match (naming.clone(), path) {
            (Some(Naming::Rename(from)), Some(to)) => {
                let moved = Change::Move { from, to: to.clone() }.moved(&shown);
                Gesture::PickShowing(to, moved.unwrap_or_else(|| shown.clone()))
            }
            // A new file takes the focus to the editor.
            (_, Some(_)) => Gesture::Name(None),
            (_, None) => Gesture::Refocus,
        })
    };
    let edits = store.project().edits();
    let item = |(index, line): (usize, &Line)| {
        item(&store, &gesture, line, &edits, (index == active).then_some(&active_line))
    };
    html! {
        <>
            <header class="pane-title">
                <h2>{"Files"}</h2>
                <button class="link" aria-label="New file" onclick={gesture.reform(move |_| Gesture::Name(Some(add.clone())))}>
                    {"New"}
                </button>
                {for target.map(|path| target_buttons(&store, &gesture, path))}
            </header>
            if let Some(naming) = listing.naming.clone() {
                <PathForm {naming} {onclose} />
            }
            <div class="file-list" ref={list} role="toolbar" aria-orientation="vertical" aria-label="Files and folders" {onkeydown}>
                {for lines.iter().enumerate().map(item)}
            </div>
        </>
    }
}

impl Listing {
    fn after(&self, gesture: Gesture, shown: &str, lines: &[Line]) -> Self {
        let mut next = Self { naming: None, focus_calls: self.focus_calls + 1, ..self.clone() };
        // Open folders stay open, so that the list does not move under the pointer.
        lines.iter().filter(|it| it.open == Some(true)).for_each(|it| next.settle(&it.path, true));
        match gesture {
            Gesture::PickShowing(path, shown) => next.picked = Some((path, shown)),
            Gesture::Pick(path) => next.picked = Some((path, shown.to_owned())),
            Gesture::Toggle(path, open) => {
                next.settle(&path, open);
                next.picked = Some((path, shown.to_owned()));
            }
            Gesture::Name(naming) => (next.naming, next.focus_calls) = (naming, self.focus_calls),
            Gesture::Refocus => {}
        }
        next
    }

    fn settle(&mut self, folder: &str, open: bool) {
        self.settled.retain(|it| it.0 != folder);
        self.settled.push((folder.to_owned(), open));
    }
}

/// Acts on a key, if it is one of the list's.
fn press(store: &Store, lines: &[Line], active: usize, key: &str) -> Option<Gesture> {
    let line = lines.get(active)?;
    let go = |index: usize| Gesture::Pick(lines.get(index).unwrap_or(line).path.clone());
    let is_real = store.project().has(&line.path);
    Some(match (key, line.open) {
        ("ArrowDown", _) | ("ArrowRight", Some(true)) => go(active + 1),
        ("ArrowUp", _) => go(active.saturating_sub(1)),
        ("Home", _) => go(0),
        ("End", _) => go(lines.len() - 1),
        ("ArrowRight", Some(open)) | ("ArrowLeft", Some(open @ true)) => {
            Gesture::Toggle(line.path.clone(), !open)
        }
        ("ArrowLeft", _) => go(lines[..active].iter().rposition(|it| it.depth < line.depth)?),
        ("F2", _) if is_real => Gesture::Name(Some(Naming::Rename(line.path.clone()))),
        ("Delete", _) if is_real => {
            store.send(WorkspaceAction::Delete(line.path.clone()));
            Gesture::Refocus
        }
        _ => return None,
    })
}

fn target_buttons(store: &Store, gesture: &Callback<Gesture>, path: String) -> Html {
    let button = |verb: &'static str, onclick: Callback<MouseEvent>| {
        let name = format!("{verb} {path}");
        html! { <button class="link" aria-label={name.clone()} title={name} {onclick}>{verb}</button> }
    };
    let (renamed, deleted) = (Naming::Rename(path.clone()), path.clone());
    html! {
        <>
            {button("Rename", gesture.reform(move |_| Gesture::Name(Some(renamed.clone()))))}
            {button("Delete", store.on_first_click(move |_| WorkspaceAction::Delete(deleted.clone())))}
        </>
    }
}

fn item(
    store: &Store,
    gesture: &Callback<Gesture>,
    line: &Line,
    edits: &[(String, FileEdit)],
    active: Option<&NodeRef>,
) -> Html {
    let Line { path, label, depth, open } = line.clone();
    let holds = |file: &str| open != Some(true) && is_within(file, &path);
    let places = store.run().into_iter().flat_map(|run| run.stepper.places());
    let mut marks: Vec<_> = places.filter(|it| holds(&it.1.file)).map(|it| badge(it.0)).collect();
    if marks.is_empty() {
        let worst = store.findings().iter().find(|finding| holds(&finding.at.file));
        marks.extend(worst.map(|finding| glyph::symbol(finding.severity, false)));
    }
    let edit = edits.iter().find(|it| holds(&it.0));
    let edit = edit.map(|it| if open.is_some() { FileEdit::Edited } else { it.1 }.word());
    let onclick = {
        let (store, path) = (store.clone(), path.clone());
        gesture.reform(move |_| match open {
            Some(open) => Gesture::Toggle(path.clone(), !open),
            None => {
                store.send(Action::ShowFile(path.as_str().into()));
                Gesture::PickShowing(path.clone(), path.clone())
            }
        })
    };
    html! {
        <button
            key={path.clone()}
            ref={active.cloned().unwrap_or_default()}
            tabindex={if active.is_some() { "0" } else { "-1" }}
            style={format!("--depth: {depth}")}
            title={path.clone()}
            aria-label={path.clone()}
            aria-description={edit}
            aria-expanded={open.map(|open| open.to_string())}
            aria-current={(store.source.file.as_deref() == Some(&path)).then_some("true")}
            {onclick}
        >
            {if open.is_some() { glyph::chevron() } else { glyph::file() }}
            <span class="name">{label}</span>
            {for edit.map(|word| html! { <span class="edited" data-mark={word} /> })}
            {for marks}
        </button>
    }
}
