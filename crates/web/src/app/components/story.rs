use flushline_view::{Move, Remark};
use yew::prelude::*;

use super::text::remark;
use super::use_store;
use super::values::values;
use crate::state::Action;

/// The numbered chain of causes behind the finding or the handler in focus.
#[component]
pub(super) fn Story() -> Html {
    let store = use_store();
    let Some(run) = store.run() else { return Html::default() };
    let handler = store.story().map(|story| &run.timeline.lane(story.lane).name);
    let Some(subject) = run.finding().map(|finding| &finding.name).or(handler) else {
        return Html::default();
    };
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
                {remark(&store, link)}
            </li>
        }
    };
    html! {
        <section class="story" aria-label="Why">
            <header class="pane-title">
                <h2>{"Why"}</h2>
                <span>{&**subject}</span>
            </header>
            <ol>{for (1..).zip(run.stepper.chain()).map(link)}</ol>
            {for store.story().map(|story| values(&store, &story.values))}
        </section>
    }
}
