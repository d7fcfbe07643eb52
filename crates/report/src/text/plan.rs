//! A plan as text. The verdict comes last, where a terminal leaves it in view.

use std::collections::HashSet;

use flushline_source::Note;
use flushline_trace::plan::PlanVerdict;
use flushline_view::count;
use flushline_view::patch::Sign;
use flushline_view::plan::{ASSUMPTION, DiffLine, Item, Mark, Section, SectionKind};
use itertools::Itertools;

use super::Options;
use super::page::{Page, Style};
use crate::plan::{PlanReport, basis};

/// Without `--all`, the rest of a diff or of a section is only counted.
const MAX_DIFF_LINES: usize = 40;
const MAX_FILES: usize = 50;
const MAX_SERVICES: usize = 50;
const MAX_OTHER_ITEMS: usize = 8;
const MARGIN: usize = 7;

pub fn render_plan(report: &PlanReport<'_>, options: &Options) -> String {
    let mut page = Page::new(options);
    // The most important comes last, next to the verdict. One with no change needs no words.
    let is_told = |verdict| report.plans.len() == 1 || verdict != PlanVerdict::NoChange;
    let told = report.plans.iter().filter(|it| report.searched.is_none() || is_told(it.1.verdict));
    for (trace, summary) in told.sorted_by_key(|it| it.1.importance()) {
        page.put(Style::Bold, &trace.entry).plain(" against ").plain(report.against).end();
        page.put(Style::Dim, basis(trace)).end();
        let mut told = HashSet::new();
        summary.sections.iter().for_each(|section| write_section(&mut page, section, &mut told));
        if !trace.warnings.is_empty() {
            page.heading("WARNINGS").end();
            trace.warnings.iter().for_each(|it| page.indent(2).put(Style::Yellow, it).end());
        }
        page.end();
        if report.plans.len() > 1 {
            page.prose(&summary.headline).end();
            page.end();
        }
    }
    page.put(Style::Dim, ASSUMPTION).end();
    let (style, mark) = match report.plans.iter().map(|it| it.1.verdict).max() {
        Some(PlanVerdict::Fails) => (Style::Red, "✗  "),
        Some(PlanVerdict::Stale) => (Style::Red, "!  "),
        Some(PlanVerdict::Unproven) => (Style::Yellow, "?  "),
        _ => (Style::Green, "✓  "),
    };
    page.put(style, mark).prose(&report.verdict()).end();
    page.finish()
}

/// `told` has the links of chains that are printed already.
fn write_section<'a>(
    page: &mut Page,
    Section { kind, items }: &'a Section,
    told: &mut HashSet<&'a Note>,
) {
    page.heading(&kind.title().to_uppercase()).end();
    let limit = match kind {
        _ if page.shows_all() => usize::MAX,
        SectionKind::Failures | SectionKind::Services => MAX_SERVICES,
        SectionKind::Files => MAX_FILES,
        SectionKind::OtherChanges | SectionKind::EveryRun | SectionKind::Gaps => MAX_OTHER_ITEMS,
    };
    for item in items.iter().take(limit) {
        // A large project has many such items, and none of them is about the edit.
        let is_brief =
            *kind == SectionKind::EveryRun && item.condition.is_some() && !page.shows_all();
        write_title(page, item);
        if !is_brief {
            write_body(page, item, told);
        }
    }
    if items.len() > limit {
        page.indent(5)
            .put(Style::Dim, format!("Use --all to see {} more.", items.len() - limit))
            .end();
    }
}

fn write_title(page: &mut Page, item: &Item) {
    let style = match item.mark {
        Mark::Failure | Mark::Stale | Mark::Removed => Style::Red,
        Mark::Doubt | Mark::Changed => Style::Yellow,
        Mark::Restart | Mark::Start | Mark::Stop => Style::Blue,
        Mark::Created => Style::Green,
    };
    page.indent(2)
        .put(style, item.mark.symbol())
        .indent(2)
        .prose(&item.title)
        .places(&item.at)
        .end();
}

fn write_body<'a>(page: &mut Page, item: &'a Item, told: &mut HashSet<&'a Note>) {
    if let Some(condition) = &item.condition {
        page.indent(MARGIN).plain("if ").code(condition).end();
    }
    // A file's chain is mostly that of its service, so only its ends are printed again.
    let is_file = matches!(item.mark, Mark::Created | Mark::Changed | Mark::Removed);
    for (index, note) in item.because.iter().enumerate() {
        let is_end = index == 0 || index + 1 == item.because.len();
        if told.insert(note) || is_end || !is_file || page.shows_all() {
            page.indent(MARGIN).abridged(&note.text).place(&note.at).end();
        }
    }
    item.details.iter().for_each(|detail| page.indent(MARGIN).prose(detail).end());
    let limit = if page.shows_all() { usize::MAX } else { MAX_DIFF_LINES };
    for line in item.diff.iter().take(limit) {
        let style = match line {
            DiffLine::Line(Sign::Added, _) => Style::Green,
            DiffLine::Line(Sign::Removed, _) => Style::Red,
            _ => Style::Dim,
        };
        // A tab would look like the space that it may replace.
        page.indent(MARGIN).put(style, line.unified().replace('\t', "\\t")).end();
    }
    if item.diff.len() > limit {
        let rest = count(item.diff.len() - limit, "more line");
        page.indent(MARGIN).put(Style::Dim, format!("Use --all to see {rest}.")).end();
    }
}
