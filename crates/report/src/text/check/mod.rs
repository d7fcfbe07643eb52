//! The report of a check, laid out as a compiler's.

mod finding;
mod fix;
mod gaps;
mod snippet;

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_trace::{Gap, Location, Report, Severity};
use serde::Serialize;

use super::Options;
use super::page::{Page, Style};
use flushline_trace::Site;
use flushline_view::count;
pub(super) use gaps::write as write_gaps;

/// The inputs for rendering a report, besides the report itself.
pub struct CheckContext<'a> {
    /// The text of a file, for excerpts.
    pub source: &'a dyn Fn(&str) -> Option<Arc<str>>,
    pub fixes: Fixes<'a>,
    /// With one, each finding links to its rule's page.
    pub site: Option<&'a Site>,
}

/// What the command line asked to do with fixes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixes<'a> {
    Nothing,
    Show,
    /// The report holds the findings that remain after these repairs.
    Apply {
        repairs: &'a [Repair],
        show: bool,
    },
}

/// The result of applying one fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Repair {
    pub rule: String,
    /// Where the finding was before any edit.
    #[serde(flatten)]
    pub at: Location,
    pub title: String,
    /// The files that it edits, which need not be the finding's.
    pub files: BTreeSet<Arc<str>>,
    /// Why the fix was not applied, or `None` if it was.
    pub left_because: Option<String>,
}

/// Renders the findings, the gaps and the summary.
pub fn render_check(report: &Report, context: &CheckContext<'_>, options: &Options) -> String {
    let mut page = Page::new(options);
    let mut files = Default::default();
    for (number, finding) in (1..).zip(&report.findings) {
        finding::write(&mut page, number, finding, context, &mut files);
        page.end();
    }
    if let Fixes::Apply { repairs: repairs @ [_, ..], .. } = context.fixes {
        repairs.iter().for_each(|repair| write_repair(&mut page, repair));
        page.end();
    }
    if !report.gaps.is_empty() {
        gaps::write(&mut page, &report.gaps);
        page.end();
    }
    write_summary(&mut page, report, context.fixes);
    page.finish()
}

fn write_repair(page: &mut Page, repair: &Repair) {
    let (style, word) = match repair.left_because {
        None => (Style::Green, "fixed"),
        Some(_) => (Style::Yellow, "not fixed"),
    };
    page.put(style, format!("{word}[{}]", repair.rule)).plain(": ").ticked(&repair.title);
    page.place(&repair.at).end();
    if repair.files.iter().ne([&repair.at.file]) {
        let files: Vec<&str> = repair.files.iter().map(|file| &**file).collect();
        page.indent(2).plain(format!("in {}", files.join(", "))).end();
    }
    if let Some(reason) = &repair.left_because {
        page.indent(2).plain(reason).end();
    }
}

/// The two summary sentences of a check, as plain text.
pub(crate) fn verdict_and_coverage(report: &Report) -> [String; 2] {
    [write_verdict, write_coverage].map(|write| {
        let options = Options::default();
        let mut page = Page::new(&options);
        write(&mut page, report);
        page.finish().trim_end().to_owned()
    })
}

fn write_coverage(page: &mut Page, report: &Report) {
    let read = report.read;
    let playbooks = match read.entries - read.sls_entries {
        1 => "1 playbook or role".to_owned(),
        number => format!("{number} playbooks and roles"),
    };
    let runs = count(read.sls_entries, "Salt run");
    let (entries, task, handler) = match read.sls_entries {
        0 => (playbooks, "task", "handler"),
        all if all == read.entries => (runs, "state", "reaction"),
        _ => (format!("{playbooks} and {runs}"), "task", "handler"),
    };
    let (files, tasks) = (count(read.files, "file"), count(read.tasks, task));
    let handlers = count(read.handlers, handler);
    page.plain(format!("Checked {entries}: {files}, {tasks}, {handlers}."));
    let (reached, all) = (read.tasks_reached, read.tasks + read.tasks_not_loaded);
    if let Some(percent) = (100 * reached).checked_div(all) {
        page.plain(format!(" The runs reached {reached} of {} ({percent}%)", count(all, task)));
        if read.tasks_not_loaded > 0 {
            page.plain(format!("; no run loads {} of them", read.tasks_not_loaded));
        }
        page.plain(".");
    }
    if read.entries_unchanged > 0 {
        page.plain(format!(" Left out {} that the edit does not reach.", read.entries_unchanged));
    }
}

fn write_verdict(page: &mut Page, report: &Report) {
    let tally = [Severity::Error, Severity::Warning, Severity::Hint].map(|level| {
        (level, report.findings.iter().filter(|finding| finding.severity == level).count())
    });
    let mut tally = tally.iter().filter(|it| it.1 > 0).peekable();
    match (tally.peek(), report.read.entries, report.gaps.len()) {
        (Some(_), ..) => page.plain("Found "),
        (None, 0, _) if !report.has_checked_nothing() => {
            page.put(Style::Green, "The edit reaches no playbook or role")
        }
        (None, 0, _) => page.put(Style::Red, "Nothing could be checked"),
        (None, ..) if report.is_incomplete() => {
            page.put(Style::Yellow, "No findings, but the check is incomplete")
        }
        (None, _, 0) if report.accepted_gaps.is_empty() => page.put(Style::Green, "No findings"),
        (None, ..) => page.put(Style::Green, "No findings in what could be read"),
    };
    while let Some(&(level, number)) = tally.next() {
        page.put(style_of(level), count(number, &level.to_string()));
        page.plain(if tally.peek().is_some() { ", " } else { "" });
    }
    page.plain(".");
    if report.ignored > 0 {
        page.plain(format!(" {} ignored by a comment.", count(report.ignored, "finding")));
    }
    if !report.accepted_gaps.is_empty() {
        page.plain(format!(" {} accepted.", count(report.accepted_gaps.len(), "gap")));
    }
}

fn write_summary(page: &mut Page, report: &Report, fixes: Fixes<'_>) {
    super::write_settings(page, &report.settings);
    write_coverage(page, report);
    page.end();
    write_verdict(page, report);
    let offered = || report.findings.iter().filter_map(|finding| finding.fix.as_ref());
    let for_review = offered().filter(|fix| fix.needs_review.is_some()).count();
    let fixable = offered().count() - for_review;
    page.plain(match fixes {
        Fixes::Apply { repairs, .. } => {
            let applied = repairs.iter().filter(|repair| repair.left_because.is_none()).count();
            format!(" Fixed {applied}.")
        }
        Fixes::Nothing => String::new(),
        Fixes::Show if report.findings.is_empty() => String::new(),
        Fixes::Show if fixable == 0 => " None has a fix that --fix could apply.".into(),
        Fixes::Show => format!(" --fix repairs {fixable}."),
    });
    let review = match for_review {
        0 => String::new(),
        1 => " 1 fix needs review, and is only shown.".into(),
        _ => format!(" {for_review} fixes need review, and are only shown."),
    };
    page.plain(review).end();
    if report.findings.is_empty()
        && report.read.entries > 0
        && report.gaps.iter().any(Gap::fails_check)
    {
        let advice = "To pass, supply what is missing, or accept the gaps with --write-baseline or \
                      with `accept-gaps` in flushline.yml.";
        page.put(Style::Dim, advice).end();
    }
    if let (Fixes::Nothing, Some(first)) = (fixes, report.findings.first()) {
        let more = format!("`flushline explain {}` says more", first.rule);
        page.put(Style::Dim, format!("{more}, and --show-fixes looks for fixes.")).end();
    }
}

pub(super) fn style_of(level: Severity) -> Style {
    match level {
        Severity::Error => Style::Red,
        Severity::Warning => Style::Yellow,
        Severity::Hint => Style::Blue,
    }
}
