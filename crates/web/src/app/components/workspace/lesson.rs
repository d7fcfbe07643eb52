use yew::prelude::*;

use crate::components::use_store;
use crate::state::WorkspaceAction;

/// An example's lesson. It stays after an edit, so that the editor does not jump at the first key.
#[component]
pub(crate) fn Lesson() -> Html {
    let store = use_store();
    let project = store.project();
    let Some(lesson) =
        project.lesson.as_ref().filter(|it| !it.text.is_empty() || it.pair.is_some())
    else {
        return Html::default();
    };
    let form = |name: &'static str, number: usize| {
        let index = store.workspace.drafts().len() + number;
        let is_pressed = (index == store.workspace.current).to_string();
        let onclick = store.on(move |_| WorkspaceAction::ChooseForm(index));
        html! { <button aria-pressed={is_pressed} {onclick}>{name}</button> }
    };
    html! {
        <section class="lesson" aria-label="Lesson">
            <p>{with_code(&lesson.text)}</p>
            if let Some([broken, fixed]) = lesson.pair {
                <div class="segments" role="group" aria-label="Form of the example">
                    {form("Broken", broken)}{form("Fixed", fixed)}
                </div>
            }
        </section>
    }
}

/// Renders text between backticks as code.
pub(super) fn with_code(text: &str) -> Html {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => html! { {part} },
        _ => html! { <code>{part}</code> },
    };
    text.split('`').enumerate().map(part).collect()
}
