//! Opens links, and compares the current result with the one stored in them.

use std::rc::Rc;

use flushline_view::Prose;
use flushline_view::link::{self, Verdict};

use crate::project::{Kind, Project};
use crate::state::{Progress, State};

impl State {
    /// The page as it starts on a link. A reload comes back to the draft that was made of it.
    pub(crate) fn on_link(address: &str, is_reload: bool) -> Self {
        let mut state = Self::new();
        state.open_link(address);
        state.workspace.storage.placeholder = is_reload.then(|| state.project().key);
        state
    }

    /// How the answer differs from the one that the link was made with.
    pub(crate) fn change_of_verdict(&self) -> Option<Prose> {
        let then = self.project().as_arrived()?.verdict.as_ref()?;
        let analysis = self.analysis.as_ref().filter(|_| !self.is_stale)?;
        let today = || Verdict::new(analysis.plain.trace(), &analysis.report.findings);
        then.change(&(analysis.progress == Progress::Done).then(today)?)
    }

    pub(super) fn open_link(&mut self, address: &str) {
        let project = match Project::from_link(address, None) {
            Ok(project) => project,
            Err(error) => return self.workspace.broken_link = Some(Rc::new(error)),
        };
        let workspace = &mut self.workspace;
        workspace.projects.retain(|it| it.is_draft() || it.fragment() != project.fragment());
        let name = workspace.free_name(&project.name);
        workspace.projects.push(Project { name, ..project });
        self.open(self.workspace.projects.len() - 1);
    }

    pub(super) fn salvage_link(&mut self) {
        let Some(error) = self.workspace.broken_link.take() else { return };
        self.add(Project::new("Saved from a link".into(), Kind::Paste, error.saved.clone()));
    }
}

/// A comment such as `#v1.2` in a project's text is no link.
pub(super) fn is_pasted_link(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    link::is_link(first) && (first.starts_with("http") || first == text.trim())
}
