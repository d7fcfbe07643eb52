use flushline_view::{Move, Remark};
use yew::prelude::*;

use super::text::remark;
use super::values::values;
use super::{Store, use_store};
use crate::state::Action;

/// The causes behind the finding or the handler in focus. An item of a plan shows its own.
#[component]
pub(super) fn Story() -> Html {
    let store = use_store();
    let Some(run) = store.run().filter(|run| run.stepper.item().is_none()) else {
        return Html::default();
    };
    let handler = store.story().map(|story| &run.timeline.lane(story.lane).name);
    let Some(subject) = run.finding().map(|finding| &finding.name).or(handler) else {
        return Html::default();
    };
    html! {
        <section class="story" aria-label="Why">
            <header class="pane-title">
                <h2>{"Why"}</h2>
                <span>{&**subject}</span>
            </header>
            {chain(&store)}
            {for store.story().map(|story| values(&store, &story.values))}
        </section>
    }
}

/// The numbered chain of causes behind whatever is in focus.
pub(super) fn chain(store: &Store) -> Html {
    let Some(run) = store.run() else { return Html::default() };
    let link = |(number, link): (usize, &Remark)| {
        html! {
            <li>
                if let Some(step) = link.step {
                    <button
                        class="badge"
                        aria-label={format!("{number}: go to step {}", run.timeline.step(step).number)}
                        onclick={store.on(move |_| Action::Step(Move::To(step)))}
                    >{number}</button>
                } else {
                    <span class="badge">{number}</span>
                }
                {remark(store, link)}
            </li>
        }
    };
    html! { <ol>{for (1..).zip(run.stepper.chain()).map(link)}</ol> }
}
