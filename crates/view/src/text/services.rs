//! The services that the run leaves stale. It comes last, as it is what the reader came for.

use flushline_trace::units::StaleUnit;

use super::page::{Page, Style};
use crate::Timeline;
use crate::hosts::HostSet;

pub(super) fn write(page: &mut Page, timeline: &Timeline) {
    let trace = timeline.trace();
    if trace.events.iter().all(|event| event.units.is_empty()) {
        return;
    }
    page.heading("SERVICES").end();
    if trace.stale.is_empty() {
        page.indent(2).put(Style::Green, "✓  ").plain("No service is left stale.").end();
    }
    let mut groups: Vec<(&StaleUnit, HostSet)> = Vec::new();
    for stale in &trace.stale {
        let key = |it: &StaleUnit| {
            (
                it.unit.clone(),
                it.guard.clone(),
                timeline.step_of(Some(it.since)).map(|id| &timeline.step(id).at),
            )
        };
        let host = timeline.hosts.named(&stale.host);
        match groups.iter_mut().find(|group| key(group.0) == key(stale)) {
            Some(group) => group.1.extend(host),
            None => groups.push((stale, host.into_iter().collect())),
        }
    }
    let (certain, possible): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.0.guard.is_none());
    for (stale, hosts) in possible.into_iter().chain(certain) {
        let Some(since) = timeline.event(Some(stale.since)) else { continue };
        let mark = if stale.guard.is_some() || since.guard.is_some() { "!? " } else { "!  " };
        let verb = if stale.guard.is_some() { "may be" } else { "is" };
        let link = if since.guard.is_some() { " if step" } else { " by step" };
        let predicate = if since.guard.is_some() { " runs" } else { "" };
        let on = timeline.hosts.on(&hosts);
        page.indent(2).put(Style::Red, mark).put(Style::Bold, &stale.unit);
        page.put(Style::Red, format!(" {verb} left stale{on}"));
        page.plain(format!("{link} {}{predicate}: {}", since.step, since.name))
            .place(&since.at)
            .end();
        if let Some(guard) = &stale.guard {
            page.indent(7).plain("Only if `").code(guard).plain("`.").end();
        }
    }
}
