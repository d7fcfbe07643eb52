//! A comparison as text.

mod caveats;
mod changes;
mod entry;

use super::Options;
use super::page::{Page, Style};
use crate::compare::{ChangeKind, Diff, HandlerDiff, Side};
use crate::count;
use crate::headline::describe_release;
use crate::hosts::{STAND_IN, list_names};
use entry::{AFTER, BEFORE};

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
        page.plain(STAND_IN).end();
    }
}

fn write_side(page: &mut Page, word: &str, side: &Side, other: &Side) {
    page.put(Style::Bold, format!("{word:8}")).plain(&side.entry).plain(" in ").plain(&side.label);
    page.plain(", on ").plain(describe_release(&side.engine)).end();
    let own_hosts: Vec<_> = side.hosts.iter().filter(|host| !other.hosts.contains(host)).collect();
    // The hosts that a stopped run did not come to are not gone.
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
        (0, 0, 0) => "No change: neither side notifies a handler.".to_owned(),
        (0, 0, _) => format!("No change in the fate or order of {all}."),
        (_, 0, _) => format!("{changed} of {all} changed."),
        _ => format!("{changed} of {all} changed, and {unreached} cannot be compared."),
    }
}

/// "No change" must not pass for a clean bill when a part of a run is missing.
fn write_verdict(page: &mut Page, diff: &Diff) {
    let who = |holds: fn(&Side) -> bool| match (holds(&diff.before), holds(&diff.after)) {
        (true, true) => Some("Each run"),
        (true, false) => Some("The run before"),
        (false, true) => Some("The run after"),
        (false, false) => None,
    };
    page.end();
    if let Some(who) = who(|side| side.error.is_some()) {
        page.put(Style::Red, format!("{who} is aborted. "));
    }
    if let Some(who) = who(|side| !side.failures.is_empty()) {
        page.put(Style::Red, format!("{who} has a failed host. "));
    }
    page.put(Style::Bold, verdict(diff));
    if let Some(who) = who(|side| !side.gaps.is_empty()) {
        page.put(Style::Yellow, format!(" {who} has gaps."));
    }
    page.end();
}
