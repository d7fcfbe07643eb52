//! Finds what can be run in a project, by looking rather than by loading.

mod imports;
mod kind;
mod project;

use flushline_source::{Files, path};
use serde::{Deserialize, Serialize};

use crate::entry::is_role;
pub use imports::{Imports, imports_of};
pub use kind::{count_tasks, entry_kind};
pub use project::folders_up_from;

const MAX_DEPTH: usize = 8;
/// Folders that hold neither playbooks nor inventories.
const PASSED_OVER: [&str; 9] = [
    "defaults",
    "files",
    "group_vars",
    "handlers",
    "host_vars",
    "meta",
    "node_modules",
    "templates",
    "vars",
];
const USUAL_NAMES: [&str; 5] = ["site", "playbook", "main", "deploy", "converge"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    /// The likeliest first.
    pub entries: Vec<Entry>,
    pub inventories: Vec<String>,
    /// The inventory in the top folder, if it has just one.
    pub default_inventory: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryKind {
    Playbook,
    Role,
    Tasks,
}

pub fn survey(files: &dyn Files) -> Survey {
    let mut walk = Walk { files, found: Vec::new(), imported: Vec::new(), inventories: Vec::new() };
    walk.folder("", 0);
    let Walk { mut found, imported, inventories, .. } = walk;
    let is_role_repository = is_role(files, "");
    found.sort_by_key(|(entry, size)| {
        let stem = path::file_name(&entry.path).split('.').next();
        let usual =
            USUAL_NAMES.iter().position(|name| Some(*name) == stem).unwrap_or(USUAL_NAMES.len());
        let depth = entry.path.matches('/').count();
        // A role's own test playbooks come after the role.
        let is_test = is_role_repository && depth > 0;
        (
            is_test,
            entry.kind,
            depth,
            imported.contains(&entry.path),
            usual,
            std::cmp::Reverse(*size),
        )
    });
    let top: Vec<&String> = inventories.iter().filter(|file| !file.contains('/')).collect();
    Survey {
        entries: found.into_iter().map(|found| found.0).collect(),
        default_inventory: <[_; 1]>::try_from(top).ok().map(|[only]| only.clone()),
        inventories,
    }
}

struct Walk<'a> {
    files: &'a dyn Files,
    /// Each entry with its size.
    found: Vec<(Entry, usize)>,
    imported: Vec<String>,
    inventories: Vec<String>,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &str, depth: usize) {
        let in_role = is_role(self.files, folder);
        if in_role {
            let path = if folder.is_empty() { "." } else { folder }.to_owned();
            self.found.push((Entry { path, kind: EntryKind::Role }, 0));
        }
        for name in self.files.list(folder).iter().filter(|name| !name.starts_with('.')) {
            let entry = path::join(folder, name);
            if !self.files.is_folder(&entry) {
                self.file(&entry, depth);
            } else if depth < MAX_DEPTH
                && !PASSED_OVER.contains(&name.as_str())
                && !(in_role && name == "tasks")
            {
                self.folder(&entry, depth + 1);
            }
        }
    }

    fn file(&mut self, file: &str, depth: usize) {
        let kind = match entry_kind(self.files, file) {
            Some(EntryKind::Playbook) => {
                self.imported.extend(imports_of(self.files, file).playbooks);
                EntryKind::Playbook
            }
            Some(kind) if depth <= 1 && !is_another_list(file) => kind,
            None if self.is_inventory(file) => return self.inventories.push(file.to_owned()),
            _ => return,
        };
        let size = self.files.read(file).map_or(0, |text| text.len());
        self.found.push((Entry { path: file.to_owned(), kind }, size));
    }

    fn is_inventory(&self, file: &str) -> bool {
        let is_named_so = ["hosts", "inventor"].iter().any(|it| path::file_name(file).contains(it))
            || path::parent(file).split('/').any(|folder| folder.starts_with("inventor"));
        let is_yaml = matches!(path::extension(file), ".yml" | ".yaml");
        let has_its_form = |text: &str| {
            let is_list = text.lines().any(|line| line.starts_with("- "));
            !is_list && !text.starts_with("#!") && (!is_yaml || text.contains("hosts:"))
        };
        is_named_so
            && (is_yaml || matches!(path::extension(file), "" | ".ini"))
            && self.files.read(file).is_ok_and(|text| has_its_form(&text))
    }
}

fn is_another_list(file: &str) -> bool {
    ["handlers.", "requirements."].iter().any(|name| path::file_name(file).starts_with(name))
}
