use std::collections::BTreeMap;
use std::sync::Arc;

use web_sys::HtmlElement;
use yew::prelude::*;

use crate::browser::scroll_to_show;
use crate::components::text::badge;
use crate::components::{glyph, use_store};
use crate::state::Action;
use crate::tree::{self, Line};

/// A project with no more files than this starts with every folder open.
const MAX_UNFOLDED_FILES: usize = 24;

#[component]
pub(crate) fn FileList() -> Html {
    let store = use_store();
    let (list, current) = (use_node_ref(), use_node_ref());
    // The folders that the user opened or closed. The others open to show the current file.
    let toggled = use_state(BTreeMap::<String, bool>::new);
    use_effect_with(store.source.file.clone(), {
        let (list, current) = (list.clone(), current.clone());
        move |_| {
            if let (Some(list), Some(line)) = (list.cast(), current.cast::<HtmlElement>()) {
                let (top, height) = (line.offset_top(), line.offset_height());
                scroll_to_show(&list, top - height, top + 2 * height);
            }
        }
    });

    let files = &store.project().files;
    let shown = store.source.file.as_deref().unwrap_or_default();
    // A project's paths never change, and each project gets a list of its own.
    let tree = use_memo((store.source.file.clone(), (*toggled).clone()), |_| {
        let is_open = |folder: &str| {
            let by_default = files.len() <= MAX_UNFOLDED_FILES || is_inside(shown, folder);
            toggled.get(folder).copied().unwrap_or(by_default)
        };
        tree::lines(&**files, &is_open)
    });
    let mut lines = (*tree).clone();
    if let Some(trace) = store.trace().filter(|trace| trace.generated.is_some()) {
        let path = trace.entry.to_string();
        lines.insert(0, Line { label: path.clone(), path, depth: 0, open: None });
    }

    let item = |Line { path, label, depth, open }: Line| {
        let holds = |file: &str| file == path || (open == Some(false) && is_inside(file, &path));
        let places = store.run().into_iter().flat_map(|run| run.stepper.places());
        let badges: Html = places.filter(|it| holds(&it.1.file)).map(|it| badge(it.0)).collect();
        let is_shown = path == shown;
        let onclick = match open {
            Some(open) => {
                let (toggled, path) = (toggled.clone(), path.clone());
                Callback::from(move |_| {
                    let mut next = (*toggled).clone();
                    next.insert(path.clone(), !open);
                    toggled.set(next);
                })
            }
            None => {
                let path: Arc<str> = path.as_str().into();
                store.on(move |_| Action::ShowFile(path.clone()))
            }
        };
        html! {
            <li key={path.clone()} ref={if is_shown { current.clone() } else { NodeRef::default() }}>
                <button
                    style={format!("--depth: {depth}")}
                    title={path.clone()}
                    aria-label={path}
                    aria-expanded={open.map(|open| open.to_string())}
                    aria-current={is_shown.then_some("true")}
                    {onclick}
                >
                    {if open.is_some() { glyph::chevron() } else { glyph::file() }}
                    <span class="name">{label}</span>
                    {badges}
                </button>
            </li>
        }
    };
    html! { <ul class="file-list" ref={list}>{for lines.into_iter().map(item)}</ul> }
}

fn is_inside(file: &str, folder: &str) -> bool {
    file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}
