//! The settings of `ansible.cfg` that change what a run does.

use flushline_source::{Files, Location, Note, ReadError, path};
use rustc_hash::FxHashMap;

use crate::syntax::boolean;

const FILE: &str = "ansible.cfg";

#[derive(Debug)]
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
        let paths = |text: &str, separator| -> Vec<String> {
            split(text, separator).filter_map(|entry| expand(entry, files)).collect()
        };
        let collections = setting("collections_path").or(setting("collections_paths"));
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
        })
    }
}

fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator)
        .map(|entry| entry.trim().trim_matches(['"', '\'']))
        .filter(|it| !it.is_empty())
}

/// Fills in `~` and `$NAME`. A path with a variable that is not set leads nowhere.
fn expand(entry: &str, files: &dyn Files) -> Option<String> {
    let segments = entry.split('/').map(|segment| match segment.strip_prefix('$') {
        _ if segment == "~" => files.environment("HOME"),
        _ if segment == "{{CWD}}" => Some(".".to_owned()),
        Some("PWD" | "{PWD}") => Some(".".to_owned()),
        Some(name) => files.environment(name.trim_matches(['{', '}'])),
        None => Some(segment.to_owned()),
    });
    let expanded = segments.collect::<Option<Vec<_>>>()?.join("/");
    Some(path::relative_to(files.working_folder(), &path::normalize(&expanded)))
}

/// The file as Python's configparser reads it.
#[derive(Default)]
struct Ini(FxHashMap<String, String>);

impl Ini {
    fn parse(text: &str) -> Result<Self, Note> {
        let mut entries = FxHashMap::<String, String>::default();
        let mut section = None;
        // The last key, with its indentation. Lines that are indented further continue its value.
        let mut open: Option<(String, usize)> = None;
        for (number, raw) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let line = raw.split(" ;").next().unwrap_or(raw).trim();
            let indent = raw.len() - raw.trim_start().len();
            let refuse = |why| Location::new(FILE, number).note(why);
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            if let Some((key, _)) = open.as_ref().filter(|open| indent > open.1) {
                entries.entry(key.clone()).or_default().push_str(line);
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']'))
            {
                (section, open) = (Some(name), None);
            } else {
                let section = section.ok_or_else(|| {
                    refuse("a setting needs a header such as [defaults] above it")
                })?;
                let (key, value) =
                    line.split_once(['=', ':']).ok_or_else(|| refuse("expected key = value"))?;
                let key = format!("{section}.{}", key.trim().to_lowercase());
                entries.insert(key.clone(), value.trim().to_owned());
                open = Some((key, indent));
            }
        }
        Ok(Self(entries))
    }

    fn get(&self, section: &str, key: &str) -> Option<&str> {
        self.0.get(&format!("{section}.{key}")).map(|value| value.trim_matches(['"', '\'']))
    }
}
