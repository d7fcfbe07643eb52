//! A rule's manual page, and the list of all rules.

use flushline_source::bundle::Bundle;
use flushline_trace::Severity;
use itertools::Itertools;
use textwrap::WordSplitter::NoHyphenation;

use super::Options;
use super::check::style_of;
use super::page::{Page, Style};
use flushline_trace::Site;

const WIDTH: usize = 88;
const ARGUMENTS: &str = "args:";

pub struct RulePage<'a> {
    pub name: &'a str,
    pub levels: &'a [Severity],
    pub summary: &'a str,
    /// Paragraphs of Markdown.
    pub explanation: &'a str,
    pub failing: Example<'a>,
    pub fixed: Example<'a>,
}

pub struct Example<'a> {
    pub caption: String,
    /// The arguments of `flushline check`.
    pub arguments: &'a str,
    /// Each path with its text.
    pub files: Vec<(&'a str, &'a str)>,
}

impl<'a> Example<'a> {
    /// Reads a bundle whose preamble has the caption and an `args:` line.
    pub fn parse(text: &'a str) -> Self {
        let Bundle { preamble, files } =
            Bundle::parse(text).unwrap_or(Bundle { preamble: "", files: vec![("site.yml", text)] });
        let caption: Vec<&str> = preamble.lines().filter(|it| !it.starts_with(ARGUMENTS)).collect();
        let arguments = preamble.lines().find_map(|line| line.strip_prefix(ARGUMENTS));
        Self { caption: caption.join(" "), arguments: arguments.unwrap_or_default().trim(), files }
    }

    /// The command that checks the example, for a rule whose findings have these levels.
    pub fn command(&self, levels: &[Severity]) -> String {
        let level = if levels == [Severity::Hint] { " --level hint" } else { "" };
        format!("flushline check {}{level}", self.arguments)
    }

    /// The files that differ from `before`. Each line comes with whether it is new.
    pub fn changes_from(&self, before: Option<&Example<'_>>) -> Vec<(&str, Vec<(bool, &str)>)> {
        let known = before.map_or(&[][..], |it| &it.files);
        let changed = self.files.iter().filter(|file| !known.contains(file));
        let marked = changed.map(|&(path, text)| {
            let old = known.iter().find(|file| file.0 == path).map_or("", |file| file.1);
            let is_new = |line| before.is_some() && !old.lines().any(|it| it == line);
            (path, text.lines().map(|line| (is_new(line), line)).collect())
        });
        marked.collect()
    }
}

/// The ways to silence a rule, each as a purpose and the text to write.
pub fn ways_to_silence(rule: &str) -> [(&'static str, String); 2] {
    [
        ("To silence it on one task", format!("# flushline: ignore[{rule}]")),
        ("To turn it off, in flushline.yml", format!("rules: {{{rule}: off}}")),
    ]
}

pub fn render_rule(rule: &RulePage<'_>, site: Option<&Site>, options: &Options) -> String {
    let mut page = Page::new(options);
    write_title(&mut page, rule);
    write_markdown(&mut page, rule.summary);
    write_markdown(&mut page, rule.explanation);
    for (heading, example, before) in [
        ("FAILING EXAMPLE", &rule.failing, None),
        ("FIXED EXAMPLE", &rule.fixed, Some(&rule.failing)),
    ] {
        write_example(page.heading(heading), example, before);
        page.indent(4).plain(format!("$ {}", example.command(rule.levels))).end();
    }
    page.end();
    for (purpose, text) in ways_to_silence(rule.name) {
        page.plain(format!("{purpose}:  {text}")).end();
    }
    if let Some(site) = site {
        page.plain(format!("To step through the examples:  {}", site.rule_page(rule.name))).end();
    }
    page.finish()
}

pub fn render_rules(rules: &[RulePage<'_>], site: Option<&Site>, options: &Options) -> String {
    let mut page = Page::new(options);
    for rule in rules {
        write_title(&mut page, rule);
        wrap(rule.summary, WIDTH - 4).iter().for_each(|line| page.indent(4).plain(line).end());
    }
    page.end();
    page.plain("`flushline explain RULE` explains one, with examples.").end();
    if let Some(site) = site {
        page.plain(format!("Each has a page under {}", site.page("rules/"))).end();
    }
    page.finish()
}

fn write_title(page: &mut Page, rule: &RulePage<'_>) {
    page.put(Style::Bold, rule.name);
    for (index, level) in rule.levels.iter().enumerate() {
        let joint = match index {
            0 => " (",
            _ if index + 1 == rule.levels.len() => " or ",
            _ => ", ",
        };
        page.plain(joint).put(style_of(*level), level.to_string());
    }
    page.plain(")").end();
}

/// Prose is wrapped. Lists, tables and code keep their lines.
fn write_markdown(page: &mut Page, text: &str) {
    for paragraph in text.split("\n\n").filter(|it| !it.trim().is_empty()) {
        page.end();
        let paragraph = paragraph.trim_matches('\n');
        let is_laid_out = |line: &str| {
            ["    ", "- ", "* ", "|", "```", "1. "].iter().any(|it| line.starts_with(it))
        };
        match paragraph.lines().any(is_laid_out) {
            true => paragraph.lines().for_each(|line| page.plain(line).end()),
            false => wrap(paragraph, WIDTH).iter().for_each(|line| page.plain(line).end()),
        }
    }
}

fn write_example(page: &mut Page, example: &Example<'_>, before: Option<&Example<'_>>) {
    page.end();
    wrap(&example.caption, WIDTH).iter().for_each(|line| page.plain(line).end());
    page.end();
    let changes = example.changes_from(before);
    for (path, lines) in &changes {
        page.indent(4).put(Style::Dim, format!("-- {path} --")).end();
        for (is_new, line) in lines {
            match is_new {
                true => page.put(Style::Green, format!("  + {line}")).end(),
                false => page.indent(4).plain(line).end(),
            }
        }
    }
    if changes.len() < example.files.len() {
        page.indent(4).put(Style::Dim, "(the other files are as above)").end();
    }
    page.end();
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width).word_splitter(NoHyphenation).break_words(false);
    textwrap::fill(&text.split_whitespace().join(" "), options).lines().map(Into::into).collect()
}
