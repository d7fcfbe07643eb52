//! The revision of a project that its hosts have. While there is one, the page shows a plan.

use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_view::difference::{difference, written};
use flushline_web::Choices;
use flushline_web::planning::PlanInput;

use super::Project;

#[derive(Debug, PartialEq)]
pub(crate) struct Deployed {
    pub files: Rc<MemoryFiles>,
    /// The name of the folder or the archive, if it was opened from one.
    pub source: Option<String>,
    /// The files that were left out of that folder or of the project.
    pub unread: Vec<String>,
}

/// How a file differs from the deployed revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileEdit {
    Added,
    Edited,
    Deleted,
}

impl Deployed {
    pub(crate) fn of(files: impl Into<Rc<MemoryFiles>>) -> Rc<Self> {
        Rc::new(Self { files: files.into(), source: None, unread: Vec::new() })
    }

    /// `old` is a folder or an archive that has been opened as the deployed revision of `new`.
    pub(crate) fn opened(old: Project, new: &Project) -> Rc<Self> {
        let entries = old.left_out.iter().chain(new.left_out.iter());
        let unread = entries.filter_map(|it| Some(it.split_once(": ")?.0.to_owned())).collect();
        // Equal texts then share one allocation, which makes each later comparison quick.
        let files = Rc::new(written(&new.files, &difference(&new.files, &old.files)));
        Rc::new(Self { files, source: Some(old.name), unread })
    }
}

impl FileEdit {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Edited => "edited",
            Self::Deleted => "deleted",
        }
    }
}

impl Project {
    /// The files that differ from the deployed revision.
    pub(crate) fn edits(&self) -> Vec<(String, FileEdit)> {
        let Some(deployed) = &self.deployed else { return Vec::new() };
        let kind = |path: &str| match (deployed.files.get(path), self.files.get(path)) {
            (None, _) => FileEdit::Added,
            (_, None) => FileEdit::Deleted,
            _ => FileEdit::Edited,
        };
        let paths = difference(&deployed.files, &self.files).into_iter().map(|it| it.0);
        paths.map(|path| (kind(&path), path)).map(|(kind, path)| (path, kind)).collect()
    }

    pub(crate) fn plan_input(&self) -> Option<PlanInput> {
        let Deployed { files, unread, .. } = &**self.deployed.as_ref()?;
        Some(PlanInput {
            difference: difference(&self.files, files),
            unread: unread.clone(),
            deployed_with: self.choices.deployed_with.clone(),
            set: self.choices.set.clone(),
        })
    }

    /// The choices that are in force. A plan works out itself what changes, so it sets aside those
    /// that say so. They are kept for when the deployed revision is dropped.
    pub(crate) fn choices_in_force(&self) -> Choices {
        let choices = self.choices.clone();
        match self.deployed {
            Some(_) => Choices { log: None, again: false, nothing_changes: false, ..choices },
            None => choices,
        }
    }

    pub(super) fn has_same_deployed(&self, other: Option<&Rc<Deployed>>) -> bool {
        self.deployed.as_ref().map(Rc::as_ptr) == other.map(Rc::as_ptr)
    }
}
