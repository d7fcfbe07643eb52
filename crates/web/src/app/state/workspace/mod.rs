//! The open projects, and what changes their files.

use std::rc::Rc;
use std::sync::Arc;

use flushline_source::MemoryFiles;
use flushline_trace::Error;
use flushline_web::Request;

use super::{Action, State};
use crate::project::{Kind, Project};

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    pub projects: Vec<Project>,
    /// An index into `projects`.
    pub current: usize,
    pub paste: Paste,
    pub folder: Folder,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Paste {
    pub open: bool,
    pub error: Option<Error>,
}

/// How opening a folder is going.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Idle,
    Reading,
    Refused(String),
}

#[derive(Debug)]
pub(crate) enum WorkspaceAction {
    ChooseProject(usize),
    ShowPaste(bool),
    SubmitPaste(String),
    ReadFolder,
    FolderRead(Result<Project, String>),
    Edit(Arc<str>, String),
}

impl From<WorkspaceAction> for Action {
    fn from(action: WorkspaceAction) -> Self {
        Self::Workspace(action)
    }
}

impl Workspace {
    pub(super) fn new() -> Self {
        Self {
            projects: Project::examples(),
            current: 0,
            paste: Paste::default(),
            folder: Folder::Idle,
        }
    }

    pub(super) fn project(&self) -> &Project {
        &self.projects[self.current]
    }

    pub(super) fn project_mut(&mut self) -> &mut Project {
        &mut self.projects[self.current]
    }
}

impl State {
    pub(super) fn change_workspace(&mut self, action: WorkspaceAction) {
        match action {
            WorkspaceAction::ChooseProject(index) if index < self.workspace.projects.len() => {
                self.open(index)
            }
            WorkspaceAction::ChooseProject(_) => {}
            WorkspaceAction::ShowPaste(open) => self.workspace.paste = Paste { open, error: None },
            WorkspaceAction::SubmitPaste(text) => self.start(Request::Unpack(text), false),
            WorkspaceAction::ReadFolder => self.workspace.folder = Folder::Reading,
            WorkspaceAction::FolderRead(Ok(project)) => self.add(project),
            WorkspaceAction::FolderRead(Err(why)) => self.workspace.folder = Folder::Refused(why),
            WorkspaceAction::Edit(path, text) => self.edit(&path, text),
        }
    }

    pub(super) fn accept_paste(&mut self, files: Result<MemoryFiles, Error>) {
        match files {
            Ok(files) => {
                let pastes = self.workspace.projects.iter().filter(|it| it.kind == Kind::Paste);
                let name = format!("Paste {}", 1 + pastes.count());
                self.workspace.paste = Paste::default();
                self.add(Project::new(name, Kind::Paste, files));
            }
            Err(error) => {
                self.workspace.paste = Paste { open: true, error: Some(error) };
                // The paste may have taken the place of a job that was still under way.
                self.analyse(self.run.is_some());
            }
        }
    }

    fn add(&mut self, project: Project) {
        self.workspace.projects.push(project);
        self.open(self.workspace.projects.len() - 1);
    }

    fn open(&mut self, index: usize) {
        (self.workspace.current, self.workspace.folder) = (index, Folder::Idle);
        self.start_afresh();
    }

    fn edit(&mut self, path: &str, text: String) {
        let project = self.workspace.project_mut();
        Rc::make_mut(&mut project.files).insert(path, text);
        project.edited = true;
        // A half-typed playbook may not look like one, and another must not take its place.
        project.choices.entry = project.choices.entry.take().or_else(|| self.menu.entry.clone());
        self.source.line = None;
        self.analyse(true);
    }
}
