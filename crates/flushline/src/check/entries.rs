//! Decides what a check runs.

use super::Config;
use crate::{EntryKind, Error, Files};

pub(super) struct Discovery {
    /// Always run, in this order.
    pub(super) entries: Vec<String>,
    /// Each is run on its own, in this order, unless an earlier run has read any of its tasks.
    pub(super) roles: Vec<String>,
    /// Every file in the working folder that may hold tasks or handlers, whether it is run or not.
    pub(super) sources: Vec<String>,
}

pub(super) fn discover(
    files: &dyn Files,
    paths: &[String],
    _: &Config,
) -> Result<Discovery, Error> {
    let mut found = Discovery { entries: paths.to_vec(), roles: Vec::new(), sources: Vec::new() };
    found.entries.retain(|path| !files.is_folder(&flushline_source::path::normalize(path)));
    for entry in crate::survey(files).entries.into_iter().take(if found.entries.is_empty() {
        usize::MAX
    } else {
        0
    }) {
        if entry.kind == EntryKind::Role { &mut found.roles } else { &mut found.entries }
            .push(entry.path);
    }
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for name in files.list(&folder).iter().filter(|name| !name.starts_with('.')) {
            let path = flushline_source::path::join(&folder, name);
            if files.is_folder(&path) && files.real_path(&path) == path {
                folders.push(path);
            } else if name.ends_with(".yml") || name.ends_with(".yaml") {
                found.sources.push(path);
            }
        }
    }
    Ok(found)
}
