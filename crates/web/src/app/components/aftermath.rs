//! What a run leaves behind, and what a clean one takes for granted.

use flushline_view::Remark;
use yew::prelude::*;

use super::text::remark;
use super::use_store;

/// The rest of a longer list waits to be opened.
const MAX_OPEN_SERVICES: usize = 3;

#[component]
pub(super) fn Aftermath() -> Html {
    let store = use_store();
    let Some(stale) = store.run().and_then(|run| run.timeline.aftermath()) else {
        return Html::default();
    };
    let (first, rest) = stale.split_at(stale.len().min(MAX_OPEN_SERVICES));
    let list = |stale: &[Remark]| {
        html! { <ul>for it in stale { <li>{remark(&store, it)}</li> }</ul> }
    };
    html! {
        <section class="aftermath" aria-label="Left stale">
            <header class="pane-title">
                <h2>{"Left stale"}</h2>
                <span>{if stale.is_empty() { "no service" } else { "running without a change" }}</span>
            </header>
            if !first.is_empty() {
                {list(first)}
            }
            if !rest.is_empty() {
                <details><summary>{format!("and {} more", rest.len())}</summary>{list(rest)}</details>
            }
        </section>
    }
}

#[component]
pub(super) fn Premises() -> Html {
    let store = use_store();
    let run = store.run().filter(|run| run.finding().is_none() && run.comparison.is_none());
    let Some(run) = run.filter(|run| run.timeline.all_clear(&run.setup.scenario).is_some()) else {
        return Html::default();
    };
    html! {
        <section class="premises" aria-label="Assumptions">
            <header class="pane-title"><h2>{"Assumptions"}</h2></header>
            <ul>
                for premise in run.timeline.premises(&run.setup.scenario) {
                    <li>{premise}</li>
                }
            </ul>
        </section>
    }
}
