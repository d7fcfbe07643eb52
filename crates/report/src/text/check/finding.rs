//! One finding: what happens, where, why, what to do, and how to see it.

use std::collections::HashMap;
use std::sync::Arc;

use flushline_trace::{Finding, Location};
use flushline_view::excerpt::Lines;
use flushline_view::shell_command;

use super::snippet::Snippet;
use super::{CheckContext, Fixes, fix, style_of};
use crate::text::page::{Page, Style};

/// How many lines of a task are shown at the finding, and at each of its causes.
const OWN_LINES: usize = 8;
const CAUSE_LINES: usize = 4;

pub(super) fn write(
    page: &mut Page,
    number: usize,
    finding: &Finding,
    context: &CheckContext<'_>,
    files: &mut HashMap<Arc<str>, Lines>,
) {
    let shows_all = page.shows_all();
    let mut snippet = |at: &Location, limit| {
        let read = || Lines::of((context.source)(&at.file).unwrap_or_default());
        Snippet::new(
            files.entry(at.file.clone()).or_insert_with(read),
            at,
            if shows_all { usize::MAX } else { limit },
        )
    };
    let own = snippet(&finding.at, OWN_LINES);
    let causes: Vec<_> = finding.because.iter().map(|it| snippet(&it.at, CAUSE_LINES)).collect();
    let edits = finding.fix.iter().flat_map(|fix| &fix.edits);
    let edited = edits.map(|edit| edit.at.line + edit.removed + edit.lines.len() as u32);
    let highest = causes.iter().chain([&own]).map(Snippet::last_line).chain(edited).max();
    let gutter = highest.unwrap_or(1).to_string().len().max(2);

    let style = style_of(finding.severity);
    page.put(style, format!("{}[{}]", finding.severity, finding.rule)).plain(": ");
    page.put(Style::Bold, &finding.message).put(Style::Dim, format!("  #{number}")).end();
    own.write(page, gutter, Some(style));
    for (index, (cause, snippet)) in finding.because.iter().zip(&causes).enumerate() {
        label(page, Style::Bold, &format!("cause {}", index + 1)).ticked(&cause.text).end();
        match causes[..index].iter().chain([&own]).any(|shown| shown.shows(&cause.at)) {
            true => snippet.write_place(page, gutter),
            false => snippet.write(page, gutter, None),
        }
    }
    for note in &finding.also {
        label(page, Style::Bold, "also").ticked(&note.text).place(&note.at).end();
    }
    if !finding.advice.is_empty() {
        label(page, Style::Green, "help").ticked(&finding.advice).end();
    }
    if let Some(found) = &finding.fix {
        label(page, Style::Green, "fix").ticked(&found.title).end();
        if let Some(reason) = &found.needs_review {
            label(page, Style::Yellow, "needs review").ticked(reason).end();
        }
        // A fix that --fix has left for review is shown, so that it can be made by hand.
        if found.needs_review.is_some()
            || matches!(context.fixes, Fixes::Show | Fixes::Apply { show: true, .. })
        {
            fix::write(page, found, gutter, context);
        }
    }
    if let Some(site) = context.site {
        label(page, Style::Blue, "rule").plain(site.rule_page(&finding.rule)).end();
    }
    if finding.replay.is_empty() {
        return;
    }
    label(page, Style::Blue, "replay").plain(match finding.by_default {
        true if finding.scenario.givens.is_empty() => "it happens with the project's defaults",
        true => "it happens with the project's defaults, if the --given conditions are true",
        false => "it happens in this run, which overrides the project's defaults",
    });
    page.end();
    page.indent(gutter + 1)
        .plain(format!("flushline trace {}", shell_command(&finding.replay)))
        .end();
}

fn label<'p, 'o>(page: &'p mut Page<'o>, style: Style, word: &str) -> &'p mut Page<'o> {
    page.put(style, word).plain(": ")
}
