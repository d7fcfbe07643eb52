//! Changes to a project's files that can be undone. Typing is left to the editor's own history.

use std::rc::Rc;
use std::sync::Arc;

use flushline_source::{Files, MemoryFiles, path};
use flushline_view::difference::{Difference, difference, written};

use super::Deployed;
use super::following::DroppedChoices;

#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// Writes or deletes files, and restores the choices that belong to them.
    Write(Difference, DroppedChoices),
    /// Moves a file or a folder to an unused path.
    Move { from: String, to: String },
    /// Replaces the deployed revision, and what it was deployed with.
    Deploy(Option<Rc<Deployed>>, Option<String>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub done: Vec<Rc<UndoEntry>>,
    pub undone: Vec<Rc<UndoEntry>>,
}

#[derive(Clone, Debug)]
pub(crate) struct UndoEntry {
    /// "Deleted site.yml".
    pub label: String,
    /// What reverses it, whether it is done or undone.
    pub reverse: Change,
}

impl Change {
    pub(crate) fn write(texts: Difference) -> Self {
        Self::Write(texts, DroppedChoices::default())
    }

    pub(crate) fn between(old: &MemoryFiles, new: &MemoryFiles) -> Self {
        Self::write(difference(old, new))
    }

    /// Applies the change and returns its reverse. The reverse holds the current texts, so an undo
    /// does not lose later typing.
    pub(super) fn apply(&self, files: &mut Rc<MemoryFiles>) -> Self {
        let (changed, reverse) = match self {
            Self::Write(texts, _) => {
                let old = texts.iter().map(|(path, _)| (path.clone(), files.get(path).cloned()));
                (written(files, texts), Self::write(old.collect()))
            }
            Self::Move { from, to } => {
                let mut moved = MemoryFiles::default();
                for (path, text) in files.iter() {
                    moved.insert(self.moved(path).as_deref().unwrap_or(path), text.clone());
                }
                (moved, Self::Move { from: to.clone(), to: from.clone() })
            }
            Self::Deploy(..) => return self.clone(),
        };
        *files = Rc::new(changed);
        reverse
    }

    /// The new path of `path`, if the change moves it.
    pub(crate) fn moved(&self, path: &str) -> Option<String> {
        let Self::Move { from, to } = self else { return None };
        is_within(path, from).then(|| format!("{to}{}", &path[from.len()..]))
    }

    /// The files that it writes, without those that it deletes.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&str, &Arc<str>)> {
        let texts = if let Self::Write(texts, _) = self { &texts[..] } else { &[] };
        texts.iter().filter_map(|(path, text)| Some((path.as_str(), text.as_ref()?)))
    }
}

impl History {
    pub(crate) fn record(&mut self, label: String, reverse: Change) {
        self.done.push(Rc::new(UndoEntry { label, reverse }));
        self.undone.clear();
    }

    /// Makes a write part of the last step, as one fix may edit several files.
    pub(crate) fn amend(&mut self, reverse: Change) {
        let Some(last) = self.done.last_mut().map(Rc::make_mut) else { return };
        if let (Change::Write(texts, _), Change::Write(mut more, _)) = (&mut last.reverse, reverse)
        {
            more.retain(|(path, _)| texts.iter().all(|known| known.0 != *path));
            texts.append(&mut more);
            if texts.len() > 1 {
                last.label = format!("Changed {} files", texts.len());
            }
        }
    }

    /// Undoes or redoes one step. `make` applies a change and gives its reverse.
    pub(crate) fn undo_or_redo(&mut self, back: bool, make: impl FnOnce(&Change) -> Change) {
        let Self { done, undone } = self;
        let (from, to) = if back { (done, undone) } else { (undone, done) };
        if let Some(step) = from.pop() {
            to.push(Rc::new(UndoEntry { label: step.label.clone(), reverse: make(&step.reverse) }));
        }
    }
}

/// Whether `path` is `place`, or lies in that folder.
pub(crate) fn is_within(path: &str, place: &str) -> bool {
    path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The normalised path for a new file, or the reason why it cannot be used.
pub(crate) fn free_path(files: &MemoryFiles, typed: &str) -> Result<String, String> {
    let typed = typed.trim().replace('\\', "/");
    let path = path::normalize(&typed);
    let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    if path.is_empty() || typed.ends_with('/') {
        Err("Give it a name, as in roles/web/tasks/main.yml.".into())
    } else if path::is_outside(&path) {
        Err(format!("{path} is outside the project."))
    } else if files.kind(&path).is_some() {
        Err(format!("{path} is there already."))
    } else if let Some(file) = folders.find(|folder| files.is_file(folder)) {
        Err(format!("{file} is a file, so nothing can be put in it."))
    } else {
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_path_is_tidied_and_takes_the_place_of_nothing() {
        let files: MemoryFiles = [("a/b.yml", "")].into_iter().collect();
        let refusal = |typed| free_path(&files, typed).unwrap_err();
        assert_eq!(free_path(&files, " ./a\\c.yml ").unwrap(), "a/c.yml");
        assert_eq!(refusal("x/../a/b.yml"), "a/b.yml is there already.");
        assert_eq!(refusal("a"), "a is there already.");
        assert_eq!(refusal("a/../../b"), "../b is outside the project.");
        assert_eq!(refusal("/etc/hosts"), "/etc/hosts is outside the project.");
        assert!(refusal("a/b.yml/c").starts_with("a/b.yml is a file"));
        assert!(refusal("c/").starts_with("Give it a name"));
    }

    #[test]
    fn a_move_leaves_alone_what_only_starts_alike() {
        let change = Change::Move { from: "roles/a".into(), to: "roles/z".into() };
        assert_eq!(change.moved("roles/a/x.yml").as_deref(), Some("roles/z/x.yml"));
        assert_eq!(change.moved("roles/ab/x.yml"), None);
    }
}
