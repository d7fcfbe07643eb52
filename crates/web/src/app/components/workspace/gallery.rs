use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::dialog::{Dialog, Shown};
use super::lesson::with_code;
use crate::components::{Store, use_store};
use crate::project::{Lesson, Project};
use crate::state::WorkspaceAction;

/// The examples by group, each with its lesson.
#[component]
pub(super) fn Gallery(props: &Shown) -> Html {
    let store = use_store();
    let query = use_state_eq(String::new);
    let words = query.to_ascii_lowercase();
    let is_wanted = |(example, lesson): &(&Project, &Lesson)| {
        let text =
            format!("{} {} {}", lesson.group, example.name, lesson.text).to_ascii_lowercase();
        let is_in_files = |word| example.files.iter().any(|(_, text)| text.contains(word));
        !lesson.is_fixed() && words.split(' ').all(|word| text.contains(word) || is_in_files(word))
    };
    let examples = store.workspace.examples().iter().filter(|_| props.open);
    let examples = examples.filter_map(|it| Some((it, it.lesson.as_deref()?)));
    let examples: Vec<_> = examples.filter(is_wanted).collect();
    let group = |examples: &[(&Project, &Lesson)]| {
        let card =
            |(example, lesson): &(&Project, &Lesson)| card(&store, &props.onclose, example, lesson);
        html! {
            <>
                <h3 class="caption">{examples[0].1.group}</h3>
                <ul aria-label={examples[0].1.group}>{for examples.iter().map(card)}</ul>
            </>
        }
    };
    let oninput = {
        let query = query.setter();
        move |event: InputEvent| {
            query.set(event.target_unchecked_into::<HtmlInputElement>().value())
        }
    };
    html! {
        <Dialog title="Examples" class="gallery" open={props.open} onclose={&props.onclose}>
            <p class="quiet">{"Each shows one way in which a run goes wrong. Opening one leaves your drafts as they are."}</p>
            <input type="search" aria-label="Search the examples" placeholder="Search: restart, when, serial…" {oninput} />
            <div class="examples">
                {for examples.chunk_by(|one, next| one.1.group == next.1.group).map(group)}
                if examples.is_empty() {
                    <p class="quiet">{"No example has these words."}</p>
                }
            </div>
            <footer><button onclick={props.onclose.reform(|_| ())}>{"Close"}</button></footer>
        </Dialog>
    }
}

fn card(store: &Store, close: &Callback<()>, example: &Project, lesson: &Lesson) -> Html {
    let first = store.workspace.drafts().len();
    let open = |number: usize| {
        let close = close.clone();
        store.on(move |_| {
            close.emit(());
            WorkspaceAction::ChooseProject(first + number)
        })
    };
    let mut forms = lesson.pair.into_iter().flatten().chain([lesson.number]);
    let is_open = forms.any(|number| first + number == store.workspace.current);
    html! {
        <li class="card" aria-current={is_open.then_some("true")}>
            <button class="link title" onclick={open(lesson.number)}>{&example.name}</button>
            <p>{with_code(&lesson.text)}</p>
            if let Some([_, fixed]) = lesson.pair {
                <button class="link fixed" aria-label={format!("See it fixed: {}", example.name)} onclick={open(fixed)}>
                    {"See it fixed"}
                </button>
            }
        </li>
    }
}
