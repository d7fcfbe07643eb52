use flushline_trace::{Coverage, Finding};
use flushline_view::{count, finding_title};
use yew::prelude::*;

use super::text::{note, prose};
use super::{Store, glyph, use_store};
use crate::state::{Action, Analysis, Progress, ShownRun};

/// Every finding, worst first, and how far the check has come.
#[component]
pub(super) fn FindingList() -> Html {
    let store = use_store();
    let Some(analysis) = &store.analysis else { return Html::default() };
    let shown = store.run().and_then(ShownRun::finding);
    let chosen = store.replay.as_ref().and_then(|replay| replay.finding.as_ref()).or(shown);
    let card = |(index, finding): (usize, &Finding)| {
        let onclick = store.on(move |_| {
            // In a single column the headline is far above this list.
            gloo::utils::document_element().set_scroll_top(0);
            Action::ChooseFinding(index)
        });
        let what_if = if analysis.takes_an_override(finding) { " · needs a what-if" } else { "" };
        html! {
            <li>
                <button
                    class={glyph::colour(finding.severity)}
                    title={format!("{}: {}", finding.at, finding.message)}
                    aria-pressed={(chosen == Some(finding)).to_string()}
                    {onclick}
                >
                    {glyph::symbol(finding.severity, false)}
                    <span class="message">{prose(&finding_title(finding))}</span>
                    <span class="facts">{format!("{} · {}{what_if}", finding.severity, finding.rule)}</span>
                </button>
            </li>
        }
    };
    let findings = store.findings();
    html! {
        <section class="findings cards" aria-label="Findings">
            <header class="pane-title">
                <h2>{"Findings"}</h2>
                <span>{tally(analysis)}</span>
            </header>
            if !findings.is_empty() {
                <ul>{for findings.iter().enumerate().map(card)}</ul>
            }
            {unchecked(&store, analysis)}
            if analysis.progress == Progress::Done && analysis.report.read.tasks > 0 {
                <p class="quiet reach">{reach(&store, analysis.report.read)}</p>
            }
        </section>
    }
}

fn tally(analysis: &Analysis) -> String {
    let (findings, read) = (&analysis.report.findings, analysis.report.read);
    let levels = findings.chunk_by(|one, next| one.severity == next.severity);
    let mut parts: Vec<_> = levels.map(|it| count(it.len(), &it[0].severity.to_string())).collect();
    if analysis.report.ignored > 0 {
        parts.push(format!("{} ignored", analysis.report.ignored));
    }
    match analysis.progress {
        Progress::Checking | Progress::SeekingHints => parts.push("checking…".into()),
        Progress::Failed => parts.push("not finished".into()),
        Progress::Done if parts.is_empty() && analysis.plain.steps().is_empty() => {
            parts.push("nothing could be checked".into());
        }
        Progress::Done if !analysis.is_fully_checked() => parts.push("not fully checked".into()),
        Progress::Done if parts.is_empty() && read.tasks_reached < read.tasks => {
            parts.push("none in what was reached".into());
        }
        Progress::Done if parts.is_empty() => parts.push("none".into()),
        Progress::Done => {}
    }
    parts.join(", ")
}

/// "The check reached 12 of 14 tasks (85%)."
fn reach(store: &Store, Coverage { tasks, tasks_reached, .. }: Coverage) -> String {
    let (all, percent) = (count(tasks, store.terms().task), 100 * tasks_reached / tasks);
    format!("The check reached {tasks_reached} of {all} ({percent}%).")
}

fn unchecked(store: &Store, analysis: &Analysis) -> Html {
    let gaps: Vec<_> = analysis.unchecked().collect();
    html! {
        if !gaps.is_empty() {
            <details>
                <summary>{count(gaps.len(), "part")}{" could not be checked"}</summary>
                for gap in gaps {
                    <p class="remark">{note(store, &gap.to_note())}</p>
                }
            </details>
        }
    }
}
