//! Finds what can be run in a project, by looking rather than by loading.

use flushline_source::{Files, path};
use serde::{Deserialize, Serialize};

use crate::entry::{is_role, is_task_list};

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
    found.sort_by_cached_key(|(entry, size)| {
        let stem = path::file_name(&entry.path).split('.').next();
        let usual =
            USUAL_NAMES.iter().position(|name| Some(*name) == stem).unwrap_or(USUAL_NAMES.len());
        let depth = entry.path.matches('/').count();
        // A role's own test playbooks come after the role.
        let is_test = is_role_repository && depth > 0;
        (
            is_test,
            entry.kind,
            imported.contains(&entry.path),
            depth,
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
        let ending = path::extension(file);
        let is_yaml = matches!(ending, ".yml" | ".yaml");
        let named_like_inventory =
            ["hosts", "inventor"].iter().any(|word| path::file_name(file).contains(word))
                || path::parent(file).split('/').any(|folder| folder.starts_with("inventor"));
        let may_be_ini = named_like_inventory && matches!(ending, "" | ".ini");
        if !is_yaml && !may_be_ini {
            return;
        }
        let Ok(text) = self.files.read(file) else { return };
        let keys = || text.lines().filter_map(key_of_list_item);
        let is_list = text.lines().any(|line| line.starts_with("- "));
        let imports = keys().filter(|(key, _)| key.ends_with("import_playbook"));
        self.imported.extend(
            imports.map(|(_, target)| {
                path::join(path::parent(file), target.trim_matches(['"', '\'']))
            }),
        );
        let kind = if is_list
            && keys().any(|(key, _)| key == "hosts" || key.ends_with("import_playbook"))
        {
            EntryKind::Playbook
        } else if named_like_inventory && !is_list {
            if !text.starts_with("#!") && (!is_yaml || text.contains("hosts:")) {
                self.inventories.push(file.to_owned());
            }
            return;
        } else if depth <= 1 && is_list && self.may_be_tasks(file, &text) {
            EntryKind::Tasks
        } else {
            return;
        };
        self.found.push((Entry { path: file.to_owned(), kind }, text.len()));
    }

    /// Broken YAML counts, so that choosing it shows the error.
    fn may_be_tasks(&self, file: &str, text: &str) -> bool {
        let is_other = ["handlers.", "requirements."]
            .iter()
            .any(|name| path::file_name(file).starts_with(name));
        !is_other && flushline_source::yaml::parse(text).map_or(true, |tree| is_task_list(&tree))
    }
}

/// The key and value on a line that belongs to an item of a top-level list.
fn key_of_list_item(line: &str) -> Option<(&str, &str)> {
    let (key, value) =
        line.strip_prefix("- ").or_else(|| line.strip_prefix("  "))?.split_once(':')?;
    Some((key.trim_start_matches('{'), value.trim()))
}
