//! The entries that a fix may affect.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use flushline_ansible::EntryKind;
use flushline_rules::Sources;
use flushline_trace::Scenario;
use itertools::Itertools;

use super::summary::{CheckSummary, RunSummary};
use crate::checker::Checker;
use crate::entries::outermost;
use crate::{Session, worker_pool};

/// An entry, with what it does before any edit.
pub(super) struct Caller {
    pub(super) entry: String,
    pub(super) scenario: Scenario,
    /// False for a playbook of the project that the request leaves out.
    pub(super) is_checked: bool,
    files: BTreeSet<Arc<str>>,
    run: OnceLock<RunSummary>,
    /// Its checks at the level of automatic fixes, and at the level of the other fixes.
    pub(super) checks: [OnceLock<CheckSummary>; 2],
}

impl Caller {
    pub(super) fn checked_by(checker: &Checker<'_>) -> Vec<Self> {
        let caller = |(entry, files): &(String, BTreeSet<Arc<str>>)| Self {
            entry: entry.clone(),
            scenario: checker.request.scenario.clone(),
            is_checked: true,
            files: files.clone(),
            run: OnceLock::new(),
            checks: Default::default(),
        };
        checker.entries.iter().map(caller).collect()
    }

    /// The project's playbooks that the check did not run.
    pub(super) fn left_out_by(checker: &Checker<'_>) -> Vec<Self> {
        let Checker { files, session, sources, entries, pool, .. } = checker;
        let excluded = sources.excluded_playbooks(*files);
        let unread = sources.list(*files).iter().chain(&excluded).filter(|file| {
            !entries.iter().any(|(_, read)| read.contains(file.as_str()))
                && flushline_ansible::entry_kind(*files, file) == Some(EntryKind::Playbook)
        });
        let playbooks = outermost(*files, &unread.cloned().collect_vec());
        let callers = worker_pool::map(*pool, session, &playbooks, |session, playbook| {
            let trace = session.trace_by_kind(playbook, &Scenario::default()).ok()?;
            Some(Self {
                entry: playbook.clone(),
                scenario: Scenario::default(),
                is_checked: false,
                run: RunSummary::from(&trace).into(),
                files: trace.files.into_iter().collect(),
                checks: Default::default(),
            })
        });
        callers.into_iter().flatten().collect()
    }

    pub(super) fn may_read(&self, file: &str) -> bool {
        match self.is_checked {
            true => self.files.contains(file),
            // A condition can hide a part of a role from a plain run, so any file of the role counts.
            false => self.files.iter().any(|read| role_or_file(read) == role_or_file(file)),
        }
    }

    pub(super) fn run_before(&self, unedited: &Session<'_>) -> &RunSummary {
        self.run.get_or_init(|| RunSummary::of(unedited, &self.entry, &self.scenario))
    }
}

/// The folder of the role that a task or handler file belongs to, or else the file itself.
fn role_or_file(file: &str) -> &str {
    file.rsplit_once("/tasks/")
        .or_else(|| file.rsplit_once("/handlers/"))
        .map_or(file, |(role, _)| role)
}
