//! A rule's manual page, and the list of all rules.

use flushline_trace::Severity;

use super::Options;
use super::check::style_of;
use super::page::{Page, Style};

const WIDTH: usize = 88;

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
    /// What it shows.
    pub caption: String,
    /// Those of `flushline check`.
    pub arguments: &'a str,
    /// Each path with its text.
    pub files: Vec<(&'a str, &'a str)>,
}

pub fn render_rule(rule: &RulePage<'_>, options: &Options) -> String {
    let mut page = Page::new(options);
    page.put(Style::Bold, rule.name).plain(" (");
    write_levels(&mut page, rule.levels).plain(")").end();
    write_markdown(&mut page, rule.summary);
    write_markdown(&mut page, rule.explanation);
    write_example(&mut page, "FAILING EXAMPLE", &rule.failing, &[]);
    write_example(&mut page, "FIXED EXAMPLE", &rule.fixed, &rule.failing.files);
    let name = rule.name;
    page.end();
    page.plain(format!("To silence it on one task:  # flushline: ignore[{name}]")).end();
    page.plain(format!("To turn it off, in flushline.yml:  rules: {{{name}: off}}")).end();
    page.finish()
}

pub fn render_rules(rules: &[RulePage<'_>], options: &Options) -> String {
    let mut page = Page::new(options);
    for rule in rules {
        page.put(Style::Bold, rule.name).plain(" (");
        write_levels(&mut page, rule.levels).plain(")").end();
        wrap(rule.summary, WIDTH - 4).iter().for_each(|line| page.indent(4).plain(line).end());
    }
    page.end();
    page.plain("`flushline explain RULE` explains one, with examples.").end();
    page.finish()
}

fn write_levels<'p, 'o>(page: &'p mut Page<'o>, levels: &[Severity]) -> &'p mut Page<'o> {
    for (index, level) in levels.iter().enumerate() {
        let joint = match index {
            0 => "",
            _ if index + 1 == levels.len() => " or ",
            _ => ", ",
        };
        page.plain(joint).put(style_of(*level), level.to_string());
    }
    page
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

/// Of the files that `before` has too, only those that differ are shown, with their new lines marked.
fn write_example(page: &mut Page, heading: &str, example: &Example<'_>, before: &[(&str, &str)]) {
    page.heading(heading).end();
    wrap(&example.caption, WIDTH).iter().for_each(|line| page.plain(line).end());
    page.end();
    for (path, text) in example.files.iter().filter(|file| !before.contains(file)) {
        let old = before.iter().find(|file| file.0 == *path).map_or("", |file| file.1);
        page.indent(4).put(Style::Dim, format!("-- {path} --")).end();
        for line in text.lines() {
            match !before.is_empty() && !old.lines().any(|it| it == line) {
                true => page.put(Style::Green, format!("  + {line}")).end(),
                false => page.indent(4).plain(line).end(),
            }
        }
    }
    if example.files.iter().any(|file| before.contains(file)) {
        page.indent(4).put(Style::Dim, "(the other files are as above)").end();
    }
    page.end();
    page.indent(4).plain(format!("$ flushline check {}", example.arguments)).end();
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().chain(word.chars()).count() < width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
