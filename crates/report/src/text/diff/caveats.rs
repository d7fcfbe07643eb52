//! What makes a comparison incomplete: gaps, warnings, failures and aborts.

use super::entry::{AFTER, BEFORE};
use crate::text::page::{Page, Style};
use crate::text::write_note;
use flushline_view::compare::{Change, ChangeKind, Diff, Failure};
use flushline_view::count;
use flushline_view::hosts::{list_names, on_hosts};

pub(super) fn write(page: &mut Page, diff: &Diff) {
    let (before, after) = (&diff.before, &diff.after);
    // A gap that has only moved down its file is the same gap.
    for (side, gaps) in by_side(&before.gaps, &after.gaps, |one, other| one.text == other.text) {
        let parts = count(gaps.len(), "part");
        page.heading(&format!("GAPS {side}"))
            .plain(format!("  {parts} could not be simulated"))
            .end();
        gaps.into_iter().for_each(|gap| write_note(page, Style::Yellow, &gap.to_note()));
    }
    for (side, warnings) in by_side(&before.warnings, &after.warnings, String::eq) {
        page.heading(&format!("WARNINGS {side}")).end();
        warnings.into_iter().for_each(|it| page.indent(2).put(Style::Yellow, it).end());
    }
    let is_same = |one: &Failure, other: &Failure| {
        (&one.step.name, &one.hosts) == (&other.step.name, &other.hosts)
    };
    for (side, failures) in by_side(&before.failures, &after.failures, is_same) {
        page.heading(&format!("FAILURES {side}")).end();
        for Failure { step, hosts, reason } in failures {
            let reason = reason.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            let text =
                format!("'{}' fails{}{reason}", step.name, on_hosts(hosts, diff.hosts().len()));
            write_note(page, Style::Red, &step.at.note(text));
        }
    }
    for (side, errors) in by_side(before.error.as_slice(), after.error.as_slice(), PartialEq::eq) {
        page.heading(&format!("ABORTED {side}")).end();
        errors.into_iter().for_each(|error| write_note(page, Style::Red, error));
    }
    write_unreached(page, diff, BEFORE, |change| change.before.is_none());
    write_unreached(page, diff, AFTER, |change| change.after.is_none());
}

/// The items of both sides and of each alone, under their headings. No group is empty.
fn by_side<'a, T>(
    before: &'a [T],
    after: &'a [T],
    same: impl Fn(&T, &T) -> bool,
) -> impl Iterator<Item = (&'static str, Vec<&'a T>)> {
    let is_in = |items: &[T], item: &T| items.iter().any(|other| same(item, other));
    let (both, new) = after.iter().partition(|item| is_in(before, item));
    let old: Vec<_> = before.iter().filter(|item| !is_in(after, item)).collect();
    let groups = [("on both sides", both), (BEFORE, old), (AFTER, new)];
    groups.into_iter().filter(|group| !group.1.is_empty())
}

fn write_unreached(page: &mut Page, diff: &Diff, side: &str, is_of_this_side: fn(&Change) -> bool) {
    let is_cut_off = |it: &Change| it.kind == ChangeKind::Unreached && is_of_this_side(it);
    let handlers = diff.handlers.iter().filter(|handler| handler.changes.iter().any(is_cut_off));
    let names: Vec<_> = handlers.map(|handler| &*handler.name).collect();
    if !names.is_empty() {
        page.heading(&format!("NOT REACHED {side}"))
            .plain("  the run ends before it notifies these")
            .end();
        page.indent(2).plain(list_names(&names)).end();
    }
}
