//! Writes a run or a finding as a standalone file: SVG, HTML or Markdown.
//!
//! ```
//! use flushline::{Scenario, report};
//!
//! let files = flushline::unpack("[{copy: {src: a, dest: /etc/a}, notify: restart app}]")?;
//! let picture = report::svg(&files, &report::Request::new(".", Scenario::default()))?;
//! assert!(picture.starts_with("<svg"));
//! # Ok::<(), flushline::Error>(())
//! ```
//!
//! These functions show the files as they are. [`Redactor::report`](crate::Redactor::report)
//! draws the same report with stand-ins.

use flushline_check::Finding;
use flushline_plan::again::Retry;
use flushline_report::{self as report, Options, ReportModel, SecondRun};
use flushline_source::Files;
use flushline_trace::{Error, Scenario, Trace};
use flushline_view::{Setup, Texts};
use serde::{Deserialize, Serialize};

/// What a report is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    pub entry: String,
    pub scenario: Scenario,
    /// If set, its witness is run instead of `entry` and `scenario`.
    pub finding: Option<Finding>,
    /// The `http` or `https` address that opens the same in the playground.
    pub link: Option<String>,
    /// The project as one text, which Markdown shows in a collapsed section.
    pub bundle: Option<String>,
    /// Leave out no step, however large the run.
    pub all: bool,
    /// Shows the second run, as [`again`](flushline_plan::again::again()) simulates it. It is
    /// ignored if `finding` is set.
    #[serde(default)]
    pub again: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Svg,
    Html,
    Markdown,
}

/// The run that a report shows.
pub(crate) struct ReportedRun {
    pub(crate) setup: Setup,
    pub(crate) trace: Trace,
    /// If set, `trace` is the trace of the second run.
    pub(crate) retry: Option<SecondRun>,
}

impl ReportedRun {
    pub(crate) fn model(self, finding: Option<&Finding>) -> ReportModel {
        ReportModel::new(self.setup, self.trace, finding).with_second_run(self.retry)
    }
}

impl Request {
    /// A report of the whole run, which opens at its worst problem.
    pub fn new(entry: &str, scenario: Scenario) -> Self {
        let (finding, link, bundle) = Default::default();
        Self { entry: entry.to_owned(), scenario, finding, link, bundle, all: false, again: false }
    }

    pub(crate) fn run(&self, files: &dyn Files) -> Result<ReportedRun, Error> {
        let plain = || Setup { entry: self.entry.clone(), scenario: self.scenario.clone() };
        let setup = self.finding.as_ref().and_then(Setup::of_witness).unwrap_or_else(plain);
        if self.again && self.finding.is_none() {
            let Retry { scenario, trace, debts, verdict, .. } =
                flushline_plan::again::again(files, &setup.entry, &setup.scenario)?;
            let retry = Some(SecondRun { scenario, debts, verdict });
            return Ok(ReportedRun { setup, trace, retry });
        }
        let trace = flushline_check::trace(files, &setup.entry, &setup.scenario)?;
        Ok(ReportedRun { setup, trace, retry: None })
    }

    pub(crate) fn write(
        &self,
        model: &ReportModel,
        texts: Texts<'_>,
        format: Format,
    ) -> Result<String, Error> {
        let options = Options { link: checked(self.link.as_deref())?, all: self.all };
        Ok(draw(model, texts, self.bundle.as_deref(), &options, format))
    }
}

pub(crate) fn draw(
    model: &ReportModel,
    texts: Texts<'_>,
    bundle: Option<&str>,
    options: &Options<'_>,
    format: Format,
) -> String {
    match format {
        Format::Svg => report::svg(model, options).text,
        Format::Html => report::html(model, texts, options),
        Format::Markdown => report::markdown(model, bundle, options),
    }
}

pub(crate) fn checked(link: Option<&str>) -> Result<Option<&str>, Error> {
    let is_web = |link: &str| link.starts_with("https://") || link.starts_with("http://");
    match link {
        Some(link) if !is_web(link) => {
            Err(Error::new("a report's link must start with https:// or http://"))
        }
        link => Ok(link),
    }
}

/// The report in any of its formats.
pub fn write(files: &dyn Files, request: &Request, format: Format) -> Result<String, Error> {
    let model = request.run(files)?.model(request.finding.as_ref());
    request.write(&model, &|path| files.read(path).ok(), format)
}

/// A picture with no script and nothing to load, light and dark.
pub fn svg(files: &dyn Files, request: &Request) -> Result<String, Error> {
    write(files, request, Format::Svg)
}

/// One page that opens offline and can be stepped through.
pub fn html(files: &dyn Files, request: &Request) -> Result<String, Error> {
    write(files, request, Format::Html)
}

/// The headline, its causes, each handler's fate and the command, for an issue.
pub fn markdown(files: &dyn Files, request: &Request) -> Result<String, Error> {
    write(files, request, Format::Markdown)
}
