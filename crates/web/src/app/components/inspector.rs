use yew::prelude::*;

use super::finding_list::FindingList;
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
    let evidence = store.run().and_then(|run| run.stepper.evidence());
    let at_story_end = match evidence {
        Some(evidence) => evidence.step.is_none() || evidence.step == selected,
        None => store.story().is_some_and(|story| Some(story.end) == selected),
    };
    let class = classes!(
        "inspector",
        at_story_end.then_some("story-first"),
        (!store.findings().is_empty()).then_some("has-findings"),
    );
    html! {
        <aside {class} aria-label="Inspector">
            <FindingList />
            <HandlerList />
            <StepDetails />
            <PendingList />
            <Story />
        </aside>
    }
}
