//! The lines of a task that are relevant to a finding, with their line numbers.

use std::collections::BTreeSet;

use flushline_source::indent;
use flushline_source::words::among;
use flushline_trace::Location;

use crate::text::page::{Page, Style};
use flushline_view::excerpt::Lines;

/// The keys that are kept when a task is too long to show whole.
const IMPORTANT_KEYS: [&str; 4] = ["notify", "listen", "when", "changed_when"];
/// Any other key is assumed to be the module, whose first line is kept too.
const ROUTINE_KEYS: &str = "args async become become_user check_mode delay delegate_to environment \
    failed_when ignore_errors loop loop_control name no_log poll register retries run_once tags \
    until vars";
const LINES_OF_A_KEY: usize = 3;

pub(super) struct Snippet {
    at: Location,
    /// Each line with its number, without the common indentation.
    lines: Vec<(u32, String)>,
    /// Whether `at` is a line inside the task, and not its first.
    points_inside: bool,
}

impl Snippet {
    /// About `limit` lines starting at `at`, under the first line of the enclosing task.
    pub(super) fn new(file: &Lines, at: &Location, limit: usize) -> Self {
        let line = |number: u32| file.get(number);
        let is_content = |number: &u32| {
            line(*number).map(str::trim).is_some_and(|it| !it.is_empty() && !it.starts_with('#'))
        };
        // A finding may be about a comment.
        let is_shown =
            |number: &u32| is_content(number) || (*number == at.line && line(*number).is_some());
        let own: Vec<u32> = file.extent(at.line).filter(is_shown).collect();
        let head = head_above(file, at.line);
        let mut chosen: BTreeSet<u32> = head.into_iter().collect();
        if own.len() <= limit {
            chosen.extend(own);
        } else {
            let depth = line(own[1]).map(indent);
            chosen.extend(own.iter().take(limit / 2));
            for number in own.into_iter().filter(|it| line(*it).map(indent) <= depth) {
                let kept = line(number).map_or(0, lines_worth_keeping);
                chosen.extend(file.extent(number).filter(is_content).take(kept));
            }
        }
        let margin = chosen.iter().filter_map(|it| line(*it)).map(indent).min().unwrap_or(0);
        let mut lines: Vec<(u32, String)> = Vec::new();
        for number in chosen {
            // A single skipped line is shown, because "..." would take the same room.
            let lone = lines.last().map(|last| last.0 + 1).filter(|next| next + 1 == number);
            let cut = |it| line(it).and_then(|it| it.get(margin.min(indent(it))..)).unwrap_or("");
            lines.extend(lone.into_iter().chain([number]).map(|it| (it, cut(it).to_owned())));
        }
        Self { at: at.clone(), lines, points_inside: head.is_some() }
    }

    pub(super) fn last_line(&self) -> u32 {
        self.lines.last().map_or(0, |line| line.0)
    }

    pub(super) fn shows(&self, at: &Location) -> bool {
        self.at.file == at.file && self.lines.iter().any(|line| line.0 == at.line)
    }

    pub(super) fn write_place(&self, page: &mut Page, gutter: usize) {
        write_place(page, gutter, &self.at);
    }

    /// The finding's own line is underlined in its colour.
    pub(super) fn write(&self, page: &mut Page, gutter: usize, own: Option<Style>) {
        self.write_place(page, gutter);
        let Some(first) = self.lines.first() else { return };
        bar(page, gutter).end();
        let mut next = first.0;
        for (number, text) in &self.lines {
            if std::mem::replace(&mut next, number + 1) != *number {
                page.put(Style::Blue, "...").end();
            }
            page.put(Style::Blue, format!("{number:>gutter$} | ")).source(Style::Plain, text).end();
            if *number == self.at.line && (own.is_some() || self.points_inside) {
                let words = text.trim_start_matches([' ', '-']);
                let marks = if own.is_some() { "^" } else { "-" }.repeat(page.source_width(text));
                let (start, style) = (text.len() - words.len(), own.unwrap_or(Style::Blue));
                let marks = marks.get(start..).unwrap_or_default();
                bar(page, gutter).indent(start + 1).put(style, marks).end();
            }
        }
        bar(page, gutter).end();
    }
}

/// How many lines to keep of the key that starts on this line.
fn lines_worth_keeping(line: &str) -> usize {
    let Some((key, _)) = line.trim().split_once(':') else { return 0 };
    let is_routine = among(key, ROUTINE_KEYS) || key.starts_with("with_");
    match IMPORTANT_KEYS.contains(&key) {
        true => LINES_OF_A_KEY,
        false => usize::from(!is_routine && !key.starts_with('-')),
    }
}

pub(super) fn write_place(page: &mut Page, gutter: usize, at: &Location) {
    page.indent(gutter).put(Style::Blue, "-->").plain(format!(" {at}")).end();
}

pub(super) fn bar<'p, 'o>(page: &'p mut Page<'o>, gutter: usize) -> &'p mut Page<'o> {
    page.indent(gutter + 1).put(Style::Blue, "|")
}

/// The first line of the task that contains `line`. `None` if `line` starts a task.
fn head_above(file: &Lines, line: u32) -> Option<u32> {
    let starts_a_task = |text: &str| {
        let first =
            text.trim_start().strip_prefix("- ").and_then(|it| it.split_whitespace().next());
        first.is_some_and(|word| word.ends_with(':') || word.starts_with('&'))
    };
    let own = file.get(line).filter(|it| !starts_a_task(it))?;
    let mut depth = indent(own);
    let outer = (1..line).rev().filter_map(|number| Some((number, file.get(number)?))).filter(
        |(_, text)| {
            let is_outer =
                indent(text) < depth && !matches!(text.trim().chars().next(), None | Some('#'));
            depth = if is_outer { indent(text) } else { depth };
            is_outer
        },
    );
    outer.filter(|it| starts_a_task(it.1)).map(|it| it.0).next()
}
