//! Distinguishes misspelt plugin names from names of plugins that may be installed elsewhere.

use std::sync::LazyLock;

use flushline_host::catalogue::{builtin_modules, is_redirected};
use flushline_jinja::is_template;

use crate::release::Release;
use crate::syntax::{nearest, short_name};

/// The built-in modules, sorted by name, each with the first release that has it.
static BUILTIN: LazyLock<Vec<(&str, Release)>> = LazyLock::new(|| {
    builtin_modules().map(|(name, since)| (name, Release::named_or_oldest(since))).collect()
});

pub(crate) const META_ACTIONS: &[&str] = &[
    "clear_facts",
    "clear_host_errors",
    "end_batch",
    "end_host",
    "end_play",
    "end_role",
    "flush_handlers",
    "noop",
    "refresh_inventory",
    "reset_connection",
];
pub(crate) const STRATEGIES: &[&str] = &["debug", "free", "host_pinned", "linear"];
/// The lookups of ansible-core, and the redirected ones that loops commonly use.
pub(crate) const LOOKUPS: &[&str] = &[
    "cartesian",
    "config",
    "csvfile",
    "dict",
    "env",
    "file",
    "fileglob",
    "filetree",
    "first_found",
    "flattened",
    "indexed_items",
    "ini",
    "inventory_hostnames",
    "items",
    "lines",
    "list",
    "nested",
    "password",
    "pipe",
    "random_choice",
    "sequence",
    "subelements",
    "template",
    "together",
    "unvault",
    "url",
    "varnames",
    "vars",
];

/// What a module's name says by itself, before any library or collection is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModuleName {
    /// ansible-core has it from this release on.
    Builtin(Release),
    /// A collection or a library may hold it, and nothing suggests a mistake.
    External,
    /// `ansible.builtin` has no such module in any release. The nearest one, if any is near.
    NotBuiltin(Option<&'static str>),
    /// It is close to the name of this built-in module.
    NearBuiltin(&'static str),
    /// It is, or is close to, this action of `meta`.
    MetaAction(&'static str),
    /// The prefix before this built-in module is close to `ansible.builtin`.
    MisspeltPrefix(&'static str),
}

impl ModuleName {
    pub(crate) fn of(written: &str) -> Self {
        let name = short_name(written);
        if let Some((_, since)) = builtin(name) {
            return Self::Builtin(since);
        }
        if is_redirected(name) || is_template(name) {
            return Self::External;
        }
        if let Some((prefix, module)) = name.rsplit_once('.') {
            let is_misspelt = matches!(prefix, "ansible" | "builtin")
                || near_miss(prefix, &["ansible.builtin"]).is_some();
            let meant = builtin(module).filter(|_| is_misspelt);
            return meant.map_or(Self::External, |meant| Self::MisspeltPrefix(meant.0));
        }
        let builtins: Vec<&str> = BUILTIN.iter().map(|module| module.0).collect();
        let action = META_ACTIONS.iter().copied().find(|action| *action == name);
        if let Some(action) = action.or_else(|| near_miss(name, META_ACTIONS)) {
            Self::MetaAction(action)
        } else if written.starts_with("ansible.builtin.") {
            Self::NotBuiltin(nearest(name, &[&builtins]))
        } else {
            near_miss(name, &builtins).map_or(Self::External, Self::NearBuiltin)
        }
    }
}

fn builtin(name: &str) -> Option<(&'static str, Release)> {
    BUILTIN.binary_search_by_key(&name, |module| module.0).ok().map(|index| BUILTIN[index])
}

/// The known name of which `name` is almost certainly a misspelling. This is stricter than a hint
/// in a message, because a plugin that is installed elsewhere may have any name that is not so
/// close.
pub(crate) fn near_miss(name: &str, known: &[&'static str]) -> Option<&'static str> {
    const LONG_NAME: usize = 8;
    if known.contains(&name) {
        return None;
    }
    let lower = name.to_lowercase();
    let meant =
        known.iter().copied().find(|it| *it == lower).or_else(|| nearest(&lower, &[known]))?;
    let allowed = if meant.len() < LONG_NAME { 1 } else { 2 };
    (strsim::damerau_levenshtein(&lower, meant) <= allowed).then_some(meant)
}
