//! Changes the current project's files, and keeps its choices and the editor in step with them.

use std::rc::Rc;
use std::sync::Arc;

use flushline_source::{Files, MemoryFiles, path};
use flushline_trace::MissingRole;
use flushline_web::{Inventory, facts};

use super::Folder;
use crate::project::{Change, Project, free_path, is_within};
use crate::state::{Pane, State};

impl State {
    pub(super) fn type_in(&mut self, path: &str, text: String) {
        self.change_files(|draft| Rc::make_mut(&mut draft.files).insert(path, text));
    }

    pub(super) fn edit(&mut self, path: &str, text: String) {
        let joins_last = self.workspace.is_amid_edits && self.is_stale;
        self.change_files(|draft| {
            let reverse = draft.make(&Change::write(vec![(path.into(), Some(text.into()))]));
            match joins_last {
                true => draft.history.amend(reverse),
                false => draft.history.record(format!("Changed {path}"), reverse),
            }
        });
        self.workspace.is_amid_edits = true;
    }

    pub(super) fn add_file(&mut self, typed: &str, text: &str) {
        let Ok(path) = free_path(&self.project().files, typed) else { return };
        self.take_step(format!("Added {path}"), &Change::write(vec![(path, Some(text.into()))]));
        self.workspace.files_added += 1;
        self.pane = Pane::Files;
    }

    pub(super) fn add_role(&mut self, role: &MissingRole) {
        if let Some(folder) = &role.folder {
            let text = format!("# The tasks of {} go here.\n", role.name.escape_debug());
            self.add_file(&format!("{folder}/tasks/main.yml"), &text);
        }
    }

    pub(super) fn accept_facts(&mut self, files: &MemoryFiles) {
        let place = |name| path::join(facts::FOLDER, path::file_name(name));
        let texts = files.iter().map(|(name, text)| (place(name), Some(text.clone())));
        self.workspace.folder = Folder::Idle;
        self.take_step("Added the hosts' facts".into(), &Change::write(texts.collect()));
    }

    pub(super) fn rename(&mut self, from: String, typed: &str) {
        let files = &self.project().files;
        if let (Some(_), Ok(to)) = (files.kind(&from), free_path(files, typed)) {
            // No file's text is rewritten, so `ansible.cfg` will name a path that is gone.
            if let [source] = &self.menu.configured_inventories[..]
                && is_within(source, &from)
            {
                let inventory = &mut self.workspace.draft_mut().choices.inventory;
                inventory.get_or_insert_with(|| Inventory::Path(source.clone()));
            }
            self.take_step(format!("Renamed {from}"), &Change::Move { from, to });
        }
    }

    pub(super) fn delete(&mut self, place: &str) {
        let to_delete = self.project().files.iter().filter(|(path, _)| is_within(path, place));
        let to_delete: Vec<_> = to_delete.map(|(path, _)| (path.to_owned(), None)).collect();
        if !to_delete.is_empty() {
            self.take_step(format!("Deleted {place}"), &Change::write(to_delete));
        }
    }

    pub(super) fn undo_or_redo(&mut self, back: bool) {
        let mut history = self.project().history.clone();
        history.undo_or_redo(back, |change| self.make_and_show(change));
        self.workspace.project_mut().history = history;
    }

    pub(super) fn take_step(&mut self, label: String, change: &Change) {
        let reverse = self.make_and_show(change);
        self.workspace.project_mut().history.record(label, reverse);
    }

    /// Applies a change, shows the affected file, and returns the reverse change.
    fn make_and_show(&mut self, change: &Change) -> Change {
        let reverse = self.change_files(|draft| draft.make(change));
        if matches!(change, Change::Deploy(..)) {
            self.forget_selection();
        }
        let shown = self.source.file.as_deref().unwrap_or_default();
        let moved = change.moved(shown);
        let written = change.texts().map(|(path, _)| path).min_by_key(|path| *path != shown);
        let Project { files, choices, .. } = self.project();
        let wishes = [written, moved.as_deref(), Some(shown), choices.entry.as_deref()];
        let request = wishes.into_iter().flatten().find(|path| self.text(path).is_some());
        self.source.file = request.or_else(|| Some(files.iter().next()?.0)).map(Arc::from);
        reverse
    }

    fn change_files<T>(&mut self, change: impl FnOnce(&mut Project) -> T) -> T {
        let draft = self.workspace.draft_mut();
        // A playbook or an inventory may not look like one once it is renamed or half typed, and
        // another must not take its place.
        let running = self.menu.entry.as_ref().filter(|entry| draft.has(entry));
        draft.choices.entry = draft.choices.entry.take().or_else(|| running.cloned());
        if let Some(path) = self.menu.default_inventory.as_ref().filter(|path| draft.has(path)) {
            draft.choices.inventory.get_or_insert_with(|| Inventory::Path(path.clone()));
        }
        let result = change(draft);
        self.workspace.is_amid_edits = false;
        self.source.line = None;
        self.analyse(true);
        result
    }
}
