use std::rc::Rc;

use flushline_view::grid::{Landmark, LandmarkKind, Overview};
use flushline_view::{Glyph, Move, StepId};
use web_sys::Element;
use yew::prelude::*;

use super::drawing::{Scene, Shared};
use crate::components::{Store, glyph, use_store};
use crate::state::{Action, ShownRun};

/// The whole run on one line. As a slider, it goes from one landmark to the next.
#[component]
pub(super) fn Strip() -> Html {
    let store = use_store();
    let overview = use_memo(Scene(store.clone()), |Scene(store)| {
        let run = store.run()?;
        Some(Shared(Rc::new(Overview::new(&run.timeline, &run.stepper, store.findings()))))
    });
    let go = use_memo((), |()| store.on(|step| Action::Step(Move::To(step))));
    let (Some(run), Some(overview)) = (store.run(), &*overview) else { return Html::default() };
    let Some(row) = run.stepper.selected() else { return Html::default() };
    let (steps, here) = (run.timeline.steps().len(), row.stretch().first);
    let onkeydown = go_to(&store, {
        let overview = overview.clone();
        move |run, event: KeyboardEvent| {
            let step = step_for_key(run, &overview, &event.key())?;
            event.prevent_default();
            step
        }
    });
    let onclick = go_to(&store, move |run, event: MouseEvent| {
        let width = event.target_dyn_into::<Element>()?.client_width();
        let place = f64::from(event.offset_x()) / f64::from(width.max(1)) * steps as f64;
        run.stepper.view(&run.timeline).step_near(place as usize)
    });
    let title = row.step().map_or("folded", |step| &run.timeline.step(step).title);
    html! {
        <div
            class="overview"
            role="slider"
            tabindex="0"
            aria-label="Overview of the run"
            aria-valuemin="1"
            aria-valuemax={steps.to_string()}
            aria-valuenow={(here.0 + 1).to_string()}
            aria-valuetext={format!("Step {}: {title}", run.timeline.numbers(row))}
            style={format!("--steps: {steps}; --here: {}", here.0)}
            {onkeydown}
        >
            <span class="track" {onclick} />
            <Landmarks overview={overview.clone()} go={(*go).clone()} />
            <span class="here" />
        </div>
    }
}

fn go_to<E>(store: &Store, step: impl Fn(&ShownRun, E) -> Option<StepId> + 'static) -> Callback<E> {
    let store = store.clone();
    Callback::from(move |event| {
        if let Some(step) = store.run().and_then(|run| step(run, event)) {
            store.send(Action::Step(Move::To(step)));
        }
    })
}

/// `None` if the slider does not use the key, and `Some(None)` if the key leads nowhere.
fn step_for_key(run: &ShownRun, overview: &Overview, key: &str) -> Option<Option<StepId>> {
    let (seen, here) = (run.stepper.view(&run.timeline), run.stepper.selected()?.stretch().first);
    let page = seen.steps().len().div_ceil(10);
    Some(match key {
        "ArrowRight" | "ArrowUp" => run.stepper.next(&overview.stops),
        "ArrowLeft" | "ArrowDown" => run.stepper.previous(&overview.stops),
        "PageUp" => seen.step_near(here.0 + page),
        "PageDown" => seen.step_near(here.0.saturating_sub(page)),
        "Home" => seen.step_near(0),
        "End" => seen.step_near(usize::MAX),
        _ => return None,
    })
}

#[derive(Properties, PartialEq)]
struct Props {
    overview: Shared<Overview>,
    go: Callback<StepId>,
}

#[component]
fn Landmarks(Props { overview, go }: &Props) -> Html {
    let landmark = |&Landmark { step, kind, ref title }: &Landmark| {
        let symbol = match kind {
            LandmarkKind::Flush => html! { <span class="tick" /> },
            LandmarkKind::Cause => glyph::symbol(Glyph::CAUSE, false),
            LandmarkKind::Finding(level) => glyph::symbol(level, false),
            LandmarkKind::Fault { certain, ending } => glyph::symbol(ending, !certain),
        };
        let (style, onclick) = (format!("--at: {}", step.0), go.reform(move |_| step));
        html! { <span class="landmark" {style} title={title.clone()} {onclick}>{symbol}</span> }
    };
    html! {
        <>
            for span in &overview.pending {
                <span class="waiting" style={format!("--at: {}; --for: {}", span.start, span.len())} />
            }
            {for overview.landmarks.iter().map(landmark)}
        </>
    }
}
