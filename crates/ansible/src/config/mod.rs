//! The settings that change what a run does, from `ansible.cfg` and the environment.

mod expand;
mod ini;
mod keys;
mod molecule;
mod nearby;
mod pin;
mod sources;

use flushline_source::words::unqualified;
use flushline_source::{Files, Note};

use expand::search_path;
use ini::Ini;
pub(crate) use molecule::Molecule;
pub(crate) use nearby::{Nearby, collection_in};
pub use pin::pin_before_all_releases;
pub(crate) use pin::pinned_release;
pub(crate) use sources::Origin;
use sources::{Key, Sources};

const FILE: &str = "ansible.cfg";

pub(crate) struct Config {
    /// The configuration file, if it is part of the project.
    pub(crate) file: Option<String>,
    /// See [`outside_settings`].
    pub(crate) outside: Vec<String>,
    pub(crate) inventories: Vec<String>,
    pub(crate) inventories_origin: Option<Origin>,
    pub(crate) ignored_inventory_endings: Option<Vec<String>>,
    pub(crate) ignored_inventory_patterns: Vec<String>,
    /// Whether facts outlive a run.
    pub(crate) caches_facts: bool,
    /// The start of the name of each file in a fact cache.
    pub(crate) fact_cache_prefix: String,
    pub(crate) roles_path: Vec<String>,
    pub(crate) collections_path: Vec<String>,
    /// The folders of filters and tests.
    pub(crate) plugin_folders: Vec<String>,
    plugin_paths: Vec<(PluginKind, Vec<String>)>,
    pub(crate) tags: Vec<String>,
    pub(crate) skip_tags: Vec<String>,
    pub(crate) strategy: Option<String>,
    pub(crate) strategy_origin: Option<Origin>,
    pub(crate) remote_user: Option<String>,
    pub(crate) ansible_managed: Option<String>,
    pub(crate) verbosity: i64,
    /// The sources of group variables, the weakest first.
    pub(crate) precedence: Vec<GroupVarsSource>,
    pub(crate) vars_root: VarsRoot,
    /// Those of the files in `group_vars` and `host_vars`, in the order in which they are tried.
    pub(crate) vars_endings: Vec<String>,
    pub(crate) gathers_by_default: bool,
    pub(crate) merges_hashes: bool,
    pub(crate) becomes: bool,
    pub(crate) force_handlers: bool,
    pub(crate) any_errors_fatal: bool,
    pub(crate) no_log: bool,
    pub(crate) error_on_missing_handler: bool,
    pub(crate) error_on_undefined_vars: bool,
    pub(crate) invalid_task_attribute_failed: bool,
    pub(crate) force_valid_group_names: bool,
    pub(crate) inject_facts_as_vars: bool,
    pub(crate) private_role_vars: bool,
    pub(crate) allow_broken_conditionals: bool,
    pub(crate) jinja2_native: bool,
    /// The fallback search for roles and collections that the search paths do not find.
    pub(crate) nearby: Nearby,
}

/// An entry of the `precedence` setting. `all` selects the group `all` instead of the other groups.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupVarsSource {
    Inventory { all: bool },
    BesideInventory { all: bool },
    BesidePlaybook { all: bool },
}

/// In Ansible's default order.
const GROUP_VARS_SOURCES: [(&str, GroupVarsSource); 6] = [
    ("all_inventory", GroupVarsSource::Inventory { all: true }),
    ("groups_inventory", GroupVarsSource::Inventory { all: false }),
    ("all_plugins_inventory", GroupVarsSource::BesideInventory { all: true }),
    ("all_plugins_play", GroupVarsSource::BesidePlaybook { all: true }),
    ("groups_plugins_inventory", GroupVarsSource::BesideInventory { all: false }),
    ("groups_plugins_play", GroupVarsSource::BesidePlaybook { all: false }),
];

/// The folders in which a task's `group_vars` and `host_vars` are looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum VarsRoot {
    /// The playbook's folder.
    Top,
    /// The first folder of the task's search path.
    Bottom,
    /// Every folder of the task's search path.
    All,
}

/// A kind of plugin that a playbook names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PluginKind {
    Module,
    Action,
    Lookup,
    Strategy,
}

impl PluginKind {
    const ALL: [Self; 4] = [Self::Module, Self::Action, Self::Lookup, Self::Strategy];

    /// The name of its folder beside a playbook or in a role, which is also that of its setting.
    pub(crate) fn folder(self) -> &'static str {
        self.key().entries[0].1
    }

    /// The name of its folder under `plugins`.
    pub(crate) fn subfolder(self) -> &'static str {
        match self {
            Self::Module => "modules",
            Self::Action => "action",
            Self::Lookup => "lookup",
            Self::Strategy => "strategy",
        }
    }

    fn key(self) -> Key {
        match self {
            Self::Module => keys::LIBRARY,
            Self::Action => keys::ACTION_PLUGINS,
            Self::Lookup => keys::LOOKUP_PLUGINS,
            Self::Strategy => keys::STRATEGY_PLUGINS,
        }
    }
}

impl Config {
    pub(crate) fn load(files: &dyn Files) -> Result<Self, Note> {
        Ok(Self::read(&mut Sources::open(files)?))
    }

    fn read(sources: &mut Sources<'_>) -> Self {
        let home = sources.paths(keys::HOME, '\n').and_then(|mut found| found.0.pop());
        let home = home.as_deref().unwrap_or("~/.ansible");
        let installed = |name: &str| format!("{home}/{name}:/usr/share/ansible/{name}");
        let (inventories, inventories_origin) = sources.paths(keys::INVENTORY, ',').unzip();
        let (strategy, strategy_origin) =
            sources.find(keys::STRATEGY).map(|found| (found.text, found.origin)).unzip();
        let endings = sources.list(keys::YAML_VALID_EXTENSIONS);
        let endings =
            endings.unwrap_or_else(|| [".yml", ".yaml", ".json"].map(String::from).into());
        Self {
            file: sources.project_file().map(str::to_owned),
            inventories: inventories.unwrap_or_default(),
            inventories_origin,
            ignored_inventory_endings: sources.list(keys::INVENTORY_IGNORE_EXTENSIONS),
            ignored_inventory_patterns: sources
                .list(keys::INVENTORY_IGNORE_PATTERNS)
                .unwrap_or_default(),
            caches_facts: sources.text(keys::FACT_CACHING).is_some_and(|it| it != "memory"),
            fact_cache_prefix: sources.text(keys::FACT_CACHING_PREFIX).unwrap_or_default(),
            roles_path: sources
                .search_path(keys::ROLES_PATH, &(installed("roles") + ":/etc/ansible/roles")),
            collections_path: sources
                .search_path(keys::COLLECTIONS_PATH, &installed("collections")),
            plugin_folders: [
                sources.search_path(keys::FILTER_PLUGINS, &installed("plugins/filter")),
                sources.search_path(keys::TEST_PLUGINS, &installed("plugins/test")),
            ]
            .concat(),
            plugin_paths: Vec::from(PluginKind::ALL.map(|kind| {
                let default = installed(&format!("plugins/{}", kind.subfolder()));
                (kind, sources.search_path(kind.key(), &default))
            })),
            tags: sources.list(keys::RUN_TAGS).unwrap_or_default(),
            skip_tags: sources.list(keys::SKIP_TAGS).unwrap_or_default(),
            strategy,
            strategy_origin,
            remote_user: sources.text(keys::REMOTE_USER),
            ansible_managed: sources.text(keys::MANAGED),
            verbosity: sources.text(keys::VERBOSITY).and_then(|it| it.parse().ok()).unwrap_or(0),
            precedence: precedence(sources.list(keys::PRECEDENCE)),
            vars_root: match sources.text(keys::PLAYBOOK_VARS_ROOT).as_deref() {
                Some("all") => VarsRoot::All,
                Some("bottom" | "playbook_dir") => VarsRoot::Bottom,
                _ => VarsRoot::Top,
            },
            vars_endings: std::iter::once(String::new()).chain(endings).collect(),
            gathers_by_default: sources.text(keys::GATHERING).as_deref() != Some("explicit"),
            merges_hashes: sources.text(keys::HASH_BEHAVIOUR).as_deref() == Some("merge"),
            becomes: sources.flag(keys::BECOME, false),
            force_handlers: sources.flag(keys::FORCE_HANDLERS, false),
            any_errors_fatal: sources.flag(keys::ANY_ERRORS_FATAL, false),
            no_log: sources.flag(keys::NO_LOG, false),
            error_on_missing_handler: sources.flag(keys::ERROR_ON_MISSING_HANDLER, true),
            error_on_undefined_vars: sources.flag(keys::ERROR_ON_UNDEFINED_VARS, true),
            invalid_task_attribute_failed: sources.flag(keys::INVALID_TASK_ATTRIBUTE_FAILED, true),
            force_valid_group_names: sources
                .text(keys::FORCE_VALID_GROUP_NAMES)
                .is_some_and(|choice| !matches!(choice.as_str(), "never" | "ignore")),
            inject_facts_as_vars: sources.flag(keys::INJECT_FACTS_AS_VARS, true),
            private_role_vars: sources.flag(keys::PRIVATE_ROLE_VARS, false),
            allow_broken_conditionals: sources.flag(keys::ALLOW_BROKEN_CONDITIONALS, false),
            jinja2_native: sources.flag(keys::JINJA2_NATIVE, false),
            nearby: Nearby::default(),
            outside: sources.outside.clone(),
        }
    }

    pub(crate) fn plugin_path(&self, kind: PluginKind) -> impl Iterator<Item = &String> {
        self.plugin_paths.iter().filter(move |path| path.0 == kind).flat_map(|path| &path.1)
    }

    /// A group's name after `force_valid_group_names` has replaced invalid characters.
    pub(crate) fn group_name(&self, written: &str) -> String {
        if self.force_valid_group_names { valid_group_name(written) } else { written.to_owned() }
    }
}

/// Replaces each character that cannot be in the name of a variable.
pub(crate) fn valid_group_name(written: &str) -> String {
    let valid = |(at, letter): (usize, char)| {
        let is_valid = letter.is_alphanumeric() && !(at == 0 && letter.is_numeric());
        if is_valid { letter } else { '_' }
    };
    written.char_indices().map(valid).collect()
}

fn precedence(names: Option<Vec<String>>) -> Vec<GroupVarsSource> {
    let named = |name: &String| GROUP_VARS_SOURCES.iter().find(|it| it.0 == name).map(|it| it.1);
    match names {
        Some(names) => names.iter().filter_map(named).collect(),
        None => GROUP_VARS_SOURCES.map(|source| source.1).into(),
    }
}

/// The inventory sources that the settings name.
pub fn configured_inventories(files: &dyn Files) -> Vec<String> {
    Config::load(files).map(|config| config.inventories).unwrap_or_default()
}

/// The folder of the jsonfile fact cache that the settings name.
pub fn configured_fact_cache(files: &dyn Files) -> Option<String> {
    let mut sources = Sources::open(files).ok()?;
    sources.text(keys::FACT_CACHING).filter(|plugin| unqualified(plugin) == "jsonfile")?;
    sources.paths(keys::FACT_CACHING_CONNECTION, '\n')?.0.pop()
}

/// The names of the environment variables and of the files outside the project from which a run
/// takes settings, such as `ANSIBLE_ROLES_PATH` and `~/.ansible.cfg`.
pub fn outside_settings(files: &dyn Files) -> Vec<String> {
    Config::load(files).map(|config| config.outside).unwrap_or_default()
}

/// The text of an `ansible.cfg` that gives the same run without the environment or any file outside
/// the project. Returns `None` if the run takes no setting from those.
pub fn portable_config(files: &dyn Files) -> Option<String> {
    let mut sources = Sources::open(files).ok()?;
    let config = Config::read(&mut sources);
    (!config.outside.is_empty()).then(|| sources.in_force.to_string())
}

fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator)
        .map(|entry| entry.trim().trim_matches(['"', '\'']))
        .filter(|it| !it.is_empty())
}
