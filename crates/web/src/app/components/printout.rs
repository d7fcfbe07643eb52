use flushline_trace::Status;
use yew::prelude::*;

use super::text::prose;
use super::use_store;
use crate::state::ShownRun;

/// What Ansible would print for the finding or the handler in focus.
#[component]
pub(super) fn Printout() -> Html {
    let store = use_store();
    // This is not needed if the user has given a log, or is comparing runs.
    let is_logged = |run: &ShownRun| run.account.as_ref().is_some_and(|it| !it.is_empty());
    let run = store.run().filter(|run| !is_logged(run) && run.comparison.is_none());
    let printout = run.map(|run| run.timeline.printout(&run.stepper));
    let Some(printout) = printout.filter(|it| !it.lines.is_empty()) else { return Html::default() };
    let is_skipped = printout.lines.iter().any(|line| line.0 == Some(Status::Skipped));
    html! {
        <section class="printout" aria-label="Look for this in your log">
            <header class="pane-title"><h2>{"Look for this in your log"}</h2></header>
            <pre>
                for (status, line) in &printout.lines {
                    <span class={status.map(Status::as_str)}>{line}{"\n"}</span>
                }
            </pre>
            if let Some(missing) = &printout.missing {
                <p>{prose(missing)}</p>
            }
            if is_skipped {
                <p class="quiet">{"Skips are hidden if "}<code>{"display_skipped_hosts"}</code>{" is off."}</p>
            }
        </section>
    }
}
