//! Chooses the next operation on the browser's storage, and handles its result.

use std::rc::Rc;

use flushline_view::count;

use super::Workspace;
use crate::project::{Key, Project, Record, Saved, StorageOp, StorageResult};
use crate::state::State;

#[derive(Clone, Debug)]
pub(crate) struct Storage {
    /// The number of finished operations. They run one at a time.
    pub operations_done: u32,
    /// The ids of drafts that are damaged, or come from a newer release. They are left as they are.
    pub unreadable: Vec<String>,
    /// A message to show once.
    pub news: Option<String>,
    /// How many more times the drafts are to be read.
    loads_due: u8,
    /// The project that is shown until the last open project has been loaded.
    pub(super) placeholder: Option<Key>,
    /// The ids of drafts that are still to be removed.
    to_delete: Vec<String>,
}

impl Storage {
    pub(super) fn new(placeholder: Option<Key>) -> Self {
        let (operations_done, unreadable, news, to_delete) = Default::default();
        Self { operations_done, unreadable, news, loads_due: 1, placeholder, to_delete }
    }

    /// Requests a read. A running read may have missed the change, so one more must follow it.
    pub(super) fn ask_for_load(&mut self) {
        self.loads_due = (self.loads_due + 1).min(2);
    }
}

impl Workspace {
    pub(crate) fn next_operation(&self) -> Option<StorageOp> {
        let Storage { loads_due, to_delete, unreadable, .. } = &self.storage;
        if !to_delete.is_empty() {
            return Some(StorageOp::Remove(to_delete.clone()));
        }
        if *loads_due > 0 {
            let known = self.drafts().iter().filter_map(|draft| Some(&draft.saved.as_ref()?.id));
            return Some(StorageOp::Load(known.chain(unreadable).cloned().collect()));
        }
        let was_refused = |it: &Project| it.refused.as_ref().is_some_and(|last| it.is_at(&last.0));
        let draft = self.drafts().iter().find(|it| it.is_unsaved() && !was_refused(it))?;
        Some(StorageOp::Save(Box::new(draft.clone())))
    }

    pub(super) fn rename_draft(&mut self, key: Key, typed: &str) {
        let (Some(index), name) = (self.index_of(key), typed.trim()) else { return };
        if !name.is_empty() && name != self.projects[index].name {
            self.projects[index].name = self.free_name(name);
        }
    }

    pub(super) fn retry_saving(&mut self) {
        self.projects.iter_mut().for_each(|project| project.refused = None);
    }

    fn accept_saved(&mut self, key: Key, saved: Saved) {
        let Some(index) = self.projects.iter().position(|it| it.key == key) else {
            // It was deleted while it was being written.
            return self.storage.to_delete.push(saved.id);
        };
        let draft = &self.projects[index];
        if draft.saved.as_ref().is_some_and(|before| before.id != saved.id) {
            let name = self.free_name(&format!("{} (copy)", draft.name));
            self.storage.news = Some(format!(
                "Another tab has changed “{}” too. Both are kept, and this tab's is now “{name}”.",
                draft.name
            ));
            self.projects[index].name = name;
            self.storage.ask_for_load();
        }
        let draft = &mut self.projects[index];
        (draft.saved, draft.refused) = (Some(Rc::new(saved)), None);
    }

    fn accept_records(&mut self, records: Vec<Record>) {
        let key = self.project().key;
        self.forget_deleted(&records);
        let (place, unreadable) = (self.drafts().len(), self.storage.unreadable.len());
        for record in records {
            let id = record.id.clone();
            let is_same = |it: &&mut Project| it.saved.as_ref().is_some_and(|it| it.id == id);
            if let Some(draft) = self.projects.iter_mut().find(is_same) {
                draft.catch_up(record, draft.key == key);
            } else if record.original.is_some() {
                match record.open() {
                    Some(draft) => self.projects.insert(place, draft),
                    None => self.storage.unreadable.push(id),
                }
            }
        }
        if self.storage.unreadable.len() > unreadable {
            self.storage.news = Some(format!(
                "This release cannot read {} in the browser's storage. Nothing has been deleted.",
                count(self.storage.unreadable.len(), "draft")
            ));
        }
        self.current = self.index_of(key).unwrap_or(0);
    }

    /// Drops the drafts that another tab has deleted. The open one stays on the screen, and is
    /// saved again only if it is changed.
    fn forget_deleted(&mut self, records: &[Record]) {
        let open = self.project().key;
        let is_stored = |id: &String| records.iter().any(|record| record.id == *id);
        self.storage.unreadable.retain(is_stored);
        self.projects.retain_mut(|draft| {
            if draft.saved.as_ref().is_none_or(|it| is_stored(&it.id)) || draft.is_unsaved() {
                return true;
            }
            let why = "another tab has deleted it".to_owned();
            (draft.saved, draft.refused) = (None, Some(Rc::new((draft.version(), why))));
            draft.key == open
        });
    }

    pub(super) fn index_of(&self, key: Key) -> Option<usize> {
        self.projects.iter().position(|project| project.key == key)
    }
}

impl State {
    pub(super) fn accept_storage_result(&mut self, receipt: StorageResult) {
        let workspace = &mut self.workspace;
        workspace.storage.operations_done += 1;
        match receipt {
            StorageResult::Loaded(records, bookmark) => {
                let placeholder = workspace.storage.placeholder.take();
                let is_untouched = placeholder == Some(workspace.project().key)
                    && workspace.drafts().is_empty()
                    && workspace.broken_link.is_none();
                workspace.storage.loads_due = workspace.storage.loads_due.saturating_sub(1);
                let shown_files = workspace.project().files.clone();
                // Blocked storage is reported only when there is something to save.
                if let Ok(records) = records {
                    workspace.accept_records(records);
                }
                let is_edited_elsewhere = !Rc::ptr_eq(&shown_files, &workspace.project().files);
                let is_marked = |it: &Project| bookmark.is_some() && it.bookmark() == bookmark;
                let marked = workspace.projects.iter().position(is_marked);
                let elsewhere = marked.filter(|index| *index != workspace.current);
                if let Some(index) = elsewhere.filter(|_| is_untouched) {
                    self.open(index);
                } else if is_edited_elsewhere {
                    self.source.line = None;
                    let is_gone =
                        self.source.file.as_ref().is_some_and(|it| self.text(it).is_none());
                    self.source.file.take_if(|_| is_gone);
                    self.analyse(!is_gone);
                }
            }
            StorageResult::Removed(ids, outcome) => {
                workspace.storage.to_delete.retain(|id| !ids.contains(id));
                workspace.retry_saving();
                if let Err(why) = outcome {
                    workspace.storage.news = Some(format!("Nothing was deleted: {why}."));
                    workspace.storage.ask_for_load();
                }
            }
            StorageResult::Saved(key, saved) => workspace.accept_saved(key, *saved),
            StorageResult::Refused(key, version, why) => {
                if let Some(index) = workspace.index_of(key) {
                    workspace.projects[index].refused = Some(Rc::new((*version, why)));
                }
            }
        }
    }

    /// Deletes one draft, or all that this tab knows of.
    pub(super) fn delete_drafts(&mut self, only: Option<Key>) {
        let workspace = &mut self.workspace;
        let (current, storage) = (workspace.project().key, &mut workspace.storage);
        workspace.projects.retain(|it| {
            let is_deleted = it.is_draft() && only.is_none_or(|key| key == it.key);
            storage
                .to_delete
                .extend(it.saved.iter().filter(|_| is_deleted).map(|it| it.id.clone()));
            !is_deleted
        });
        if only.is_none() {
            storage.to_delete.append(&mut storage.unreadable);
            storage.news = None;
        }
        match workspace.index_of(current) {
            Some(index) => workspace.current = index,
            None => self.open(0),
        }
    }
}
