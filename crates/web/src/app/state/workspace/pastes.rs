//! Puts a paste into a new draft or into the open project, and lets the user correct that.

use std::rc::Rc;
use std::sync::Arc;

use flushline::paste::{Correction, Part};
use flushline_source::MemoryFiles;
use flushline_trace::{Error, Gap, GapKind, Scenario};
use flushline_view::Setup;
use flushline_web::Request;
use flushline_web::pasting::{PasteRequest, PasteResult};

use super::Paste;
use super::links::pasted_link;
use crate::project::{Change, Key, Kind, Project, json};
use crate::state::State;

#[derive(Clone, Debug)]
pub(crate) struct PlacedPaste {
    request: PasteRequest,
    result: PasteResult,
    /// The project that was open, if the paste can join it.
    earlier: Option<Key>,
    pub is_joined: bool,
    /// The log that the project had before the paste.
    earlier_log: Option<Rc<str>>,
    /// The files of its project right after the paste.
    files: Rc<MemoryFiles>,
    /// Why the latest correction was refused.
    pub error: Option<Error>,
}

impl PlacedPaste {
    pub(crate) fn parts(&self) -> &[Part] {
        &self.result.paste.parts
    }

    /// The files of the project that it has added or changed.
    pub(crate) fn changed(&self) -> &[String] {
        self.result.joined.as_ref().map_or(&[], |joined| &joined.changed)
    }
}

impl State {
    /// The latest paste, until its project is edited. A correction would discard the edits.
    pub(crate) fn placed_paste(&self) -> Option<&Rc<PlacedPaste>> {
        self.workspace.placed.as_ref().filter(|it| Rc::ptr_eq(&it.files, &self.project().files))
    }

    /// The project that a paste in its own draft can still join.
    pub(crate) fn joinable(&self, placed: &PlacedPaste) -> Option<&Project> {
        let project = &self.workspace.projects[self.workspace.index_of(placed.earlier?)?];
        Rc::ptr_eq(placed.request.project.as_ref()?, &project.files).then_some(project)
    }

    /// The notifications of a lone role or task list whose handlers were not given.
    pub(crate) fn missing_handlers(&self) -> Vec<&Gap> {
        let trace = self.trace().filter(|it| it.generated.is_some() && it.missing_roles.is_empty());
        let gaps = trace.into_iter().flat_map(|trace| &trace.gaps);
        gaps.filter(|gap| gap.kind == GapKind::MissingHandler).collect()
    }

    pub(crate) fn missing_handler_names(&self) -> Vec<&Arc<str>> {
        let mut names = Vec::new();
        for name in self.missing_handlers().into_iter().filter_map(|gap| gap.name.as_ref()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    pub(super) fn submit_paste(&mut self, text: &str) {
        if let Some(address) = pasted_link(text) {
            self.workspace.paste = Paste::default();
            return self.open_link(address);
        }
        let open = Some(self.project()).filter(|project| project.kind != Kind::Example);
        let project = open.map(|project| project.files.clone());
        let request =
            PasteRequest { text: text.into(), corrections: Vec::new(), project, must_join: false };
        self.start(Request::Paste(request), false);
    }

    pub(super) fn add_handlers(&mut self) {
        // A JSON string is also a YAML string.
        let handler = |name| {
            format!("- name: {}\n  debug:\n    msg: Replace this with the real task.\n", json(name))
        };
        let handlers: String = self.missing_handler_names().into_iter().map(handler).collect();
        let text = format!("-- handlers/main.yml --\n{handlers}").into();
        let project = Some(self.project().files.clone());
        self.start(
            Request::Paste(PasteRequest {
                text,
                corrections: Vec::new(),
                project,
                must_join: true,
            }),
            false,
        );
    }

    pub(super) fn correct_paste(&mut self, correction: Correction) {
        let Some(placed) = self.placed_paste() else { return };
        let mut request = placed.request.clone();
        request.corrections.retain(|it| it.part != correction.part);
        request.corrections.push(correction);
        self.start(Request::Paste(request), false);
    }

    pub(super) fn move_paste(&mut self) {
        let placed = self.placed_paste().filter(|it| it.is_joined || self.joinable(it).is_some());
        let Some(placed) = placed.cloned() else { return };
        self.take_back(&placed);
        self.place(
            placed.request.clone(),
            placed.result.clone(),
            placed.earlier,
            !placed.is_joined,
        );
    }

    pub(in crate::state) fn accept_paste(
        &mut self,
        request: &PasteRequest,
        result: Result<PasteResult, Error>,
    ) {
        let corrected = self.placed_paste().filter(|_| !request.corrections.is_empty()).cloned();
        match (result, corrected) {
            (Ok(result), Some(placed)) => {
                self.take_back(&placed);
                self.place(request.clone(), result, placed.earlier, placed.is_joined);
            }
            (Ok(result), None) => {
                self.workspace.paste = Paste::default();
                let earlier = request.project.as_ref().map(|_| self.project().key);
                let is_wanted =
                    result.joined.as_ref().is_some_and(|it| it.supplies_what_is_missing);
                self.place(request.clone(), result, earlier, is_wanted || request.must_join);
            }
            (Err(error), corrected) => {
                let error = Some(error);
                match corrected {
                    Some(placed) => {
                        self.workspace.placed =
                            Some(Rc::new(PlacedPaste { error, ..Rc::unwrap_or_clone(placed) }))
                    }
                    None => self.workspace.paste = Paste { open: true, error },
                }
                // The paste may have cancelled a running job.
                self.analyse(self.run.is_some());
            }
        }
    }

    fn place(
        &mut self,
        request: PasteRequest,
        result: PasteResult,
        earlier: Option<Key>,
        joins: bool,
    ) {
        let index = earlier.filter(|_| joins).and_then(|key| self.workspace.index_of(key));
        let target = index.zip(result.joined.as_ref());
        let is_joined = target.is_some();
        match target {
            Some((index, joined)) => {
                self.workspace.current = index;
                let draft = self.workspace.draft_mut();
                let reverse = draft.make(&Change::between(&draft.files, &joined.files));
                draft.history.record("Added a paste".into(), reverse);
            }
            None => self.add(Project::new("Paste".into(), Kind::Paste, result.paste.files.clone())),
        }
        let Project { choices, files, .. } = self.workspace.project_mut();
        let (earlier_log, files) = (choices.log.clone(), files.clone());
        if !is_joined && result.paste.scenario != Scenario::default() {
            *choices =
                Setup { entry: String::new(), scenario: result.paste.scenario.clone() }.into();
        }
        if let Some(log) = &result.paste.log {
            choices.log = Some(log.as_str().into());
        }
        self.open(self.workspace.current);
        let placed =
            PlacedPaste { request, result, earlier, is_joined, earlier_log, files, error: None };
        self.workspace.placed = Some(Rc::new(placed));
    }

    /// Removes a paste from the open project, or deletes its draft.
    fn take_back(&mut self, placed: &PlacedPaste) {
        let project = self.workspace.project_mut();
        match placed.request.project.as_ref().filter(|_| placed.is_joined) {
            Some(files) => {
                if let Some(step) = project.history.done.pop() {
                    project.make(&step.reverse);
                }
                project.files = files.clone();
                project.choices.log.clone_from(&placed.earlier_log);
            }
            None => {
                let key = project.key;
                self.delete_drafts(Some(key));
            }
        }
    }
}
