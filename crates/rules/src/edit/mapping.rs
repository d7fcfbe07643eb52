//! Finds a play, block, task or handler in its file, and builds changes to it.

use std::rc::Rc;

use flushline_source::Location;
use flushline_source::yaml::change::{Action, Change, Path, Step, Value};
use flushline_source::yaml::{Form, Member, Node, Syntax};
use flushline_trace::Fix;

use super::YamlFile;
use crate::Project;

/// The keys whose values are lists of tasks or handlers.
const TASK_LISTS: [&str; 7] =
    ["always", "block", "handlers", "post_tasks", "pre_tasks", "rescue", "tasks"];
const BUILT_IN_PREFIXES: [&str; 3] = ["", "ansible.builtin.", "ansible.legacy."];

pub(crate) struct Mapping {
    pub(super) file: Rc<YamlFile>,
    pub(crate) path: Path,
    data: Node,
}

impl Mapping {
    /// The play, block, task or handler that starts on this line, unless several do.
    pub(crate) fn at(project: &Project<'_>, at: &Location) -> Option<Self> {
        let file = project.yaml(&at.file)?;
        let mut found = Vec::new();
        find_on_line(&file, &file.document.root, &Path::default(), at.line, &mut found);
        let [path] = <[Path; 1]>::try_from(found).ok()?;
        Self::new(&file, path)
    }

    fn new(file: &Rc<YamlFile>, path: Path) -> Option<Self> {
        let data = path.find_in(&file.data).filter(|node| node.as_map().is_some())?.clone();
        Some(Self { file: file.clone(), path, data })
    }

    /// The mapping under one of its keys.
    pub(crate) fn child(&self, key: &str) -> Option<Self> {
        Self::new(&self.file, self.path.key(key))
    }

    /// Itself, and then the blocks and the play that hold it in the same file.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.path.clone()), Path::parent)
            .filter_map(|path| Self::new(&self.file, path))
    }

    /// The value of a key, including keys merged in with `<<`.
    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.data.get(key)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.data.as_map().unwrap_or_default().iter().filter_map(|(key, _)| key.as_text())
    }

    /// The key, as it is written, with which a task calls this built-in module.
    pub(crate) fn module_key(&self, module: &str) -> Option<&str> {
        self.keys().find(|key| {
            key.strip_suffix(module).is_some_and(|prefix| BUILT_IN_PREFIXES.contains(&prefix))
        })
    }

    /// How many items further down `other` is in the same list.
    pub(crate) fn distance_to(&self, other: &Self) -> Option<usize> {
        let is_same_list =
            self.file.name == other.file.name && self.path.parent() == other.path.parent();
        match (self.path.0.last()?, other.path.0.last()?) {
            (Step::Index(own), Step::Index(theirs)) if is_same_list => theirs.checked_sub(*own),
            _ => None,
        }
    }

    pub(crate) fn copy_of(&self, key: &str) -> Value {
        Value::Copy(self.path.key(key))
    }

    pub(crate) fn change(&self, action: Action) -> Change {
        Change { path: self.path.clone(), action }
    }

    pub(crate) fn change_key(&self, key: &str, action: Action) -> Change {
        Change { path: self.path.key(key), action }
    }

    /// Adds a key at the end.
    pub(crate) fn add(&self, key: &str, value: Value) -> Change {
        self.change(Action::Add { key: key.to_owned(), value, after: None })
    }

    /// Adds a key after another, or at the end if that one is not there.
    pub(crate) fn add_after(&self, after: &str, key: &str, value: Value) -> Change {
        self.change(Action::Add { key: key.to_owned(), value, after: Some(after.to_owned()) })
    }

    /// Adds a key, or replaces its value.
    pub(crate) fn set(&self, key: &str, value: Value) -> Change {
        match self.get(key) {
            Some(_) => self.change_key(key, Action::Replace(value)),
            None => self.add(key, value),
        }
    }

    /// The fix that makes these changes to its file.
    pub(crate) fn fix(&self, title: impl Into<String>, changes: Vec<Change>) -> Option<Fix> {
        self.file.fix(title, changes)
    }
}

fn find_on_line(file: &YamlFile, list: &Syntax, path: &Path, line: u32, found: &mut Vec<Path>) {
    let Form::List(_, items) = &list.form else { return };
    let lines_of = |item: &Member| file.document.lines.lines_of(&item.value.span);
    let above = items.partition_point(|item| *lines_of(item).end() < line);
    for (index, item) in items.iter().enumerate().skip(above) {
        let lines = lines_of(item);
        if !lines.contains(&line) {
            break;
        }
        let path = path.index(index);
        for (key, inner) in TASK_LISTS.iter().filter_map(|key| Some((key, item.value.entry(key)?)))
        {
            find_on_line(file, &inner.value, &path.key(key), line, found);
        }
        found.extend((*lines.start() == line).then_some(path));
    }
}
