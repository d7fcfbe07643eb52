//! A comparison as text.

mod caveats;
mod changes;
mod entry;

use super::Options;
use super::page::{Page, Style};
use entry::{AFTER, BEFORE};
use flushline_trace::Terms;
use flushline_view::compare::{ChangeKind, Diff, HandlerDiff, Side};
use flushline_view::count;
use flushline_view::headline::describe_release;
use flushline_view::hosts::list_names;

/// The two sides, each handler that changed, what is missing, and last of all the verdict.
pub fn render_diff(diff: &Diff, options: &Options) -> String {
    let mut page = Page::new(options);
    write_header(&mut page, diff);
    changes::write(&mut page, diff);
    caveats::write(&mut page, diff);
    write_verdict(&mut page, diff);
    page.finish()
}

fn write_header(page: &mut Page, diff: &Diff) {
    let (before, after) = (&diff.before, &diff.after);
    write_side(page, BEFORE, before, after);
    write_side(page, AFTER, after, before);
    if before.engine.version != after.engine.version && !before.engine.requested {
        let advice =
            "The releases differ too. Pin one with --ansible-version to compare only the files.";
        page.put(Style::Yellow, advice).end();
    }
    if before.stand_in && after.stand_in {
        page.plain(Terms::ANSIBLE.no_inventory).end();
    }
}

fn write_side(page: &mut Page, word: &str, side: &Side, other: &Side) {
    page.put(Style::Bold, format!("{word:8}")).plain(&side.entry).plain(" in ").plain(&side.label);
    page.plain(", on ").plain(describe_release(&side.engine)).end();
    let own_hosts: Vec<_> = side.hosts.iter().filter(|host| !other.hosts.contains(host)).collect();
    // A run that stopped early may simply not have reached those hosts.
    if !own_hosts.is_empty() && other.error.is_none() && other.failures.is_empty() {
        page.indent(8).plain("only on this side: ").plain(list_names(&own_hosts)).end();
    }
}

fn verdict(diff: &Diff) -> String {
    let is_compared =
        |it: &&HandlerDiff| it.changes.iter().any(|it| it.kind != ChangeKind::Unreached);
    let changed = diff.handlers.iter().filter(is_compared).count();
    let unreached = diff.handlers.len() - changed;
    let all = count(diff.handlers.len() + diff.unchanged, "notified handler");
    match (changed, unreached, diff.unchanged) {
        (0, 0, 0) if diff.complete => "No change: neither side notifies a handler.".to_owned(),
        (0, 0, _) if diff.complete => format!("No change in the fate or order of {all}."),
        (0, 0, 0) => "No handler could be compared.".to_owned(),
        (0, 0, _) => format!("Only {all} could be compared, with the same fate and order."),
        (_, 0, _) => format!("{changed} of {all} changed."),
        _ => format!("{changed} of {all} changed, and {unreached} cannot be compared."),
    }
}

/// Writes the verdict. Caveats come first, so that the line never looks like an all-clear.
fn write_verdict(page: &mut Page, diff: &Diff) {
    page.end();
    if !diff.complete {
        let clause = |predicate: &str, holds: fn(&Side) -> bool| {
            let subject = match (holds(&diff.before), holds(&diff.after)) {
                (true, true) => "each run",
                (true, false) => "the run before",
                (false, true) => "the run after",
                (false, false) => return None,
            };
            Some(format!("{subject} {predicate}"))
        };
        let clauses = [
            clause("is aborted", |side| side.error.is_some()),
            clause("has a failed host", |side| !side.failures.is_empty()),
            clause("has gaps", |side| !side.gaps.is_empty()),
            clause("has a condition that is too long to compare", |side| side.abridged),
            clause("reaches no host", |side| side.hosts.is_empty() && side.error.is_none()),
        ];
        let reasons = clauses.into_iter().flatten().collect::<Vec<_>>().join(", and ");
        page.put(Style::Red, format!("Incomplete comparison: {reasons}. "));
    }
    page.put(Style::Bold, verdict(diff)).end();
    if diff.files_differ {
        let advice = "The files differ, and diff takes every task to change. \
            To see what this edit restarts or leaves stale, run `flushline plan`.";
        page.put(Style::Yellow, advice).end();
    }
}
