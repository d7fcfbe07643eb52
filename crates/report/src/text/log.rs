//! Reports whether a log agrees with its simulation.

use flushline_trace::{LogRemark, LogRemarkKind, LogReport};

use super::Options;
use super::page::{Page, Style};
use flushline_view::count;
use flushline_view::hosts::on_hosts;

/// The limit for each kind of remark, without `--all`.
const MAX_REMARKS: usize = 10;

const KINDS: [(LogRemarkKind, &str, Style); 4] = [
    (LogRemarkKind::Settles, "Conditions that the log settles", Style::Plain),
    (LogRemarkKind::Open, "Handlers that cannot be predicted", Style::Yellow),
    (LogRemarkKind::Unmatched, "Not matched, and so left out", Style::Yellow),
    (LogRemarkKind::Disagrees, "Where log and simulation disagree", Style::Red),
];

/// `file` is the log's name, and `hosts` is the number of hosts in the run.
pub fn render_log(report: &LogReport, file: &str, hosts: usize, options: &Options) -> String {
    let mut page = Page::new(options);
    let LogReport { first_line, last_line, results, matched, .. } = report;
    page.heading("LOG").plain(format!("  {file}, lines {first_line} to {last_line}")).end();
    for note in &report.notes {
        page.indent(2).plain(note).end();
    }
    for (kind, title, style) in KINDS {
        let remarks: Vec<&LogRemark> = report.of_kind(kind).collect();
        if remarks.is_empty() {
            continue;
        }
        page.indent(2).put(Style::Bold, title).end();
        let shown = if options.all { remarks.len() } else { remarks.len().min(MAX_REMARKS) };
        for remark in &remarks[..shown] {
            write_remark(&mut page, remark, style, file, hosts);
        }
        if shown < remarks.len() {
            let more = format!("{} more; --all lists them", remarks.len() - shown);
            page.indent(4).put(Style::Dim, more).end();
        }
    }
    let share = format!("{matched} of its {} matched", count(*results, "result"));
    match report.conflicts() {
        0 => page.indent(2).put(Style::Green, "✓  ").plain(format!("The log agrees with the simulation: {share}.")),
        conflicts => {
            let places = count(conflicts, "place");
            page.indent(2).put(Style::Red, format!("!  The log differs from the simulation in {places}"));
            page.plain(format!(": {share}.")).end();
            page.indent(5).plain("Above, task results are from the log; handlers are simulated. ");
            page.plain("Pass the run's own -i, -e, --tags and --ansible-version, on the files that it had.")
        }
    }
    .end();
    page.finish()
}

fn write_remark(page: &mut Page, remark: &LogRemark, style: Style, file: &str, hosts: usize) {
    page.indent(4).put(style, &remark.name).plain(on_hosts(&remark.hosts, hosts));
    page.place(&format!("{file}:{}", remark.log_line)).places(&remark.at).end();
    page.indent(6).abridged(&remark.text).end();
}
