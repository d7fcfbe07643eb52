use flushline_trace::Location;
use flushline_view::{Evidence, Tone};
use yew::prelude::*;

use super::setback::problem;
use super::text::{place, prose};
use super::{Store, glyph, use_store};
use crate::browser::address;
use crate::state::ShownRun;

/// What happened and why, or why there is no answer.
#[component]
pub(super) fn Headline() -> Html {
    let store = use_store();
    let (tone, undecided, title, detail) = match &store.run {
        None => (Tone::NothingNotified, false, html! { {"Analysing…"} }, Html::default()),
        Some(Err(error)) => {
            let detail = html! { <p>{problem(&store, error)}</p> };
            let verb = if store.project().deployed.is_some() { "planned" } else { "analysed" };
            (Tone::Stopped, false, html! { {format!("This cannot be {verb}")} }, detail)
        }
        Some(Ok(run)) => {
            let Some(it) = store.headline() else { return Html::default() };
            let detail = (!it.detail.0.is_empty()).then(|| prose(&it.detail));
            // The detail of a plan is its assumption, which is about no line.
            let at = it.at.as_ref().filter(|_| run.plan().is_none());
            (it.tone, it.undecided, prose(&it.title), why(&store, run, detail, at))
        }
    };
    let colour = glyph::colour(tone);
    let hosts = store.run().and_then(|run| run.stepper.evidence()?.hosts.as_ref());
    html! {
        <section class={classes!("headline", colour, store.plan().map(|_| "of-plan"))} aria-label="Answer" aria-live="polite">
            {glyph::symbol(tone, undecided)}
            <div>
                <h2>{title}</h2>
                if let Some(hosts) = hosts {
                    {" "}<span class="struck">{hosts}</span>
                }
                {detail}
            </div>
        </section>
    }
}

/// The line under the title. It shows a finding's advice if there is no detail.
fn why(store: &Store, run: &ShownRun, detail: Option<Html>, at: Option<&Location>) -> Html {
    let evidence = run.stepper.evidence();
    let advice = |it: &Evidence| html! { <><strong>{"To fix it: "}</strong>{prose(&it.advice)}</> };
    html! {
        <p>
            {for detail.or_else(|| evidence.map(advice))}{" "}
            {for at.map(|at| place(store, at))}
            if let Some(Evidence { finding, .. }) = evidence {
                {" "}
                <span class="rule">
                    <strong class="caption">{finding.severity.to_string()}</strong>
                    {" "}
                    <a href={format!("{}rules/{}/", address::site(), finding.rule)} target="_blank">{&finding.rule}</a>
                </span>
            }
        </p>
    }
}
