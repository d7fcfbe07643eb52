//! Says how to get a role or a file that is missing from the project.

use std::sync::Arc;

use flushline_source::path;
use flushline_source::yaml::Node;
use flushline_trace::{Gap, GapKind, MissingRole};

use super::World;
use crate::survey::folders_up_from;

const FOLDERS: [&str; 4] = ["", "roles", "collections", "meta"];
const NAMES: [&str; 2] = ["requirements.yml", "requirements.yaml"];

/// The names of the roles and collections that one file lists.
pub(crate) struct Requirements {
    roles: Vec<String>,
    collections: Vec<String>,
}

impl Requirements {
    pub(crate) fn parse(tree: &Node) -> Self {
        let names = |list: Option<&Node>| {
            list.and_then(Node::as_list).into_iter().flatten().filter_map(installed_name).collect()
        };
        // The older form is a list of roles.
        Self {
            roles: names(tree.get("roles").or(Some(tree))),
            collections: names(tree.get("collections")),
        }
    }

    fn provides(&self, role: &str) -> bool {
        let is_in = |collection: &String| {
            role.strip_prefix(collection.as_str()).is_some_and(|rest| rest.starts_with('.'))
        };
        self.roles.iter().any(|it| it == role) || self.collections.iter().any(is_in)
    }
}

/// An entry is a mapping, or the text `SOURCE[,VERSION[,NAME]]`.
fn installed_name(entry: &Node) -> Option<String> {
    let text = entry.get("name").or(entry.get("src")).unwrap_or(entry).as_text()?;
    let name = text.split(',').nth(2).or(text.split(',').next())?;
    let name = path::file_name(name.trim().trim_end_matches('/'));
    Some(name.trim_end_matches(".git").trim_end_matches(".tar.gz").to_owned())
}

impl World<'_> {
    /// `collections` are those in which a short name is looked for.
    pub(crate) fn missing_role(&self, role: MissingRole, collections: &[String]) {
        let files = self.project.files;
        let full_names = collections.iter().map(|it| format!("{it}.{}", role.name));
        let requirements = [role.name.clone()]
            .into_iter()
            .chain(full_names)
            .find_map(|it| self.requirements_for(&it));
        let obstacle =
            role.folder.iter().find(|it| files.is_file(it)).and_then(|it| files.read(it).err());
        let collection = role.name.match_indices('.').nth(1).map(|(dot, _)| &role.name[..dot]);
        let galaxy = |command, name| {
            format!(
                "; install it with `ansible-galaxy {command} {}`",
                shlex::try_quote(name).unwrap_or_default()
            )
        };
        let why = match (&requirements, obstacle, collection.filter(|_| !role.name.contains('/'))) {
            (Some(file), ..) => galaxy("install -r", file),
            (_, Some(obstacle), _) => format!(": {obstacle}"),
            (.., Some(collection)) => galaxy("collection install", collection),
            _ => role.folder.as_deref().map_or("", |it| self.submodule_advice(it)).to_owned(),
        };
        let note = role.at.note(format!("role {} was not found{why}", role.name));
        let mut gap = Gap::new(GapKind::MissingRole, note).named(&*role.name);
        gap.requirements = requirements;
        self.gaps.missing_tasks(gap);
        self.gaps.add_missing_role(role);
    }

    /// The end of the message about a missing path, if that lies in a git submodule.
    pub(crate) fn submodule_advice(&self, missing: &str) -> &'static str {
        let text = self.project.files.read(".gitmodules").unwrap_or_default();
        let settings = text.lines().filter_map(|line| line.split_once('='));
        let mut folders = settings.filter(|it| it.0.trim() == "path").map(|it| it.1.trim());
        let holds_it = |folder| {
            missing.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
        };
        if folders.any(holds_it) { "; fetch it with `git submodule update --init`" } else { "" }
    }

    fn requirements_for(&self, role: &str) -> Option<Arc<str>> {
        let files = self.project.files;
        let homes = folders_up_from(files, &self.folder);
        let folders = homes.iter().flat_map(|home| FOLDERS.map(|it| path::join(home, it)));
        let mut places = folders.flat_map(|folder| NAMES.map(|it| path::join(&folder, it)));
        let lists_it = |file: &String| {
            files.is_file(file) && self.project.requirements(file).is_ok_and(|it| it.provides(role))
        };
        places.find(lists_it).map(Arc::from)
    }
}
