//! Finds edits of code that no simulation can follow: the project's own modules and plugins, and the
//! versions of what it installs from Galaxy.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::{Files, Location, path};
use flushline_trace::{Gap, GapKind};
use itertools::Itertools;

const FOLDERS: [&str; 12] = [
    "library",
    "module_utils",
    "plugins",
    "action_plugins",
    "filter_plugins",
    "lookup_plugins",
    "test_plugins",
    "vars_plugins",
    "_grains",
    "_modules",
    "_states",
    "_utils",
];
const REQUIREMENTS: [&str; 4] = [
    "collections/requirements.yml",
    "requirements.yaml",
    "requirements.yml",
    "roles/requirements.yml",
];
/// A deeper folder is taken for a loop of links.
const MAX_DEPTH: usize = 8;

/// A gap for each Python file that differs in a folder of plugins near the files that were `read`.
pub(crate) fn edited(old: &dyn Files, new: &dyn Files, read: &[Arc<str>]) -> Vec<Gap> {
    let parents = read.iter().flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]));
    let homes: BTreeSet<&str> = parents.chain([""]).filter(|it| !it.ends_with("..")).collect();
    let in_homes = |names: &'static [&str]| {
        homes.iter().flat_map(move |home| names.iter().map(move |name| path::join(home, name)))
    };
    let gap = |file: String, why: &str| {
        Gap::new(GapKind::Unsupported, Location::new(file, 1).note(why)).hiding_tasks()
    };
    let why = "this plugin is edited, and its code is not simulated, so the plan may lack changes";
    let plugins = in_homes(&FOLDERS).flat_map(|folder| edited_under(old, new, &folder, 0));
    let plugins = plugins.map(|file| gap(file, why));
    let why = "these requirements are edited, but both revisions use what is installed now";
    let requirements = in_homes(&REQUIREMENTS).filter(|file| changes_a_version(old, new, file));
    plugins.chain(requirements.unique().map(|file| gap(file, why))).collect()
}

/// A new requirement is left out, as a new plugin is.
fn changes_a_version(old: &dyn Files, new: &dyn Files, file: &str) -> bool {
    let (Ok(old), Ok(new)) = (old.read(file), new.read(file)) else { return false };
    let mut lines = old.lines().map(str::trim).filter(|it| it.contains("version"));
    lines.any(|line| !new.lines().any(|it| it.trim() == line))
}

/// A new plugin is left out: the tasks that use it are new too, and the plan shows those.
fn edited_under(old: &dyn Files, new: &dyn Files, folder: &str, depth: usize) -> Vec<String> {
    if depth == MAX_DEPTH || !old.is_folder(folder) {
        return Vec::new();
    }
    let members = old.list(folder).into_iter().map(|name| path::join(folder, &name));
    let edited = |member: String| match old.is_folder(&member) {
        true => edited_under(old, new, &member, depth + 1),
        false
            if member.ends_with(".py")
                && new.is_file(&member)
                && old.read(&member) != new.read(&member) =>
        {
            vec![member]
        }
        false => Vec::new(),
    };
    members.flat_map(edited).collect()
}
