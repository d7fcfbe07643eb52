//! `flushline explain`: a rule's manual page, or the list of rules.

use flushline::Error;
use flushline::check::{Config, RULES, Rule};
use flushline_report::text::{self, Example, RulePage};

use crate::disk::Disk;
use crate::{output, site};

pub(crate) fn run(name: Option<&str>, disk: Result<Disk, Error>) -> Result<(), Error> {
    let options = output::options(false);
    // Errors in the settings are ignored, because users need this list to fix a wrong rule name.
    let config = disk.and_then(|disk| Config::load(&disk, &[], None));
    let site = site::configured(&config.unwrap_or_default())?;
    let pages: Vec<_> = RULES.iter().map(|rule| page(rule)).collect();
    output::write_styled(&match name {
        Some(name) => text::render_rule(&page(Config::rule(name)?), site.as_ref(), &options),
        None => text::render_rules(&pages, site.as_ref(), &options),
    })
}

fn page(rule: &Rule) -> RulePage<'_> {
    RulePage {
        name: rule.name,
        levels: rule.levels,
        summary: rule.summary,
        explanation: rule.explanation,
        failing: Example::parse(rule.failing),
        fixed: Example::parse(rule.fixed),
    }
}
