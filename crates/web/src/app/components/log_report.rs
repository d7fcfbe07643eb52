//! Shows whether a pasted log agrees with its simulation.

use flushline_trace::{Error, LogRemark, LogRemarkKind, LogReport};
use flushline_view::{Move, count};
use yew::prelude::*;

use super::text::remark;
use super::{Store, use_store};
use crate::state::{Action, ShownRun};

/// Each kind of remark, with its title and whether it starts expanded.
const KINDS: [(LogRemarkKind, &str, bool); 4] = [
    (LogRemarkKind::Disagrees, "Disagreements", true),
    (LogRemarkKind::Unmatched, "Not matched, and so left out", true),
    (LogRemarkKind::Open, "Handlers that cannot be predicted", false),
    (LogRemarkKind::Settles, "Conditions that the log settles", false),
];
/// A longer list of handlers starts collapsed.
const MAX_OPEN_UNNOTIFIED: usize = 4;

#[component]
pub(super) fn LogDetails() -> Html {
    let store = use_store();
    let Some((run, account)) = store.run().and_then(|run| Some((run, run.account.as_ref()?)))
    else {
        return Html::default();
    };
    let Some(Ok(report)) = &account.log else { return Html::default() };
    let unnotified: Vec<_> = account.unnotified.iter().map(|it| remark(&store, it)).collect();
    let of_kind = |(kind, title, is_open)| {
        group(title, is_open, report.of_kind(kind).map(|it| log_remark(&store, run, it)).collect())
    };
    html! {
        <section class="account" aria-label="Your log">
            <header class="pane-title">
                <h2>{"Your log"}</h2>
                <span>{format!("{} of {} matched", report.matched, count(report.results, "result"))}</span>
            </header>
            for note in &report.notes {
                <p class="quiet">{note}</p>
            }
            {for KINDS.map(of_kind)}
            {group("Not notified", unnotified.len() <= MAX_OPEN_UNNOTIFIED, unnotified)}
        </section>
    }
}

fn group(title: &'static str, open: bool, items: Vec<Html>) -> Html {
    html! {
        if !items.is_empty() {
            <details {open}>
                <summary>{format!("{title} ({})", items.len())}</summary>
                <ul aria-label={title}>for item in items { <li>{item}</li> }</ul>
            </details>
        }
    }
}

fn log_remark(store: &Store, run: &ShownRun, said: &LogRemark) -> Html {
    let worded = run.timeline.log_remark(said);
    html! {
        <>
            {remark(store, &worded)}
            <p class="quiet">
                {format!("Line {} of the log", said.log_line)}
                // The step numbers belong to the first run, so a second run has no link.
                if let Some(step) = worded.step.filter(|_| run.retry().is_none()) {
                    {", "}
                    <button class="link" onclick={store.on(move |_| Action::Step(Move::To(step)))}>
                        {format!("step {}", run.timeline.step(step).number)}
                    </button>
                }
            </p>
        </>
    }
}

/// One line above the timeline, which says whether the simulation agrees with the log.
pub(super) fn about_log(store: &Store, log: &Result<LogReport, Error>) -> Html {
    let (colour, lead, rest) = match log.as_ref().map(LogReport::conflicts) {
        Ok(0) => ("good", "The log agrees with the simulation.".to_owned(), ""),
        Ok(conflicts) => (
            "bad",
            format!("The log differs from the simulation in {}.", count(conflicts, "place")),
            "Task results come from the log, and handlers are simulated. Check the files, the \
             inventory, the variables and the release.",
        ),
        Err(error) => ("bad", "The log is not used:".to_owned(), &*error.text),
    };
    html! {
        <p class={classes!("notice", colour)} role={log.is_err().then_some("alert")}>
            <strong>{lead}</strong>{" "}{rest}
            <button class="link" onclick={store.on(|_| Action::ShowLogDialog(true))}>{"Show the log"}</button>
        </p>
    }
}
