use flushline_trace::Error;
use yew::prelude::*;

use super::run_bar::withdraw;
use super::text::place;
use super::{Store, use_store};
use crate::state::{Action, State};

/// Marks the run as the last good one, and says what stands in the way of a newer.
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

/// An error with its line, and the button that may mend it.
pub(super) fn problem(store: &Store, error: &Error) -> Html {
    let mut what_ifs = store.project().choices.what_ifs.iter();
    html! {
        <>
            {&error.text}{" "}
            {for error.at.iter().map(|at| place(store, at))}
            if let Some(index) = what_ifs.position(|it| it.is_blamed_by(&error.text)) {
                <button class="link" onclick={withdraw(store, index)}>{"Remove that what-if"}</button>
            } else if State::is_crash(error) {
                <button class="link" onclick={store.on(|_| Action::Restart)}>{"Try again"}</button>
            }
        </>
    }
}
