//! Finds the edits that a plan cannot follow when it has no inventory.
//!
//! One host then stands in for all. It has no `host_vars`, it reads no inventory's `group_vars`, and
//! the variables of other hosts are unknown in both revisions alike.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_source::words::{among, is_identifier, names_in, unqualified};
use flushline_source::yaml::{self, Kind, Node};
use flushline_source::{Files, Location, path};
use flushline_trace::{EngineKind, Gap, GapKind, Trace};
use itertools::Itertools;

/// Deep enough for `ansible/inventories/production/host_vars/web1/vars.yml`.
const MAX_DEPTH: usize = 6;
const FOLDERS_WITHOUT_INVENTORY: &str =
    "ansible_collections collections docs molecule node_modules roles site-packages test tests";
const ADVICE: &str = "pass the inventory with -i";

/// For each variable, the scalars of all of its definitions.
type Definitions = BTreeMap<String, String>;

pub(crate) fn unseen_edits(
    old: &dyn Files,
    new: &dyn Files,
    trace: &Trace,
    set: &[String],
) -> Vec<Gap> {
    if !trace.stand_in || trace.engine_kind() != EngineKind::Ansible {
        return Vec::new();
    }
    let inventory: BTreeSet<Arc<str>> =
        [old, new].into_iter().flat_map(|files| inventory_files(files, "", false, 0)).collect();
    let all = || trace.files.iter().chain(&inventory).unique();
    let edits = all().filter(|file| old.read(file).ok() != new.read(file).ok());
    let edits = edits.map(|file| (file, edited_names(old, new, file))).collect_vec();
    if edits.is_empty() && set.is_empty() {
        return Vec::new();
    }
    let texts = all().filter_map(|file| Some((file, new.read(file).ok()?))).collect_vec();
    let is_used = |file: &Arc<str>, name: &String| {
        let others = texts.iter().filter(|it| it.0 != file && it.1.contains(name));
        others.flat_map(|it| names_in(&it.1)).contains(name.as_str())
    };
    let unread = edits.iter().filter(|(file, names)| {
        !trace.files.contains(file)
            && names.as_ref().is_none_or(|names| names.iter().any(|name| is_used(file, name)))
    });
    let unread = unread.map(|(file, _)| {
        let why = "this file is edited, but a plan without an inventory does not read it";
        gap(Location::new(Arc::clone(file), 1), why)
    });
    let keys = set.iter().flat_map(|it| it.split_whitespace()).flat_map(|it| it.split('=').next());
    let set =
        keys.flat_map(names_in).filter(|it| is_identifier(it)).map(str::to_owned).collect_vec();
    let edited = edits.iter().flat_map(|it| it.1.iter().flatten()).chain(&set).cloned().collect();
    let (affected, mut of_hosts) = affected_names(edited, &texts, &inventory);
    of_hosts.extend(set);
    let exposed: BTreeSet<&str> = affected.intersection(&of_hosts).map(String::as_str).collect();
    let read = texts.iter().filter(|it| trace.files.contains(it.0));
    unread.chain(read.filter_map(|(file, text)| read_of_other_host(file, text, &exposed))).collect()
}

fn gap(at: Location, why: &str) -> Gap {
    Gap::new(GapKind::UnknownValue, at.note(format!("{why}; {ADVICE}"))).hiding_tasks()
}

fn inventory_files(
    files: &dyn Files,
    folder: &str,
    is_inside: bool,
    depth: usize,
) -> Vec<Arc<str>> {
    let member = |name: String| {
        let place = path::join(folder, &name);
        let stem = name.split('.').next().unwrap_or_default();
        let is_inside =
            is_inside || among(stem, "group_vars host_vars hosts inventories inventory");
        if stem.is_empty() || (!is_inside && among(&name, FOLDERS_WITHOUT_INVENTORY)) {
            Vec::new()
        } else if files.is_folder(&place) && depth < MAX_DEPTH {
            inventory_files(files, &place, is_inside, depth + 1)
        } else {
            let is_data =
                matches!(path::extension(&name), "" | ".ini" | ".json" | ".yaml" | ".yml");
            Vec::from_iter((is_inside && is_data).then(|| place.into()))
        }
    };
    files.list(folder).into_iter().flat_map(member).collect()
}

/// The variables that a file defines in another way. `None` if it is no plain file of variables.
fn edited_names(old: &dyn Files, new: &dyn Files, file: &str) -> Option<Vec<String>> {
    let of = |files: &dyn Files| match files.read(file) {
        Ok(text) => definitions(&text).filter(|it| !it.contains_key("all")),
        Err(_) => Some(Definitions::new()),
    };
    let (old, new) = (of(old)?, of(new)?);
    Some(old.keys().chain(new.keys()).filter(|it| old.get(*it) != new.get(*it)).cloned().collect())
}

/// Those of a file of variables, or those of the `set_fact` tasks in a file of tasks or plays.
fn definitions(text: &str) -> Option<Definitions> {
    let tree = yaml::parse(text).ok()?;
    let maps = match &tree.kind {
        Kind::Null => Vec::new(),
        Kind::Map(_) => vec![&tree],
        Kind::List(_) => nodes_in(&tree).flat_map(facts_set_by).collect(),
        _ => return None,
    };
    let mut found = Definitions::new();
    for (name, value) in maps.into_iter().filter_map(Node::as_map).flatten() {
        let scalars = nodes_in(value).map(|node| match &node.kind {
            Kind::Text(text) => format!("'{text}'"),
            Kind::List(items) => format!("[{}", items.len()),
            Kind::Map(entries) => format!("{{{}", entries.len()),
            scalar => format!("{scalar:?}"),
        });
        found.entry(name.to_text()?).or_default().extend(scalars);
    }
    Some(found)
}

fn facts_set_by(task: &Node) -> impl Iterator<Item = &Node> {
    let is_set_fact = |key: &Node| key.as_text().map(unqualified) == Some("set_fact");
    task.as_map().into_iter().flatten().filter(move |it| is_set_fact(&it.0)).map(|it| &it.1)
}

fn nodes_in(tree: &Node) -> impl Iterator<Item = &Node> {
    let mut queue = vec![tree];
    std::iter::from_fn(move || {
        let node = queue.pop()?;
        queue.extend(node.as_list().into_iter().flatten());
        queue.extend(node.as_map().into_iter().flatten().flat_map(|(key, value)| [key, value]));
        Some(node)
    })
}

/// The `edited` variables with all that depend on them, and the variables that `hostvars` holds.
fn affected_names(
    mut edited: BTreeSet<String>,
    texts: &[(&Arc<str>, Arc<str>)],
    inventory: &BTreeSet<Arc<str>>,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut users, mut of_hosts) = (BTreeMap::<String, Vec<String>>::new(), BTreeSet::new());
    let is_yaml = |file: &str| matches!(path::extension(file), "" | ".yaml" | ".yml");
    // Few files mention an affected variable, and only those are parsed.
    let mut unparsed = texts.iter().filter(|it| is_yaml(it.0)).collect_vec();
    let mut queue = edited.iter().cloned().collect_vec();
    while let Some(affected) = queue.pop() {
        for (file, text) in unparsed.extract_if(.., |it| it.1.contains(&affected)) {
            let is_of_hosts = inventory.contains(*file) || text.contains("set_fact");
            for (name, scalars) in definitions(text).unwrap_or_default() {
                for used in names_in(&scalars) {
                    users.entry(used.to_owned()).or_default().push(name.clone());
                }
                of_hosts.extend(is_of_hosts.then_some(name));
            }
        }
        let users = users.remove(&affected).into_iter().flatten();
        queue.extend(users.filter(|it| edited.insert(it.clone())));
    }
    (edited, of_hosts)
}

/// The first line that has one of these variables as a member, in a file that uses `hostvars`.
fn read_of_other_host(file: &Arc<str>, text: &str, variables: &BTreeSet<&str>) -> Option<Gap> {
    let count = |part| text.matches(part).count();
    if variables.is_empty() || count("hostvars") == count("hostvars[inventory_hostname]") {
        return None;
    }
    text.lines().zip(1..).find_map(|(line, number)| {
        let members = line.split(['.', '\'', '"']).skip(1);
        let name = members
            .filter_map(|it| names_in(it).next().filter(|name| it.starts_with(name)))
            .find(|name| variables.contains(name))?;
        let why = format!("the edit affects {name}, which this line may read from another host");
        Some(gap(Location::new(file.clone(), number), &why))
    })
}
