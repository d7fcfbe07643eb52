use yew::prelude::*;

use super::text::remark;
use super::use_store;

/// The engine's rules behind what may surprise in the run.
#[component]
pub(super) fn Explanations() -> Html {
    let store = use_store();
    let remarks = store.run().map(|run| run.timeline.explanations()).unwrap_or_default();
    html! {
        if !remarks.is_empty() {
            <section class="explanations" aria-label="Good to know">
                <header class="pane-title"><h2>{"Good to know"}</h2></header>
                <ul>for it in &remarks { <li>{remark(&store, it)}</li> }</ul>
            </section>
        }
    }
}
