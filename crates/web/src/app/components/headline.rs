use flushline_view::Tone;
use yew::prelude::*;

use super::text::{place, prose};
use super::{glyph, use_store};

/// What happened and why, or why there is no answer.
#[component]
pub(super) fn Headline() -> Html {
    let store = use_store();
    let (tone, undecided, title, detail, at) = match &store.run {
        None => {
            let title = html! { {"Analysing…"} };
            (Tone::NothingNotified, false, title, Html::default(), None)
        }
        Some(Err(error)) => {
            let title = html! { {"This cannot be analysed"} };
            (Tone::Stopped, false, title, html! { {&error.text} }, error.at.clone())
        }
        Some(Ok(run)) => {
            let it = run.timeline.headline(run.stepper.story().map(|story| story.lane));
            (it.tone, it.undecided, prose(&it.title), prose(&it.detail), it.at)
        }
    };
    let colour = match tone {
        Tone::Handler(ending) => glyph::colour(ending),
        Tone::Stopped => "bad",
        Tone::NothingNotified => "meant",
    };
    html! {
        <section class={classes!("headline", colour)} aria-label="Answer" aria-live="polite">
            {glyph::tone(tone, undecided)}
            <div>
                <h2>{title}</h2>
                <p>{detail}{" "}{for at.iter().map(|at| place(&store, at))}</p>
            </div>
        </section>
    }
}
