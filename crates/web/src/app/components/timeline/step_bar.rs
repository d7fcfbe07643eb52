use flushline_view::{Detail, Move, RowKey};
use yew::prelude::*;

use crate::components::{glyph, use_store};
use crate::state::Action;

/// Stepping by button, and the choice of how much to unfold.
#[component]
pub(crate) fn StepBar() -> Html {
    let store = use_store();
    let Some(run) = store.run() else { return Html::default() };
    let (timeline, stepper) = (&run.timeline, &run.stepper);
    let (Some(row), Some(last)) = (stepper.selected(), timeline.steps().last()) else {
        return Html::default();
    };
    let button = |to, class: &'static str, label: &'static str, content| {
        // A button that turns `disabled` under the keyboard would drop the focus.
        let disabled = (!stepper.can(timeline, to)).to_string();
        let onclick = store.on(move |_| Action::Step(to));
        html! {
            <button {class} aria-label={label} title={label} aria-disabled={disabled} {onclick}>
                {content}
            </button>
        }
    };
    let level = |detail, name| {
        let onclick = store.on(move |_| Action::Step(Move::Show(detail)));
        html! { <button aria-pressed={(stepper.detail() == detail).to_string()} {onclick}>{name}</button> }
    };
    let narrowest = if stepper.story().is_some() { "This handler" } else { "This finding" };
    let noun = if let RowKey::Step(_) = row { "Step" } else { "Steps" };
    html! {
        <div class="step-bar">
            {button(Move::By(-1), "arrow up", "Previous step", glyph::chevron())}
            {button(Move::By(1), "arrow down", "Next step", glyph::chevron())}
            <p>
                <strong>{format!("{noun} {}", timeline.numbers(row))}</strong>
                {format!(" of {}", last.number)}
            </p>
            {button(Move::NextFlush, "", "Next flush", html! { <>{"Next flush"}<kbd>{"f"}</kbd></> })}
            <div class="segments" role="group" aria-label="Rows shown">
                {for stepper.narrowest().map(|it| level(it, narrowest))}
                {level(Detail::Handlers, "All handlers")}
                {level(Detail::All, "Every step")}
            </div>
        </div>
    }
}
