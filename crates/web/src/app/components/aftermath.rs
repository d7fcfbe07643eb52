//! What a run leaves behind, and the assumptions of a clean run.

use flushline_trace::{Debt, DebtState};
use flushline_view::{Ending, Remark};
use yew::prelude::*;

use super::text::remark;
use super::{glyph, use_store};

/// The rest of a longer list is collapsed.
const MAX_OPEN_SERVICES: usize = 3;

#[component]
pub(super) fn Aftermath() -> Html {
    let store = use_store();
    // A plan lists the services itself.
    let run = store.run().filter(|run| run.plan().is_none());
    let Some(services) = run.and_then(|run| run.timeline.services()) else {
        return Html::default();
    };
    let remarks = services.remarks();
    let (first, rest) = remarks.split_at(remarks.len().min(MAX_OPEN_SERVICES));
    let list = |remarks: &[Remark]| {
        html! { <ul>for it in remarks { <li>{remark(&store, it)}</li> }</ul> }
    };
    html! {
        <section class="aftermath" aria-label="Services">
            <header class="pane-title"><h2>{"Services"}</h2></header>
            <p class="quiet">{services.caption()}</p>
            if !first.is_empty() {
                {list(first)}
            }
            if !rest.is_empty() {
                <details><summary>{format!("and {} more", rest.len())}</summary>{list(rest)}</details>
            }
        </section>
    }
}

/// What the first run has missed, and whether the second makes up for it.
#[component]
pub(super) fn SecondRun() -> Html {
    let store = use_store();
    let Some((run, retry)) = store.run().and_then(|run| Some((run, run.retry()?))) else {
        return Html::default();
    };
    let debt = |debt: &Debt| {
        let ending = if debt.state == DebtState::Paid { Ending::Ran } else { Ending::Lost };
        let mark = glyph::symbol(ending, debt.state == DebtState::Undecided);
        html! { <li>{mark}{remark(&store, &run.timeline.debt_remark(debt))}</li> }
    };
    html! {
        <section class="account" aria-label="Second run">
            <header class="pane-title"><h2>{"Second run"}</h2></header>
            <p class="quiet">{"This assumes that tasks that changed before are now ok, and that failed tasks now succeed."}</p>
            if !retry.debts.is_empty() {
                <ul class="marked">{for retry.debts.iter().rev().map(debt)}</ul>
            }
        </section>
    }
}

#[component]
pub(super) fn Premises() -> Html {
    let store = use_store();
    let run = store
        .run()
        .filter(|run| run.finding().is_none() && run.comparison.is_none() && run.retry().is_none());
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
