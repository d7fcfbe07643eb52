//! Which units read a file, and the evidence for each. Traces, plans and rules all ask here.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_source::glob::fnmatch;
use flushline_source::words::among;
use flushline_source::{Location, path};
use flushline_trace::detail::{Content, Detail, Usage};
use flushline_trace::pattern::is_wholly_templated;
use flushline_trace::units::{Evidence, Remedy};
use flushline_trace::{EventId, GuardedEffect, Step, Trace};
use itertools::Itertools;

use super::known::Units;
use super::renewed_units;
use crate::catalogue::{Effects, Module};
use crate::daemons::Daemon;
use crate::paths::{self, plain_name, shape};
use crate::references::is_compose_file;

/// A unit names its settings, which include a file, which names a certificate.
const MAX_REFERENCE_DEPTH: usize = 3;

type Role = Option<Arc<str>>;
/// The units that read a file, each with its strongest evidence.
pub(super) type Claims = BTreeMap<Arc<str>, Evidence>;

#[derive(Default)]
pub(super) struct Readers {
    /// For each path, the units that its writers have restarted or reloaded.
    by_path: BTreeMap<Arc<str>, Claims>,
    /// The same for each step that writes a file of the whole system, such as `/etc/hosts`. That says
    /// nothing about other steps that write it.
    by_step: BTreeMap<EventId, Vec<Arc<str>>>,
    /// The same for each role, folder and file ending.
    by_kind: BTreeMap<(Role, String, String), Claims>,
    /// The paths and patterns that the files of units name, by the part that has no wildcard.
    named: BTreeMap<String, BTreeMap<Arc<str>, Claims>>,
    /// The Compose project of each folder.
    compose_projects: BTreeMap<Arc<str>, Arc<str>>,
}

impl Readers {
    pub(super) fn of(
        trace: &Trace,
        steps: &[Step],
        ids: &[EventId],
        foreign: &BTreeSet<&Location>,
        units: &Units,
    ) -> Self {
        let mut readers = Self::default();
        let mut with_references = Vec::new();
        for &id in ids {
            let (event, step) = (&trace.events[id.0], &steps[id.0]);
            let gated = step.hints.iter().flat_map(|it| &it.gated_restarts);
            let triggered =
                step.handler_effects.iter().filter(|it| !foreign.contains(&it.0)).chain(gated);
            let writer = event.source.unwrap_or(id);
            let renewed = renewed_units(triggered.map(|it| &it.1)).unique().collect_vec();
            readers.note_restarts(&renewed, writer, trace, &steps[writer.0]);
            for effect in step.host_effects.iter().chain(&step.effects_if_changed) {
                readers.note_container(effect, id);
                if let (Some(file), Some(content)) = (&effect.target, effect.content()) {
                    with_references
                        .extend((!content.references.is_empty()).then_some((id, file, content)));
                }
            }
        }
        for _ in 0..MAX_REFERENCE_DEPTH {
            with_references.retain(|&(id, file, content)| {
                let mut claims =
                    readers.of_file(file, Some(content), &trace.events[id.0].role, units);
                // A guess about one file must not become evidence for the files that it names.
                if claims.values().any(|it| *it <= Evidence::SameFile(id)) {
                    claims.retain(|_, it| *it < Evidence::Convention);
                }
                for (unit, it) in claims.keys().cartesian_product(&content.references) {
                    readers.note_name(&it.path, unit, Evidence::Named(it.usage, id));
                }
                claims.is_empty()
            });
        }
        readers
    }

    /// Notes that a change of the files of `writer` leads to a restart or a reload of `units`.
    fn note_restarts(&mut self, units: &[&Arc<str>], writer: EventId, trace: &Trace, step: &Step) {
        let event = &trace.events[writer.0];
        // An archive is unpacked into a folder that it may share with others.
        let effects = event.module.as_deref().map(|it| Module::named(it).effects);
        if matches!(effects, Some(Effects::Folder | Effects::Pip | Effects::Synchronize)) {
            return;
        }
        if step.paths().any(|it| paths::is_unread(it)) {
            self.by_step.entry(writer).or_default().extend(units.iter().map(|it| Arc::clone(it)));
        }
        let is_loaded = |it: &&Arc<str>| {
            !is_wholly_templated(it) && !paths::is_unread(it) && !paths::is_backup(it)
        };
        // One handler may restart several units, and the path may say which of them is meant.
        let is_meant = |file: &str, unit: &str| {
            file.contains(unit) || !units.iter().any(|it| file.contains(&***it))
        };
        let pairs = units
            .iter()
            .flat_map(|unit| step.paths().filter(is_loaded).map(move |file| (file, unit)));
        for (file, unit) in pairs.filter(|it| is_meant(it.0, it.1)) {
            claim(self.by_path.entry(file.clone()).or_default(), unit, Evidence::SameFile(writer));
            if !paths::is_shared_folder(path::parent(file))
                && paths::unit_defined_by(file).is_none()
            {
                let of_kind = self.by_kind.entry(kind_of(file, &event.role)).or_default();
                claim(of_kind, unit, Evidence::Sibling(writer));
            }
        }
    }

    pub(super) fn restarted_after(&self, writer: EventId) -> &[Arc<str>] {
        self.by_step.get(&writer).map_or(&[], Vec::as_slice)
    }

    fn note_container(&mut self, effect: &GuardedEffect, id: EventId) {
        match (&effect.detail, &effect.target) {
            (Detail::Container(mounts), Some(unit)) => {
                mounts
                    .iter()
                    .for_each(|it| self.note_name(it, unit, Evidence::Named(Usage::Mount, id)));
            }
            (Detail::Compose { folder, .. }, Some(unit)) => {
                self.compose_projects.insert(folder.clone(), unit.clone());
            }
            _ => {}
        }
    }

    fn note_name(&mut self, pattern: &str, unit: &Arc<str>, evidence: Evidence) {
        let pattern = shape(pattern);
        let known = pattern.split_once('*').map_or(&*pattern, |it| path::parent(it.0));
        let patterns = self.named.entry(known.to_owned()).or_default();
        claim(patterns.entry((*pattern).into()).or_default(), unit, evidence);
    }

    /// The units that read a file which a task of `role` changes.
    pub(super) fn of_file(
        &self,
        file: &str,
        content: Option<&Content>,
        role: &Role,
        units: &Units,
    ) -> Claims {
        let mut claims = Claims::new();
        if units.is_empty() || paths::is_unread(file) && paths::unit_defined_by(file).is_none() {
            return claims;
        }
        let mut add = |unit: &Arc<str>, evidence| claim(&mut claims, unit, evidence);
        if let Some(own) = paths::unit_defined_by(file) {
            let alike = units.starting_with(plain_name(&own));
            alike
                .filter(|unit| paths::defines(file, unit))
                .for_each(|it| add(it, Evidence::UnitFile));
        }
        // A destination may be a folder without looking like one.
        let in_folder =
            content.and_then(|it| it.source_name.as_deref()).map(|it| path::join(file, it));
        let is_folder = path::extension(file).is_empty()
            && in_folder.as_ref().is_some_and(|it| !path::extension(it).is_empty());
        let is_about_file =
            |it: &(_, Evidence)| !(is_folder && matches!(it.1, Evidence::Named(Usage::Mount, _)));
        let naming = self.naming(file).filter(is_about_file);
        for (unit, evidence) in naming.chain(in_folder.iter().flat_map(|it| self.naming(it))) {
            add(unit, evidence);
        }
        for (unit, _) in units.daemons().filter(|it| {
            it.1.reads(file) && has_version_of(it.0, file) && !paths::is_bystander(file)
        }) {
            add(unit, Evidence::Daemon);
        }
        let siblings = self.by_kind.get(&kind_of(file, role));
        let siblings = siblings.filter(|_| !paths::is_bystander(file) && !paths::is_run(file));
        let siblings =
            siblings.into_iter().flatten().filter(|it| may_share_folder(it.0, file, units));
        self.by_path
            .get(file)
            .into_iter()
            .flatten()
            .chain(siblings)
            .for_each(|it| add(it.0, *it.1));
        by_convention(file, role, units).for_each(|(unit, evidence)| add(unit, evidence));
        if let Some(unit) =
            self.compose_projects.get(path::parent(file)).filter(|_| is_compose_file(file))
        {
            add(unit, Evidence::Convention);
        }
        // `/etc/app/backup.json` is not for `app` if another unit says that it loads that file.
        let is_named = claims.values().any(|it| matches!(it, Evidence::Named(..)));
        // Nor is `/etc/app/agent.yml`, if a change of it restarts `agent`.
        let is_named = is_named
            || claims.iter().any(|(unit, it)| {
                matches!(it, Evidence::SameFile(_)) && path::file_name(file).contains(&**unit)
            });
        claims.retain(|_, it| {
            !is_named || !matches!(it, Evidence::Convention | Evidence::RoleFolder)
        });
        claims.retain(|unit, _| {
            units.get(unit).is_some()
                && !units.is_one_shot(unit)
                && !is_ignored_by(unit, file, content)
        });
        claims
    }

    /// The units whose program or working folder is replaced by a write of this whole folder, such as
    /// a checkout, an unpacked archive or a link.
    pub(super) fn running_from<'a>(
        &'a self,
        folder: &str,
        content: Option<&Content>,
    ) -> impl Iterator<Item = (&'a Arc<str>, Evidence)> + use<'a> {
        let folder = shape(folder.trim_end_matches('/')).into_owned();
        let is_whole_folder = content
            .is_none_or(|it| it.source_name.is_none() && it.text.is_none())
            && !paths::is_shared_folder(&folder)
            && !folder.contains('*');
        let near = self.named.range(folder.clone()..).take_while(|it| it.0.starts_with(&folder));
        let inside = near.filter(|it| {
            is_whole_folder && matches!(it.0.as_bytes().get(folder.len()), None | Some(b'/'))
        });
        let claims = inside.flat_map(|it| it.1.values().flatten()).map(|it| (it.0, *it.1));
        let is_code = |it: &(_, Evidence)| {
            matches!(it.1, Evidence::Named(Usage::Program | Usage::WorkingFolder, _))
        };
        claims.filter(is_code).collect_vec().into_iter()
    }

    /// The units whose files name this path, a pattern that matches it, or a folder above it.
    pub(super) fn naming<'a>(
        &'a self,
        file: &str,
    ) -> impl Iterator<Item = (&'a Arc<str>, Evidence)> + use<'a> {
        let (file, mut found) = (shape(file), Vec::new());
        let places = std::iter::successors(Some(&*file), |it| Some(it.rsplit_once('/')?.0));
        for (pattern, claims) in places.filter_map(|place| self.named.get(place)).flatten() {
            let is_named = **pattern == *file || (pattern.contains('*') && fnmatch(pattern, &file));
            let is_below = !is_named && !pattern.contains('*') && !paths::is_bystander(&file);
            let for_file = |evidence| match evidence {
                Evidence::Named(Usage::Setting, _) => {
                    ((is_named && !paths::is_run(&file)) || is_below).then_some(evidence)
                }
                // A mounted folder may hold data, or pages that are served.
                Evidence::Named(Usage::Mount, id) if is_below => {
                    let may_be_loaded = paths::is_settings(&file) || paths::is_key(&file);
                    may_be_loaded.then_some(Evidence::InMountedFolder(id))
                }
                // A mount takes no pattern, so each `*` is an unknown value. Two paths that have such
                // values in different places are probably two files.
                Evidence::Named(Usage::Mount, _) if file.contains('*') && **pattern != *file => {
                    None
                }
                Evidence::Named(Usage::WorkingFolder, _) => None,
                _ => is_named.then_some(evidence),
            };
            found.extend(claims.iter().filter_map(|it| Some((it.0, for_file(*it.1)?))));
        }
        found.into_iter()
    }
}

fn claim(claims: &mut Claims, unit: &Arc<str>, evidence: Evidence) {
    claims.entry(unit.clone()).and_modify(|it| *it = evidence.min(*it)).or_insert(evidence);
}

fn kind_of(file: &str, role: &Role) -> (Role, String, String) {
    let is_main_folder =
        |owner: &&str| path::file_name(path::parent(file)) == *owner && paths::is_settings(file);
    if let Some(owner) = paths::owner_by_convention(file).filter(is_main_folder) {
        return (role.clone(), owner.to_owned(), String::new());
    }
    // A certificate and its key have different endings, and are loaded together.
    let ending = if paths::is_key(file) { ".pem" } else { path::extension(file) };
    (role.clone(), path::parent(file).to_owned(), ending.to_owned())
}

/// Whether a unit that reads one file of a folder probably reads this one too.
fn may_share_folder(unit: &str, file: &str, units: &Units) -> bool {
    let stem = unit.split(['-', '_', '@', ' ']).next().unwrap_or(unit);
    let is_its_own = path::parent(file).contains(stem);
    // The table has the files that a daemon reads outside its own folder.
    is_its_own || (units.daemon_of(unit).is_none() && paths::may_be_loaded(file))
}

/// Whether a path can be for this version of a daemon: `php8.2-fpm` does not read `/etc/php/7.4`.
fn has_version_of(unit: &str, file: &str) -> bool {
    let is_part = |it: char| it.is_ascii_digit() || it == '.';
    let version = unit.split(|it| !is_part(it)).find(|it| !it.is_empty());
    let in_path = file.split('/').find(|part| !part.is_empty() && part.chars().all(is_part));
    version.zip(in_path).is_none_or(|(one, other)| one == other)
}

fn by_convention<'u>(
    file: &str,
    role: &Role,
    units: &'u Units,
) -> impl Iterator<Item = (&'u Arc<str>, Evidence)> {
    let owner = paths::owner_by_convention(file);
    let by_name = owner.into_iter().flat_map(|it| [it.to_owned(), paths::user_unit(it)]);
    let by_name =
        by_name.filter_map(|name| units.get(&name)).map(|it| (it.0, Evidence::Convention));
    // `/etc/vendor/app/` is usual too.
    let nested = file.strip_prefix("/etc/").and_then(|it| path::parent(it).split('/').nth(1));
    let nested = nested.filter(|_| paths::is_settings(file));
    let folders =
        owner.filter(|_| !paths::is_program(file)).into_iter().flat_map(|it| [Some(it), nested]);
    let of_role = folders.flatten().filter_map(|folder| {
        let alike = units.named_after(folder, role).into_iter();
        let alike = alike.filter(|it| folder != "systemd" && is_usual_ending(it.1));
        let alike = alike.map(|it| it.0).collect_vec();
        // Of `salt-master` and `salt-minion`, the first reads `/etc/salt/master`.
        let is_in_path =
            |unit: &&&Arc<str>| unit.rsplit_once('-').is_some_and(|it| file.contains(it.1));
        let meant = alike.iter().filter(|unit| alike.len() == 1 || is_in_path(unit));
        Some((*meant.exactly_one().ok()?, Evidence::RoleFolder))
    });
    let is_left_to_table = |unit: &str| {
        units
            .daemon_of(unit)
            .is_some_and(|it| it.describes_folder_of(file) && !paths::is_environment(file))
    };
    by_name.chain(of_role).filter(|it| !is_left_to_table(it.0)).collect_vec().into_iter()
}

/// Whether a folder may leave this ending of a unit's name out, as `grafana` does for `grafana-server`.
fn is_usual_ending(ending: &str) -> bool {
    const KINDS: &str =
        "agent agent2 api daemon manager master minion node proxy server service worker";
    matches!(ending, "" | "d")
        || ending.starts_with('@')
        || ending.strip_prefix('-').is_some_and(|kind| among(kind, KINDS))
}

/// Whether the table of daemons says that a unit needs no restart for this change.
pub(super) fn is_ignored_by(unit: &str, file: &str, content: Option<&Content>) -> bool {
    let Some(daemon) = Daemon::of_unit(unit) else { return false };
    let lines = content.and_then(|it| it.text.as_deref()).into_iter().flat_map(str::lines);
    let headers = lines.filter_map(|line| line.trim().strip_prefix('[')?.strip_suffix(']'));
    let mut sections =
        content.and_then(|it| it.section.as_deref()).into_iter().chain(headers).peekable();
    daemon.ignores(file)
        || (sections.peek().is_some() && sections.all(|it| daemon.is_client_section(it)))
}

/// The least that a unit needs in order to load a changed file.
pub(super) fn remedy_for(file: &str, unit: &str, evidence: Option<Evidence>) -> Remedy {
    let is_part_of_process = paths::is_program(file)
        || paths::is_environment(file)
        || is_compose_file(file)
        || matches!(
            evidence,
            Some(Evidence::Named(Usage::Program | Usage::Environment | Usage::WorkingFolder, _))
        )
        || Daemon::of_unit(unit).is_some_and(|it| it.needs_restart_for(file));
    match paths::defines(file, unit) {
        true => Remedy::DaemonReload,
        false if is_part_of_process => Remedy::Restart,
        false => Remedy::Reload,
    }
}
