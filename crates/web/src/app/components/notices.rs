use flushline_trace::{Error, Note};
use flushline_view::count;
use yew::prelude::*;

use super::log_report::about_log;
use super::paste_report::PasteReport;
use super::setback::problem;
use super::share::LinkNotices;
use super::text::{note, prose};
use super::{Store, use_store};
use crate::state::{Analysis, Folder, Mode, Progress, ShownRun};

/// A longer list of gaps starts collapsed.
const MAX_OPEN_GAPS: usize = 3;

/// What a reader must know before believing the timeline.
#[component]
pub(super) fn Notices() -> Html {
    let store = use_store();
    html! {
        <div class="notices">
            <LinkNotices />
            if let Folder::Refused(why) = &store.workspace.folder {
                <p class="notice bad" role="alert">{why}</p>
            }
            if let Some(change) = store.change_of_verdict() {
                <p class="notice lost" role="alert">
                    <strong>{"The answer has changed. "}</strong>{prose(&change)}
                </p>
            }
            {for store.analysis.iter().map(|analysis| about_check(&store, analysis))}
            {for store.run().map(|run| about_run(&store, run))}
            <div><PasteReport /></div>
        </div>
    }
}

fn about_check(store: &Store, analysis: &Analysis) -> Html {
    let alert = |lead: &'static str, error: &Error| {
        html! {
            <p class="notice bad" role="alert">
                <strong>{lead}</strong>
                {problem(store, error)}
            </p>
        }
    };
    html! {
        <>
            if analysis.progress == Progress::Checking && analysis.plain.plan().is_none() && store.run().and_then(ShownRun::finding).is_none() {
                <p class="notice notify">
                    <strong>{"Checking… "}</strong>
                    {"This is the plain run. What can go wrong in any run is still being worked out."}
                </p>
            }
            if analysis.progress == Progress::Done && analysis.unchecked().any(|gap| gap.hides_tasks) {
                <p class="notice lost">
                    <strong>{"Not fully checked. "}</strong>
                    {"The check could not follow parts of the project, so it may have missed faults."}
                </p>
            }
            {for analysis.account.log.iter().map(|log| about_log(store, log))}
            {for analysis.config_error.iter().map(|it| alert("The settings are not used: ", it))}
            {for analysis.failure.iter().map(|it| alert("Findings are incomplete: ", it))}
        </>
    }
}

fn about_run(store: &Store, run: &ShownRun) -> Html {
    let trace = run.timeline.trace();
    let note = |it: &Note| note(store, it);
    let is_headline = |abort: &Note| match run.finding() {
        Some(finding) => finding.at == abort.at,
        None => run.stepper.story().is_none() || run.plan().is_some(),
    };
    let abort = trace.error.as_ref().filter(|abort| !is_headline(abort));
    // The page has a question about these.
    let asked = if store.mode == Mode::Page { store.missing_handlers() } else { Vec::new() };
    let gaps: Vec<_> = trace.gaps.iter().filter(|gap| !asked.contains(gap)).collect();
    html! {
        <>
            if let Some(abort) = abort {
                <p class="notice bad"><strong>{"The run is aborted: "}</strong>{note(abort)}</p>
            }
            if let Some(because) = &trace.engine.because {
                <p class="notice">
                    <strong>{run.timeline.describe_release()}{": "}</strong>{note(because)}
                </p>
            }
            for warning in &trace.warnings {
                <p class="notice lost">{warning}</p>
            }
            if !gaps.is_empty() {
                <details class="notice lost" open={gaps.len() <= MAX_OPEN_GAPS}>
                    <summary>
                        <strong>{count(gaps.len(), "gap")}</strong>
                        {": what could not be simulated is missing from this run"}
                    </summary>
                    <ul aria-label="Gaps">
                        for gap in &gaps {
                            <li>{note(&gap.to_note())}</li>
                        }
                    </ul>
                </details>
            }
            if let Some(playbook) = &trace.generated {
                <details class="notice" aria-label="Generated playbook">
                    <summary>{"There is no playbook here, so this one was generated"}</summary>
                    <pre>{playbook.trim_end()}</pre>
                </details>
            }
        </>
    }
}
