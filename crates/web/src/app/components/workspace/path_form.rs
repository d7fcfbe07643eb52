use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::components::use_store;
use crate::project::free_path;
use crate::state::WorkspaceAction;

#[derive(Clone, PartialEq)]
pub(super) enum Naming {
    /// A new file, whose path starts out as this folder.
    New(String),
    Rename(String),
}

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub naming: Naming,
    /// Receives the new path, or `None` if the user cancels.
    pub onclose: Callback<Option<String>>,
}

/// Asks for the path of a new or a renamed file.
#[component]
pub(super) fn PathForm(props: &Props) -> Html {
    let store = use_store();
    let (input, refusal) = (use_node_ref(), use_state_eq(|| None));
    let (label, verb, start) = match &props.naming {
        Naming::New(folder) if folder.is_empty() => {
            ("Path of the new file".into(), "Add", String::new())
        }
        Naming::New(folder) => ("Path of the new file".into(), "Add", format!("{folder}/")),
        Naming::Rename(path) => (format!("New path of {path}"), "Rename", path.clone()),
    };
    use_effect_with(props.naming.clone(), {
        let input = input.clone();
        move |_| {
            if let Some(input) = input.cast::<HtmlInputElement>() {
                input.set_value(&start);
                _ = input.focus();
            }
        }
    });
    let onsubmit = {
        let (input, refusal) = (input.clone(), refusal.setter());
        let (naming, onclose) = (props.naming.clone(), props.onclose.clone());
        move |event: SubmitEvent| {
            event.prevent_default();
            let typed = input.cast().map(|it: HtmlInputElement| it.value()).unwrap_or_default();
            match (&naming, free_path(&store.project().files, &typed)) {
                (Naming::Rename(from), _) if *from == typed => onclose.emit(None),
                (_, Err(why)) => refusal.set(Some(why)),
                (naming, Ok(path)) => {
                    store.send(match naming {
                        Naming::New(_) => WorkspaceAction::AddFile(path.clone()),
                        Naming::Rename(from) => WorkspaceAction::Rename(from.clone(), path.clone()),
                    });
                    onclose.emit(Some(path));
                }
            }
        }
    };
    let onclose = props.onclose.clone();
    let onkeydown = move |key: KeyboardEvent| {
        if key.key() == "Escape" {
            onclose.emit(None);
        }
    };
    html! {
        <form class="path-form" {onsubmit} {onkeydown}>
            <input
                ref={input}
                aria-label={label}
                aria-invalid={refusal.is_some().to_string()}
                placeholder="roles/web/tasks/main.yml"
                spellcheck="false"
                autocapitalize="off"
                autocomplete="off"
            />
            <button class="primary" type="submit">{verb}</button>
            <button type="button" onclick={props.onclose.reform(|_| None)}>{"Cancel"}</button>
            if let Some(why) = &*refusal {
                <p role="alert">{why}</p>
            }
        </form>
    }
}
