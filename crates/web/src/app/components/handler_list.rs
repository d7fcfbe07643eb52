use flushline_source::words::capitalized;
use flushline_view::{Lane, LaneId, Move};
use yew::prelude::*;

use super::{glyph, use_store};
use crate::state::Action;

/// Every handler that a task names, with its fate, worst first.
#[component]
pub(super) fn HandlerList() -> Html {
    let store = use_store();
    let Some(run) = store.run().filter(|run| run.timeline.lanes().len() > 0) else {
        return Html::default();
    };
    let timeline = &run.timeline;
    let focus = store.story().map(|story| story.lane);
    let card = |(id, lane): (LaneId, &Lane)| {
        let worst = lane.worst();
        html! {
            <li>
                <button
                    class={glyph::colour(worst.ending)}
                    aria-pressed={(focus == Some(id)).to_string()}
                    onclick={store.on(move |_| Action::Step(Move::Focus(id)))}
                >
                    {glyph::symbol(worst.ending, !worst.is_certain())}
                    <strong>{&*lane.name}</strong>
                    <span class="facts">{timeline.standing(Some(id)).words}</span>
                </button>
            </li>
        }
    };
    let faulty = timeline.lanes().filter(|(_, lane)| lane.worst().ending.is_fault()).count();
    let (notified, all) = (timeline.notified_lanes().count(), timeline.lanes().len());
    let tally = match faulty {
        0 if notified < all => format!("{notified} of {all} notified"),
        0 => format!("{all} notified"),
        _ => format!("{faulty} of {all} affected"),
    };
    let title = format!("{}s", capitalized(store.terms().handler));
    html! {
        <section class="handlers cards" aria-label={title.clone()}>
            <header class="pane-title">
                <h2>{title}</h2>
                <span>{tally}</span>
            </header>
            <ul>{for timeline.lanes().map(card)}</ul>
        </section>
    }
}
