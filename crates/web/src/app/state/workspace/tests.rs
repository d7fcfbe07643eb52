//! Files, drafts and marks in the reducer, with the real engine answering.

use std::rc::Rc;

use flushline_trace::{Status, TaskOutcome};
use flushline_view::WhatIf;
use flushline_web::{Inventory, engine};

use super::WorkspaceAction::*;
use super::*;
use crate::project::{Record, Saved, StorageOp};
use crate::state::ScenarioAction;

const PROJECT: &str = "-- site.yml --
- hosts: all
  roles: [app, ntp]
-- hosts --
web1
-- roles/app/tasks/main.yml --
- name: Look
  stat: {path: /a}
  notify: restart app

- {name: Last, command: x}
-- roles/app/handlers/main.yml --
- {name: restart app, command: x}
";
const TASKS: &str = "roles/app/tasks/main.yml";

fn settle(state: &mut State) {
    while let Some(job) = state.job.clone() {
        let mut answers = Vec::new();
        engine::answer(job.request.clone(), &mut |response| answers.push(response));
        answers.into_iter().for_each(|it| state.apply(Action::Answer(job.clone(), Ok(it))));
    }
}

fn pasted() -> State {
    let mut state = State::new();
    state.apply(OperationDone(StorageResult::Loaded(Ok(Vec::new()), None)));
    state.apply(SubmitPaste(PROJECT.into()));
    settle(&mut state);
    state
}

fn text<'a>(state: &'a State, path: &str) -> Option<&'a str> {
    state.project().files.get(path).map(|text| &**text)
}

/// What the storage would answer to the next operation, which has to be a write.
fn receipt(state: &State, id: &str) -> (WorkspaceAction, Record) {
    let Some(StorageOp::Save(draft)) = state.workspace.next_operation() else { panic!("no write") };
    let (about, changes) = (draft.stored_about(), draft.stored_changes());
    let saved = Saved {
        id: id.into(),
        version: draft.version(),
        about: about.clone(),
        changes: changes.clone(),
        time: 0.0,
    };
    let record = Record {
        id: id.into(),
        about,
        changes,
        original: Some(draft.stored_original()),
        time: 0.0,
    };
    (OperationDone(StorageResult::Saved(draft.key, Box::new(saved))), record)
}

#[test]
fn editing_an_example_makes_one_draft_and_leaves_the_example_whole() {
    let mut state = State::new();
    let example = state.project().clone();
    state.apply(ScenarioAction::Release(Some("2.12".into())));
    state.apply(Type("site.yml".into(), "m".into()));
    state.apply(Type("site.yml".into(), "mine".into()));
    let ([draft], [left, ..]) = (state.workspace.drafts(), state.workspace.examples()) else {
        panic!("not one draft")
    };
    assert_eq!((draft.key, draft.choices.release.as_deref()), (example.key, Some("2.12")));
    assert_eq!((&left.files, &left.choices), (&example.files, &example.choices));
    assert_ne!(left.key, draft.key);
}

#[test]
fn undoing_a_new_file_keeps_its_text_for_redo() {
    let mut state = pasted();
    state.apply(AddFile("./new.yml".into()));
    state.apply(Type("new.yml".into(), "typed".into()));
    state.apply(Undo);
    assert_eq!((text(&state, "new.yml"), state.source.file.as_deref()), (None, Some("site.yml")));
    state.apply(Redo);
    assert_eq!(text(&state, "new.yml"), Some("typed"));
    assert_eq!(state.source.file.as_deref(), Some("new.yml"));
}

#[test]
fn nothing_is_added_or_renamed_over_another_file() {
    let mut state = pasted();
    let before = state.project().files.clone();
    state.apply(AddFile("hosts".into()));
    state.apply(Rename("site.yml".into(), "hosts".into()));
    assert_eq!(state.project().files, before);
}

#[test]
fn choices_and_the_editor_follow_a_rename_and_go_with_a_deletion() {
    let mut state = pasted();
    state.apply(ScenarioAction::Inventory(Some(Inventory::Path("hosts".into()))));
    state.apply(Action::ShowFile(TASKS.into()));
    state.apply(Rename("site.yml".into(), "all.yml".into()));
    state.apply(Rename("roles/app".into(), "roles/web".into()));
    assert_eq!(state.project().choices.entry.as_deref(), Some("all.yml"));
    assert_eq!(state.source.file.as_deref(), Some("roles/web/tasks/main.yml"));

    state.apply(Delete("hosts".into()));
    state.apply(Delete("roles".into()));
    assert_eq!((state.project().files.len(), &state.project().choices.inventory), (1, &None));
    (0..4).for_each(|_| state.apply(Undo));
    assert_eq!(state.project().files, state.project().original);
    assert_eq!(state.project().choices.entry.as_deref(), Some("site.yml"));
}

#[test]
fn a_what_if_follows_its_task_to_a_new_path() {
    let mut state = pasted();
    let (task, name, hosts) = (format!("{TASKS}:5"), "Last".into(), Vec::new());
    let outcome = TaskOutcome::Failed;
    state.apply(ScenarioAction::Suppose(WhatIf::Outcome { task, name, hosts, outcome }));
    state.apply(Rename("roles/app".into(), "roles/ntp".into()));
    settle(&mut state);
    assert!(state.trace().unwrap().events.iter().any(|it| it.status == Some(Status::Failed)));
}

#[test]
fn edits_that_come_together_are_undone_together() {
    let mut state = pasted();
    state.apply(Edit("hosts".into(), "web2".into()));
    settle(&mut state);
    state.apply(Edit("hosts".into(), "web3".into()));
    state.apply(Edit(TASKS.into(), String::new()));
    assert_eq!(state.project().history.done[1].label, "Changed 2 files");
    state.apply(Undo);
    assert_eq!(text(&state, "hosts"), Some("web2"));
    assert!(text(&state, TASKS).unwrap().contains("Look"));
}

#[test]
fn a_missing_role_that_is_added_is_found() {
    let mut state = pasted();
    state.apply(AddRole(state.trace().unwrap().missing_roles[0].clone()));
    settle(&mut state);
    assert_eq!(state.source.file.as_deref(), Some("roles/ntp/tasks/main.yml"));
    assert_eq!(state.trace().unwrap().gaps, []);
}

#[test]
fn marks_are_withheld_while_the_text_is_ahead_of_them() {
    let mut state = pasted();
    let marks = |state: &State| state.marks(TASKS, text(state, TASKS).unwrap());
    let notes = |state: &State| {
        let notes = marks(state).findings?.into_iter().filter(|mark| mark.kind == "note");
        Some(notes.map(|mark| (mark.label, mark.first, mark.last)).collect::<Vec<_>>())
    };
    assert_eq!(notes(&state), Some(vec![("warning".into(), 1, 3)]));
    state.apply(Type(TASKS.into(), format!("\n{}", text(&state, TASKS).unwrap())));
    assert_eq!((notes(&state), marks(&state).fault), (None, None));
    settle(&mut state);
    assert_eq!(notes(&state), Some(vec![("warning".into(), 2, 4)]));
}

#[test]
fn any_line_of_a_task_leads_to_its_step() {
    let mut state = pasted();
    state.apply(Action::ShowFile(TASKS.into()));
    assert_eq!(state.move_to_line(4), None);
    for (line, start) in [(5, 5), (2, 1)] {
        state.apply(ShowStep(line));
        assert_eq!(state.run().unwrap().selected_line().unwrap().line, start);
    }
}

#[test]
fn what_is_typed_during_a_write_is_written_next() {
    let mut state = pasted();
    let (first, _) = receipt(&state, "a");
    state.apply(Type("hosts".into(), "web2".into()));
    state.apply(first);
    let (second, record) = receipt(&state, "a");
    assert!(record.changes.contains("web2"));
    state.apply(second);
    assert!(state.workspace.next_operation().is_none());
}

#[test]
fn a_draft_that_is_deleted_during_its_first_write_is_removed_after_it() {
    let mut state = pasted();
    let (written, _) = receipt(&state, "a");
    state.apply(ClearDrafts);
    state.apply(written);
    assert!(
        matches!(state.workspace.next_operation(), Some(StorageOp::Remove(ids)) if ids == ["a"])
    );
}

#[test]
fn a_refused_write_is_tried_again_only_when_something_has_changed() {
    let mut state = pasted();
    let (key, version) = (state.project().key, Box::new(state.project().version()));
    state.apply(OperationDone(StorageResult::Refused(key, version, "full".into())));
    assert!(state.workspace.next_operation().is_none() && state.project().is_unsaved());
    state.apply(Type("hosts".into(), "web2".into()));
    assert!(state.workspace.next_operation().is_some());
}

#[test]
fn the_last_project_opens_again_unless_the_user_has_begun_another() {
    let (_, record) = receipt(&pasted(), "a");
    let loaded =
        || OperationDone(StorageResult::Loaded(Ok(vec![record.clone()]), Some("draft a".into())));
    let mut waiting = State::new();
    waiting.apply(loaded());
    assert_eq!(waiting.project().name, "Paste");

    let mut busy = State::new();
    busy.apply(Type("site.yml".into(), "mine".into()));
    let files = busy.project().files.clone();
    busy.apply(loaded());
    assert!(Rc::ptr_eq(&busy.project().files, &files));
    assert_eq!(busy.workspace.drafts().len(), 2);
}

#[test]
fn undoing_a_deletion_brings_back_the_playbook_the_inventory_and_the_what_ifs() {
    let mut state = pasted();
    let (task, name, hosts) = (format!("{TASKS}:5"), "Last".into(), Vec::new());
    let outcome = TaskOutcome::Failed;
    state.apply(ScenarioAction::Suppose(WhatIf::Outcome { task, name, hosts, outcome }));
    settle(&mut state);
    let setup = |state: &State| state.project().choices.setup(&state.menu);
    let before = setup(&state);
    for path in ["site.yml", "hosts", "roles"] {
        for action in [Delete(path.into()), Undo, Redo, Undo] {
            state.apply(action);
            settle(&mut state);
        }
        assert_eq!(setup(&state), before, "{path}");
    }
}

#[test]
fn the_inventory_that_was_picked_for_the_user_follows_a_rename() {
    let mut state = pasted();
    state.apply(Rename("hosts".into(), "production".into()));
    settle(&mut state);
    assert_eq!(state.trace().unwrap().hosts, ["web1".into()]);
}

/// A saved draft in one tab, and its record after another tab has changed the inventory.
fn edited_elsewhere() -> (State, Record) {
    let mut state = pasted();
    state.apply(receipt(&state, "a").0);
    let mut other_tab = state.clone();
    other_tab.apply(Type("hosts".into(), "web2".into()));
    (state, Record { original: None, ..receipt(&other_tab, "a").1 })
}

fn loaded(records: Vec<Record>) -> WorkspaceAction {
    OperationDone(StorageResult::Loaded(Ok(records), None))
}

#[test]
fn a_draft_takes_in_the_text_of_another_tab_and_does_not_write_it_back() {
    let (mut open, record) = edited_elsewhere();
    let mut closed = open.clone();
    open.apply(loaded(vec![record.clone()]));
    closed.apply(ChooseProject(1));
    closed.apply(loaded(vec![record]));
    closed.apply(ChooseProject(0));
    for mut state in [open, closed] {
        settle(&mut state);
        assert_eq!(state.trace().unwrap().hosts, ["web2".into()]);
        assert!(state.workspace.next_operation().is_none());
    }
}

#[test]
fn text_that_is_not_yet_saved_outlasts_what_another_tab_does() {
    let (mut state, record) = edited_elsewhere();
    state.apply(Type("hosts".into(), "mine".into()));
    for records in [vec![record], Vec::new()] {
        state.apply(loaded(records));
        assert_eq!(text(&state, "hosts"), Some("mine"));
        assert!(matches!(state.workspace.next_operation(), Some(StorageOp::Save(_))));
    }
}

#[test]
fn a_draft_that_another_tab_deletes_goes_unless_it_is_open() {
    let (mut open, _) = edited_elsewhere();
    let mut closed = open.clone();
    open.apply(OperationDone(StorageResult::Loaded(Err("blocked".into()), None)));
    assert!(!open.project().is_unsaved());
    open.apply(loaded(Vec::new()));
    assert!(open.project().is_unsaved() && open.workspace.next_operation().is_none());

    closed.apply(ChooseProject(1));
    closed.apply(loaded(Vec::new()));
    assert!(closed.workspace.drafts().is_empty());
}
