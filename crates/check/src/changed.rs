//! Decides which entries a check of an edit must look at.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::{FileKind, Files, ReadError, path};
use flushline_trace::RunMode;

use crate::entries::{Discovery, lies_in};
use crate::worker_pool::{self, WorkerPool};
use crate::{Request, Session};

/// An entry that the edit does not reach, with the files that it reads.
pub(super) type Unreached = (String, BTreeSet<Arc<str>>);

/// Takes the entries that the edit does not reach out of `found`, and returns them.
pub(super) fn leave_out_unreached(
    found: &mut Discovery,
    session: &Session<'_>,
    pool: Option<WorkerPool<'_>>,
    request: &Request,
) -> Vec<Unreached> {
    let Some(changed) = changed_paths(request) else { return Vec::new() };
    let mut unreached = unreached(session, pool, &found.entries, request);
    unreached.retain(|it| !is_dropped(request, &it.0));
    found.entries.retain(|entry| unreached.iter().all(|it| it.0 != *entry));
    found.task_files.retain(|file| changed.contains(file));
    let is_lone = |role: &&String| {
        found.entries.is_empty()
            && !may_reach(request, role, &unreached)
            && !is_read(role, &unreached)
    };
    let lone: Vec<_> =
        found.roles.iter().filter(is_lone).map(|role| (role.clone(), BTreeSet::new())).collect();
    unreached.extend(lone);
    unreached
}

/// Whether a role that no checked playbook has reached must be checked on its own.
pub(super) fn may_reach(request: &Request, role: &str, unreached: &[Unreached]) -> bool {
    let is_edited =
        |changed: &BTreeSet<String>| role == "." || changed.iter().any(|it| lies_in(it, role));
    changed_paths(request).is_none_or(is_edited)
        || (is_dropped(request, role) && !is_read(role, unreached))
}

fn is_read(role: &str, unreached: &[Unreached]) -> bool {
    unreached.iter().flat_map(|it| &it.1).any(|it| lies_in(it, role))
}

/// Whether the edit may have removed a use of this playbook or role.
fn is_dropped(request: &Request, entry: &str) -> bool {
    request.removed_text.contains(path::file_name(entry))
}

/// `None` if everything must be checked. An edit of the settings reaches every entry.
fn changed_paths(request: &Request) -> Option<&BTreeSet<String>> {
    let changed = request.changed.as_ref()?;
    request.config.file.as_ref().is_none_or(|it| !changed.contains(it)).then_some(changed)
}

/// The entries whose exploration asks about none of the changed paths. An exploration loads every
/// file that any run of the entry may load.
fn unreached(
    session: &Session<'_>,
    pool: Option<WorkerPool<'_>>,
    entries: &[String],
    request: &Request,
) -> Vec<Unreached> {
    let Some(changed) = &request.changed else { return Vec::new() };
    let explore = |session: &Session<'_>, entry: &String| {
        let files = Watched { files: session.files(), changed, is_reached: Cell::new(false) };
        let watched = Session::with_cache(&files, session.cache());
        let engine = watched.open(entry, request.config.options()).ok()?;
        let run = engine.inspect(&request.scenario, RunMode::Explore).ok()?;
        // A rescue or the tag `never` may load further files.
        for scenario in run.extra_scenarios.iter().take_while(|_| !files.is_reached.get()) {
            engine
                .inspect(&scenario.on_release(&run.trace.engine.version), RunMode::Explore)
                .ok()?;
        }
        let is_unreached = !files.is_reached.get() && !run.is_exhausted;
        is_unreached.then(|| (entry.clone(), run.trace.files.into_iter().collect()))
    };
    worker_pool::map(pool, session, entries, explore).into_iter().flatten().collect()
}

/// Notes whether any answer may have been another one before the edit.
struct Watched<'a> {
    files: &'a dyn Files,
    changed: &'a BTreeSet<String>,
    is_reached: Cell<bool>,
}

impl Watched<'_> {
    fn note(&self, place: &str) {
        let is_changed =
            self.changed.contains(place) || self.changed.contains(&self.files.real_path(place));
        self.is_reached.update(|it| it || is_changed);
    }

    fn changed_below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a String> {
        let near =
            self.changed.range(folder.to_owned()..).take_while(move |it| it.starts_with(folder));
        near.filter(move |it| lies_in(it, folder))
    }
}

impl Files for Watched<'_> {
    fn read(&self, file: &str) -> Result<Arc<str>, ReadError> {
        self.note(file);
        self.files.read(file)
    }

    fn kind(&self, place: &str) -> Option<FileKind> {
        let kind = self.files.kind(place);
        match kind {
            // The edit may have deleted the whole folder.
            None => self.is_reached.update(|it| it || self.changed_below(place).next().is_some()),
            Some(_) => self.note(place),
        }
        kind
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let has_changed = self.changed_below(folder).any(|it| path::parent(it) == folder);
        self.is_reached.update(|it| it || has_changed);
        self.files.list(folder)
    }

    fn working_folder(&self) -> &str {
        self.files.working_folder()
    }

    fn real_path(&self, place: &str) -> String {
        self.files.real_path(place)
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.files.environment(name)
    }

    fn decrypt(&self, vault: &str) -> Option<Arc<str>> {
        self.files.decrypt(vault)
    }
}
