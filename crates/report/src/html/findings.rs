//! The page of a check: a list of its findings, and each with the run that shows it.

use flushline_trace::{Finding, Gap, Report};

use super::run::{RunSection, headline};
use super::text::{caption, gaps, glyph, place, prose, remark, span};
use super::{Links, MAX_ROWS, banner, document};
use crate::ReportModel;
use crate::markup::{Element, tag};
use crate::symbols::Symbols;
use crate::text::verdict_and_coverage;
use flushline_view::prose::{marked_up, prose};
use flushline_view::{Headline, Remark, Texts, Tone, finding_title};

/// The number of rows for all findings together.
const MAX_ROWS_OF_ALL: usize = 1200;
const MIN_ROWS: usize = 24;

/// The page is built one finding at a time, because all witnesses may not fit in memory.
pub struct FindingsPage<'a> {
    /// Only its counts are shown.
    report: &'a Report,
    /// How many rows each run may have.
    limit: usize,
    symbols: Symbols,
    list: Vec<Element>,
    runs: Vec<Element>,
}

impl<'a> FindingsPage<'a> {
    /// With `all`, no step is left out.
    pub fn new(report: &'a Report, all: bool) -> Self {
        let share = (MAX_ROWS_OF_ALL / report.findings.len().max(1)).clamp(MIN_ROWS, MAX_ROWS);
        let limit = if all { usize::MAX } else { share };
        Self { report, limit, symbols: Symbols::default(), list: Vec::new(), runs: Vec::new() }
    }

    /// Adds a finding, with its witness if it has one. `texts` gives the excerpts.
    pub fn add(
        &mut self,
        finding: &Finding,
        witness: Option<&ReportModel>,
        texts: Texts<'_>,
        links: Links<'_>,
    ) {
        let number = self.runs.len() + 1;
        let (id, symbols, limit) = (&format!("finding-{number}"), &self.symbols, self.limit);
        self.runs.push(match witness {
            Some(model) => RunSection { model, texts, symbols, id, limit, links }.write(),
            None => self.without_a_run(id, finding, links),
        });
        let about = span("rule", format!("#{number} {}: {}", finding.severity, finding.rule));
        let words = tag("span").child(prose(tag("span"), &finding_title(finding)));
        let link = tag("a").attr("href", format!("#{id}"));
        let link = link.child(glyph(symbols, finding.severity, false));
        self.list.push(tag("li").child(link.child(words.child(about).child(place(&finding.at)))));
    }

    /// `unread` are the report's gaps, masked if the findings are.
    pub fn finish(self, unread: &[Gap]) -> String {
        let [verdict, coverage] = verdict_and_coverage(self.report);
        let summary = tag("header").child(tag("h2").text(&verdict)).child(tag("p").text(coverage));
        let summary = summary.children(gaps(unread));
        let list = tag("nav").class("findings").attr("aria-label", "Findings");
        let list = list.child(summary).child(tag("ol").lines(self.list));
        let main = tag("main").lines([list]).lines(self.runs);
        document(verdict.trim_end_matches('.'), &self.symbols, [banner("check"), main])
    }

    fn without_a_run(&self, id: &str, finding: &Finding, links: Links<'_>) -> Element {
        let words = |text: &str| marked_up(text, &finding.name);
        let advice = || prose!["To fix it: ", words(&finding.advice), "."];
        let answer = Headline {
            tone: Tone::Finding(finding.severity),
            undecided: false,
            title: finding_title(finding),
            detail: (!finding.advice.is_empty()).then(advice).into(),
            at: Some(finding.at.clone()),
        };
        let verdict = format!("{}: {}", finding.severity, finding.rule);
        let causes = finding.because.iter().map(|it| Remark::new(words(&it.text)).at(&it.at));
        let why = tag("section").class("why").child(caption("Why"));
        let why = why.children(causes.map(|it| remark(&it)));
        let run = tag("article").class("run").attr("id", id);
        let run = run.child(headline(&self.symbols, &answer, Some(verdict), None, links));
        run.children((!finding.because.is_empty()).then_some(why))
    }
}
