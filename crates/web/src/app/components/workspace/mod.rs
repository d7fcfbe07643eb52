//! Bringing projects in, editing them and keeping them.

mod dialog;
mod drafts;
mod editor;
mod file_list;
mod files_pane;
mod gallery;
mod keeping;
mod lesson;
mod links;
mod paste_dialog;
mod path_form;
mod top_bar;
mod ways_in;

pub(super) use dialog::Dialog;
pub(super) use editor::Editor;
pub(super) use files_pane::FilesPane;
pub(super) use lesson::Lesson;
pub(super) use paste_dialog::PasteDialog;
pub(super) use top_bar::TopBar;
pub(super) use ways_in::DeployedPickers;
