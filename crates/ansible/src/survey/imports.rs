//! Finds the playbooks that a playbook imports, without evaluating variables.

use flushline_source::yaml::{self, Node};
use flushline_source::{Files, path};

use crate::project::{BARE_FIRST, Project};
use crate::syntax::{inline_parameters, short_name};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Imports {
    /// In order, with symbolic links followed.
    pub playbooks: Vec<String>,
    /// The playbooks that are imported with `vars` or `when`.
    pub narrowed: Vec<String>,
    /// Whether the file of every import was found.
    pub are_all_found: bool,
    /// Whether the playbook has only imports, with no conditions, tags or variables.
    pub are_all_there_is: bool,
}

pub fn imports_of(files: &dyn Files, playbook: &str) -> Imports {
    let tree = files.read(playbook).ok().and_then(|text| yaml::parse(&text).ok());
    let Some(items) = tree.as_ref().and_then(Node::as_list) else { return Imports::default() };
    let found = items.iter().filter_map(|it| Some((it, find(files, playbook, target(it)?))));
    let found: Vec<(&Node, Option<String>)> = found.collect();
    let narrowed = found.iter().filter(|it| it.0.get("vars").or(it.0.get("when")).is_some());
    let is_plain = |item: &Node| {
        let keys = item.as_map().map_or(0, <[_]>::len);
        target(item).is_some() && keys == 1 + usize::from(item.get("name").is_some())
    };
    Imports {
        narrowed: narrowed.filter_map(|it| it.1.clone()).collect(),
        are_all_found: found.iter().all(|it| it.1.is_some()),
        are_all_there_is: items.iter().all(is_plain),
        playbooks: found.into_iter().filter_map(|it| it.1).collect(),
    }
}

fn target(item: &Node) -> Option<&str> {
    let is_import = |key| matches!(short_name(key), "import_playbook" | "include");
    let (_, name) = item.as_map()?.iter().find(|entry| entry.0.as_text().is_some_and(is_import))?;
    Some(name.as_text().unwrap_or_default().trim())
}

fn find(files: &dyn Files, playbook: &str, name: &str) -> Option<String> {
    let folder = path::parent(playbook);
    let name = inline_parameters(name).map_or_else(|| name.to_owned(), |it| it.0);
    let name = name.replace("{{ playbook_dir }}/", "");
    let file = path::relative_to(files.working_folder(), &path::join(folder, &name));
    let file = if files.is_file(&file) { file } else { in_collection(files, folder, &name)? };
    Some(files.real_path(&file))
}

/// The playbook `namespace.collection.name`, if that collection is part of the project.
fn in_collection(files: &dyn Files, folder: &str, name: &str) -> Option<String> {
    let (dot, _) = name.match_indices('.').nth(1).filter(|_| !name.contains('/'))?;
    let project = Project::open(files, Default::default()).ok()?;
    let home = project.config.nearby.collection(&project, &[folder.to_owned()], &name[..dot])?;
    let inside = name[dot + 1..].trim_end_matches(".yml").replace('.', "/");
    project.find_named(&home, &format!("playbooks/{inside}"), &BARE_FIRST, false).pop()
}
