//! A fix as a diff, with a line of context on each side of an edit.

use flushline_trace::{Edit, Fix};
use itertools::Itertools;

use super::CheckContext;
use super::snippet::{bar, write_place};
use crate::text::page::{Page, Style};

pub(super) fn write(page: &mut Page, fix: &Fix, gutter: usize, context: &CheckContext<'_>) {
    let edits = fix.edits.iter().sorted().dedup().collect_vec();
    for edits in edits.chunk_by(|one, other| one.at.file == other.at.file) {
        let text = (context.source)(&edits[0].at.file).unwrap_or_default();
        write_place(page, gutter, &edits[0].at);
        bar(page, gutter).end();
        write_file(page, &text.lines().collect::<Vec<_>>(), edits, gutter);
        bar(page, gutter).end();
    }
}

/// Removed lines have their old numbers, and all others their new ones.
fn write_file(page: &mut Page, lines: &[&str], edits: &[&Edit], gutter: usize) {
    let old = |number: i64| usize::try_from(number - 1).ok().and_then(|it| lines.get(it).copied());
    let row = |page: &mut Page, number: i64, sign: char, text: Option<&str>| {
        let Some(text) = text else { return };
        let style = match sign {
            '-' => Style::Red,
            '+' => Style::Green,
            _ => Style::Plain,
        };
        let sign_style = if style == Style::Plain { Style::Blue } else { style };
        page.put(Style::Blue, format!("{number:>gutter$} ")).put(sign_style, format!("{sign} "));
        page.put(style, text).end();
    };
    let (mut shift, mut shown) = (0, 0);
    for (index, edit) in edits.iter().enumerate() {
        let start = i64::from(edit.at.line);
        let end = start + i64::from(edit.removed);
        if index > 0 && start - 1 > shown + 1 {
            page.put(Style::Blue, "...").end();
        }
        row(page, start - 1 + shift, '|', old(start - 1).filter(|_| start - 1 > shown));
        (start..end).for_each(|number| row(page, number, '-', old(number)));
        (start + shift..).zip(&edit.lines).for_each(|(at, text)| row(page, at, '+', Some(text)));
        shift += edit.lines.len() as i64 - i64::from(edit.removed);
        shown = end - 1;
        if edits.get(index + 1).is_none_or(|next| i64::from(next.at.line) > end) {
            row(page, end + shift, '|', old(end));
            shown = end;
        }
    }
}
