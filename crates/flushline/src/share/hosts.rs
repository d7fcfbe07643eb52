//! Finds the names and addresses of hosts, and makes up others for them.

use std::net::{Ipv4Addr, Ipv6Addr};

use flushline_ansible::bare_host;
use flushline_jinja::python::glob_matches;
use flushline_order::Order;
use indexmap::{IndexMap, IndexSet};

use super::draft::{Draft, Flag, Home, Role};
use super::rename::{Rename, Spot};
use super::vocabulary::{among, literals, names_in};
use crate::Trace;

const NOBODY: &str = "all host localhost ungrouped 127.0.0.1 ::1";
const ADDRESS_VARIABLES: &str = "ansible_host ansible_ssh_host";
const PRIVATE_DOMAINS: &str = "corp home internal intra intranet lan localdomain private";
const PUBLIC_DOMAINS: &str = "ai at au be biz br ca ch cloud cn co com cz de dev dk edu es eu example fi fr gov \
    in info io it jp local net nl no org pl ru se test uk us";

/// A new name for each host of the run, and for each name or address in what goes out.
pub(super) fn renames(
    draft: &Draft,
    trace: &Trace,
    known: &IndexSet<String>,
) -> Vec<(String, Rename)> {
    let shown: Vec<(bool, String)> = texts(draft).collect();
    let mut hosts: IndexSet<&str> = trace.hosts.iter().map(|it| &**it).collect();
    let (mut taken, mut other_names) = (IndexSet::new(), IndexSet::new());
    for (names_other_things, text) in &shown {
        taken.extend(names_in(text));
        other_names.extend(names_in(text).filter(|_| *names_other_things));
        hosts.extend(addresses(text));
    }
    // A name in Jinja is a variable's, whatever else has it.
    for id in draft.all_shown() {
        let text = draft.parts[id].value().unwrap_or_default();
        let written = literals(text, draft.is_condition(id));
        other_names
            .extend(names_in(text).filter(|name| !written.iter().any(|it| it.contains(name))));
    }
    let is_shown = |name: &&String| names_in(name).next().is_some_and(|it| taken.contains(it));
    hosts.extend(known.iter().filter(is_shown).map(String::as_str));
    hosts.retain(|it| !among(it, NOBODY) && it.starts_with(char::is_alphanumeric));
    // In order, so that the new names sort as the old ones did.
    let mut hosts: Vec<String> = hosts.into_iter().map(str::to_owned).collect();
    hosts.order();
    let stem = ["host", "node", "machine"].into_iter().find(|stem| {
        let mut numbered = taken
            .iter()
            .filter(|it| it.strip_prefix(stem).is_some_and(|it| it.parse::<u32>().is_ok()));
        numbered.all(|it| hosts.iter().any(|host| host == it))
    });
    let (stem, width) = (stem.unwrap_or("renamed"), hosts.len().to_string().len());
    let mut renames = IndexMap::new();
    for (number, host) in (1u32..).zip(&hosts) {
        let name = format!("{stem}{number:0width$}");
        let (short, new) = match host.split_once('.') {
            _ if host.parse::<Ipv6Addr>().is_ok() => (None, format!("2001:db8::{number:x}")),
            _ if host.parse::<Ipv4Addr>().is_ok() => (None, address(number).to_string()),
            Some((short, _)) => {
                (Some(short).filter(|_| known.contains(host)), format!("{name}.example"))
            }
            None => (None, name.clone()),
        };
        let rename = |old: &str, new| Rename {
            new,
            is_host: true,
            is_ambiguous: other_names.contains(old),
            is_on: false,
        };
        renames.insert(host.clone(), rename(host, new));
        if let Some(short) =
            short.filter(|it| !other_names.contains(it) && !it.chars().all(char::is_alphabetic))
        {
            renames.entry(short.to_owned()).or_insert(rename(short, name));
        }
    }
    let patterns = patterns(draft, &renames);
    renames.into_iter().chain(patterns).collect()
}

/// A term such as `web*` matches no new name, so it becomes a list of those that it did match.
fn patterns(draft: &Draft, renames: &IndexMap<String, Rename>) -> Vec<(String, Rename)> {
    let (mut names, mut terms) = (IndexSet::new(), IndexSet::new());
    for id in draft.all_shown() {
        if draft.parts[id].role == Role::Host {
            let groups = draft.lineage(id).skip(1).map(|it| it.name().trim_matches(['[', ']']));
            names.extend(groups.chain([bare_host(draft.parts[id].name())]));
        } else if let Some(text) = draft.parts[id].value().filter(|_| draft.spot(id) == Spot::Hosts)
        {
            terms.extend(
                terms_of(text)
                    .filter(|it| it.contains(['*', '?']) && it.contains(char::is_alphanumeric)),
            );
        }
    }
    let listed = terms.into_iter().filter_map(|term| {
        let matched: Vec<&str> =
            names.iter().copied().filter(|it| glob_matches(term, it)).collect();
        matched.iter().find(|it| renames.contains_key(**it))?;
        let new: Vec<&str> =
            matched.iter().map(|it| renames.get(*it).map_or(*it, |it| &it.new)).collect();
        let new = format!("~({})$", new.join("|"));
        Some((term.to_owned(), Rename { new, is_host: true, is_ambiguous: true, is_on: false }))
    });
    listed.collect()
}

fn terms_of(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split([',', ':', '!', '&', ' '])
}

/// The hosts that the project names as such. Ask before anything is cut or masked.
pub(super) fn named(draft: &Draft) -> IndexSet<String> {
    let mut hosts = IndexSet::new();
    for (id, part) in draft.parts.iter().enumerate() {
        let value = part.value().unwrap_or_default().trim_matches(['"', '\'']);
        let mut add = |name: &str| {
            let is_name = name.chars().all(|it| it.is_alphanumeric() || "._-:".contains(it));
            hosts.extend(is_name.then(|| name.to_owned()));
        };
        let above = part.parent.map_or("", |it| draft.parts[it].name());
        match &draft.documents[part.document].home {
            _ if part.role == Role::Host => add(bare_host(part.name())),
            _ if among(part.name(), ADDRESS_VARIABLES) || part.name() == "delegate_to" => {
                add(value)
            }
            _ if above.ends_with("add_host") && among(part.name(), "name host hostname") => {
                add(value)
            }
            Home::Scenario(Flag::PlayHosts) => value.split(',').for_each(add),
            Home::Scenario(Flag::Limit) => {
                terms_of(value).filter(|it| is_numbered(it)).for_each(add)
            }
            _ if part.name() == "hosts" && part.role == Role::Frame => {
                terms_of(value).filter(|it| is_numbered(it)).for_each(add)
            }
            _ => {}
        }
        let file = draft.path(id).filter(|_| part.parent.is_none());
        if let Some(name) = file.and_then(|it| it.split_once("host_vars/")?.1.split('/').next()) {
            let bare = [".yml", ".yaml", ".json"].iter().find_map(|it| name.strip_suffix(it));
            hosts.insert(bare.unwrap_or(name).to_owned());
        }
    }
    hosts
}

/// A pattern's term may be a group or a host. One that ends in a number is taken for a host.
fn is_numbered(term: &str) -> bool {
    term.ends_with(|it: char| it.is_ascii_digit())
}

/// Each text that goes out, with whether it names roles, files, groups or handlers.
fn texts(draft: &Draft) -> impl Iterator<Item = (bool, String)> {
    draft.all_shown().flat_map(|id| {
        let part = &draft.parts[id];
        let file = draft.path(id).filter(|_| part.parent.is_none());
        let is_notification = draft.key_of(id) == "notify";
        let value =
            part.value().map(|_| literals(&draft.text(id), draft.is_condition(id)).join(" "));
        let is_plain = |it: &str| !it.contains(|it: char| it.is_ascii_digit());
        [
            file.map(|it| (!it.contains("host_vars/") && is_plain(it), it.to_owned())),
            Some((part.role != Role::Host && is_plain(part.name()), part.name().to_owned())),
            value.map(|it| (is_notification && is_plain(&it), it)),
        ]
        .into_iter()
        .flatten()
    })
}

/// What has the form of an IP address or a domain name.
fn addresses(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let words = |marks: &'static str| {
        text.split(move |it: char| !it.is_alphanumeric() && !marks.contains(it))
    };
    found.extend(
        words(":").filter(|it| it.parse::<Ipv6Addr>().is_ok_and(|it| it.segments()[0] > 0xff)),
    );
    for word in words(".-_").map(|it| it.trim_matches(['.', '-'])).filter(|it| !it.is_empty()) {
        let word = [".yml", ".yaml"].iter().find_map(|it| word.strip_suffix(it)).unwrap_or(word);
        let ending = word.rsplit_once('.').map_or("", |it| it.1);
        let is_host = match word.parse::<Ipv4Addr>() {
            Ok(address) => !matches!(address.octets()[0], 0 | 127 | 255),
            Err(_) => {
                among(ending, PRIVATE_DOMAINS)
                    || (among(ending, PUBLIC_DOMAINS)
                        && (word.matches('.').count() > 1 || among(ending, "com net org")))
            }
        };
        found.extend(is_host.then_some(word));
    }
    for (start, _) in text.match_indices("://") {
        let authority = text[start + 3..].split(['/', ' ']).next().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default();
        let host = host.split(|it: char| !it.is_alphanumeric() && !".-_".contains(it)).next();
        found.extend(host.filter(|it| it.starts_with(char::is_alphabetic)));
    }
    found
}

/// From the ranges that are set aside for documentation, and past those for benchmarks.
fn address(number: u32) -> Ipv4Addr {
    let start =
        if number < 255 { Ipv4Addr::new(192, 0, 2, 0) } else { Ipv4Addr::new(198, 18, 0, 0) };
    Ipv4Addr::from_bits(start.to_bits() + number)
}
