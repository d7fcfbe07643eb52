//! `--format svg` and `--format html`. Reports get shared, so values are replaced by stand-ins.

use std::collections::{BTreeMap, BTreeSet};

use flushline::check::{Config, Finding, Report};
use flushline::plan::Plan;
use flushline::report::{self, Format};
use flushline::share::link::LONG_LENGTH;
use flushline::share::{self, Deploy, Redactor, Scope, Shared, Site};
use flushline::{Error, Files, Scenario};

use flushline_report::{FindingsPage, Links, ReportModel};
use flushline_view::Setup;

use crate::sanitize::Syntax;
use crate::share::what_goes_out;
use crate::{output, site};

pub(crate) struct Reporter<'a> {
    files: &'a dyn Files,
    site: Option<Site>,
    redactor: Option<Redactor>,
    replaces_names: bool,
    all: bool,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(
        files: &'a dyn Files,
        config: &Config,
        redact: bool,
        replaces_names: bool,
        all: bool,
    ) -> Result<Self, Error> {
        let redactor = redact.then(|| Redactor::new(replaces_names));
        Ok(Self { files, site: site::configured(config)?, redactor, replaces_names, all })
    }

    pub(crate) fn print_run(
        mut self,
        mut request: report::Request,
        format: Format,
    ) -> Result<(), Error> {
        if let Some(redactor) = &mut self.redactor {
            redactor.read(self.files, &request.entry, &request.scenario, [])?;
        }
        let mut copy = share::Request::new(&request.entry, request.scenario.clone());
        copy.again = request.again;
        let link = self.site.is_some().then(|| self.share(copy).and_then(|it| self.link_to(&it)));
        request.link = link.and_then(|it| or_warn(it, "the report has no link"));
        request.all = self.all;
        self.print(&match &self.redactor {
            Some(redactor) => redactor.report(self.files, &request, format)?,
            None => report::write(self.files, &request, format)?,
        })
    }

    pub(crate) fn print_plan(
        mut self,
        deploy: Deploy<'_>,
        plan: &Plan,
        format: Format,
    ) -> Result<(), Error> {
        self.redactor.iter_mut().try_for_each(|redactor| deploy.teach(redactor))?;
        let shared = self.site.is_some().then(|| deploy.share(self.redactor.as_mut()));
        let link = shared.map(|shared| shared.and_then(|it| self.link_to(&it)));
        let link = link.and_then(|it| or_warn(it, "the report has no link"));
        self.print(&deploy.report(
            plan,
            self.redactor.as_ref(),
            link.as_deref(),
            self.all,
            format,
        )?)
    }

    /// `scenario` is the check's scenario, which each witness extends.
    pub(crate) fn print_findings(
        mut self,
        report: &Report,
        scenario: &Scenario,
    ) -> Result<(), Error> {
        let entries = report.findings.iter().map(|it| it.entry.as_str());
        let entries: BTreeSet<&str> = entries.filter(|it| !it.is_empty()).collect();
        let mut gaps = report.gaps.clone();
        if let Some(redactor) = &mut self.redactor {
            for entry in &entries {
                redactor.read(self.files, entry, scenario, &report.findings)?;
            }
            let places = report.findings.iter().map(|it| &it.at);
            redactor.read_places(self.files, places.chain(gaps.iter().map(|it| &it.at)));
        }
        let links = self.links(report, scenario);
        let mut page = FindingsPage::new(report, self.all);
        for (finding, link) in report.findings.iter().zip(&links) {
            let rule = self.site.as_ref().map(|site| site.rule_page(&finding.rule));
            let links = Links { playground: link.as_deref(), rule: rule.as_deref() };
            self.add(&mut page, finding, links)?;
        }
        if let Some(redactor) = &self.redactor {
            gaps = gaps.iter().map(|it| redactor.gap(it)).collect::<Result<_, _>>()?;
        }
        self.print(&page.finish(&gaps))
    }

    fn add(
        &self,
        page: &mut FindingsPage<'_>,
        finding: &Finding,
        links: Links<'_>,
    ) -> Result<(), Error> {
        let witness = Setup::of_witness(finding);
        let Some(redactor) = &self.redactor else {
            let replay = |setup: Setup| {
                let trace = flushline::trace(self.files, &setup.entry, &setup.scenario);
                trace.map(|trace| ReportModel::new(setup, trace, Some(finding)))
            };
            let witness = witness.map(replay).transpose()?;
            page.add(finding, witness.as_ref(), &|path| self.files.read(path).ok(), links);
            return Ok(());
        };
        let witness = witness.map(|Setup { entry, scenario }| {
            let mut request = report::Request::new(&entry, scenario);
            request.finding = Some(finding.clone());
            redactor.model(self.files, &request)
        });
        let (finding, witness) = (redactor.finding(finding)?, witness.transpose()?);
        page.add(&finding, witness.as_ref(), &|path| redactor.source(path), links);
        Ok(())
    }

    /// For each finding, a link to the whole run of its entry, or else to a copy that is cut down.
    fn links(&mut self, report: &Report, scenario: &Scenario) -> Vec<Option<String>> {
        let has_site = self.site.is_some();
        let mut copies: BTreeMap<&str, Option<Shared>> = BTreeMap::new();
        let mut link = |finding: &'_ Finding, entry| {
            let mut request = share::Request::new(entry, scenario.clone());
            let copy = copies.entry(entry).or_insert_with(|| self.share(request.clone()).ok());
            let whole = copy.as_mut().and_then(|copy| {
                copy.finding = Some(copy.counterpart_of(finding)?);
                self.link_to(copy).ok()
            });
            (request.finding, request.scope) = (Some(finding.clone()), Scope::Finding);
            let link =
                whole.map_or_else(|| self.share(request).and_then(|it| self.link_to(&it)), Ok);
            or_warn(link, &format!("{}: {} has no link", finding.at, finding.rule))
        };
        let has_link = |finding: &Finding| has_site && !finding.entry.is_empty();
        report.findings.iter().map(|it| has_link(it).then(|| link(it, &it.entry))?).collect()
    }

    fn share(&mut self, mut request: share::Request) -> Result<Shared, Error> {
        request.redact = self.redactor.is_some();
        match &mut self.redactor {
            Some(redactor) => redactor.share(self.files, &request),
            None => flushline::share(self.files, &request),
        }
    }

    fn link_to(&self, shared: &Shared) -> Result<String, Error> {
        let link =
            self.site.as_ref().zip(shared.link().fragment().ok()).map(|(site, it)| site.link(&it));
        link.filter(|it| it.len() <= LONG_LENGTH).ok_or_else(|| Error::new("it would be too long"))
    }

    fn print(&self, report: &str) -> Result<(), Error> {
        output::write_as(Syntax::Markup, report)?;
        output::tell("note", what_goes_out(self.redactor.is_some(), self.replaces_names));
        Ok(())
    }
}

/// Turns an error into a warning, because a report is still useful without its link.
fn or_warn(link: Result<String, Error>, lead: &str) -> Option<String> {
    link.inspect_err(|why| output::tell("warning", &format!("{lead}: {why}"))).ok()
}
