use flushline_trace::Location;
use flushline_view::{Evidence, Tone};
use yew::prelude::*;

use super::text::{place, prose};
use super::{Store, glyph, use_store};

/// What happened and why, or why there is no answer.
#[component]
pub(super) fn Headline() -> Html {
    let store = use_store();
    let (tone, undecided, title, detail) = match &store.run {
        None => (Tone::NothingNotified, false, html! { {"Analysing…"} }, Html::default()),
        Some(Err(error)) => {
            let detail = line(&store, html! { {&error.text} }, error.at.as_ref());
            (Tone::Stopped, false, html! { {"This cannot be analysed"} }, detail)
        }
        Some(Ok(run)) => {
            let it = run.stepper.headline(&run.timeline);
            let detail = (!it.detail.0.is_empty()).then(|| prose(&it.detail));
            let detail = detail.map(|detail| line(&store, detail, it.at.as_ref()));
            (it.tone, it.undecided, prose(&it.title), detail.unwrap_or_default())
        }
    };
    let colour = match tone {
        Tone::Handler(ending) => glyph::colour(ending),
        Tone::Finding(level) => glyph::level_colour(level),
        Tone::Stopped => "bad",
        Tone::NothingNotified => "meant",
    };
    let evidence = store.run().and_then(|run| run.stepper.evidence());
    html! {
        <section class={classes!("headline", colour)} aria-label="Answer" aria-live="polite">
            {glyph::tone(tone, undecided)}
            <div>
                if let Some(Evidence { finding, .. }) = evidence {
                    <p class="rule">
                        <strong class="caption">{finding.severity.to_string()}</strong>
                        {" "}{&finding.rule}
                    </p>
                }
                <h2>{title}</h2>
                {detail}
                {for evidence.map(|evidence| advice(&store, evidence))}
            </div>
        </section>
    }
}

fn advice(store: &Store, evidence: &Evidence) -> Html {
    let text = html! { <><strong>{"To fix it: "}</strong>{prose(&evidence.advice)}</> };
    line(store, text, Some(&evidence.finding.at))
}

fn line(store: &Store, text: Html, at: Option<&Location>) -> Html {
    html! { <p>{text}{" "}{for at.map(|at| place(store, at))}</p> }
}
