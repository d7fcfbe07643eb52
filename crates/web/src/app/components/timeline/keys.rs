//! What each key does while the timeline has the focus, and the list that says so.

use flushline_view::Move;
use yew::prelude::*;

use super::dialog::Topic;
use super::search::focus_search;
use crate::components::Store;
use crate::state::{Action, State};

const PAGE: isize = 12;

const KEYS: [(&[&str], &str); 13] = [
    (&["↓", "j"], "Next row"),
    (&["↑", "k"], "Previous row"),
    (&["→", "←"], "Unfold, fold"),
    (&["Home", "End", "PageUp", "PageDown"], "Move further"),
    (&["f", "Shift+f"], "Next, previous flush"),
    (&["n", "Shift+n"], "Next, previous finding"),
    (&["]", "["], "Next, previous link of the cause chain"),
    (&["h", "Shift+h"], "Show only the next, previous host"),
    (&["Enter"], "Open the step's source"),
    (&["w"], "Go to the step's what-ifs"),
    (&["/"], "Search the steps"),
    (&["t"], "Open the table"),
    (&["?"], "List the keys"),
];

pub(super) fn on_key(store: &Store, open: &Callback<Topic>) -> Callback<KeyboardEvent> {
    let (store, open) = (store.clone(), open.clone());
    Callback::from(move |event: KeyboardEvent| {
        // Many layouts type a bracket with AltGr or Option.
        let is_bracket = matches!(event.key().as_str(), "[" | "]") && event.alt_key();
        let is_shortcut =
            event.meta_key() || ((event.ctrl_key() || event.alt_key()) && !is_bracket);
        let is_on_button =
            event.target_dyn_into::<web_sys::Element>().is_some_and(|it| it.tag_name() == "BUTTON");
        if is_shortcut || (is_on_button && event.key() == "Enter") {
            return;
        }
        match event.key().as_str() {
            "/" => focus_search(),
            "?" => open.emit(Topic::Keys),
            "t" => open.emit(Topic::Fates),
            key => match action(&store, key) {
                Some(action) => store.send(action),
                None => return,
            },
        }
        event.prevent_default();
    })
}

fn action(state: &State, key: &str) -> Option<Action> {
    let run = state.run()?;
    Some(Action::Step(match key {
        "ArrowDown" | "j" => Move::By(1),
        "ArrowUp" | "k" => Move::By(-1),
        "ArrowRight" => Move::Unfold,
        "ArrowLeft" => Move::Fold,
        "PageDown" => Move::By(PAGE),
        "PageUp" => Move::By(-PAGE),
        "End" => Move::By(isize::MAX),
        "Home" => Move::By(isize::MIN),
        "f" => Move::NextFlush,
        "F" => Move::PreviousFlush,
        "]" => Move::NextLink,
        "[" => Move::PreviousLink,
        "h" => Move::NextHost,
        "H" => Move::PreviousHost,
        "n" => return finding_after(state, 1).map(Action::ChooseFinding),
        "N" => return finding_after(state, -1).map(Action::ChooseFinding),
        "Enter" => match run.selected_line() {
            Some(line) => return Some(Action::ShowLine(line)),
            None => Move::Press(run.stepper.selected()?),
        },
        _ => return None,
    }))
}

/// The finding `by` places after the one that is shown or loading. The list wraps around.
pub(super) fn finding_after(state: &State, by: isize) -> Option<usize> {
    let findings = state.findings();
    let awaited = state.replay.as_ref().and_then(|replay| replay.finding.as_ref());
    let current = awaited.or_else(|| state.run()?.finding());
    let last = findings.len().checked_sub(1)?;
    Some(match findings.iter().position(|finding| Some(finding) == current) {
        Some(place) => (place + findings.len()).saturating_add_signed(by) % findings.len(),
        None if by < 0 => last,
        None => 0,
    })
}

pub(super) fn key_list(state: &State) -> Html {
    // Salt has no flushes.
    let keys = KEYS.into_iter().filter(|(keys, _)| !(state.is_salt() && keys.contains(&"f")));
    html! {
        <>
            <p class="quiet">{"They act while the timeline has the focus."}</p>
            <dl class="key-list">
                for (keys, meaning) in keys {
                    <dt>for key in keys { <kbd>{*key}</kbd> }</dt>
                    <dd>{meaning}</dd>
                }
            </dl>
        </>
    }
}
