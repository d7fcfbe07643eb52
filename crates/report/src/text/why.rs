//! The answer of `flushline why`.

use flushline_trace::why::{Answer, Involvement};
use flushline_view::why::{self, Section};

use super::Options;
use super::check::write_gaps;
use super::page::{Page, Style};

/// A line names this many entries, and counts the rest.
const MAX_ENTRIES: usize = 3;

pub fn render_why(answer: &Answer, options: &Options) -> String {
    let mut page = Page::new(options);
    let (before, after) = why::summary(answer);
    page.plain(before).put(Style::Bold, &answer.subject).plain(after);
    if !answer.gaps.is_empty() {
        page.put(Style::Yellow, " The gaps below may hide more.");
    }
    page.end();
    for (section, steps) in why::sections(answer) {
        page.heading(&section.title().to_uppercase()).end();
        steps.into_iter().for_each(|step| write_step(&mut page, step, section));
    }
    if !answer.gaps.is_empty() {
        page.end();
        write_gaps(&mut page, &answer.gaps);
    }
    page.finish()
}

fn write_step(page: &mut Page, step: &Involvement, section: Section) {
    let (style, mark) = match section {
        Section::NotApplied => (Style::Red, "!"),
        Section::Unknown => (Style::Yellow, "?"),
        Section::Applied => (Style::Green, "✓"),
        Section::Actions => (Style::Blue, "↻"),
        Section::Unread | Section::Uses => (Style::Dim, "·"),
    };
    page.indent(2).put(style, mark).indent(2).put(Style::Bold, &step.name).place(&step.at).end();
    if let Some((text, sequel)) = why::sentence(&step.part) {
        page.indent(5).plain(text).places(sequel).end();
    }
    if let Some(at) = &step.set_at {
        page.indent(5).plain("The variable gets its value here:").place(at).end();
    }
    let shown = if page.shows_all() { step.entries.len() } else { MAX_ENTRIES };
    page.indent(5).plain(why::whereabouts(step, shown)).end();
    page.indent(5).put(Style::Dim, why::command(step)).end();
}
