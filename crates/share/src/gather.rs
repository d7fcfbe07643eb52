//! Copies the files that a run and its check read.

use std::cell::RefCell;
use std::sync::Arc;

use flushline_ansible::{outline, portable_config};
use flushline_check::{self as check, Config, Finding, Report, Severity};
use flushline_source::{FileKind, Files, MemoryFiles, ReadError, path};
use flushline_trace::{Error, Outline, Trace};
use flushline_view::Setup;
use indexmap::{IndexMap, IndexSet};

/// Checks at every level. If `only` is set, all other rules are turned off.
pub(super) fn check(
    files: &dyn Files,
    loaded: &dyn Files,
    setup: &Setup,
    only: Option<&str>,
) -> Result<Report, Error> {
    let paths = vec![setup.entry.clone()];
    let (mut config, scenario) = (Config::load(files, &paths, None)?, setup.scenario.clone());
    for rule in check::RULES.iter().filter(|rule| only.is_some_and(|only| only != rule.name)) {
        config.levels.insert(rule.name.to_owned(), None);
    }
    let mut request = check::Request::default();
    (request.paths, request.scenario) = (paths, scenario);
    (request.level, request.config) = (Severity::Hint, config);
    check::check_through(files, loaded, &request)
}

/// Records each file that is read or found.
pub(super) struct Watched<'a> {
    files: &'a dyn Files,
    follows_links: bool,
    /// Each file, and whether it was read or only found.
    used: RefCell<IndexMap<String, bool>>,
    /// The folders that were listed.
    listed: RefCell<IndexSet<String>>,
}

pub(super) struct Gathered {
    pub(super) files: MemoryFiles,
    /// The needed files that are outside the working folder. They are never shared.
    pub(super) outside: Vec<(String, Arc<str>)>,
}

impl<'a> Watched<'a> {
    /// For runs. It does not resolve symbolic links, because a copy cannot contain them.
    pub(super) fn new(files: &'a dyn Files) -> Self {
        Self { files, follows_links: false, used: RefCell::default(), listed: RefCell::default() }
    }

    /// For a search of the whole project, which needs real paths to avoid loops.
    pub(super) fn following_links(files: &'a dyn Files) -> Self {
        Self { follows_links: true, ..Self::new(files) }
    }

    pub(super) fn into_used(self) -> IndexMap<String, bool> {
        self.used.into_inner()
    }

    pub(super) fn read_so_far(&self) -> Vec<String> {
        self.used.borrow().iter().filter(|it| *it.1).map(|it| it.0.clone()).collect()
    }

    /// Puts an empty file in each folder that was listed and that `copy` lacks. A glob that matches
    /// nothing there would otherwise be undecided.
    pub(super) fn keep_listed_folders(&self, copy: &mut MemoryFiles) {
        for folder in self.listed.borrow().iter().rev() {
            let is_there = self.files.is_folder(folder) && is_inside(self.files, folder);
            if is_there && copy.kind(folder).is_none() {
                copy.insert(&path::join(folder, ".keep"), "");
            }
        }
    }

    /// Records each file that `other` has used, if it is among these files too.
    pub(super) fn add_used_by(&self, other: &Watched<'_>) {
        for (file, is_read) in other.used.borrow().iter() {
            if self.is_file(file) && *is_read {
                _ = self.read(file);
            }
        }
    }

    /// Records the files of a finding's chain, because a rule may point to a file outside the run.
    pub(super) fn add_chain(&self, finding: &Finding) {
        for at in finding.because.iter().map(|it| &it.at).chain([&finding.at]) {
            let is_known = self.used.borrow().keys().any(|it| self.files.real_path(it) == *at.file);
            if !is_known {
                _ = self.read(&at.file);
            }
        }
    }

    /// A handler is in use if any file notifies it, even one that no run loads. For each handler
    /// that would otherwise look unused, this adds a notifying file from those read through
    /// `aside`.
    pub(super) fn add_notifiers(&self, aside: Watched<'_>) {
        let outline = |file: &String| Some(outline(file, &self.files.read(file).ok()?));
        let texts = |outline: &Outline, keyword| -> Vec<String> {
            let wires = outline.references.iter().filter(|it| it.keyword == keyword);
            wires.flat_map(|it| &it.texts).map(|it| it.0.clone()).collect()
        };
        let loaded: Vec<Outline> = self.used.borrow().keys().filter_map(outline).collect();
        let mut notified: IndexSet<String> =
            loaded.iter().flat_map(|it| texts(it, "notify")).collect();
        let names = loaded.iter().flat_map(|it| &it.handlers).map(|it| it.0.clone());
        let heard: IndexSet<String> =
            names.chain(loaded.iter().flat_map(|it| texts(it, "listen"))).collect();
        for (file, _) in aside.into_used().iter().filter(|it| *it.1) {
            let sent = outline(file).map(|it| texts(&it, "notify")).unwrap_or_default();
            if sent.iter().any(|it| heard.contains(it) && !notified.contains(it)) {
                _ = self.read(file);
                notified.extend(sent);
            }
        }
    }

    /// Copies the files used so far. `trace` is a run of `setup` on these files.
    pub(super) fn copy(&self, setup: &Setup, trace: &Trace) -> Result<Gathered, Error> {
        let config = Config::load(self.files, std::slice::from_ref(&setup.entry), None)?;
        let mut gathered = Gathered { files: MemoryFiles::default(), outside: Vec::new() };
        let used = self.used.borrow();
        let used = used.iter().map(|(file, is_read)| (file, *is_read));
        for (file, is_read) in used.chain(config.file.iter().map(|file| (file, true))) {
            // A file that is never read may still have to exist, like the source of a `copy`.
            let text = is_read.then(|| self.files.read(file).ok()).flatten();
            match is_inside(self.files, file) {
                true => gathered.files.insert(file, text.unwrap_or_default()),
                false => gathered.outside.push((file.clone(), text.unwrap_or_default())),
            }
        }
        // Settings from the environment or from another file must come with the copy.
        if let Some(settings) = portable_config(self.files) {
            gathered.outside.retain(|(file, _)| !file.ends_with(".cfg"));
            gathered.files.insert("ansible.cfg", settings);
        }
        // A copy cannot hold an empty folder, so a role with no files read gets an empty file.
        let copied =
            flushline_check::trace_by_kind(&gathered.files, &setup.entry, &setup.scenario).ok();
        for role in copied.into_iter().flat_map(|it| it.missing_roles) {
            let is_there =
                |folder: &String| self.files.is_folder(folder) && is_inside(self.files, folder);
            let is_new = trace.missing_roles.iter().all(|it| it.name != role.name);
            if let Some(folder) = role.folder.filter(|it| is_new && is_there(it)) {
                gathered.files.insert(&path::join(&folder, "meta/main.yml"), "");
            }
        }
        Ok(gathered)
    }
}

/// Whether neither `..` nor a symbolic link takes the path out of the working folder.
pub(super) fn is_inside(files: &dyn Files, place: &str) -> bool {
    let root = files.working_folder();
    let real = path::relative_to(root, &files.real_path(&path::join(root, place)));
    !path::is_outside(place) && !path::is_outside(&real)
}

impl Files for Watched<'_> {
    fn read(&self, path: &str) -> Result<Arc<str>, ReadError> {
        if self.files.is_file(path) {
            self.used.borrow_mut().insert(path.to_owned(), true);
        }
        self.files.read(path)
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        let kind = self.files.kind(path);
        if kind == Some(FileKind::File) {
            self.used.borrow_mut().entry(path.to_owned()).or_default();
        }
        kind
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.listed.borrow_mut().insert(folder.to_owned());
        self.files.list(folder)
    }

    fn checksum(&self, path: &str) -> Option<u64> {
        self.files.checksum(path)
    }

    fn working_folder(&self) -> &str {
        self.files.working_folder()
    }

    fn real_path(&self, path: &str) -> String {
        if self.follows_links { self.files.real_path(path) } else { path.to_owned() }
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.files.environment(name)
    }
}
