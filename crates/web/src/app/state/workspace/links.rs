//! Opens links, and compares the current result with the one stored in them.

use std::rc::Rc;

use flushline_view::Prose;
use flushline_view::link::{self, Fault, Link};

use crate::project::{Kind, Project};
use crate::state::{Progress, State};

/// The punctuation that can follow a link in a sentence or in Markdown.
const CLOSERS: &str = ".,;:!?)]>\"'`";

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
        then.change(&(analysis.progress == Progress::Done).then(|| analysis.verdict())?)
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

/// The link that a paste starts with, or that one of its sentences holds. A comment such as `#v1.2`
/// is no link, and a paste that also has code is read as code.
pub(super) fn pasted_link(text: &str) -> Option<&str> {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_whole = link::is_link(first) && (first.starts_with("http") || first == text.trim());
    let is_code = |line: &str| ["- ", "--", "  ", "```"].iter().any(|it| line.starts_with(it));
    let in_sentence = || {
        let addresses = text.split_whitespace().filter_map(|word| word.get(word.find("http")?..));
        let mut addresses = addresses.map(|it| it.trim_end_matches(|it| CLOSERS.contains(it)));
        addresses.find(|it| match Link::read(it) {
            Ok(_) => true,
            Err(error) => matches!(error.fault, Fault::Cut { .. }) && !error.saved.is_empty(),
        })
    };
    // A mail program may have broken a long link into lines.
    let is_wrapped = || text.trim().lines().all(|line| !line.trim().contains(' '));
    match is_whole && is_wrapped() {
        true => Some(text),
        false if text.lines().any(is_code) => is_whole.then_some(text),
        false => in_sentence().or(is_whole.then_some(text)),
    }
}
