use flushline_view::{Bar, Move, Pending};
use yew::prelude::*;

use super::timeline::bar_class;
use super::use_store;
use crate::state::Action;

/// The handlers that are waiting for a flush once the selected row is done.
#[component]
pub(super) fn PendingList() -> Html {
    let store = use_store();
    let Some(run) = store.run() else { return Html::default() };
    let Some(row) = run.stepper.selected() else { return Html::default() };
    let pending = run.stepper.view(&run.timeline).pending(row.stretch().last);
    let item = |&Pending { lane, bar, ref summary, since }: &Pending| {
        html! {
            <li>
                <span class={classes!("swatch", bar_class(bar))} />
                <p>
                    <strong>{&*run.timeline.lane(lane).name}</strong>
                    {format!(" {}{summary}, ", if bar == Bar::Certain { "is " } else { "" })}
                    <button class="link" onclick={store.on(move |_| Action::Step(Move::To(since)))}>
                        {format!("since step {}", run.timeline.step(since).number)}
                    </button>
                </p>
            </li>
        }
    };
    html! {
        <section class="pending" aria-label="Pending">
            <header class="pane-title">
                <h2>{"Pending"}</h2>
                <span>{if pending.is_empty() { "nothing after this step" } else { "after this step" }}</span>
            </header>
            if !pending.is_empty() {
                <ul>{for pending.iter().map(item)}</ul>
            }
        </section>
    }
}
