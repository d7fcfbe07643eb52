//! Each handler's fate. Those that ran come first, in the order in which they ran. The worst come
//! last, where a terminal leaves them in view.

use flushline_trace::{Terms, ValueRead};

use super::page::{Page, Style};
use flushline_view::explain::values;
use flushline_view::{Ending, Lane, Timeline, Verdict, count};

const INDENT: usize = 7;

pub(super) fn write(page: &mut Page, timeline: &Timeline) {
    let Terms { handler, notified, .. } = timeline.trace().terms();
    page.heading(&format!("{}S", handler.to_uppercase())).end();
    if timeline.notified_lanes().next().is_none() {
        page.indent(2).plain(format!("No {handler} was {notified}.")).end();
    }
    let all = timeline.unnotified_lanes();
    let shown = if page.shows_all() { all.clone() } else { timeline.notable_unnotified_lanes() };
    let mut lanes: Vec<_> = timeline.lanes().rev().collect();
    // Handlers that ran come in their order, then those not notified. The worst fault comes last.
    lanes.sort_by_key(|(_, lane)| {
        let defined_at = lane.at.as_ref().filter(|_| lane.worst().ending == Ending::NotNotified);
        (lane.first_run().is_none(), lane.first_run(), defined_at.is_none(), defined_at)
    });
    for (id, lane) in lanes {
        let is_shown = |it: &&Verdict| it.ending != Ending::NotNotified || shown.contains(&id);
        for verdict in lane.verdicts().iter().rev().filter(is_shown) {
            write_verdict(page, timeline, lane, verdict);
            if verdict.ending == Ending::NotNotified {
                for why in timeline.why_not_notified(verdict) {
                    page.indent(INDENT).prose(&why.text).places(&why.places).end();
                }
            } else if !verdict.ending.has_run() {
                write_reasons(page, timeline, verdict);
            }
        }
    }
    if let more @ 1.. = all.len() - shown.len() {
        let text = format!(
            "Use --all to see {}, also not {notified}.",
            count(more, &format!("more {handler}"))
        );
        page.indent(2).put(Style::Dim, text).end();
    }
    let explanations = timeline.explanations();
    if !explanations.is_empty() {
        page.heading("WHY").end();
    }
    for remark in explanations {
        page.indent(2).prose(&remark.text).places(&remark.places).end();
    }
}

fn write_verdict(page: &mut Page, timeline: &Timeline, lane: &Lane, verdict: &Verdict) {
    let (style, symbol) = match verdict.ending {
        Ending::Ran | Ending::RanElsewhere => (Style::Green, "✓"),
        Ending::NotNotified => (Style::Plain, "–"),
        Ending::Pending => (Style::Yellow, "…"),
        Ending::Skipped => (Style::Plain, "⊘"),
        Ending::SkippedInherited => (Style::Red, "⊘"),
        Ending::Lost => (Style::Red, "✗"),
        Ending::Failed | Ending::Unmatched => (Style::Red, "!"),
    };
    let (word, Terms { notified, notifies, .. }) =
        (timeline.word_for(verdict), timeline.trace().terms());
    let doubt = if verdict.is_certain() { " " } else { "?" };
    let proviso = match (verdict.decided && !verdict.sent, lane.is_unanimous()) {
        (false, _) => String::new(),
        (true, true) => format!(" whenever it is {notified}"),
        (true, false) => {
            format!(" if step {} {notifies} it", timeline.step(verdict.example.sent).number)
        }
    };
    page.indent(2).put(style, format!("{symbol}{doubt} ")).put(Style::Bold, &lane.name).plain(": ");
    page.put(style, format!("{word}{}{proviso}", timeline.hosts.on(&verdict.hosts)));
    if let Some(delegation) = timeline.delegation_in(lane, verdict) {
        page.plain(format!(" ({delegation})"));
    }
    page.places(&lane.at).end();
}

fn write_reasons(page: &mut Page, timeline: &Timeline, verdict: &Verdict) {
    let path = &verdict.example;
    let notifier = timeline.step(path.sent);
    // A notification that aborts the run comes with no result of its task.
    let has_result = timeline.results(path.sent).next().is_some();
    let by = if has_result { format!(" by '{}'", notifier.title) } else { String::new() };
    let text = match timeline.event(Some(path.notify)).and_then(|it| it.requisite.as_ref()) {
        Some(requisite) => {
            format!("Triggered{by} through `{requisite}` at step {}.", notifier.number)
        }
        None => format!("Notified{by} at step {}.", notifier.number),
    };
    page.indent(INDENT).plain(text);
    page.place(&notifier.at).end();
    if let Some(guard) = path.only_if.as_ref().filter(|_| !verdict.decided) {
        page.indent(INDENT).plain("Only if `").code(guard).plain("`.").end();
    }
    let Some(result) = timeline.event(path.result) else { return };
    for remark in timeline.reasons(result, verdict.decided) {
        page.indent(INDENT).prose(&remark.text).places(&remark.places).end();
    }
    for ValueRead { name, value, from, at } in values(result) {
        page.indent(INDENT).code(&format!("{name} = {value}"));
        if !from.is_empty() {
            page.plain(format!(", from {from}"));
        }
        page.places(at).end();
    }
}
