//! The files that have a place so far, and what they still lack.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_source::words::among;
use flushline_source::{MemoryFiles, path};

use crate::content::{Content, Kind, Need};
use crate::label::ROLE_FOLDERS;
use crate::tidy;

#[derive(Default)]
pub(crate) struct Layout {
    files: BTreeMap<String, File>,
}

struct File {
    text: Arc<str>,
    /// The position among the files, in the order in which they were added.
    rank: usize,
    /// A plain bundle never needs this, so it is parsed on demand.
    content: OnceCell<Content>,
}

/// A file that another file uses, but that is not there.
#[derive(PartialEq)]
pub(crate) struct Missing {
    pub(crate) need: Need,
    /// For a role, this is its `tasks/main.yml`.
    pub(crate) path: String,
}

impl Layout {
    pub(crate) fn of(files: &MemoryFiles) -> Self {
        let mut layout = Self::default();
        files.iter().for_each(|(file, text)| layout.set(file, text.clone()));
        layout
    }

    pub(crate) fn files(&self) -> MemoryFiles {
        self.files.iter().map(|(path, file)| (path, file.text.clone())).collect()
    }

    pub(crate) fn text(&self, file: &str) -> Option<&str> {
        self.files.get(file).map(|it| &*it.text)
    }

    pub(crate) fn content(&self, path: &str) -> Option<&Content> {
        let file = self.files.get(path)?;
        Some(file.content.get_or_init(|| Content::of_file(path, &file.text)))
    }

    /// Every file with its content, in the order in which they were added.
    pub(crate) fn contents(&self) -> Vec<(&str, &Content)> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_key(|it| it.1.rank);
        files.into_iter().filter_map(|(path, _)| Some((&**path, self.content(path)?))).collect()
    }

    pub(crate) fn has_kind(&self, kind: Kind) -> bool {
        self.contents().iter().any(|it| it.1.kind == kind)
    }

    pub(crate) fn set(&mut self, file: &str, text: impl Into<Arc<str>>) {
        let file = path::normalize(file);
        let rank = self.files.get(&file).map_or(self.files.len(), |it| it.rank);
        self.files.insert(file, File { text: text.into(), rank, content: OnceCell::new() });
    }

    pub(crate) fn append(&mut self, file: &str, text: &str) {
        match self.text(file) {
            Some(old) if among(path::extension(file), ".yml .yaml .sls") => {
                self.set(file, tidy::concatenated(old, text))
            }
            Some(old) => self.set(file, format!("{old}\n{text}")),
            None => self.set(file, text),
        }
    }

    /// Moves a file, unless the new path is taken.
    pub(crate) fn rename(&mut self, old: &str, new: &str) -> bool {
        let is_free = !self.files.contains_key(new);
        let file = is_free.then(|| self.files.remove(old)).flatten();
        file.map(|file| self.files.insert(new.to_owned(), file)).is_some()
    }

    /// A path such as `site-2.yml` that no file has.
    pub(crate) fn free_path(&self, file: &str) -> String {
        let (stem, ending) = file.split_at(file.len() - path::extension(file).len());
        // Ansible would load a second file in these folders, or ask which inventory is meant.
        let is_loaded = file.contains("_vars/")
            || self.content(file).is_some_and(|it| it.kind == Kind::Inventory);
        let suffix = if is_loaded { ".txt" } else { "" };
        let mut paths = (2..).map(|number| format!("{stem}-{number}{ending}{suffix}"));
        paths.find(|it| !self.files.contains_key(it)).unwrap_or_default()
    }

    /// The files that other files use, each with the path at which Ansible or Salt looks for it.
    pub(crate) fn needed(&self) -> Vec<Missing> {
        let contents = self.contents();
        let needs = contents
            .iter()
            .flat_map(|(user, content)| content.needs.iter().map(move |it| (*user, it)));
        let found = needs.filter_map(|(user, (need, name))| {
            let folder = path::parent(user);
            let path = match (need, role_of(user)) {
                (Need::Role, _) if name.contains('/') => path::join(name, "tasks/main.yml"),
                (Need::Role, Some(_)) => format!("roles/{name}/tasks/main.yml"),
                (Need::Role, None) => path::join(folder, &format!("roles/{name}/tasks/main.yml")),
                (Need::Variables, Some(role)) if !name.contains('/') => {
                    path::join(role, &format!("vars/{name}"))
                }
                (Need::States, _) if name.starts_with('.') => {
                    path::join(folder, &format!("{}.sls", name[1..].replace('.', "/")))
                }
                (Need::States, _) => format!("{}.sls", name.replace('.', "/")),
                _ => path::join(folder, name),
            };
            let need =
                if *need == Need::Tasks && is_handlers_file(user) { Need::Handlers } else { *need };
            (!path::is_outside(&path) && !path.is_empty() && !path.contains('{'))
                .then_some(Missing { need, path })
        });
        found.collect()
    }

    pub(crate) fn missing(&self) -> Vec<Missing> {
        let mut needed = self.needed();
        needed.retain(|Missing { need, path }| {
            let has = |file: &str| self.files.contains_key(file);
            !has(path)
                && match need {
                    Need::Role => {
                        // A project may keep its roles in any folder.
                        let own =
                            path.rsplit("roles/").next().unwrap_or(path).trim_end_matches("yml");
                        !self.files.keys().any(|it| it.contains(&format!("/{own}")))
                    }
                    Need::States => !has(&path.replace(".sls", "/init.sls")),
                    _ => true,
                }
        });
        needed
    }

    /// The notifications that no handler answers, each with the file that sends it.
    pub(crate) fn unanswered(&self) -> Vec<(&str, &str)> {
        let contents = self.contents();
        let handlers =
            contents.iter().filter(|it| it.1.kind == Kind::Playbook || is_handlers_file(it.0));
        let answers: std::collections::BTreeSet<&String> =
            handlers.flat_map(|it| &it.1.answers).collect();
        let sent = contents
            .iter()
            .flat_map(|(file, content)| content.notifies.iter().map(move |it| (*file, it)));
        sent.filter(|it| !answers.contains(it.1)).map(|(file, text)| (file, &**text)).collect()
    }

    /// The folders of the roles, in order. The top folder is the empty path.
    pub(crate) fn roles(&self) -> Vec<&str> {
        let mut roles = Vec::new();
        for role in self.contents().into_iter().filter_map(|it| role_of(it.0)) {
            if !roles.contains(&role) {
                roles.push(role);
            }
        }
        roles
    }
}

/// The folder above `tasks`, `handlers` or another folder of a role.
pub(crate) fn role_of(file: &str) -> Option<&str> {
    let folders = std::iter::successors(Some(path::parent(file)), |it| {
        Some(path::parent(it)).filter(|up| up != it)
    });
    let mut parts = folders.filter(|it| among(path::file_name(it), ROLE_FOLDERS));
    parts.find(|it| path::file_name(path::parent(it)) != "roles").map(path::parent)
}

pub(crate) fn is_handlers_file(file: &str) -> bool {
    file.split('/').any(|it| it.starts_with("handler"))
}
