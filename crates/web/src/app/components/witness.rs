use flushline_view::Remark;
use yew::prelude::*;

use super::text::{place, prose};
use super::timeline::focus_timeline;
use super::use_store;
use crate::state::Action;

/// A longer list waits to be opened.
const MAX_OPEN_DEPARTURES: usize = 4;

/// Says how the run that is shown differs from the plain one, and leads back there.
#[component]
pub(super) fn Witness() -> Html {
    let store = use_store();
    let (Some(run), Some(analysis)) = (store.run(), &store.analysis) else {
        return Html::default();
    };
    let back = |label: &'static str| {
        let onclick = store.on(|_| {
            // This button is about to go, and would take the keyboard's place with it.
            focus_timeline();
            Action::ShowPlainRun
        });
        html! { <button {onclick}>{label}</button> }
    };
    if run.departures.is_empty() {
        return html! {
            if run.finding().is_some() && analysis.lead().is_none() {
                <section class="witness" aria-label="What-if">
                    <p>{"This run has bigger news than this hint."}</p>
                    {back("Back to the run's headline")}
                </section>
            }
        };
    }
    let clause = |it: &Remark| {
        let places = it.places.iter().map(|at| html! { <>{" "}{place(&store, at)}</> });
        html! { <li>{prose(&it.text)}{for places}</li> }
    };
    let (lead, sequel) = match run.finding().is_some_and(|finding| finding.by_default) {
        true => ("This needs no override.", " Unlike the plain run, this replay assumes that:"),
        false => ("Not the plain run.", " This is what happens if:"),
    };
    let (first, rest) = run.departures.split_at(run.departures.len().min(MAX_OPEN_DEPARTURES));
    html! {
        <section class="witness" aria-label="What-if">
            <p><strong>{lead}</strong>{sequel}</p>
            {back("Back to the plain run")}
            <div class="clauses">
                <ul>{for first.iter().map(clause)}</ul>
                if !rest.is_empty() {
                    <details>
                        <summary>{format!("and {} more", rest.len())}</summary>
                        <ul>{for rest.iter().map(clause)}</ul>
                    </details>
                }
            </div>
        </section>
    }
}
