//! Which state modules react to a watch.

use std::cell::RefCell;

use flushline_host::catalogue::StateModule;
use flushline_source::path;
use rustc_hash::FxHashMap;

use crate::world::World;

/// What is known of the tree's own modules.
#[derive(Default)]
pub(crate) struct Modules(RefCell<FxHashMap<String, Option<bool>>>);

impl World<'_> {
    /// Whether a module has a `mod_watch`, if that is known.
    pub(crate) fn can_react(&self, module: &str) -> Option<bool> {
        let mut known = self.modules.0.borrow_mut();
        *known.entry(module.to_owned()).or_insert_with(|| {
            self.own_module(module)
                .map(|text| text.contains("mod_watch"))
                .or_else(|| Some(StateModule::named(module)?.has_mod_watch))
        })
    }

    fn own_module(&self, module: &str) -> Option<std::sync::Arc<str>> {
        let (files, folder) = (self.tree.files, path::join(&self.tree.root, "_states"));
        files.list(&folder).iter().filter(|name| name.ends_with(".py")).find_map(|name| {
            let file = path::join(&folder, name);
            let text = files.read(&file).ok()?;
            let alias = text.lines().find_map(|line| line.strip_prefix("__virtualname__"));
            let own = alias.and_then(|it| it.split(['"', '\'']).nth(1));
            (own.unwrap_or(name.trim_end_matches(".py")) == module)
                .then(|| self.has_read(&file))?;
            Some(text.clone())
        })
    }
}
