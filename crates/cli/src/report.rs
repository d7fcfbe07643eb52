//! `--format svg` and `--format html`. Reports travel, so they are drawn from a redacted copy.

use std::collections::{BTreeMap, BTreeSet};

use flushline::check::{Config, Finding, Report};
use flushline::share::link::{FindingMark, LONG_LENGTH};
use flushline::share::{self, Scope, Shared, Site, Warning};
use flushline::{Error, Files, Scenario, report};
use flushline_view::Setup;
use flushline_view::report::{Exhibit, FindingsPage, Links};
use flushline_view::text::one_line;

use crate::harmless::Syntax;
use crate::{output, site};

/// Of the lines that have the same warning, so that they do not bury the others.
const MAX_ALIKE: usize = 10;

pub(crate) type Writer = fn(&dyn Files, &report::Request) -> Result<String, Error>;

pub(crate) struct Reporter<'a> {
    files: &'a dyn Files,
    site: Option<Site>,
    redact: bool,
    all: bool,
    /// Several findings may bring the same warning.
    told: BTreeSet<String>,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(
        files: &'a dyn Files,
        config: &Config,
        redact: bool,
        all: bool,
    ) -> Result<Self, Error> {
        Ok(Self { files, site: site::configured(config)?, redact, all, told: BTreeSet::new() })
    }

    pub(crate) fn print_run(mut self, setup: &Setup, write: Writer) -> Result<(), Error> {
        let copy = self.copy(&setup.entry, &setup.scenario)?;
        let shown = copy.as_ref().filter(|_| self.redact);
        let mut request = match shown {
            Some(copy) => report::Request::new(&copy.entry, copy.scenario.clone()),
            None => report::Request::new(&setup.entry, setup.scenario.clone()),
        };
        request.all = self.all;
        request.link = copy.as_ref().and_then(|copy| self.link_to(copy));
        if self.site.is_some() && copy.is_some() && request.link.is_none() {
            self.warn("the run is too large for a link, so the report has none");
        }
        output::write_as(
            Syntax::Markup,
            &write(shown.map_or(self.files, |copy| &copy.files), &request)?,
        )
    }

    /// `scenario` is that of the check, to which each witness adds.
    pub(crate) fn print_findings(
        mut self,
        report: &Report,
        scenario: &Scenario,
    ) -> Result<(), Error> {
        let mut page = FindingsPage::new(report, self.all);
        let mut copies = BTreeMap::new();
        for finding in &report.findings {
            let entry = &finding.entry;
            if !entry.is_empty() && !copies.contains_key(entry) {
                copies.extend(self.copy(entry, scenario)?.map(|copy| (entry, copy)));
            }
            let siblings = report.findings.iter().filter(|it| it.entry == *entry);
            let mark = FindingMark::new(finding, &siblings.cloned().collect::<Vec<_>>());
            if let Some(copy) = copies.get_mut(entry) {
                copy.finding = mark.find(&copy.findings);
            }
            self.add(&mut page, finding, copies.get(entry), scenario)?;
        }
        // The reason may quote a value, so a redacted page has only the place.
        let (mut gaps, redact) = (report.gaps.clone(), self.redact);
        for gap in gaps.iter_mut().filter(|_| redact) {
            let reason = std::mem::take(&mut gap.text);
            if report.read.entries == 0 {
                self.warn(&format!("{}: {reason}", gap.at));
            }
        }
        output::write_as(Syntax::Markup, &page.finish(&gaps))
    }

    fn add(
        &mut self,
        page: &mut FindingsPage<'_>,
        finding: &Finding,
        copy: Option<&Shared>,
        scenario: &Scenario,
    ) -> Result<(), Error> {
        let twin = copy.and_then(|copy| Some((copy, copy.findings.get(copy.finding?)?)));
        let playground = twin.and_then(|(copy, _)| {
            self.link_to(copy).or_else(|| self.link_to_cut_down(finding, scenario))
        });
        let rule = self.site.as_ref().map(|site| site.rule_page(&finding.rule));
        let links = Links { playground: playground.as_deref(), rule: rule.as_deref() };
        let (files, finding): (&dyn Files, _) = match twin {
            _ if !self.redact => (self.files, finding),
            Some((copy, twin)) => (&copy.files, twin),
            None => {
                let (rule, at) = (&finding.rule, &finding.at);
                self.warn(&format!("{at}: {rule} has no redacted run, so only its place is told"));
                page.withhold(finding, links);
                return Ok(());
            }
        };
        let replay = |setup: Setup| {
            let trace = flushline::trace(files, &setup.entry, &setup.scenario);
            trace.map(|trace| Exhibit::new(setup, trace, Some(finding)))
        };
        let witness = Setup::of_witness(finding).map(replay).transpose()?;
        page.add(finding, witness.as_ref(), &|path| files.read(path).ok(), links);
        Ok(())
    }

    /// All that a run reads, if redaction or a link needs it.
    fn copy(&mut self, entry: &str, scenario: &Scenario) -> Result<Option<Shared>, Error> {
        let is_needed = self.redact || self.site.is_some();
        match is_needed.then(|| self.share(share::Request::new(entry, scenario.clone()))) {
            Some(Err(error)) if !self.redact => {
                self.warn(&format!("the report has no link: {error}"));
                Ok(None)
            }
            copy => copy.transpose(),
        }
    }

    fn share(&mut self, mut request: share::Request) -> Result<Shared, Error> {
        request.redact = self.redact;
        let shared = flushline::share(self.files, &request).map_err(|mut error| {
            if self.redact {
                error.text += " (or use --no-redact)";
            }
            error
        })?;
        let limit = if self.all { usize::MAX } else { MAX_ALIKE };
        let mut counts = BTreeMap::new();
        for Warning { at, text } in &shared.warnings {
            if *counts.entry(text).and_modify(|count| *count += 1).or_insert(1) <= limit {
                self.warn(&at.as_ref().map_or_else(|| text.clone(), |at| format!("{at}: {text}")));
            }
        }
        for (text, count) in counts.into_iter().filter(|it| it.1 > limit) {
            self.warn(&format!("and at {} more, which --all lists: {text}", count - limit));
        }
        Ok(shared)
    }

    /// Nothing without a site, or if the link would be too long to be of use.
    fn link_to(&self, shared: &Shared) -> Option<String> {
        let link = self.site.as_ref()?.link(&shared.link().fragment().ok()?);
        (link.len() <= LONG_LENGTH).then_some(link)
    }

    fn link_to_cut_down(&mut self, finding: &Finding, scenario: &Scenario) -> Option<String> {
        self.site.as_ref()?;
        let mut request = share::Request::new(&finding.entry, scenario.clone());
        (request.finding, request.scope) = (Some(finding.clone()), Scope::Finding);
        let link = self.share(request).ok().and_then(|shared| self.link_to(&shared));
        if link.is_none() {
            self.warn(&format!("{}: {} is too large for a link", finding.at, finding.rule));
        }
        link
    }

    fn warn(&mut self, text: &str) {
        if self.told.insert(text.to_owned()) {
            output::tell("warning", &one_line(text));
        }
    }
}
