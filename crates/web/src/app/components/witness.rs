use flushline_view::{Remark, count};
use yew::prelude::*;

use super::text::{place, prose};
use super::{Store, use_store};
use crate::state::{Action, CompareAction, ScenarioAction, ShownRun};

/// A longer list starts collapsed.
const MAX_OPEN_DEPARTURES: usize = 2;

/// Says in one line how the run that is shown differs from the plain one, and leads back there.
#[component]
pub(super) fn Witness() -> Html {
    let store = use_store();
    let (Some(run), Some(analysis)) = (store.run(), &store.analysis) else {
        return Html::default();
    };
    let is_aside = store.baseline.is_some() && run.comparison.is_none() && !store.is_busy();
    let is_hint = run.finding().is_some() && analysis.lead().is_none();
    let is_told = !analysis.account.is_empty() && run.account.is_none();
    let has_plan = analysis.plain.plan().is_some();
    let back = match (is_aside, run.departures.is_empty()) {
        (true, _) => leave(&store, "Back to the comparison", || CompareAction::Show.into()),
        _ if run.comparison.is_some() => Html::default(),
        _ if is_told && has_plan => leave(&store, "Back to the plan", || Action::ShowPlainRun),
        _ if is_told => leave(&store, "Back to your run", || Action::ShowPlainRun),
        (_, false) => leave(&store, "Back to the plain run", || Action::ShowPlainRun),
        (_, true) => leave(&store, "Back to the run's headline", || Action::ShowPlainRun),
    };
    let is_default = run.finding().is_some_and(|it| !analysis.takes_an_override(it));
    let body = match (run.departures.is_empty(), is_aside, is_hint) {
        (false, ..) => departures(&store, run, is_default),
        (true, true, _) => html! { <p>{"This is not compared with the baseline."}</p> },
        _ if is_told && has_plan => {
            html! { <p>{"This is not the plan. It shows the finding in a first deploy."}</p> }
        }
        _ if is_told => {
            html! { <p>{"This run shows the finding, without the log or the retry."}</p> }
        }
        (true, _, true) => html! { <p>{"This run has a more serious problem than this hint."}</p> },
        _ => return Html::default(),
    };
    html! { <section class="witness" aria-label="What-if">{body}{back}</section> }
}

fn departures(store: &Store, run: &ShownRun, is_default: bool) -> Html {
    let clause = |it: &Remark| {
        let places = it.places.iter().map(|at| html! { <>{" "}{place(store, at)}</> });
        html! { <li>{prose(&it.text)}{for places}</li> }
    };
    let (lead, sequel) = match (run.comparison.is_some(), is_default) {
        (true, _) => ("Not the plain run.", " Like the baseline, it assumes"),
        (_, true) => ("This needs no override.", " The replay assumes"),
        (_, false) => ("Not the plain run.", " It assumes"),
    };
    let lead = html! { <><strong>{lead}</strong>{sequel}</> };
    let list = html! { <ul>{for run.departures.iter().map(clause)}</ul> };
    let keep = leave(store, "Keep as what-ifs", || ScenarioAction::Adopt.into());
    html! {
        if run.departures.len() <= MAX_OPEN_DEPARTURES {
            <div class="clauses">{lead}{" that "}{list}{" "}{keep}</div>
        } else {
            <details>
                <summary>{lead}{" "}{count(run.departures.len(), "thing")}</summary>
                {list}{keep}
            </details>
        }
    }
}

fn leave(store: &Store, label: &'static str, action: fn() -> Action) -> Html {
    html! { <button class="link" onclick={store.on_leave(action)}>{label}</button> }
}
