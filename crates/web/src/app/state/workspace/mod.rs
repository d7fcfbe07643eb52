//! The open projects: bringing them in, changing their files and keeping them.

mod deploying;
mod drafts;
mod files;
mod links;
mod marks;
mod pastes;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;

use flushline::paste::Correction;
use flushline_trace::{Error, MissingRole};
use flushline_view::link;
use flushline_web::facts;

use super::{Action, Pane, State};
use crate::project::{Key, Project, StorageResult};
use drafts::Storage;
pub(crate) use pastes::PlacedPaste;

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    /// The drafts, newest first, then the examples, and then the links.
    pub projects: Vec<Project>,
    /// An index into `projects`.
    pub current: usize,
    pub paste: Paste,
    /// The latest paste. [`State::placed_paste`] says whether it can still be corrected.
    placed: Option<Rc<PlacedPaste>>,
    pub folder: Folder,
    /// Why the latest link could not be opened.
    pub broken_link: Option<Rc<link::Error>>,
    pub storage: Storage,
    /// Counts the files that the user has added, each of which takes the focus.
    pub files_added: u32,
    /// Whether the last thing to change the files was a [`WorkspaceAction::Edit`].
    is_amid_edits: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Paste {
    pub open: bool,
    pub error: Option<Error>,
}

/// The status of opening a folder, an archive or loose files.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Idle,
    Reading,
    Refused(String),
}

#[derive(Debug)]
pub(crate) enum WorkspaceAction {
    ChooseProject(usize),
    /// Opens the broken or the fixed form of the example, in the same pane.
    ChooseForm(usize),
    ShowPaste(bool),
    SubmitPaste(String),
    CorrectPaste(Correction),
    /// Moves the latest paste from its own draft into the project that was open, or back.
    MovePaste,
    DismissPaste,
    /// Adds a handler that does nothing for each notification that has none.
    AddHandlers,
    OpenLink(String),
    /// Opens the files that the broken link still holds.
    SalvageLink,
    DismissLink,
    ReadFolder,
    FolderRead(Result<Box<Project>, String>),
    /// Takes the files as they are now to be what the hosts have.
    MarkDeployed,
    /// A folder or an archive has been read as the deployed revision of the project with this key.
    DeployedRead(Key, Box<Project>),
    DropDeployed,
    /// A file's text, from the editor.
    Type(Arc<str>, String),
    /// A file's text, from anywhere else. Those that are sent together are undone together.
    Edit(Arc<str>, String),
    /// This and `Rename` do nothing unless [`free_path`](crate::project::free_path) accepts the
    /// path.
    AddFile(String),
    Rename(String, String),
    /// A file, or a folder with all that it holds.
    Delete(String),
    AddRole(MissingRole),
    Undo,
    Redo,
    /// Selects the step for a line of the file that is shown.
    ShowStep(u32),
    /// Loads the drafts that other tabs have made, changed or deleted.
    LoadDrafts,
    RenameDraft(Key, String),
    DeleteDraft(Key),
    ClearDrafts,
    RetrySaving,
    DismissNews,
    OperationDone(StorageResult),
}

impl From<WorkspaceAction> for Action {
    fn from(action: WorkspaceAction) -> Self {
        Self::Workspace(action)
    }
}

impl Workspace {
    /// It opens on the first of its projects.
    pub(super) fn new(projects: Vec<Project>) -> Self {
        Self {
            storage: Storage::new(projects.first().map(|it| it.key)),
            projects,
            current: 0,
            paste: Paste::default(),
            placed: None,
            folder: Folder::Idle,
            broken_link: None,
            files_added: 0,
            is_amid_edits: false,
        }
    }

    pub(super) fn project(&self) -> &Project {
        &self.projects[self.current]
    }

    pub(super) fn project_mut(&mut self) -> &mut Project {
        &mut self.projects[self.current]
    }

    pub(crate) fn drafts(&self) -> &[Project] {
        &self.projects[..self.projects.partition_point(Project::is_draft)]
    }

    pub(crate) fn examples(&self) -> &[Project] {
        &self.projects[self.drafts().len()..]
    }

    /// `name`, or if that is taken, the first of "`name` 2", "`name` 3" and so on that is not.
    fn free_name(&self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name} {number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered);
        names.find(|name| self.projects.iter().all(|it| it.name != *name)).unwrap_or_default()
    }

    /// The current project, which is turned into a draft if necessary.
    fn draft_mut(&mut self) -> &mut Project {
        if !self.project().is_draft() {
            let name = self.free_name(&format!("{} (edited)", self.project().name));
            let draft = self.project_mut().split_off(name);
            self.projects.insert(0, draft);
            self.current = 0;
        }
        self.project_mut()
    }
}

impl State {
    pub(super) fn change_workspace(&mut self, action: WorkspaceAction) {
        match action {
            WorkspaceAction::ChooseProject(index) => self.open(index),
            WorkspaceAction::ChooseForm(index) => {
                let pane = self.pane;
                self.open(index);
                self.pane = pane;
            }
            WorkspaceAction::ShowPaste(open) => self.workspace.paste = Paste { open, error: None },
            WorkspaceAction::SubmitPaste(text) => self.submit_paste(&text),
            WorkspaceAction::CorrectPaste(correction) => self.correct_paste(correction),
            WorkspaceAction::MovePaste => self.move_paste(),
            WorkspaceAction::DismissPaste => self.workspace.placed = None,
            WorkspaceAction::AddHandlers => self.add_handlers(),
            WorkspaceAction::OpenLink(address) => self.open_link(&address),
            WorkspaceAction::SalvageLink => self.salvage_link(),
            WorkspaceAction::DismissLink => self.workspace.broken_link = None,
            WorkspaceAction::ReadFolder => {
                (self.workspace.folder, self.workspace.paste.open) = (Folder::Reading, false);
            }
            WorkspaceAction::FolderRead(Ok(project)) => self.accept_folder(*project),
            WorkspaceAction::FolderRead(Err(why)) => {
                (self.workspace.folder, self.pane) = (Folder::Refused(why), Pane::Timeline);
            }
            WorkspaceAction::MarkDeployed => self.mark_deployed(),
            WorkspaceAction::DeployedRead(key, old) => self.accept_deployed(key, *old),
            WorkspaceAction::DropDeployed => self.drop_deployed(),
            WorkspaceAction::Type(path, text) => self.type_in(&path, text),
            WorkspaceAction::Edit(path, text) => self.edit(&path, text),
            WorkspaceAction::AddFile(path) => self.add_file(&path, ""),
            WorkspaceAction::Rename(from, to) => self.rename(from, &to),
            WorkspaceAction::Delete(path) => self.delete(&path),
            WorkspaceAction::AddRole(role) => self.add_role(&role),
            WorkspaceAction::Undo => self.undo_or_redo(true),
            WorkspaceAction::Redo => self.undo_or_redo(false),
            WorkspaceAction::ShowStep(line) => self.show_step(line),
            WorkspaceAction::LoadDrafts => self.workspace.storage.ask_for_load(),
            WorkspaceAction::RenameDraft(key, name) => self.workspace.rename_draft(key, &name),
            WorkspaceAction::DeleteDraft(key) => self.delete_drafts(Some(key)),
            WorkspaceAction::ClearDrafts => self.delete_drafts(None),
            WorkspaceAction::RetrySaving => self.workspace.retry_saving(),
            WorkspaceAction::DismissNews => self.workspace.storage.news = None,
            WorkspaceAction::OperationDone(receipt) => self.accept_storage_result(receipt),
        }
    }

    /// Opens a folder. An identical draft is reused, so that the storage does not fill with copies.
    fn accept_folder(&mut self, project: Project) {
        if facts::are_facts(&project.files) {
            return self.accept_facts(&project.files);
        }
        let is_same =
            |it: &Project| it.name.starts_with(&project.name) && it.files == project.files;
        match self.workspace.drafts().iter().position(is_same) {
            Some(index) => self.open(index),
            None => self.add(project),
        }
    }

    fn add(&mut self, project: Project) {
        let name = self.workspace.free_name(&project.name);
        self.workspace.projects.insert(0, Project { name, ..project });
        self.open(0);
    }

    fn open(&mut self, index: usize) {
        if index < self.workspace.projects.len() {
            (self.workspace.current, self.workspace.folder) = (index, Folder::Idle);
            (self.workspace.is_amid_edits, self.workspace.broken_link) = (false, None);
            self.start_afresh();
        }
    }
}
