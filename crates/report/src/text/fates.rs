//! Each handler's fate. The worst come last, where a terminal leaves them in view.

use flushline_trace::ValueRead;

use super::page::{Page, Style};
use flushline_view::explain::values;
use flushline_view::{Ending, Lane, Timeline, Verdict};

pub(super) fn write(page: &mut Page, timeline: &Timeline) {
    let handler = timeline.trace().terms().handler;
    page.heading(&format!("{}S", handler.to_uppercase())).end();
    if timeline.lanes().len() == 0 {
        page.indent(2).plain(format!("No {handler} was notified.")).end();
    }
    for (_, lane) in timeline.lanes().rev() {
        for verdict in lane.verdicts().iter().rev() {
            write_verdict(page, timeline, lane, verdict);
            if !verdict.ending.has_run() {
                write_reasons(page, timeline, verdict);
            }
        }
    }
}

fn write_verdict(page: &mut Page, timeline: &Timeline, lane: &Lane, verdict: &Verdict) {
    let (style, symbol) = match verdict.ending {
        Ending::Ran | Ending::RanElsewhere => (Style::Green, "✓"),
        Ending::Pending => (Style::Yellow, "…"),
        Ending::Skipped => (Style::Plain, "⊘"),
        Ending::SkippedInherited => (Style::Red, "⊘"),
        Ending::Lost => (Style::Red, "✗"),
        Ending::Failed | Ending::Unmatched => (Style::Red, "!"),
    };
    let word = verdict.word();
    let doubt = if verdict.is_certain() { " " } else { "?" };
    let proviso = match (verdict.decided && !verdict.sent, lane.is_unanimous()) {
        (false, _) => String::new(),
        (true, true) => " whenever it is notified".to_owned(),
        (true, false) => {
            format!(" if step {} notifies it", timeline.step(verdict.example.sent).number)
        }
    };
    page.indent(2).put(style, format!("{symbol}{doubt} ")).put(Style::Bold, &lane.name).plain(": ");
    page.put(style, format!("{word}{}{proviso}", timeline.hosts.on(&verdict.hosts)));
    page.places(&lane.at).end();
}

fn write_reasons(page: &mut Page, timeline: &Timeline, verdict: &Verdict) {
    const INDENT: usize = 7;
    let path = &verdict.example;
    let notifier = timeline.step(path.sent);
    // A notification that aborts the run comes with no result of its task.
    let has_result = timeline.results(path.sent).next().is_some();
    let by = if has_result { format!(" by '{}'", notifier.title) } else { String::new() };
    page.indent(INDENT).plain(format!("Notified{by} at step {}.", notifier.number));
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
