use flushline_view::{Move, StepId, count};
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::drawing::Shared;
use super::grid::{element, focus_grid};
use crate::components::use_store;
use crate::state::{Action, ShownRun};

const SEARCH_ID: &str = "timeline-search";

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    /// Asks the whole project about the text.
    pub why: Callback<AttrValue>,
}

/// Counts the matches as they are typed. Enter goes to the next, through any fold.
#[component]
pub(super) fn Search(Props { why }: &Props) -> Html {
    let store = use_store();
    let query = use_state_eq(String::new);
    let scope = store.run().map(|run| (Shared(run.timeline.clone()), run.stepper.host()));
    let matches = use_memo((scope, (*query).clone()), |(scope, query)| {
        let Some((timeline, host)) = scope else { return Vec::new() };
        timeline.on_host(*host).search(query)
    });
    let Some(run) = store.run() else { return Html::default() };
    let oninput = {
        let query = query.setter();
        move |event: InputEvent| {
            query.set(event.target_unchecked_into::<HtmlInputElement>().value())
        }
    };
    let onkeydown = {
        let (store, matches) = (store.clone(), matches.clone());
        move |event: KeyboardEvent| match event.key().as_str() {
            "Enter" => {
                let step = store.run().and_then(|run| next_match(run, &matches, event.shift_key()));
                step.into_iter().for_each(|step| store.send(Action::Step(Move::To(step))));
            }
            "Escape" => focus_grid(),
            _ => {}
        }
    };
    let selected = run.stepper.selected().and_then(|row| row.step());
    let status = match selected.and_then(|step| matches.binary_search(&step).ok()) {
        _ if query.trim().is_empty() => String::new(),
        _ if matches.is_empty() => "no match".to_owned(),
        Some(place) => format!("{} of {}", place + 1, matches.len()),
        None => count(matches.len(), "step"),
    };
    let subject = AttrValue::from(query.trim().to_owned());
    html! {
        <div class="step-search" role="search">
            <input
                id={SEARCH_ID}
                type="search"
                aria-label="Search the steps"
                aria-describedby="timeline-matches"
                placeholder="Search"
                title="Enter goes to the next match, Shift+Enter to the one before"
                autocomplete="off"
                {oninput}
                {onkeydown}
            />
            <span id="timeline-matches" aria-live="polite">{status}</span>
            if !subject.is_empty() {
                <button
                    aria-haspopup="dialog"
                    title="What changes and restarts this service, or touches this handler, path or variable"
                    onclick={why.reform(move |_| subject.clone())}
                >
                    {"Why"}
                </button>
            }
        </div>
    }
}

/// The next or previous match. The search wraps around.
fn next_match(run: &ShownRun, matches: &[StepId], backward: bool) -> Option<StepId> {
    match backward {
        true => run.stepper.previous(matches).or(matches.last().copied()),
        false => run.stepper.next(matches).or(matches.first().copied()),
    }
}

pub(super) fn focus_search() {
    if let Some(input) = element(SEARCH_ID).and_then(|it| it.dyn_into::<HtmlInputElement>().ok()) {
        _ = input.focus();
        input.select();
    }
}
