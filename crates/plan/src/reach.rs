//! Finds the entries that an edit reaches.
//!
//! A run depends only on what it asks its files. If the new revision gives the same answers as the
//! old one, it runs the same way.

use std::cell::Cell;
use std::sync::Arc;

use flushline_ansible::imports_of;
use flushline_check::{EntryKind, Session};
use flushline_source::{FileKind, Files, ReadError};
use flushline_trace::Scenario;

use crate::{plugins, runs};

/// The playbooks in these folders test roles, and deploy nothing.
const TEST_FOLDERS: [&str; 3] = ["molecule", "test", "tests"];

/// The entries that a plan looks at if none is named. A playbook that another one imports is left
/// out, as the plan of that one covers it.
pub fn entries(project: &Session<'_>) -> Vec<String> {
    let all = project.survey().entries;
    let is_test = |path: &str| path.split('/').any(|folder| TEST_FOLDERS.contains(&folder));
    let of_kind = |kind| -> Vec<String> {
        all.iter()
            .filter(|it| it.kind == kind && !is_test(&it.path))
            .map(|it| it.path.clone())
            .collect()
    };
    let mut playbooks = of_kind(EntryKind::Playbook);
    let imported: Vec<String> =
        playbooks.iter().flat_map(|it| imports_of(project.files(), it).playbooks).collect();
    playbooks.retain(|it| !imported.contains(it));
    let mut states = project.sls_files();
    if states.iter().any(|it| it.ends_with("top.sls")) {
        states.retain(|it| it.ends_with("top.sls"));
    }
    let entries = if playbooks.is_empty() { of_kind(EntryKind::Role) } else { playbooks };
    [entries, states].concat()
}

/// Whether anything that a deploy of `entry` reads differs between the revisions.
pub fn is_reached(old: &Session<'_>, new: &Session<'_>, entry: &str, scenario: &Scenario) -> bool {
    let files = Compared { old: old.files(), new: new.files(), differs: Cell::new(false) };
    let session = Session::with_cache(&files, old.cache());
    let deployed =
        session.open_for_deploy(entry).and_then(|engine| runs::deploy_whole(&*engine, scenario));
    let has_edited_plugin =
        |read: &[Arc<str>]| !plugins::edited(files.old, files.new, read).is_empty();
    files.differs.get() || deployed.is_ok_and(|it| has_edited_plugin(&it.run.trace.files))
}

/// Answers as the old revision does, and notes whether the new one would ever answer otherwise.
struct Compared<'a> {
    old: &'a dyn Files,
    new: &'a dyn Files,
    differs: Cell<bool>,
}

impl Compared<'_> {
    fn ask<T: PartialEq>(&self, question: impl Fn(&dyn Files) -> T) -> T {
        let answer = question(self.old);
        self.differs.update(|differs| differs || answer != question(self.new));
        answer
    }
}

impl Files for Compared<'_> {
    fn read(&self, path: &str) -> Result<Arc<str>, ReadError> {
        self.ask(|files| files.read(path))
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        self.ask(|files| files.kind(path))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.ask(|files| files.list(folder))
    }

    fn checksum(&self, path: &str) -> Option<u64> {
        self.ask(|files| files.checksum(path))
    }

    fn working_folder(&self) -> &str {
        self.old.working_folder()
    }

    fn real_path(&self, path: &str) -> String {
        self.ask(|files| files.real_path(path))
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.old.environment(name)
    }
}
