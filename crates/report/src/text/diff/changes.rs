//! The handlers that changed. Identical entries are merged.

use std::sync::Arc;

use super::entry::{AFTER, BEFORE, Entry, Line};
use crate::text::page::{Page, Style};
use flushline_view::compare::{ChangeKind, Diff, HandlerDiff, Landmark};
use flushline_view::hosts::on_hosts;

const INDENT: usize = 4;
const LABEL_WIDTH: usize = 8;

/// An entry with the hosts and the plays for which it holds.
#[derive(PartialEq)]
struct Paragraph<'a> {
    entry: Entry,
    hosts: &'a [Arc<str>],
    plays: Vec<&'a Landmark>,
    repeats: usize,
}

pub(super) fn write(page: &mut Page, diff: &Diff) {
    let mut groups: Vec<(Vec<&HandlerDiff>, Vec<Paragraph>)> = Vec::new();
    for handler in &diff.handlers {
        let paragraphs = paragraphs(handler);
        match groups.iter_mut().find(|group| group.1 == paragraphs) {
            _ if paragraphs.is_empty() => {}
            Some(group) => group.0.push(handler),
            None => groups.push((vec![handler], paragraphs)),
        }
    }
    let all_hosts = diff.hosts().len();
    for (handlers, paragraphs) in groups {
        page.end();
        for handler in handlers {
            page.put(Style::Bold, &handler.name).places(&handler.at).end();
        }
        for paragraph in paragraphs {
            write_paragraph(page, &paragraph, all_hosts);
        }
    }
}

/// A handler's changes. Unreached turns go to the caveats, so that they do not hide real changes.
fn paragraphs(handler: &HandlerDiff) -> Vec<Paragraph<'_>> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    for change in handler.changes.iter().filter(|change| change.kind != ChangeKind::Unreached) {
        let Some(turn) = change.after.as_ref().or(change.before.as_ref()) else { continue };
        let (entry, hosts) = (Entry::new(change), change.hosts.as_slice());
        match paragraphs.iter_mut().find(|known| known.entry == entry && known.hosts == hosts) {
            Some(known) => {
                known.repeats += 1;
                known.plays.push(&turn.play);
                known.plays.dedup();
            }
            None => {
                paragraphs.push(Paragraph { entry, hosts, plays: vec![&turn.play], repeats: 1 })
            }
        }
    }
    paragraphs
}

fn write_paragraph(page: &mut Page, paragraph: &Paragraph, all_hosts: usize) {
    let Paragraph { entry, hosts, plays, repeats } = paragraph;
    page.indent(2).put(entry.style, &entry.verdict).plain(on_hosts(hosts, all_hosts));
    if *repeats > plays.len() {
        page.plain(format!(", in {repeats} turns"));
    }
    page.end();
    let plays = plays.iter().map(|it| Line { text: (*it.name).into(), at: Some(it.at.clone()) });
    write_lines(page, "play", &plays.collect::<Vec<_>>());
    write_lines(page, BEFORE, &entry.before);
    write_lines(page, AFTER, &entry.after);
    write_lines(page, "both", &entry.both);
}

fn write_lines(page: &mut Page, label: &str, lines: &[Line]) {
    for (line, label) in lines.iter().zip(std::iter::once(label).chain(std::iter::repeat(""))) {
        page.indent(INDENT).put(Style::Dim, label).indent(LABEL_WIDTH - label.len());
        page.prose(&line.text).places(&line.at).end();
    }
}
