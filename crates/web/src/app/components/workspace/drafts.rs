use flushline_view::count;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::dialog::{Dialog, Shown};
use crate::browser::storage::format_time;
use crate::components::controls::{field, focus, form};
use crate::components::use_store;
use crate::project::{Key, Kind, Project};
use crate::state::WorkspaceAction;

/// What the user has been asked to confirm.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    Delete(Key),
    Clear,
}

/// The dialog that lists, renames and deletes drafts.
#[component]
pub(super) fn Drafts(props: &Shown) -> Html {
    let store = use_store();
    let question = use_state_eq(|| None);
    // "Keep" and "Close" are one button, which has the focus before and after a question.
    let safe_way_out = use_node_ref();
    use_effect_with(*question, {
        let button = safe_way_out.clone();
        move |_| _ = button.cast::<HtmlElement>().map(|button| button.focus())
    });
    let renaming = use_state_eq(|| None::<Key>);
    use_effect_with(*renaming, |renaming| {
        if renaming.is_some() {
            focus("dialog.drafts input");
        }
    });
    let ask = |asked: Option<Question>| {
        let question = question.setter();
        Callback::from(move |_| question.set(asked))
    };
    let close = {
        let (question, onclose) = (question.setter(), props.onclose.clone());
        let renaming = renaming.setter();
        Callback::from(move |()| {
            renaming.set(None);
            question.set(None);
            onclose.emit(());
        })
    };
    let drafts = store.workspace.drafts();
    let unreadable = store.workspace.storage.unreadable.len();
    let row = |(index, draft): (usize, &Project)| {
        let close = close.clone();
        let open = store.on(move |_| {
            close.emit(());
            WorkspaceAction::ChooseProject(index)
        });
        let (key, start, end) = (draft.key, renaming.setter(), renaming.setter());
        let rename = store.on(move |[name]: [String; 1]| {
            focus("dialog.drafts li:has(form) .rename");
            end.set(None);
            WorkspaceAction::RenameDraft(key, name)
        });
        html! {
            <li aria-current={(index == store.workspace.current).then_some("true")}>
                <div>
                    if *renaming == Some(key) {
                        {form(rename, html! { <>{field("Name", "", &draft.name, true)}<button>{"Save"}</button></> })}
                    } else {
                        <button class="link title" onclick={open}>{&draft.name}</button>
                    }
                    <p class="quiet">{describe(draft)}</p>
                </div>
                <button class="rename" aria-label={format!("Rename {}", draft.name)} onclick={move |_| start.set(Some(key))}>
                    {"Rename"}
                </button>
                <button aria-label={format!("Delete {}", draft.name)} onclick={ask(Some(Question::Delete(key)))}>
                    {"Delete"}
                </button>
            </li>
        }
    };
    let (asking, label, act, way_out, leave) = match *question {
        None => {
            (None, "Clear all drafts…", ask(Some(Question::Clear)), "Close", close.reform(|_| ()))
        }
        Some(asked) => {
            let (named, forget) =
                (drafts.iter().find(|it| asked == Question::Delete(it.key)), ask(None));
            let what = named.map_or_else(
                || count(drafts.len() + unreadable, "draft"),
                |it| format!("“{}”", it.name),
            );
            let delete = store.on_first_click(move |event| {
                forget.emit(event);
                match asked {
                    Question::Delete(key) => WorkspaceAction::DeleteDraft(key),
                    Question::Clear => WorkspaceAction::ClearDrafts,
                }
            });
            let asking = format!("Delete {what}? This cannot be undone.");
            (Some(asking), "Delete for good", delete, "Keep", ask(None))
        }
    };
    html! {
        <Dialog title="Drafts" class="drafts" open={props.open} onclose={&close}>
            <p class="quiet">{"What you paste, open or edit is kept in this browser, and nowhere else."}</p>
            <ul>{for drafts.iter().enumerate().filter(|_| props.open).map(row)}</ul>
            if unreadable > 0 {
                <p>{format!("This release cannot read {}.", count(unreadable, "draft"))}</p>
            } else if drafts.is_empty() {
                <p>{"There are no drafts."}</p>
            }
            <footer>
                <p aria-live="assertive">{asking.clone()}</p>
                <button class="danger" hidden={drafts.len() + unreadable == 0} onclick={act}>{label}</button>
                <button ref={safe_way_out} onclick={leave}>{way_out}</button>
            </footer>
        </Dialog>
    }
}

fn describe(draft: &Project) -> String {
    let source = match draft.kind {
        Kind::Example | Kind::EditedExample => "from an example",
        Kind::Link | Kind::EditedLink => "from a link",
        Kind::Paste => "pasted",
        Kind::Folder => "from your disk",
    };
    let saved = match draft.saved.as_ref().filter(|_| !draft.is_unsaved()) {
        Some(saved) => format!("saved {}", format_time(saved.time)),
        None => "not saved".to_owned(),
    };
    format!("{}, {source}, {saved}", count(draft.files.len(), "file"))
}
