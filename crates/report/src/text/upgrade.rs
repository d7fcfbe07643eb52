//! The report of an upgrade of Ansible, with one entry for each cause.

use flushline_view::compare::{Upgrade, UpgradeCause};
use flushline_view::hosts::list_names;
use flushline_view::{count, shell_command};

use super::Options;
use super::page::{Page, Style};

pub fn render_upgrade(upgrade: &Upgrade, options: &Options) -> String {
    let mut page = Page::new(options);
    let Upgrade { before, after, causes, incomplete, .. } = upgrade;
    let compared = match upgrade.compared {
        1 => "1 playbook or role".to_owned(),
        number => format!("{number} playbooks and roles"),
    };
    page.put(Style::Bold, format!("From ansible-core {before} to {after}"))
        .plain(format!(", in {compared}"))
        .end();
    causes.iter().for_each(|cause| write_cause(&mut page, cause, upgrade));
    page.end();
    if let Some(first) = incomplete.first() {
        let names = if options.all { incomplete.join(", ") } else { list_names(incomplete) };
        let caveat = format!(
            "More may change in {names}, because a run there is aborted, fails or has gaps."
        );
        page.put(Style::Yellow, caveat).end();
        page.plain(format!("`{}` shows why.", command_for(first, upgrade))).end();
    }
    let places = count(causes.iter().map(|it| it.effects.len()).sum(), "place");
    let verdict = match (causes.len(), incomplete.is_empty()) {
        (0, true) => "No handler changes its fate or order, and no task newly fails.".to_owned(),
        (0, false) => "No change was found in what could be compared.".to_owned(),
        (number, _) => format!("The runs differ in {places}, with {}.", count(number, "cause")),
    };
    page.put(Style::Bold, verdict).end();
    page.finish()
}

fn write_cause(page: &mut Page, cause: &UpgradeCause, upgrade: &Upgrade) {
    let release = &cause.release;
    match (&cause.behaviour, cause.is_added) {
        (Some(text), true) => page.heading(&format!("New in {release}: ")).ticked(text),
        (Some(text), false) => page.heading(&format!("No longer true in {release}: ")).ticked(text),
        (None, _) => page.heading(&format!("In {release}: ")).ticked(
            "No single behaviour explains this. A template or a test of `ansible_version` may.",
        ),
    }
    .end();
    for effect in &cause.effects {
        page.indent(2).abridged(&effect.text).place(&effect.at).end();
        let entries =
            if page.shows_all() { effect.entries.join(", ") } else { list_names(&effect.entries) };
        page.indent(4).put(Style::Dim, format!("in {entries}")).end();
    }
    if let Some(entry) = cause.effects.iter().flat_map(|it| &it.entries).next() {
        page.indent(2).put(Style::Dim, command_for(entry, upgrade)).end();
    }
}

/// The command that compares one entry.
fn command_for(entry: &str, Upgrade { before, after, arguments, .. }: &Upgrade) -> String {
    let words =
        ["flushline", "diff", entry, "--against-version", before, "--ansible-version", after];
    let own = arguments.get(entry).map_or(&[][..], Vec::as_slice);
    shell_command(&[&words.map(String::from), own].concat())
}
