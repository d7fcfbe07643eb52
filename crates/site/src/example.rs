//! Runs a rule's example, and draws the picture that is shown until the live one has loaded.

use flushline::MemoryFiles;
use flushline::check::{Config, Finding, Request, Rule, Severity};
use flushline_report::text::Example;
use flushline_report::{Options, Picture, ReportModel, svg};
use flushline_view::{Setup, arguments};

use crate::Result;

pub(crate) struct RenderedExample {
    stem: &'static str,
    pub(crate) bundle: &'static str,
    pub(crate) example: Example<'static>,
    pub(crate) headline: String,
    pub(crate) picture: Picture,
}

impl RenderedExample {
    pub(crate) fn failing(rule: &Rule) -> Result<Self> {
        Self::new("failing", rule.failing, Some(rule.name))
    }

    pub(crate) fn fixed(rule: &Rule) -> Result<Self> {
        Self::new("fixed", rule.fixed, None)
    }

    /// Opens on the finding of the rule that is `broken`, or else on the plain run.
    fn new(stem: &'static str, bundle: &'static str, broken: Option<&str>) -> Result<Self> {
        let (example, files) = (Example::parse(bundle), flushline::unpack(bundle)?);
        let plain = arguments::parse(example.arguments)?;
        let finding = broken.map(|rule| finding_of(rule, &files, &plain)).transpose()?;
        let setup = finding.as_ref().and_then(Setup::of_witness).unwrap_or(plain);
        let trace = flushline::trace(&files, &setup.entry, &setup.scenario)?;
        let model = ReportModel::new(setup, trace, finding.as_ref());
        let (headline, picture) = (model.headline().title, svg(&model, &Options::default()));
        Ok(Self { stem, bundle, example, headline: headline.to_string(), picture })
    }

    pub(crate) fn file(&self, ending: &str) -> String {
        format!("{}.{ending}", self.stem)
    }
}

fn finding_of(rule: &str, files: &MemoryFiles, setup: &Setup) -> Result<Finding> {
    let mut request = Request::default();
    request.paths.push(setup.entry.clone());
    request.scenario = setup.scenario.clone();
    request.level = Severity::Hint;
    request.config = Config::load(files, &request.paths, None)?;
    let mut findings = flushline::check(files, &request)?.findings.into_iter();
    Ok(findings.find(|finding| finding.rule == rule).ok_or("the rule does not fire")?)
}
