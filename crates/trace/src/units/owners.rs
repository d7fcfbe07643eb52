//! Which unit a file or a package belongs to: by what the run's own tasks notify, and by the
//! conventions of Linux distributions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_order::distinct;
use flushline_source::path;

use crate::pattern::is_wholly_templated;
use crate::{EffectKind, Step, Trace};

const UNIT_ENDINGS: [&str; 5] = [".service", ".socket", ".timer", ".mount", ".path"];
const FOLDER_WRITERS: [&str; 4] = ["git", "synchronize", "unarchive", "unzip"];
const CONFIG_ENDINGS: [&str; 12] = [
    ".cf",
    ".cfg",
    ".cnf",
    ".conf",
    ".env",
    ".hcl",
    ".ini",
    ".json",
    ".properties",
    ".toml",
    ".yaml",
    ".yml",
];

/// The units that a run starts or restarts. A mere name in a path is no unit.
pub(super) struct Units {
    /// Each with when it goes by this name, which may depend on the distribution.
    all: BTreeMap<Arc<str>, Guard>,
    /// For each path, and for each kind of path, the units that its writers notify.
    notified: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
}

impl Units {
    pub(super) fn of(trace: &Trace, steps: &[Step], logic: &Logic) -> Self {
        use EffectKind::{Reloads, Restarts, Starts};
        let (mut all, mut notified) = (BTreeMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for (event, step) in trace.events.iter().zip(steps) {
            let sender = event.source.map_or(step, |id| &steps[id.0]);
            // An archive is unpacked into a folder that it may share with others.
            let module = event.source.map_or(event, |id| &trace.events[id.0]).module.as_deref();
            let writes_file =
                !module.is_some_and(|it| FOLDER_WRITERS.iter().any(|name| it.ends_with(name)));
            let own = step.deeds.iter().map(|deed| (deed, false));
            for (deed, is_meant) in own.chain(step.meant.iter().map(|it| (&it.1, true))) {
                if let (Starts | Restarts | Reloads, Some(unit)) = (deed.kind, &deed.target) {
                    let paths = sender.paths().filter(|it| {
                        is_meant && writes_file && deed.kind != Starts && !is_wholly_templated(it)
                    });
                    for key in paths.flat_map(|path| [path.clone(), kind_of(path).into()]) {
                        notified.entry(key).or_default().insert(unit.clone());
                    }
                    let named = all.entry(unit.clone()).or_insert(Guard::NEVER);
                    if !named.is_always() {
                        *named = logic.or(*named, logic.within(deed.when, step.happens));
                    }
                }
            }
        }
        Self { all, notified }
    }

    /// A package owns the unit of its name, less any dotted suffix.
    pub(super) fn of_package(&self, package: &str) -> Option<Arc<str>> {
        self.all.get_key_value(package.split('.').next()?).map(|found| found.0.clone())
    }

    pub(super) fn reading<'a>(
        &'a self,
        file: &'a str,
    ) -> impl Iterator<Item = (&'a Arc<str>, Guard)> {
        let is_settings = CONFIG_ENDINGS.contains(&path::extension(file));
        let notified = |key: &str| self.notified.get(key).into_iter().flatten().map(|it| &**it);
        let is_own_folder = |unit: &&str| is_settings && path::parent(file).contains(unit);
        let by_siblings = notified(&kind_of(file)).filter(is_own_folder);
        let by_convention = names_in(file).filter(|unit| is_read_by(file, unit));
        let units = distinct(notified(file).chain(by_siblings).chain(by_convention));
        units.into_iter().filter_map(|unit| self.all.get_key_value(unit)).map(|it| (it.0, *it.1))
    }
}

/// What the files of one folder that have one ending share. No path reads so.
fn kind_of(file: &str) -> String {
    [path::parent(file), "//", path::extension(file)].concat()
}

/// The parts of a path in which a convention can have a unit's name.
fn names_in(path: &str) -> impl Iterator<Item = &str> {
    let with_stems = path.split('/').flat_map(|part| {
        [Some(part), part.rsplit_once('.').map(|it| it.0), part.strip_suffix("_config")]
    });
    with_stems.chain([unit_defined_by(path)]).flatten()
}

/// The unit that a unit file or a drop-in is for.
pub fn unit_defined_by(path: &str) -> Option<&str> {
    let (_, inside) = path.split_once("/systemd/system/")?;
    let name = match inside.split_once('/') {
        Some((folder, _)) => folder.strip_suffix(".d")?,
        None => inside,
    };
    let is_unit = UNIT_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_unit.then(|| name.strip_suffix(".service").unwrap_or(name))
}

/// Whether the unit reads this file when it starts. Keys, certificates and scripts in its folder
/// may be read at any time, and do not count.
pub fn configures(path: &str, unit: &str) -> bool {
    let Some((_, inside)) = path.split_once("/etc/") else { return false };
    let (folder, name) = inside.rsplit_once('/').unwrap_or(("", inside));
    let stem = CONFIG_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
    let stem = stem.or(name.strip_suffix("_config"));
    match folder.split('/').next() {
        Some("default" | "sysconfig") => name == unit,
        Some(top) if top == unit || top.strip_suffix(".d") == Some(unit) => {
            (stem.is_some() && name != "ssh_config") || folder.contains("/sites-")
        }
        // Other programs keep a file for each service too, as in `/etc/logrotate.d`.
        Some(top) => stem == Some(unit) && unit.starts_with(top),
        None => false,
    }
}

/// Whether a running unit has to be restarted to take up a write to this path.
fn is_read_by(path: &str, unit: &str) -> bool {
    let is_program = path.strip_suffix(unit).is_some_and(|folder| folder.ends_with("bin/"));
    is_program || configures(path, unit) || unit_defined_by(path) == Some(unit)
}

/// Whether two files lie in one folder and have one ending.
pub fn are_of_a_kind(one: &str, other: &str) -> bool {
    path::parent(one) == path::parent(other) && path::extension(one) == path::extension(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_reads_its_own_files_only() {
        for (path, unit, expected) in [
            ("/etc/systemd/system/app.service", "app", true),
            ("/usr/lib/systemd/system/app.service.d/proxy.conf", "app", true),
            ("/etc/systemd/system/app.timer", "app", false),
            ("/etc/systemd/system/multi-user.target.wants/app.service", "app", false),
            ("{{ prefix }}/etc/app/conf.d/{{ item }}.conf", "app", true),
            ("/etc/app/server.key", "app", false),
            ("/etc/ssh/sshd_config", "sshd", true),
            ("/etc/ssh/ssh_config", "ssh", false),
            ("/etc/default/app", "app", true),
            ("/etc/logrotate.d/app", "app", false),
            ("/usr/local/bin/app", "app", true),
            ("/usr/local/bin/myapp", "app", false),
        ] {
            let is_named = names_in(path).any(|name| name == unit);
            assert_eq!(is_named && is_read_by(path, unit), expected, "{path}");
        }
    }
}
