//! Finds the hosts that a project names, and rewrites glob and regex patterns that match them.

use flushline_ansible::bare_host;
use flushline_jinja::python::Pattern;
use flushline_source::glob::fnmatch;
use flushline_source::words::{among, unqualified};
use indexmap::IndexSet;

use super::stand_ins::StandIns;
use super::tree::{Flag, Home, Id, ProjectTree, Purpose};

const ADDRESS_KEYS: &str = "ansible_host ansible_ssh_host delegate_to";

/// The names that the project uses as hosts.
pub(super) fn named(tree: &ProjectTree) -> IndexSet<String> {
    let groups = groups(tree);
    let mut hosts = IndexSet::new();
    for (id, part) in tree.parts.iter().enumerate() {
        let value = part.value().unwrap_or_default().trim_matches(['"', '\'']);
        let mut add = |name: &str| {
            let is_name = name.chars().all(|it| it.is_alphanumeric() || "._-:".contains(it));
            hosts.extend((is_name && !name.is_empty()).then(|| name.to_owned()));
        };
        let above = part.parent.map_or("", |it| unqualified(tree.parts[it].name()));
        match &tree.documents[part.document].home {
            _ if part.role == Purpose::Host => add(bare_host(part.name())),
            _ if among(part.name(), ADDRESS_KEYS) => add(value),
            _ if above == "add_host" && among(part.name(), "name host hostname") => add(value),
            Home::Scenario(Flag::Grains) if among(part.name(), "fqdn host id") => add(value),
            Home::Scenario(Flag::PlayHosts) => value.split(',').for_each(add),
            // With no inventory a term may be a group or a host. A digit or a dot suggests a host.
            _ if is_pattern(tree, id) => (value.split([',', ':', '!', '&', ' ']))
                .filter(|it| it.contains(|it: char| it.is_ascii_digit() || it == '.'))
                .filter(|it| !groups.contains(it))
                .for_each(add),
            _ => {}
        }
        let file = tree.path(id).filter(|_| part.parent.is_none());
        if let Some(name) = file.and_then(|it| it.split_once("host_vars/")?.1.split('/').next()) {
            let bare = [".yml", ".yaml", ".json"].iter().find_map(|it| name.strip_suffix(it));
            hosts.insert(bare.unwrap_or(name).to_owned());
        }
    }
    hosts
}

fn groups(tree: &ProjectTree) -> IndexSet<&str> {
    let groups = tree.parts.iter().filter(|it| it.role == Purpose::Group);
    groups.filter_map(|it| it.name().trim_matches(['[', ']']).split(':').next()).collect()
}

fn is_pattern(tree: &ProjectTree, id: Id) -> bool {
    let part = &tree.parts[id];
    matches!(tree.documents[part.document].home, Home::Scenario(Flag::Limit))
        || (part.role == Purpose::Frame && tree.key_of(id) == "hosts")
}

/// A term such as `web*` matches no stand-in, so it becomes a list of the names that it matched.
pub(super) fn spell_out_patterns(tree: &mut ProjectTree, stand_ins: &StandIns) {
    let hosts = tree.parts.iter().filter(|it| it.role == Purpose::Host);
    let mut names = groups(tree);
    names.extend(hosts.map(|it| bare_host(it.name())));
    let spell_out = |piece: &str| {
        let term = piece.trim_matches([',', ':', '!', '&', ' ']);
        let matched = matched_by(term, &names);
        let masked: Vec<String> = matched.iter().map(|name| stand_ins.mask(name)).collect();
        if masked == matched {
            return None;
        }
        let (before, after) = piece.split_once(term)?;
        Some(format!("{before}~({})${after}", masked.join("|")))
    };
    let patterns = tree.all_shown().filter(|id| is_pattern(tree, *id)).filter_map(|id| {
        let text = tree.parts[id].value().filter(|it| !it.contains('{'))?;
        let separators: &[char] = if text.contains(',') { &[','] } else { &[':'] };
        let pieces = text.split_inclusive(separators);
        Some((id, pieces.map(|it| spell_out(it).unwrap_or_else(|| stand_ins.mask(it))).collect()))
    });
    let patterns: Vec<(Id, String)> = patterns.collect();
    tree.replacements.extend(patterns);
}

/// The names that a glob or regex matches. It is empty for a plain name, and for `*` alone.
fn matched_by<'a>(term: &str, names: &IndexSet<&'a str>) -> Vec<&'a str> {
    let names = names.iter().copied();
    if let Some(regex) = term.strip_prefix('~') {
        let Ok(regex) = Pattern::new(&format!("^(?:{regex})"), false, false) else {
            return Vec::new();
        };
        return names.filter(|it| regex.matches(it).is_ok_and(|it| !it.is_empty())).collect();
    }
    let is_glob = term.contains(['*', '?']) && term != "*";
    names.filter(|name| is_glob && fnmatch(term, name)).collect()
}
