//! A project that has come by a link, in an embed or from the gallery, and what it is to open on.

use std::rc::Rc;

use flushline_source::bundle::Bundle;
use flushline_source::{MemoryFiles, unwrapped};
use flushline_trace::{Error, Finding};
use flushline_view::arguments;
use flushline_view::link::{self, Link, Selection, Verdict};
use flushline_web::Choices;

use super::{Deployed, Kind, Project};

#[derive(Debug, Default)]
pub(crate) struct Arrival {
    /// What follows the `#`, if it has come by a link.
    pub fragment: Option<String>,
    pub verdict: Option<Verdict>,
    pub is_cut_down: bool,
    pub selection: Selection,
    /// An embed or an example can ask for the first finding of a rule.
    pub rule: Option<String>,
    pub(super) choices: Choices,
    pub(super) deployed: Option<Rc<Deployed>>,
}

impl Arrival {
    pub(crate) fn asks_for_a_finding(&self) -> bool {
        self.rule.is_some() || self.selection.finding.is_some()
    }

    pub(crate) fn finding<'a>(&self, findings: &'a [Finding]) -> Option<&'a Finding> {
        match &self.rule {
            Some(rule) => findings.iter().find(|it| it.rule == *rule),
            None => findings.get(self.selection.finding.as_ref()?.find(findings)?),
        }
    }
}

impl Project {
    pub(crate) fn from_link(address: &str, rule: Option<String>) -> Result<Self, link::Error> {
        let Link { files, setup, again, is_cut_down, deployed, verdict, selection } =
            Link::read(address)?;
        let fragment = address.split_once('#').map_or(address, |parts| parts.1).trim().to_owned();
        let project = Self::new(format!("Link: {}", setup.entry), Kind::Link, files);
        let mut choices = Choices { again, ..setup.into() };
        let deployed = deployed.map(|link::Deployed { files, entry, set }| {
            (choices.deployed_with, choices.set) = (entry, set);
            Deployed::of(files)
        });
        let (fragment, verdict) = (Some(fragment), Some(verdict));
        let arrival =
            Arrival { fragment, verdict, is_cut_down, selection, rule, choices, deployed };
        Ok(project.arriving(arrival))
    }

    /// The project for an embed's text, without its files, which a worker has yet to read.
    /// Without a `line` of arguments, the preamble's are used.
    pub(crate) fn for_text(
        text: &str,
        line: Option<&str>,
        rule: Option<String>,
    ) -> Result<Self, Error> {
        let bare = unwrapped(text);
        let own = || arguments::in_preamble(Bundle::parse(&bare)?.preamble);
        let setup = arguments::parse(line.or_else(own).unwrap_or_default());
        let setup = setup.map_err(|why| Error::new(format!("its arguments are wrong: {why}")))?;
        let project = Self::new("Embed".into(), Kind::Link, MemoryFiles::default());
        Ok(project.arriving(Arrival { rule, choices: setup.into(), ..Arrival::default() }))
    }

    /// Its arrival, as long as nothing has been changed since.
    pub(crate) fn as_arrived(&self) -> Option<&Rc<Arrival>> {
        let is_unedited = Rc::ptr_eq(&self.files, &self.original);
        let arrival = self.arrival.as_ref().filter(|it| is_unedited && it.choices == self.choices);
        arrival.filter(|it| self.has_same_deployed(it.deployed.as_ref()))
    }

    pub(crate) fn fragment(&self) -> Option<&String> {
        self.arrival.as_ref()?.fragment.as_ref()
    }

    pub(super) fn arriving(self, arrival: Arrival) -> Self {
        let (choices, deployed) = (arrival.choices.clone(), arrival.deployed.clone());
        Self { choices, deployed, arrival: Some(Rc::new(arrival)), ..self }
    }
}
