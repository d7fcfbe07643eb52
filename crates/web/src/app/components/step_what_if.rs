use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_trace::{Formula, TaskOutcome};
use flushline_view::{Offers, StepId, Variable, WhatIf};
use web_sys::Element;
use yew::prelude::*;

use super::controls::focus;
use super::values::{flip, suppose};
use super::{Store, use_store};
use crate::state::ShownRun;

const OUTCOMES: [TaskOutcome; 4] =
    [TaskOutcome::Changed, TaskOutcome::Ok, TaskOutcome::Failed, TaskOutcome::Unreachable];

/// The what-ifs for the selected step: its outcome, and the values of its conditions.
#[component]
pub(super) fn StepWhatIf() -> Html {
    let store = use_store();
    let picked = use_state_eq(BTreeSet::new);
    // Hosts that were picked for one step must not decide a what-if about another.
    use_effect_with((store.project().key, store.run().and_then(ShownRun::selected_step)), {
        let picked = picked.setter();
        move |_| picked.set(BTreeSet::new())
    });
    let Some((run, step)) = store.run().and_then(|run| Some((run, run.selected_step()?))) else {
        return Html::default();
    };
    let offers = run.timeline.offers(step);
    if offers == Offers::default() {
        return Html::default();
    }
    let variable = |it: &Variable| {
        html! { <li><p class="assignment">{&it.name}</p>{flip(&store, it.clone())}</li> }
    };
    html! {
        <div class="suppose" role="group" aria-label="What if">
            if !offers.hosts.is_empty() {
                {outcomes(&store, run, step, &offers.hosts, &picked)}
            }
            if !offers.undecided.is_empty() {
                <ul class="values" aria-label="Undecided conditions">
                    {for offers.undecided.iter().map(|condition| undecided(&store, condition))}
                </ul>
            }
            if !offers.variables.is_empty() {
                <ul class="values" aria-label="Variables in its conditions">
                    {for offers.variables.iter().map(variable)}
                </ul>
            }
        </div>
    }
}

/// `w` in the timeline goes to the selected step's what-ifs.
pub(super) fn focus_what_ifs(key: KeyboardEvent) {
    let target = key.target_dyn_into::<Element>();
    let in_grid = target.is_some_and(|it| it.matches("[role=treegrid]").unwrap_or(false));
    if in_grid && key.key() == "w" && !(key.ctrl_key() || key.meta_key() || key.alt_key()) {
        focus(".step :is(.suppose, .values) :is(button:not(.place), summary)");
    }
}

fn outcomes(
    store: &Store,
    run: &ShownRun,
    step: StepId,
    hosts: &[Arc<str>],
    picked: &UseStateHandle<BTreeSet<Arc<str>>>,
) -> Html {
    let chosen: Vec<_> =
        hosts.iter().filter(|host| picked.contains(*host)).map(ToString::to_string).collect();
    let toggle = |label: &str, is_on: bool, next: BTreeSet<Arc<str>>| {
        let picked = picked.setter();
        let onclick = move |_| picked.set(next.clone());
        html! { <button class="host-toggle" aria-pressed={is_on.to_string()} {onclick}>{label}</button> }
    };
    let host = |host: &Arc<str>| {
        let toggled = &**picked ^ &BTreeSet::from([host.clone()]);
        toggle(host, picked.contains(host), toggled)
    };
    let outcome = |outcome| {
        let what_if = WhatIf::outcome(&run.timeline, step, chosen.clone(), outcome);
        let onclick = store.on(move |_| suppose(what_if.clone()));
        html! { <button {onclick}>{WhatIf::verb(outcome)}</button> }
    };
    html! {
        <>
            <h4>{if run.retry().is_some() { "What if, in the first run," } else { "What if" }}</h4>
            if run.timeline.trace().hosts.len() > 1 {
                <div class="choices host-toggles" role="group" aria-label="On which hosts">
                    <span>{"on"}</span>
                    {toggle("every host", chosen.is_empty(), BTreeSet::new())}
                    {for hosts.iter().map(host)}
                </div>
            }
            <div class="choices">
                <span>{"it"}</span>
                {for OUTCOMES.map(outcome)}
            </div>
        </>
    }
}

fn undecided(store: &Store, condition: &Formula) -> Html {
    let button = |holds: bool| {
        let what_if = WhatIf::deciding(condition, holds);
        let onclick = store.on(move |_| suppose(what_if.clone()));
        html! { <button {onclick}>{format!("What if {holds}?")}</button> }
    };
    html! {
        <li>
            <p class="assignment"><code>{condition.to_string()}</code></p>
            <div class="choices">{button(true)}{button(false)}</div>
        </li>
    }
}
