//! The units that one host has, going by what its tasks and handlers start or restart.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::Location;
use flushline_trace::EffectKind::{Reloads, Restarts, Starts};
use flushline_trace::pattern::may_equal;
use flushline_trace::{EventId, GuardedEffect, Step, Trace};

use crate::daemons::{Daemon, is_same_unit};
use crate::paths::{configures, is_service, plain_name, unit_defined_by};
use crate::references::runs_once;

type Role = Option<Arc<str>>;

#[derive(Default)]
pub(super) struct Units {
    /// Each unit, with the guard under which it has this name, such as one distribution.
    all: BTreeMap<Arc<str>, Guard>,
    /// Each unit, with the guard under which the run starts it.
    started: BTreeMap<Arc<str>, Guard>,
    /// The units that each role starts or restarts. Tasks outside of roles count as one role.
    by_role: BTreeMap<Role, BTreeSet<Arc<str>>>,
    /// The same units, each after the name that a folder would have.
    by_folder_name: BTreeMap<Role, BTreeSet<(String, Arc<str>)>>,
    /// The units that only a task which does not run would start.
    unstarted: BTreeSet<Arc<str>>,
    /// The services that a timer, a socket or a path starts.
    triggered: BTreeSet<String>,
    /// The services whose program ends by itself, as that of a timer does.
    one_shots: BTreeSet<String>,
    daemons: BTreeMap<Arc<str>, &'static Daemon>,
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
        let mut units = Self::default();
        for (event, step) in ids.iter().map(|id| (&trace.events[id.0], &steps[id.0])) {
            for effect in &step.host_effects {
                units.add(effect, &event.role, step.happens, logic);
                if let (Starts, Some(unit)) = (effect.kind, &effect.target) {
                    widen(&mut units.started, unit, || effect.when, logic);
                }
            }
            for (_, effect) in step.handler_effects.iter().filter(|it| !foreign.contains(&it.0)) {
                units.add(effect, &event.role, step.happens, logic);
            }
            for unrun in step.hints.iter().flat_map(|it| &it.unrun) {
                match (unrun.effect.kind, &unrun.effect.target) {
                    (Starts, Some(unit)) => _ = units.unstarted.insert(unit.clone()),
                    _ if foreign.contains(&unrun.at) => {}
                    _ => units.add(&unrun.effect, &unrun.role, Guard::ALWAYS, logic),
                }
            }
            step.host_effects
                .iter()
                .chain(&step.effects_if_changed)
                .for_each(|it| units.note_unit_file(it));
        }
        let rows = units.all.keys().filter_map(|unit| Some((unit.clone(), Daemon::of_unit(unit)?)));
        units.daemons = rows.collect();
        units
    }

    fn add(&mut self, effect: &GuardedEffect, role: &Role, happens: Guard, logic: &Logic) {
        if let (Starts | Restarts | Reloads, Some(unit)) = (effect.kind, &effect.target) {
            widen(&mut self.all, unit, || logic.within(effect.when, happens), logic);
            if self.by_role.entry(role.clone()).or_default().insert(unit.clone()) {
                let named = self.by_folder_name.entry(role.clone()).or_default();
                named.insert((folder_name(unit), unit.clone()));
                self.note_trigger(unit);
            }
        }
    }

    fn note_unit_file(&mut self, write: &GuardedEffect) {
        let Some(unit) = write.target.as_deref().and_then(unit_defined_by) else { return };
        self.note_trigger(&unit);
        if write.content().and_then(|it| it.text.as_deref()).is_some_and(runs_once) {
            self.one_shots.insert(unit.into_owned());
        }
    }

    fn note_trigger(&mut self, unit: &str) {
        let stem = [".timer", ".socket", ".path"].iter().find_map(|it| unit.strip_suffix(it));
        self.triggered.extend(stem.map(str::to_owned));
        self.one_shots.extend(unit.strip_suffix(".timer").map(str::to_owned));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The unit with this name, and the guard under which the host has it.
    pub(super) fn get(&self, unit: &str) -> Option<(&Arc<str>, Guard)> {
        self.all.get_key_value(unit).map(|(unit, named)| (unit, *named))
    }

    pub(super) fn starting_with<'a>(
        &'a self,
        start: &'a str,
    ) -> impl Iterator<Item = &'a Arc<str>> {
        let following = self.all.range(Arc::<str>::from(start)..).map(|it| it.0);
        following.take_while(move |unit| unit.starts_with(start))
    }

    pub(super) fn daemons(&self) -> impl Iterator<Item = (&Arc<str>, &'static Daemon)> {
        self.daemons.iter().map(|(unit, daemon)| (unit, *daemon))
    }

    pub(super) fn daemon_of(&self, unit: &str) -> Option<&'static Daemon> {
        self.daemons.get(unit).copied()
    }

    /// The other names under which the run knows this unit. With `has_any_version`, they include
    /// each version and instance of its daemon.
    pub(super) fn other_names(&self, unit: &str, has_any_version: bool) -> Vec<Arc<str>> {
        let Some(own) = self.daemon_of(unit) else { return Vec::new() };
        let of_daemon = self.daemons().filter(|it| it.1.name == own.name && **it.0 != *unit);
        let same = of_daemon.filter(|it| has_any_version || is_same_unit(it.0, unit));
        same.map(|it| it.0.clone()).collect()
    }

    pub(super) fn is_one_shot(&self, unit: &str) -> bool {
        self.one_shots.contains(unit)
    }

    pub(super) fn when_started(&self, unit: &str) -> Guard {
        self.started.get(unit).copied().unwrap_or(Guard::NEVER)
    }

    /// The unit that evidently reads a file, if nothing in the run starts or restarts that unit.
    pub(super) fn unmanaged_reader(&self, file: &str) -> Option<Arc<str>> {
        let may_be_known = |name: &str| self.all.keys().any(|it| may_equal(it, name));
        if let Some(unit) = unit_defined_by(file) {
            let is_triggered = self.triggered.contains(&*unit) || unit.contains('@');
            let keeps_running = is_service(&unit) && !is_triggered && !self.is_one_shot(&unit);
            return (keeps_running && !may_be_known(&unit)).then(|| unit.into());
        }
        if let Some(daemon) = Daemon::reading(file) {
            let unit = daemon.usual_unit();
            let is_managed = self.daemons().any(|it| it.1.name == daemon.name)
                || self.all.keys().any(|it| it.contains(unit) || may_equal(it, unit));
            return (!is_managed).then(|| unit.into());
        }
        let mut unstarted = self.unstarted.iter().filter(|it| !self.all.contains_key(*it));
        unstarted
            .find(|unit| configures(file, unit) || file.ends_with(&format!("bin/{unit}")))
            .cloned()
    }

    /// The unit whose own folder a path is in, such as `app` for `/opt/app/lib/main.py`.
    pub(super) fn owning_folder_of(&self, file: &str) -> Option<(&Arc<str>, Guard)> {
        let roots = ["/etc/", "/opt/", "/srv/", "/usr/local/"];
        self.get(roots.iter().find_map(|root| file.strip_prefix(root))?.split('/').next()?)
    }

    /// The units that a role runs, other than timers and sockets.
    pub(super) fn of_role(&self, role: &Role) -> impl Iterator<Item = (&Arc<str>, Guard)> {
        let names = self.by_role.get(role).into_iter().flatten();
        names.filter(|name| is_service(name)).map(|name| (name, self.all[name]))
    }

    /// The services of a role whose names start with that of a folder, each with the rest of its name.
    pub(super) fn named_after(&self, folder: &str, role: &Role) -> Vec<(&Arc<str>, &str)> {
        let start = (folder_name(folder), Arc::from(""));
        let following = self.by_folder_name.get(role).into_iter().flat_map(|it| it.range(&start..));
        let alike = following.map_while(|(name, unit)| Some((unit, name.strip_prefix(&start.0)?)));
        alike.filter(|it| is_service(it.0)).collect()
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
        self.get(package.split('.').next()?).map(|found| found.0.clone())
    }
}

fn folder_name(unit: &str) -> String {
    plain_name(unit).replace('_', "-").to_lowercase()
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

/// Whether the names suggest that a package brings a unit, as `openssh-server` brings `sshd`.
pub(super) fn is_package_of(package: &str, unit: &str) -> bool {
    let stem = unit.split(['-', '.', '@', ' ']).next().unwrap_or(unit);
    let stem = stem.strip_suffix('d').filter(|it| it.len() > 2).unwrap_or(stem);
    package.contains(stem)
        || may_equal(package, unit)
        || Daemon::of_unit(unit).is_some_and(|it| it.is_in_package(package))
}
