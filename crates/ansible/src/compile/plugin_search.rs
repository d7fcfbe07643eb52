//! Whether a module, a lookup or a strategy that ansible-core lacks may come from somewhere else.

use flushline_source::{Files, Location, path};

use super::role_search::collection_folder;
use crate::config::PluginKind;
use crate::survey::folders_up_from;
use crate::world::World;

/// Ansible also searches the folders inside one that a setting names, down to this depth.
const MAX_SUBFOLDER_DEPTH: usize = 2;

/// A plugin that a task or a play names.
pub(super) struct Wanted<'a> {
    pub(super) name: &'a str,
    pub(super) kinds: &'a [PluginKind],
    /// The collections in which its short name is looked for.
    pub(super) collections: &'a [String],
    pub(super) at: &'a Location,
}

impl Wanted<'_> {
    /// Whether the plugin may be installed. A missing role or collection could also contain it.
    pub(super) fn may_exist(&self, world: &World<'_>) -> bool {
        let is_whole_project = world.project.generated.is_none();
        let lacks_roles = !world.gaps.missing_roles.borrow().is_empty()
            || (is_whole_project && world.gaps.lacks_plugins.get());
        lacks_roles
            || self.kinds.iter().any(|kind| self.is_in_folders(world, *kind))
            || self.collections.iter().any(|name| self.may_be_in_collection(world, name))
    }

    fn is_in_folders(&self, world: &World<'_>, kind: PluginKind) -> bool {
        let project = world.project;
        let (files, config) = (project.files, &project.config);
        // The project may be run from another folder, or through molecule.
        let starts = [&*world.folder, path::parent(&self.at.file)];
        let above = starts.iter().flat_map(|start| folders_up_from(files, start));
        let homes = world.plugin_homes.borrow();
        let names = [kind.folder().to_owned(), format!("plugins/{}", kind.subfolder())];
        let holds =
            |home: String| names.iter().any(|it| self.is_in(files, &path::join(&home, it), 0));
        let nearby = starts.iter().flat_map(|it| config.nearby.plugin_folders(project, it, kind));
        let mut configured = config.plugin_path(kind).cloned().chain(nearby);
        homes.iter().map(ToString::to_string).chain(above).any(holds)
            || configured.any(|folder| self.is_in(files, &folder, MAX_SUBFOLDER_DEPTH))
    }

    fn may_be_in_collection(&self, world: &World<'_>, collection: &str) -> bool {
        if matches!(collection, "ansible.builtin" | "ansible.legacy") {
            return false;
        }
        let Some(folder) = collection_folder(world, collection) else { return true };
        let files = world.project.files;
        let routing = files.read(&path::join(&folder, "meta/runtime.yml"));
        let holds = |kind: &PluginKind| {
            self.is_in(files, &path::join(&folder, &format!("plugins/{}", kind.subfolder())), 0)
        };
        self.kinds.iter().any(holds) || routing.is_ok_and(|text| text.contains(self.name))
    }

    /// A module may be in any language, and a leading underscore marks one that is deprecated.
    fn is_in(&self, files: &dyn Files, folder: &str, depth_left: usize) -> bool {
        // A folder outside the project cannot be listed, but a single file in it can be checked.
        files.is_file(&path::join(folder, &format!("{}.py", self.name)))
            || files.list(folder).iter().any(|entry| {
                let inside = path::join(folder, entry);
                if files.is_folder(&inside) {
                    return depth_left > 0 && self.is_in(files, &inside, depth_left - 1);
                }
                let stem = &entry[..entry.len() - path::extension(entry).len()];
                stem == self.name || stem.strip_prefix('_') == Some(self.name)
            })
    }
}
