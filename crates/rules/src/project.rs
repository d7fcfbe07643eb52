//! Information about the whole project that a single run does not provide.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use flushline_source::words::names_in;
use flushline_source::{Files, Location, path, yaml};
use flushline_trace::Outline;
use flushline_trace::pattern::may_equal;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Contract;
use crate::edit::YamlFile;

/// The folders of a playbook or role whose files can mention variables but hold no tasks.
const DATA_FOLDERS: [&str; 5] = ["defaults", "group_vars", "host_vars", "templates", "vars"];

const MAX_KEYS: usize = 100_000;

type Keys = Rc<[(String, Location)]>;

pub trait Sources {
    /// The files that may hold tasks or handlers, whether they are run or not.
    fn list(&self, files: &dyn Files) -> &[String];
}

pub struct Project<'a> {
    pub(crate) files: &'a dyn Files,
    /// The releases that the project supports, oldest first.
    pub(crate) releases: &'a [String],
    pub(crate) contracts: &'a [Contract],
    pub(crate) tree: Arc<crate::StateTree>,
    sources: &'a dyn Sources,
    read_outline: fn(&str, &str) -> Outline,
    outlines: RefCell<FxHashMap<String, Rc<Outline>>>,
    all: OnceCell<Vec<Rc<Outline>>>,
    pub(crate) wants_fixes: bool,
    editable: RefCell<FxHashMap<String, Option<Rc<YamlFile>>>>,
    keys: RefCell<FxHashMap<String, Keys>>,
    files_with_variables: OnceCell<Vec<String>>,
    registrations: OnceCell<FxHashMap<String, Vec<Location>>>,
}

impl<'a> Project<'a> {
    /// `read_outline` is the engine's reader for a path and its text.
    pub fn new(
        files: &'a dyn Files,
        sources: &'a dyn Sources,
        releases: &'a [String],
        read_outline: fn(&str, &str) -> Outline,
    ) -> Self {
        let (outlines, all) = Default::default();
        Self {
            files,
            releases,
            contracts: &[],
            tree: Arc::default(),
            sources,
            read_outline,
            outlines,
            all,
            wants_fixes: false,
            editable: RefCell::default(),
            keys: RefCell::default(),
            files_with_variables: OnceCell::new(),
            registrations: OnceCell::new(),
        }
    }

    /// The engine must have been given the [`options`](Contract::options) of these contracts.
    #[must_use]
    pub fn bound_by(self, contracts: &'a [Contract]) -> Self {
        Self { contracts, ..self }
    }

    #[must_use]
    pub fn with_state_tree(self, tree: Arc<crate::StateTree>) -> Self {
        Self { tree, ..self }
    }

    /// Building a fix takes time, so rules propose fixes only if `wants_fixes` is set.
    #[must_use]
    pub fn proposing_fixes(self, wants_fixes: bool) -> Self {
        Self { wants_fixes, ..self }
    }

    pub(crate) fn yaml(&self, file: &str) -> Option<Rc<YamlFile>> {
        let read = || YamlFile::new(file.into(), self.files.read(file).ok()?).map(Rc::new);
        self.editable.borrow_mut().entry(file.to_owned()).or_insert_with(read).clone()
    }

    pub(crate) fn outline(&self, file: &str) -> Rc<Outline> {
        let read = || self.files.read(file).map(|text| (self.read_outline)(file, &text));
        let mut outlines = self.outlines.borrow_mut();
        outlines.entry(file.to_owned()).or_insert_with(|| read().unwrap_or_default().into()).clone()
    }

    /// All files under a folder. A folder that links lead to more than once is listed once.
    pub(crate) fn files_under(&self, folder: &str) -> Vec<String> {
        let (mut found, mut pending, mut seen) =
            (Vec::new(), vec![folder.to_owned()], FxHashSet::default());
        while let Some(place) = pending.pop() {
            if self.files.is_file(&place) {
                found.push(place);
            } else if seen.insert(self.files.real_path(&place)) {
                pending.extend(self.files.list(&place).iter().map(|name| path::join(&place, name)));
            }
        }
        found
    }

    /// The playbooks and task files, and the templates and variable files near them.
    pub(crate) fn files_with_variables(&self) -> &[String] {
        self.files_with_variables.get_or_init(|| {
            let sources = self.sources.list(self.files);
            let folders = sources
                .iter()
                .flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]));
            let mut folders: Vec<String> =
                folders.chain([""]).sorted().dedup().map(Into::into).collect();
            // A role may have variables or templates and no tasks.
            for roles in folders.clone().iter().filter(|folder| path::file_name(folder) == "roles")
            {
                folders.extend(self.files.list(roles).iter().map(|role| path::join(roles, role)));
            }
            let folders = folders.into_iter().sorted().dedup().collect_vec();
            let data =
                folders.iter().flat_map(|folder| DATA_FOLDERS.map(|name| path::join(folder, name)));
            data.flat_map(|folder| self.files_under(&folder))
                .chain(sources.iter().cloned())
                .sorted()
                .dedup()
                .collect_vec()
        })
    }

    /// The tasks that register this name, whether a run reaches them or not.
    pub(crate) fn tasks_registering(&self, name: &str) -> &[Location] {
        let all = self.registrations.get_or_init(|| {
            let mut all = FxHashMap::<String, Vec<Location>>::default();
            for file in self.sources.list(self.files) {
                for (name, at) in &self.outline(file).registers {
                    all.entry(name.clone()).or_default().push(at.clone());
                }
            }
            all
        });
        all.get(name).map_or(&[], Vec::as_slice)
    }

    /// The keys of all mappings in a YAML file, at any depth.
    pub(crate) fn keys_in(&self, file: &str) -> Keys {
        let read = || {
            let tree = self.files.read(file).ok().and_then(|text| yaml::parse(&text).ok());
            let (mut keys, mut pending) = (Vec::new(), Vec::from_iter(&tree));
            // Aliases can make a small file a huge tree.
            while let Some(node) = pending.pop().filter(|_| keys.len() + pending.len() < MAX_KEYS) {
                pending.extend(node.as_list().unwrap_or_default());
                for (key, value) in node.as_map().unwrap_or_default() {
                    keys.extend(
                        key.as_text().map(|it| (it.to_owned(), Location::new(file, key.line))),
                    );
                    pending.push(value);
                }
            }
            keys.into()
        };
        self.keys.borrow_mut().entry(file.to_owned()).or_insert_with(read).clone()
    }

    /// A place where a playbook or a task file has this key, as it has a variable that it passes.
    pub(crate) fn task_key(&self, name: &str) -> Option<Location> {
        let files = self.sources.list(self.files).iter();
        let mut files =
            files.filter(|file| self.files.read(file).is_ok_and(|it| it.contains(name)));
        files.find_map(|file| {
            self.keys_in(file).iter().find(|it| it.0 == name).map(|it| it.1.clone())
        })
    }

    /// Whether no other file mentions a variable, not even the README of the role in `role`.
    pub(crate) fn is_mentioned_only_in(&self, name: &str, file: &str, role: &str) -> bool {
        let readme = path::join(role, "README.md");
        let mut others =
            self.files_with_variables().iter().chain([&readme]).filter(|it| *it != file);
        !others.any(|it| {
            self.files
                .read(it)
                .is_ok_and(|text| text.contains(name) && names_in(&text).any(|it| it == name))
        })
    }

    /// Whether any file has a handler with this name or topic.
    pub fn has_handler(&self, name: &str) -> bool {
        self.handler_names().any(|(it, _)| may_equal(it, name))
    }

    /// The `listen` topics and the names of the handlers in all files, each with its handler.
    pub(crate) fn handler_names(&self) -> impl Iterator<Item = (&String, &Location)> {
        self.outlines().iter().flat_map(|outline| {
            let listeners = outline.references.iter().filter(|it| it.keyword == "listen");
            let topics =
                listeners.flat_map(|it| it.texts.iter().map(|(text, _)| (text, &it.owner)));
            topics.chain(outline.handlers.iter().map(|(name, at)| (name, at)))
        })
    }

    /// The outlines of all files with handlers or notifications, even those that no run loads.
    pub(crate) fn outlines(&self) -> &[Rc<Outline>] {
        self.all.get_or_init(|| {
            let all = self.sources.list(self.files).iter().map(|file| self.outline(file));
            all.filter(|it| !it.references.is_empty() || !it.handlers.is_empty()).collect()
        })
    }
}
