//! The verdict on services. It comes last, where a terminal leaves it in view.

use flushline_trace::units::ServiceVerdict;

use super::page::{Page, Style};
use flushline_view::grid::StaleService;
use flushline_view::{Timeline, count};

/// Without `--all`, further doubts are only counted.
const MAX_DOUBTS: usize = 5;

pub(super) fn write(page: &mut Page, timeline: &Timeline) {
    let Some(summary) = timeline.services() else { return };
    page.heading("SERVICES").end();
    let caption = format!("{}.", summary.caption());
    match summary.verdict {
        ServiceVerdict::Stale => {}
        ServiceVerdict::Unproven => page.indent(2).put(Style::Yellow, "?  ").plain(caption).end(),
        _ => page.indent(2).put(Style::Green, "✓  ").plain(caption).end(),
    }
    let shown = if page.shows_all() { usize::MAX } else { MAX_DOUBTS };
    let bullet = if summary.stale.is_empty() { "     " } else { "?  " };
    for doubt in summary.doubts.iter().take(shown) {
        page.indent(2).put(Style::Yellow, bullet).prose(&doubt.text).places(&doubt.places).end();
    }
    if let Some(more) = summary.doubts.len().checked_sub(shown).filter(|more| *more > 0) {
        let text = format!("Use --all to see {}.", count(more, "more reason"));
        page.indent(2).put(Style::Yellow, bullet).put(Style::Dim, text).end();
    }
    // The worst come last, where a terminal leaves them in view.
    let (possible, certain): (Vec<_>, Vec<_>) = summary.stale.iter().partition(|it| it.undecided);
    for stale in possible.into_iter().chain(certain) {
        let mark = if stale.undecided { "!? " } else { "!  " };
        page.indent(2).put(Style::Red, mark).put(Style::Bold, &stale.unit);
        page.put(Style::Red, &stale.predicate);
        match &stale.cause {
            None => page.plain(StaleService::BY_EARLIER_RUN),
            Some(it) if it.may_not_run => {
                page.plain(format!(" if step {} runs: {}", it.number, it.name)).place(&it.at)
            }
            Some(it) => page.plain(format!(" by step {}: {}", it.number, it.name)).place(&it.at),
        }
        .end();
        stale.details.iter().for_each(|detail| page.indent(7).prose(detail).end());
    }
}
