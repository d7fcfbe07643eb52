use web_sys::Element;
use yew::prelude::*;

use super::aftermath::{Aftermath, Premises, SecondRun};
use super::comparison::ComparisonDetails;
use super::explanations::Explanations;
use super::finding_list::FindingList;
use super::fix::Fix;
use super::handler_list::HandlerList;
use super::log_report::LogDetails;
use super::pending_list::PendingList;
use super::plan::PlanDetails;
use super::printout::Printout;
use super::step_details::StepDetails;
use super::story::Story;
use super::use_store;
use crate::state::{Folder, Progress, ShownRun, State};

#[component]
pub(super) fn Inspector() -> Html {
    let store = use_store();
    // The cause chain comes first on the step that settles the fate. Elsewhere, the step does.
    let selected = store.run().and_then(ShownRun::selected_step);
    let evidence = store.run().and_then(|run| run.stepper.evidence());
    let at_story_end = match evidence {
        Some(evidence) => evidence.step.is_none() || evidence.step == selected,
        None => store.story().is_some_and(|story| Some(story.end) == selected),
    };
    let node = use_node_ref();
    let has_account =
        store.run().and_then(|run| run.account.as_ref()).is_some_and(|it| !it.is_empty());
    // A plan's items are chosen in this pane, which must not move under the pointer.
    let story = store.story().filter(|_| store.plan().is_none());
    let handler = store.run().zip(story).map(|(run, it)| &run.timeline.lane(it.lane).name);
    let finding = evidence.map(|it| it.finding.message.clone());
    // The pane scrolls to the top when its subject changes.
    use_effect_with((finding, handler.cloned(), store.baseline.is_some(), has_account), {
        let node = node.clone();
        move |_| _ = node.cast::<Element>().map(|pane| pane.set_scroll_top(0))
    });
    let class = classes!(
        "inspector",
        at_story_end.then_some("story-first"),
        store.plan().map(|_| "has-plan"),
        (!store.findings().is_empty() || store.baseline.is_some()).then_some("has-findings"),
    );
    html! {
        <aside ref={node} {class} aria-label="Inspector">
            <ComparisonDetails />
            <PlanDetails />
            <SecondRun />
            <LogDetails />
            <FindingList />
            <HandlerList />
            <Premises />
            <StepDetails />
            <PendingList />
            <Story />
            <Fix />
            <Explanations />
            <Printout />
            <Aftermath />
            <p class="progress" role="status">{progress(&store)}</p>
        </aside>
    }
}

fn progress(state: &State) -> String {
    match (state.analysis.as_ref().map(|analysis| analysis.progress), state.run()) {
        _ if state.workspace.folder == Folder::Reading => "Reading the folder…".to_owned(),
        _ if state.is_busy() => "Analysing…".to_owned(),
        (Some(Progress::Checking), _) => "Checking…".to_owned(),
        (Some(Progress::SeekingHints), _) => "Checking for hints…".to_owned(),
        (_, Some(run)) => run.timeline.describe_hosts(),
        _ => String::new(),
    }
}
