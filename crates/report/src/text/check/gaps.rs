//! What a check could not read, with gaps of one kind kept together.

use flushline_trace::{Gap, GapKind};
use itertools::Itertools;

use crate::text::page::{Page, Style};
use flushline_view::hosts::list_names;
use flushline_view::{count, shell_command};

const MAX_KINDS: usize = 8;
const MAX_OF_A_KIND: usize = 3;

/// Lists first the gaps that make the check incomplete, and then the others.
pub(in crate::text) fn write(page: &mut Page, gaps: &[Gap]) {
    let (failing, others): (Vec<&Gap>, _) = gaps.iter().partition(|gap| gap.fails_check());
    if !failing.is_empty() {
        let parts = count(failing.len(), "part");
        write_list(page, "GAPS", &format!("{parts} of the project could not be checked"), &failing);
    }
    if !others.is_empty() {
        let places = count(others.len(), "place");
        write_list(page, "UNKNOWN", &format!("values are not known in {places}"), &others);
    }
}

fn write_list(page: &mut Page, heading: &str, caption: &str, gaps: &[&Gap]) {
    page.put(Style::Bold, heading).plain(format!("  {caption}")).end();
    let (max_kinds, max_of_a_kind) = match page.shows_all() {
        true => (usize::MAX, usize::MAX),
        false => (MAX_KINDS, MAX_OF_A_KIND),
    };
    let (installable, gaps): (Vec<&Gap>, Vec<&Gap>) =
        gaps.iter().partition(|it| it.requirements.is_some() && !page.shows_all());
    write_installable(page, &installable);
    let mut listed = 0;
    for kind in by_kind(&gaps).iter().take(max_kinds) {
        // A single remaining gap is shown, because "and 1 more" would take the same room.
        let shown = if kind.len() - 1 <= max_of_a_kind { kind.len() } else { max_of_a_kind };
        for gap in &kind[..shown] {
            page.indent(2).plain(format!("{}: ", gap.at)).put(Style::Yellow, &gap.text);
            page.put(Style::Dim, format!(" [{}]", gap.kind.as_str())).end();
        }
        if shown < kind.len() {
            let more = kind.len() - shown;
            page.indent(4).put(Style::Dim, format!("… and {more} more like these")).end();
        }
        if let Some(advice) = advice_for(kind[0]) {
            page.indent(4).plain(advice).end();
        }
        listed += shown;
    }
    if listed < gaps.len() {
        let more = gaps.len() - listed;
        page.indent(2).put(Style::Dim, format!("--all lists the other {more}.")).end();
    }
}

/// What the user can pass to close the gaps of a kind. The text of each other gap says what to fix.
fn advice_for(gap: &Gap) -> Option<&'static str> {
    Some(match gap.kind {
        GapKind::UnknownValue if gap.at.file.ends_with(".sls") => {
            "Pass the value with --pillar, --pillar-root or --grains, or the case with --given."
        }
        GapKind::EncryptedFile => {
            "Pass --vault-password-file FILE, or list the names under `vault-variables` in flushline.yml."
        }
        GapKind::MissingRole => {
            "If a role is installed elsewhere, name its parent folder in ANSIBLE_ROLES_PATH."
        }
        GapKind::UnknownValue => "Pass the value with -e or --facts, or the hosts with -i.",
        GapKind::Failure => "If a real run gets past this, pass the same -e, -i and --limit.",
        GapKind::Limit => "Fewer unknowns need less work: pass -i, --facts or -e.",
        _ => return None,
    })
}

/// One line for all the roles that one command would install.
fn write_installable(page: &mut Page, gaps: &[&Gap]) {
    for file in gaps.iter().flat_map(|it| &it.requirements).unique() {
        let listed = gaps.iter().filter(|it| it.requirements.as_ref() == Some(file));
        let names = listed.flat_map(|it| &it.name).unique().collect_vec();
        let verb = if names.len() == 1 { "is" } else { "are" };
        let roles =
            format!("{} {verb} not installed ({})", count(names.len(), "role"), list_names(&names));
        let command = shell_command(&["ansible-galaxy", "install", "-r", file].map(String::from));
        page.indent(2)
            .plain(format!("{file}: "))
            .put(Style::Yellow, format!("{roles}; run `{command}`"));
        page.put(Style::Dim, format!(" [{}]", GapKind::MissingRole.as_str())).end();
    }
}

/// Groups gaps by kind, in order of appearance. Within a kind, repeated texts come last.
fn by_kind<'a>(gaps: &[&'a Gap]) -> Vec<Vec<&'a Gap>> {
    let mut kinds: Vec<Vec<&Gap>> = Vec::new();
    for &gap in gaps {
        match kinds.iter_mut().find(|kind| kind[0].kind == gap.kind) {
            Some(kind) => kind.push(gap),
            None => kinds.push(vec![gap]),
        }
    }
    for kind in &mut kinds {
        let mut seen = std::collections::BTreeSet::new();
        let (firsts, repeats): (Vec<_>, Vec<_>) = kind.iter().partition(|it| seen.insert(&it.text));
        *kind = [firsts, repeats].concat();
    }
    kinds
}
