//! Decides what a check runs.

mod globs;
mod imports;
mod survey;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use flushline_ansible::{EntryKind, entry_kind, folders_up_from};
use flushline_source::words::{among, words};
use flushline_source::{FileKind, Files, ReadError, path};
use flushline_trace::{Error, Gap, GapKind, Location};
use itertools::Itertools;

use super::Config;
use crate::salt;
pub(super) use globs::Globs;
pub(super) use imports::outermost;
pub use survey::{Entry, Survey};
pub(super) use walk::lies_in;
use walk::{Listing, walk};

const USUAL_NAMES: [&str; 6] = ["site", "playbook", "main", "deploy", "cluster", "converge"];
const TEST_FOLDERS: [&str; 9] =
    ["ci", "doc", "docs", "example", "examples", "molecule", "test", "testing", "tests"];
/// A folder whose name starts with one of these words has playbooks that nobody runs any more.
const RETIRED_FOLDERS: &str = "archive archived attic deprecated legacy obsolete retired";
const PARTS_OF_A_ROLE: [&str; 7] =
    ["defaults", "files", "handlers", "meta", "tasks", "templates", "vars"];

pub(super) struct Discovery {
    /// The entries that always run, in order.
    pub(super) entries: Vec<String>,
    /// Each is run on its own, in this order, unless an earlier run has read any of its tasks.
    pub(super) roles: Vec<String>,
    /// The playbooks that were found in the folders, other than tests, examples and retired ones.
    pub(super) playbooks: Vec<String>,
    pub(super) tests: Vec<String>,
    /// The SLS files under the folders that declare states. A file given by name is in `entries`.
    pub(super) states: Vec<String>,
    /// The files of tasks under the folders, whether a run loads them or not.
    pub(super) task_files: Vec<String>,
    pub(super) sources: Sources,
    /// The YAML files under the paths that could not be read. Any of them may be a playbook.
    pub(super) gaps: Vec<Gap>,
}

pub(super) struct Sources {
    config: Config,
    /// Each is walked when it is first needed, which a check of one playbook may never do.
    projects: Vec<(String, OnceLock<Contents>)>,
    named: Vec<String>,
    all: OnceLock<Vec<String>>,
}

impl flushline_rules::Sources for Sources {
    fn list(&self, files: &dyn Files) -> &[String] {
        self.all.get_or_init(|| {
            let contents = self.projects.iter().filter_map(|it| self.contents(files, &it.0));
            let listed = contents.flat_map(|it| it.playbooks.iter().chain(&it.task_files));
            listed.chain(&self.named).cloned().sorted().dedup().collect_vec()
        })
    }
}

impl Sources {
    /// The playbooks that the settings exclude from the check. People may still run them.
    pub(super) fn excluded_playbooks(&self, files: &dyn Files) -> Vec<String> {
        let projects = self.projects.iter().filter(|_| self.config.excludes_anything());
        let all = projects.flat_map(|it| Contents::of(files, &it.0, &Config::default()).playbooks);
        all.filter(|it| self.config.excludes(it)).collect()
    }

    fn contents(&self, files: &dyn Files, project: &str) -> Option<&Contents> {
        let (_, contents) = self.projects.iter().find(|it| it.0 == project)?;
        Some(contents.get_or_init(|| Contents::of(files, project, &self.config)))
    }
}

pub(super) fn discover(
    files: &dyn Files,
    paths: &[String],
    config: &Config,
) -> Result<Discovery, Error> {
    let mut places = paths.iter().map(|it| locate(files, it)).collect::<Result<Vec<_>, _>>()?;
    if places.is_empty() {
        places.push(String::new());
    }
    let projects = places.iter().map(|it| project_of(files, it)).unique();
    let named = places.iter().filter(|it| files.is_file(it) && !config.excludes(it));
    let sources = Sources {
        config: config.clone(),
        projects: projects.map(|it| (it, OnceLock::new())).collect(),
        named: named.cloned().collect(),
        all: OnceLock::new(),
    };

    let mut found = Found::default();
    for place in places.iter().filter(|it| !config.covers(it, files.is_folder(it))) {
        match enclosing_role(files, place) {
            Some(role) => found.named.push(role),
            None if files.is_file(place) => found.named.push(place.clone()),
            None => match sources.contents(files, place) {
                Some(contents) => found.add(place, contents),
                None => found.add(place, &Contents::of(files, place, config)),
            },
        }
    }
    let gaps = std::mem::take(&mut found.gaps);
    let task_files =
        std::mem::take(&mut found.task_files).into_iter().sorted().dedup().collect_vec();
    let states = salt::runnable(files, std::mem::take(&mut found.states));
    let (playbooks, tests) = (found.playbooks.clone(), found.tests.clone());
    let (mut entries, mut roles) = found.into_runs(files);
    entries.retain(|entry| !config.covers(entry, files.is_folder(entry)));
    roles.retain(|role| !entries.contains(role));
    if entries.is_empty() && roles.is_empty() && states.is_empty() {
        let unread = gaps.into_iter().next().map(|gap| Error::from(gap.to_note()));
        return Err(unread.unwrap_or_else(|| nothing_found(files, paths, config)));
    }

    let spell = |it: String| if it.is_empty() { ".".to_owned() } else { it };
    let [entries, roles] = [entries, roles].map(|list| list.into_iter().map(spell).collect());
    Ok(Discovery { entries, roles, playbooks, tests, states, task_files, sources, gaps })
}

fn nothing_found(files: &dyn Files, paths: &[String], config: &Config) -> Error {
    let place = match paths {
        [] => "the working folder".to_owned(),
        _ => format!("'{}'", paths.join("', '")),
    };
    let defaults = Config::default();
    Error::new(match *config != defaults && discover(files, paths, &defaults).is_ok() {
        true => format!("the settings exclude every playbook and role in {place}"),
        false => format!("no playbook, role, task file or SLS file was found in {place}"),
    })
}

pub(super) fn files_under(files: &dyn Files, folder: &str) -> Vec<String> {
    walk(files, folder, &Config::default()).files
}

/// A path that the user typed, as [`Files`] spells it.
pub(super) fn locate(files: &dyn Files, typed: &str) -> Result<String, Error> {
    let place = path::relative_to(files.working_folder(), &path::normalize(typed));
    match files.kind(&place) {
        Some(FileKind::Folder) => Ok(files.real_path(&place)),
        // A playbook finds its roles beside the link, not beside its target.
        Some(FileKind::File) => Ok(place),
        None => Err(Error::new(format!("'{typed}' does not exist"))),
    }
}

/// The folder whose files may use what is at `place`.
pub(super) fn project_of(files: &dyn Files, place: &str) -> String {
    if !path::is_outside(place) {
        return String::new();
    }
    let folder = if files.is_folder(place) { place } else { path::parent(place) };
    folders_up_from(files, folder).pop().unwrap_or_default()
}

/// The role that contains `place`, if `place` cannot run alone, like a handlers file.
fn enclosing_role(files: &dyn Files, place: &str) -> Option<String> {
    let way_up =
        std::iter::successors(Some(place), |it| Some(path::parent(it)).filter(|up| up != it));
    let mut parts = way_up.filter(|it| PARTS_OF_A_ROLE.contains(&path::file_name(it)));
    let part = parts.find(|it| entry_kind(files, path::parent(it)) == Some(EntryKind::Role))?;
    let runs_alone = match entry_kind(files, place) {
        Some(EntryKind::Tasks) => path::file_name(part) == "tasks",
        other => other.is_some(),
    };
    (!runs_alone).then(|| path::parent(part).to_owned())
}

/// The contents of a folder, by real path and without duplicates.
#[derive(Default)]
pub(crate) struct Contents {
    playbooks: Vec<String>,
    roles: Vec<String>,
    task_files: Vec<String>,
    pub(crate) states: Vec<String>,
    inventories: Vec<String>,
    gaps: Vec<Gap>,
}

impl Contents {
    pub(crate) fn of(files: &dyn Files, folder: &str, config: &Config) -> Self {
        let Listing { roles, files: listed, gaps } = walk(files, folder, config);
        let mut contents = Self { roles, gaps, ..Self::default() };
        for file in listed {
            let list = match entry_kind(files, &file) {
                _ if salt::is_entry(&file) => &mut contents.states,
                Some(EntryKind::Playbook) => &mut contents.playbooks,
                Some(_) => &mut contents.task_files,
                None if is_main_of_a_role(&file) => &mut contents.task_files,
                None if survey::is_inventory(files, &file) => {
                    contents.inventories.push(file);
                    continue;
                }
                None => {
                    contents.gaps.extend(unread_yaml(files, &file));
                    continue;
                }
            };
            list.extend(Some(files.real_path(&file)).filter(|real| !config.excludes(real)));
        }
        remove_repeats(&mut contents.playbooks);
        remove_repeats(&mut contents.task_files);
        contents
    }
}

fn unread_yaml(files: &dyn Files, file: &str) -> Option<Gap> {
    let is_yaml = matches!(path::extension(file), ".yml" | ".yaml");
    let ReadError::Unreadable(why) = is_yaml.then(|| files.read(file))?.err()? else { return None };
    let note = Location::new(file, 1).note(format!("the file was not read: {why}"));
    Some(Gap::new(GapKind::UnreadableFile, note).hiding_tasks())
}

/// Ansible loads these too, although they are not named as YAML.
fn is_main_of_a_role(file: &str) -> bool {
    matches!(path::file_name(file), "main" | "main.json")
        && matches!(path::file_name(path::parent(file)), "tasks" | "handlers")
}

#[derive(Default)]
struct Found {
    named: Vec<String>,
    playbooks: Vec<String>,
    tests: Vec<String>,
    roles: Vec<String>,
    test_roles: Vec<String>,
    task_files: Vec<String>,
    states: Vec<String>,
    gaps: Vec<Gap>,
}

impl Found {
    fn add(&mut self, folder: &str, contents: &Contents) {
        let is_test = |place: &&String| {
            let inside = place.strip_prefix(folder).unwrap_or(place);
            path::parent(inside).split('/').any(|name| {
                TEST_FOLDERS.contains(&name)
                    || words(name).next().is_some_and(|it| among(it, RETIRED_FOLDERS))
            })
        };
        self.tests.extend(contents.playbooks.iter().filter(is_test).cloned());
        self.playbooks.extend(contents.playbooks.iter().filter(|it| !is_test(it)).cloned());
        self.test_roles.extend(contents.roles.iter().filter(is_test).cloned());
        self.roles.extend(contents.roles.iter().filter(|it| !is_test(it)).cloned());
        self.states.extend(contents.states.iter().filter(|it| !is_test(it)).cloned());
        let is_in_tasks = |file: &&String| path::parent(file).split('/').any(|it| it == "tasks");
        self.task_files.extend(
            contents.task_files.iter().filter(|it| is_in_tasks(it) || is_loose_tasks(it)).cloned(),
        );
        self.gaps.extend_from_slice(&contents.gaps);
        if contents.playbooks.is_empty() && contents.roles.is_empty() {
            self.named.extend(contents.task_files.iter().filter(|it| is_loose_tasks(it)).cloned());
        }
    }

    /// The entries, and the roles to run if none of those has reached them.
    fn into_runs(mut self, files: &dyn Files) -> (Vec<String>, Vec<String>) {
        self.playbooks.sort_by_key(|it| (likelihood(it), it.clone()));
        self.tests.sort_by_key(|it| (likelihood(it), it.clone()));
        let mut entries = imports::in_pieces(files, &self.named);
        entries.extend(imports::outermost(files, &self.playbooks));
        if self.playbooks.is_empty() {
            // A test pins variables, so it must not be the only run of the role that it tests.
            let is_tested = |role: &&String| self.tests.iter().any(|test| lies_in(test, role));
            entries.extend(self.roles.iter().filter(is_tested).cloned());
        }
        let reached = imports::reached(files, &entries);
        self.tests.retain(|test| {
            !reached.contains(test) && !imports::only_repeats(files, test, &reached)
        });
        entries.extend(imports::outermost(files, &self.tests));
        self.roles.extend(self.test_roles);
        remove_repeats(&mut entries);
        remove_repeats(&mut self.roles);
        (entries, self.roles)
    }
}

fn is_loose_tasks(file: &str) -> bool {
    let mut names = file.split('/').map(|name| name.split('.').next().unwrap_or(name));
    !names.any(|name| {
        matches!(name, "defaults" | "files" | "handlers" | "requirements" | "templates" | "vars")
    })
}

/// A sort key that puts the most likely main playbook first.
fn likelihood(playbook: &str) -> (usize, usize) {
    let stem = path::file_name(playbook).split('.').next();
    let usual = USUAL_NAMES.iter().position(|name| Some(*name) == stem);
    (playbook.matches('/').count(), usual.unwrap_or(USUAL_NAMES.len()))
}

fn remove_repeats(paths: &mut Vec<String>) {
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(path.clone()));
}
