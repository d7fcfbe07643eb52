use flushline_view::{Move, RowKey};
use yew::prelude::*;

use super::dialog::Topic;
use super::keys::{finding_after, on_key};
use super::overview::Strip;
use crate::components::{glyph, use_store};
use crate::state::Action;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub open: Callback<Topic>,
}

/// Stepping by button, around the overview of the run.
#[component]
pub(super) fn StepBar(Props { open }: &Props) -> Html {
    let store = use_store();
    let Some(run) = store.run() else { return Html::default() };
    let (timeline, stepper) = (&run.timeline, &run.stepper);
    let (Some(row), Some(last)) = (stepper.selected(), timeline.steps().last()) else {
        return Html::default();
    };
    let step = |to| stepper.can(timeline, to).then(|| store.on(move |_| Action::Step(to)));
    let finding = finding_after(&store, 1).map(|it| store.on(move |_| Action::ChooseFinding(it)));
    let onkeydown = on_key(&store, open);
    let button = |class: &'static str,
                  label: &'static str,
                  onclick: Option<Callback<MouseEvent>>,
                  content: Html| {
        // This uses `aria-disabled`, because a button that becomes `disabled` loses the focus.
        let disabled = onclick.is_none().to_string();
        html! {
            <button {class} aria-label={label} title={label} aria-disabled={disabled} {onclick} onkeydown={&onkeydown}>
                {content}
            </button>
        }
    };
    let with_key = |label, key: &'static str, onclick| {
        button("", label, onclick, html! { <>{label}<kbd aria-hidden="true" data-mark={key} /></> })
    };
    let noun = if let RowKey::Step(_) = row { "Step" } else { "Steps" };
    let digits = last.number.to_string().len();
    html! {
        <div class="step-bar">
            {button("arrow up", "Previous step", step(Move::By(-1)), glyph::chevron())}
            {button("arrow down", "Next step", step(Move::By(1)), glyph::chevron())}
            <p style={format!("--digits: {digits}")}>
                <strong>{format!("{noun} {}", timeline.numbers(row))}</strong>
                if row.step().is_some() { {format!(" of {}", last.number)} }
            </p>
            <Strip />
            if !store.is_salt() {
                {with_key("Next flush", "f", step(Move::NextFlush))}
            }
            {with_key("Next finding", "n", finding)}
        </div>
    }
}
