//! Which unit a file or a package belongs to: by what the run's own tasks notify, and by the
//! conventions of Linux distributions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::catalogue::{Effects, Module};
use flushline_guard::{Guard, Logic};
use flushline_source::{Location, path};
use itertools::Itertools;

use flushline_trace::pattern::{is_wholly_templated, may_equal};
use flushline_trace::units::Remedy;
use flushline_trace::{EffectKind, EventId, Step, Trace};

const UNIT_ENDINGS: [&str; 9] = [
    ".automount",
    ".mount",
    ".path",
    ".service",
    ".slice",
    ".socket",
    ".swap",
    ".target",
    ".timer",
];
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

/// Daemons that are known to read their folder in `/etc` only when they start or reload. Each entry
/// has the names that one daemon goes by.
const DAEMONS: &str = "apache2,httpd caddy chrony consul containerd dnsmasq docker dovecot \
    elasticsearch fail2ban haproxy keepalived memcached mongod mysql,mariadb named,bind nginx,openresty \
    nomad postfix postgresql rabbitmq redis,valkey rsyslog squid sshd traefik unbound varnish";

/// Files in these places are read anew on each use, or by no service.
const UNREAD_PLACES: &str = "/tmp/ /var/tmp/ /var/log/ /var/cache/ /usr/share/doc/ /usr/src/ /etc/apt/ \
    /etc/yum /etc/dnf/ /etc/cron /etc/logrotate /etc/modprobe.d/ /etc/modules-load.d/ /etc/pam.d/ \
    /etc/profile /etc/security/ /etc/sudoers /etc/sysctl /etc/tmpfiles.d/ /etc/ansible/ /root/.";
const CODE_AND_KEY_ENDINGS: [&str; 10] =
    [".crt", ".jar", ".js", ".key", ".pem", ".py", ".rb", ".so", ".war", ".xml"];

/// The units that one host's tasks and handlers start or restart.
#[derive(Default)]
pub(super) struct Units {
    /// Each unit, with the guard under which it has this name, such as one distribution.
    all: BTreeMap<Arc<str>, Guard>,
    /// Each unit, with the guard under which the run starts it.
    started: BTreeMap<Arc<str>, Guard>,
    /// The units that each role starts or restarts. Tasks outside of roles count as one role.
    by_role: BTreeMap<Option<Arc<str>>, BTreeSet<Arc<str>>>,
    /// The units that only a task which does not run would start.
    unstarted: BTreeSet<Arc<str>>,
    /// The names, without their ending, of the timers, sockets and paths that start other units.
    triggers: BTreeSet<String>,
    /// For each path, and for each kind of path, the units that its writers notify.
    notified: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
}

impl Units {
    /// `foreign` are the handlers that turn out to be for other hosts.
    pub(super) fn of(
        trace: &Trace,
        steps: &[Step],
        ids: &[EventId],
        foreign: &BTreeSet<&Location>,
        logic: &Logic,
    ) -> Self {
        use EffectKind::{Reloads, Restarts, Starts};
        let mut units = Self::default();
        for (event, step) in ids.iter().map(|id| (&trace.events[id.0], &steps[id.0])) {
            let sender = event.source.map_or(step, |id| &steps[id.0]);
            // An archive is unpacked into a folder that it may share with others.
            let module = event.source.map_or(event, |id| &trace.events[id.0]).module.as_deref();
            let writes_file = !module.is_some_and(|it| {
                matches!(Module::named(it).effects, Effects::Folder | Effects::Synchronize)
            });
            let own = step.host_effects.iter().map(|effect| (effect, false));
            let meant = step.handler_effects.iter().filter(|it| !foreign.contains(&it.0));
            for (effect, is_meant) in own.chain(meant.map(|it| (&it.1, true))) {
                let (Starts | Restarts | Reloads, Some(unit)) = (effect.kind, &effect.target)
                else {
                    continue;
                };
                let paths = sender.paths().filter(|it| {
                    is_meant && writes_file && effect.kind != Starts && !is_wholly_templated(it)
                });
                for key in paths.flat_map(|path| [path.clone(), kind_of(path).into()]) {
                    units.notified.entry(key).or_default().insert(unit.clone());
                }
                if effect.kind == Starts && !is_meant {
                    widen(&mut units.started, unit, || effect.when, logic);
                }
                widen(&mut units.all, unit, || logic.within(effect.when, step.happens), logic);
                units.by_role.entry(event.role.clone()).or_default().insert(unit.clone());
                units.note_trigger(unit);
            }
            for effect in step.hints.iter().flat_map(|it| &it.unrun) {
                match (effect.kind, &effect.target) {
                    (Restarts | Reloads, Some(unit)) => {
                        widen(&mut units.all, unit, || effect.when, logic)
                    }
                    (Starts, Some(unit)) => _ = units.unstarted.insert(unit.clone()),
                    _ => {}
                }
            }
            step.paths().filter_map(|it| unit_defined_by(it)).for_each(|it| units.note_trigger(it));
        }
        units
    }

    fn note_trigger(&mut self, unit: &str) {
        let stem = [".timer", ".socket", ".path"].iter().find_map(|it| unit.strip_suffix(it));
        self.triggers.extend(stem.map(str::to_owned));
    }

    pub(super) fn when_started(&self, unit: &str) -> Guard {
        self.started.get(unit).copied().unwrap_or(Guard::NEVER)
    }

    /// The unit that evidently reads a file, if nothing in the run starts or restarts that unit.
    pub(super) fn unmanaged_reader(&self, file: &str) -> Option<Arc<str>> {
        // Distributions lengthen names, as in `redis-server` and `chronyd`.
        let is_managed = |name: &str| {
            self.all
                .keys()
                .any(|it| it.contains(name) || name.starts_with(&**it) || may_equal(it, name))
        };
        if let Some(unit) = unit_defined_by(file) {
            let is_service = !UNIT_ENDINGS.iter().any(|ending| unit.ends_with(ending));
            let is_triggered = self.triggers.contains(unit) || unit.ends_with('@');
            let is_known = self.all.keys().any(|it| may_equal(it, unit));
            return (is_service && !is_triggered && !is_known).then(|| unit.into());
        }
        let is_daemon = |name: &str| {
            let mut daemons = DAEMONS.split_whitespace().map(|names| names.split(','));
            daemons.any(|mut names| names.clone().any(|it| it == name) && !names.any(is_managed))
        };
        let is_unstarted =
            |name: &str| self.unstarted.contains(name) && !self.all.contains_key(name);
        let mut names = names_in(file).filter(|name| is_read_by(file, name));
        names.find(|name| is_unstarted(name) || is_daemon(name)).map(Arc::from)
    }

    /// The unit whose own folder a path is in, such as `app` for `/opt/app/lib/main.py`.
    pub(super) fn owning_folder_of(&self, file: &str) -> Option<(&Arc<str>, Guard)> {
        let roots = ["/etc/", "/opt/", "/srv/", "/usr/local/"];
        let folder = roots.iter().find_map(|root| file.strip_prefix(root))?.split('/').next()?;
        self.all.get_key_value(folder).map(|(unit, named)| (unit, *named))
    }

    /// The units that a role runs, other than timers and sockets.
    pub(super) fn of_role(
        &self,
        role: &Option<Arc<str>>,
    ) -> impl Iterator<Item = (&Arc<str>, Guard)> {
        let names = self.by_role.get(role).into_iter().flatten();
        let services = names.filter(|name| !UNIT_ENDINGS.iter().any(|it| name.ends_with(it)));
        services.map(|name| (name, self.all[name]))
    }

    /// The units that an upgrade of this package may leave stale. No name means every package.
    pub(super) fn upgraded_by(
        &self,
        package: Option<&str>,
    ) -> impl Iterator<Item = (&Arc<str>, Guard)> {
        let is_upgraded = move |unit: &str| package.is_none_or(|it| is_package_of(it, unit));
        self.all.iter().filter(move |it| is_upgraded(it.0)).map(|(unit, named)| (unit, *named))
    }

    /// The unit named like the package without its dotted suffix: `app` for `app.x86_64`.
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
        // `app@.service` defines `app@blue`.
        let template = unit_defined_by(file).filter(|it| it.ends_with('@'));
        let instances = template.into_iter().flat_map(|template| {
            self.all.keys().map(|it| &**it).filter(move |it| it.starts_with(template))
        });
        let units = notified(file)
            .chain(by_siblings)
            .chain(by_convention)
            .chain(instances)
            .sorted()
            .dedup()
            .collect_vec();
        units.into_iter().filter_map(|unit| self.all.get_key_value(unit)).map(|it| (it.0, *it.1))
    }
}

fn widen(
    units: &mut BTreeMap<Arc<str>, Guard>,
    unit: &Arc<str>,
    more: impl Fn() -> Guard,
    logic: &Logic,
) {
    let when = units.entry(unit.clone()).or_insert(Guard::NEVER);
    if !when.is_always() {
        *when = logic.or(*when, more());
    }
}

/// The least that a unit needs in order to load a changed file.
pub(super) fn remedy_for(file: &str, unit: &str) -> Remedy {
    let folder = path::parent(file);
    let is_program = [folder, file.trim_end_matches('/')]
        .iter()
        .any(|it| it.ends_with("/bin") || it.ends_with("/sbin"))
        || [".jar", ".so"].contains(&path::extension(file));
    let is_environment = file.ends_with(".env")
        || ["/etc/default", "/etc/sysconfig"].iter().any(|it| folder.ends_with(it));
    match unit_defined_by(file) {
        Some(own) if own == unit || (own.ends_with('@') && unit.starts_with(own)) => {
            Remedy::DaemonReload
        }
        _ if is_program || is_environment => Remedy::Restart,
        _ => Remedy::Reload,
    }
}

/// Whether a file looks like settings, a key or a program that some service loads at its start.
pub(super) fn may_be_loaded(file: &str) -> bool {
    let ending = path::extension(file);
    let is_program = remedy_for(file, "") == Remedy::Restart && ending != ".sh";
    let is_unknown = is_wholly_templated(file);
    (is_program
        || is_unknown
        || CONFIG_ENDINGS.contains(&ending)
        || CODE_AND_KEY_ENDINGS.contains(&ending))
        && unit_defined_by(file).is_none()
        && !UNREAD_PLACES.split_whitespace().any(|place| file.starts_with(place))
}

/// Whether the names suggest that a package brings a unit, as `openssh-server` brings `sshd`.
pub(super) fn is_package_of(package: &str, unit: &str) -> bool {
    let stem = unit.split(['-', '.', '@']).next().unwrap_or(unit);
    let stem = stem.strip_suffix('d').filter(|it| it.len() > 2).unwrap_or(stem);
    package.contains(stem) || may_equal(package, unit)
}

/// A key shared by all files with the same folder and extension. It never equals a real path.
fn kind_of(file: &str) -> String {
    [path::parent(file), "//", path::extension(file)].concat()
}

/// The parts of a path that may be a unit's name by convention.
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

/// Whether a running unit must be restarted after a write to this path.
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
