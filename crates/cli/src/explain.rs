//! `flushline explain`: a rule's manual page, or the list of rules.

use flushline::Error;
use flushline::check::{Config, RULES, Rule};
use flushline_source::bundle::Bundle;
use flushline_view::text::{self, Example, RulePage};

use crate::output;

const ARGUMENTS: &str = "args:";

pub(crate) fn run(name: Option<&str>) -> Result<(), Error> {
    let options = output::options(false);
    output::write(&match name {
        Some(name) => text::render_rule(&page(Config::rule(name)?), &options),
        None => text::render_rules(&RULES.iter().map(|it| page(it)).collect::<Vec<_>>(), &options),
    })
}

fn page(rule: &Rule) -> RulePage<'_> {
    RulePage {
        name: rule.name,
        levels: rule.levels,
        summary: rule.summary,
        explanation: rule.explanation,
        failing: example(rule.failing),
        fixed: example(rule.fixed),
    }
}

fn example(text: &str) -> Example<'_> {
    let Bundle { preamble, files } =
        Bundle::parse(text).unwrap_or(Bundle { preamble: "", files: vec![("site.yml", text)] });
    let caption: Vec<&str> = preamble.lines().filter(|it| !it.starts_with(ARGUMENTS)).collect();
    let arguments = preamble.lines().find_map(|line| line.strip_prefix(ARGUMENTS));
    Example { caption: caption.join(" "), arguments: arguments.unwrap_or_default().trim(), files }
}
