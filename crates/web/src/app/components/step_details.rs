use flushline_view::excerpt::excerpt;
use flushline_view::{Move, Outcome, RowKey, StepId, Timeline};
use yew::prelude::*;

use super::step_what_if::StepWhatIf;
use super::text::{place, prose, remark};
use super::values::values;
use super::{Store, glyph, use_store};
use crate::state::Action;

const MAX_SOURCE_LINES: usize = 8;
/// Without a limit, hosts whose values all differ would give one outcome each.
const MAX_OUTCOMES: usize = 12;

/// The selected row: its source, and why it ended as it did.
#[component]
pub(super) fn StepDetails() -> Html {
    let store = use_store();
    let Some(run) = store.run() else { return Html::default() };
    let Some(row) = run.stepper.selected() else { return Html::default() };
    let timeline = run.stepper.view(&run.timeline);
    let (heading, noun, body) = match row {
        RowKey::Step(step) => ("Step", timeline.noun(step), about_step(&store, timeline, step)),
        RowKey::Fold(fold) => {
            ("Steps", "folded", html! { <h3>{timeline.describe_fold(fold)}</h3> })
        }
    };
    html! {
        <section class="step" aria-label="Selected step">
            <header class="pane-title">
                <h2>{format!("{heading} {}", timeline.numbers(row))}</h2>
                <span>{noun}</span>
            </header>
            {body}
        </section>
    }
}

fn about_step(store: &Store, timeline: &Timeline, id: StepId) -> Html {
    let step = timeline.step(id);
    let source = store.text(&step.at.file).filter(|_| !step.implicit);
    let lines = source.map(|text| excerpt(text, step.at.line, MAX_SOURCE_LINES));
    let outcomes = timeline.outcomes(id);
    let provenance = timeline.provenance(id);
    html! {
        <>
            <h3>{&*step.title}</h3>
            {place(store, &step.at)}
            if let Some(lines) = lines.filter(|lines| !lines.is_empty()) {
                <pre class="excerpt" tabindex="0">
                    for (number, text) in lines {
                        <span data-line={number.to_string()}>{text}{"\n"}</span>
                    }
                </pre>
            }
            if let Some(delegation) = timeline.delegation(id) {
                <p>{"Delegated: "}{delegation}</p>
            }
            for (item, it) in timeline.items_of_step(id).take(MAX_OUTCOMES) {
                <button class="link" onclick={store.on(move |_| Action::Step(Move::Item(item)))}>
                    {"In the plan: "}{prose(&it.title)}
                </button>
            }
            {for timeline.play_note(id).map(|note| html! { <p>{note}</p> })}
            {for outcomes.iter().take(MAX_OUTCOMES).map(|it| outcome(store, it))}
            if outcomes.len() > MAX_OUTCOMES {
                <p class="quiet">{format!("And {} more.", outcomes.len() - MAX_OUTCOMES)}</p>
            }
            // Without the wrapper, Yew misplaces a conditional sibling of an empty component.
            <div class="slot"><StepWhatIf /></div>
            if !provenance.is_empty() {
                <details>
                    <summary>{"How the run got here"}</summary>
                    {for provenance.iter().map(|it| remark(store, it))}
                </details>
            }
        </>
    }
}

fn outcome(store: &Store, outcome: &Outcome) -> Html {
    html! {
        <div class="outcome">
            <h4>{for outcome.state.map(|it| glyph::symbol(it, outcome.undecided))}{&outcome.summary}</h4>
            {for outcome.remarks.iter().map(|it| remark(store, it))}
            {values(store, outcome.values)}
        </div>
    }
}
