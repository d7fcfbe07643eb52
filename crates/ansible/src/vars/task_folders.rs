//! The setting `playbook_vars_root`, which makes Ansible read `group_vars` and `host_vars` from a
//! task's own folders instead of the playbook's folder.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_source::path;
use rustc_hash::FxHashMap;

use super::{Layer, Variables};
use crate::classes::Input;
use crate::compile::Ancestor;
use crate::config::VarsRoot;
use crate::inventory::HostId;

pub(super) type LayersByFolders = RefCell<FxHashMap<(HostId, Vec<String>), Rc<[Layer]>>>;

impl Variables<'_> {
    /// The folders that replace the playbook's folder, or `None` with the default setting.
    pub(super) fn task_folders(&self) -> Option<Vec<String>> {
        let count = match self.world.project.config.vars_root {
            VarsRoot::Top => return None,
            VarsRoot::Bottom => 1,
            VarsRoot::All => usize::MAX,
        };
        let application = self.parent.and_then(Ancestor::application);
        let roles = application.into_iter().flat_map(|it| it.roles().rev());
        let folders = roles.map(|role| &*role.folder).chain([path::parent(&self.task?.at.file)]);
        Some(folders.take(count).map(str::to_owned).collect())
    }

    /// The host and group variables that a task with these folders sees, the weakest first.
    pub(super) fn layers_beside(&self, host: HostId, folders: Vec<String>) -> Rc<[Layer]> {
        let (world, inventory) = (self.world, &self.world.inventory);
        let host_vars = |home: &String| path::join(home, "host_vars");
        // Classes account only for the `host_vars` next to the inventory and the playbook.
        if folders.iter().any(|home| world.project.files.is_folder(&host_vars(home))) {
            self.host_in_class().into_iter().for_each(|it| world.depends_on(it, Input::Name));
        }
        let key = (host, folders);
        if let Some(layers) = world.inventory_view.by_task_folders.borrow().get(&key) {
            return layers.clone();
        }
        let mut layers = world.group_layers_beside(inventory.actor(host), &key.1);
        layers.push(inventory.host(host).vars.clone().into());
        for home in inventory.folders.iter().chain(&key.1).filter(|_| !inventory.is_stand_in) {
            let files = world.read_named(&host_vars(home), &inventory.name(host));
            layers.extend(files.into_iter().map(Layer::from));
        }
        let layers: Rc<[Layer]> = layers.into();
        world.inventory_view.by_task_folders.borrow_mut().insert(key, layers.clone());
        layers
    }
}
