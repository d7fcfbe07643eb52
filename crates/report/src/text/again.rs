//! A second run, and what it leaves undone.

use flushline_trace::{Debt, DebtState, Trace};

use super::page::{Page, Style};
use super::{Options, fates, services, steps, write_caveats, write_header};
use flushline_view::Timeline;
use flushline_view::hosts::on_hosts;

/// Renders a second run. The verdict on services is left out if the debts already cover it.
pub fn render_again(trace: &Trace, debts: &[Debt], verdict: &str, options: &Options) -> String {
    let timeline = Timeline::new(trace.clone());
    let mut page = Page::new(options);
    page.put(Style::Bold, "A second run of ");
    write_header(&mut page, &timeline);
    steps::write(&mut page, &timeline, options.all);
    write_caveats(&mut page, trace);
    fates::write(&mut page, &timeline);
    let is_owed = |name: &str| debts.iter().any(|debt| debt.name == name);
    let has_more = trace.stale.iter().any(|it| !is_owed(&it.unit))
        || trace.services.doubts.iter().any(|it| !it.name.as_deref().is_some_and(is_owed));
    if has_more {
        services::write(&mut page, &timeline);
    }
    page.heading("AFTER BOTH RUNS").end();
    for debt in debts {
        let (style, mark) = match debt.state {
            DebtState::Paid => (Style::Green, "✓  "),
            DebtState::Undecided => (Style::Yellow, "!? "),
            DebtState::Remains => (Style::Red, "!  "),
        };
        page.indent(2).put(style, mark).put(Style::Bold, &debt.name);
        page.plain(on_hosts(&debt.hosts, trace.hosts.len())).plain(" ");
        page.abridged(&debt.text).place(&debt.since).end();
    }
    page.indent(2).put(Style::Bold, verdict).end();
    page.finish()
}
