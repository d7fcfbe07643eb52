use flushline_trace::Error;
use yew::prelude::*;

use super::run_bar::withdraw;
use super::text::place;
use super::{Store, use_store};
use crate::state::Action;

/// Lines on each side of the one at fault.
const CONTEXT: u32 = 4;

/// Marks the run as the last good one, and shows the error that prevents a newer one.
#[component]
pub(super) fn Setback() -> Html {
    let store = use_store();
    html! {
        if let Some(error) = &store.setback {
            <p class="notice setback bad" role="alert">
                <strong>{"This is the last good run. "}</strong>
                {"There is no newer one: "}{problem(&store, error)}
            </p>
        }
    }
}

/// The lines around the error, shown when there is no timeline.
pub(super) fn obstacle(store: &Store) -> Html {
    let Some((at, _)) = store.fault() else { return Html::default() };
    let Some(text) = store.text(&at.file) else { return Html::default() };
    let lines = (1..).zip(text.lines()).filter(|(number, _)| at.line.abs_diff(*number) <= CONTEXT);
    let line = |(number, text): (u32, &str)| {
        let class = classes!((number == at.line).then_some("at-fault"));
        html! { <span {class} data-line={number.to_string()}>{text}{"\n"}</span> }
    };
    let place = at.clone();
    html! {
        <section class="obstacle" aria-label="The line at fault">
            <pre class="excerpt" tabindex="0">{for lines.map(line)}</pre>
            <button onclick={store.on(move |_| Action::ShowLine(place.clone()))}>
                {format!("Go to line {}", at.line)}
            </button>
        </section>
    }
}

/// An error with its line, and a button that may fix it.
pub(super) fn problem(store: &Store, error: &Error) -> Html {
    let mut what_ifs = store.project().choices.what_ifs.iter();
    html! {
        <>
            {&error.text}{" "}
            {for error.at.iter().map(|at| place(store, at))}
            if let Some(index) = error.argument.as_ref().and_then(|argument| what_ifs.position(|it| it.has_argument(argument))) {
                <button class="link" onclick={withdraw(store, index)}>{"Remove that what-if"}</button>
            } else if store.is_crash(error) {
                <button class="link" onclick={store.on(|_| Action::Restart)}>{"Try again"}</button>
            }
        </>
    }
}
