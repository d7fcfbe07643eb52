//! The settings of `ansible.cfg` that change what a run does.

mod expand;
mod ini;
mod molecule;
mod nearby;

use flushline_source::{Files, Location, Note, ReadError};

use crate::syntax::boolean;
use expand::search_path;
use ini::Ini;
pub(crate) use molecule::Molecule;
pub(crate) use nearby::{Nearby, collection_in};

const FILE: &str = "ansible.cfg";

pub(crate) struct Config {
    pub(crate) inventories: Vec<String>,
    pub(crate) ignored_inventory_endings: Option<Vec<String>>,
    pub(crate) ignored_inventory_patterns: Vec<String>,
    pub(crate) roles_path: Vec<String>,
    pub(crate) collections_path: Vec<String>,
    pub(crate) plugin_folders: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) skip_tags: Vec<String>,
    pub(crate) strategy: Option<String>,
    pub(crate) gathers_by_default: bool,
    pub(crate) merges_hashes: bool,
    pub(crate) becomes: bool,
    pub(crate) force_handlers: bool,
    pub(crate) any_errors_fatal: bool,
    pub(crate) error_on_missing_handler: bool,
    pub(crate) private_role_vars: bool,
    pub(crate) allow_broken_conditionals: bool,
    pub(crate) jinja2_native: bool,
    /// Where to look for what the search paths do not lead to.
    pub(crate) nearby: Nearby,
}

impl Config {
    /// Reads the file in the working folder, if there is one.
    pub(crate) fn load(files: &dyn Files) -> Result<Self, Note> {
        let ini = match files.read(FILE) {
            Ok(text) => Ini::parse(&text)?,
            Err(ReadError::NotFound) => Ini::default(),
            Err(error) => return Err(Location::new(FILE, 1).note(error.to_string())),
        };
        let setting = |key| ini.get("defaults", key);
        let flag = |key, default| setting(key).map_or(default, |it| boolean(it) == Some(true));
        let list = |text: Option<&str>| {
            text.map(|text| split(text, ',').map(str::to_owned).collect::<Vec<_>>())
        };
        let paths = |text: &str, separator| {
            search_path(text, separator, "", files, &|name| files.environment(name))
        };
        let collections = ini.collections_path();
        let plugins = ["filter_plugins", "test_plugins"].map(setting).into_iter().flatten();
        Ok(Self {
            inventories: paths(setting("inventory").unwrap_or_default(), ','),
            ignored_inventory_endings: list(
                ini.get("inventory", "ignore_extensions")
                    .or(setting("inventory_ignore_extensions")),
            ),
            ignored_inventory_patterns: list(
                ini.get("inventory", "ignore_patterns").or(setting("inventory_ignore_patterns")),
            )
            .unwrap_or_default(),
            roles_path: paths(
                setting("roles_path")
                    .unwrap_or("~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles"),
                ':',
            ),
            collections_path: paths(
                collections.unwrap_or("~/.ansible/collections:/usr/share/ansible/collections"),
                ':',
            ),
            plugin_folders: plugins.flat_map(|text| paths(text, ':')).collect(),
            tags: list(ini.get("tags", "run")).unwrap_or_default(),
            skip_tags: list(ini.get("tags", "skip")).unwrap_or_default(),
            strategy: setting("strategy").map(str::to_owned),
            gathers_by_default: setting("gathering") != Some("explicit"),
            merges_hashes: setting("hash_behaviour") == Some("merge"),
            becomes: ini.get("privilege_escalation", "become").and_then(boolean) == Some(true),
            force_handlers: flag("force_handlers", false),
            any_errors_fatal: flag("any_errors_fatal", false),
            error_on_missing_handler: flag("error_on_missing_handler", true),
            private_role_vars: flag("private_role_vars", false),
            allow_broken_conditionals: flag("allow_broken_conditionals", false),
            jinja2_native: flag("jinja2_native", false),
            nearby: Nearby::default(),
        })
    }
}

/// The sources that `ansible.cfg` names.
pub fn configured_inventories(files: &dyn Files) -> Vec<String> {
    Config::load(files).map(|config| config.inventories).unwrap_or_default()
}

fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator)
        .map(|entry| entry.trim().trim_matches(['"', '\'']))
        .filter(|it| !it.is_empty())
}
