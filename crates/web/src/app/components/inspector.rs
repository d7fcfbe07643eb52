use yew::prelude::*;

use super::handler_list::HandlerList;
use super::pending_list::PendingList;
use super::step_details::StepDetails;
use super::story::Story;
use super::use_store;

#[component]
pub(super) fn Inspector() -> Html {
    let store = use_store();
    // On the step that settles a fate the chain of causes is the news, and elsewhere the step is.
    let selected = store.run().and_then(|run| run.stepper.selected()?.step());
    let at_story_end = store.story().is_some_and(|story| Some(story.end) == selected);
    html! {
        <aside class={classes!("inspector", at_story_end.then_some("story-first"))} aria-label="Inspector">
            <HandlerList />
            <StepDetails />
            <PendingList />
            <Story />
        </aside>
    }
}
