//! Bringing projects in, and editing them.

mod editor;
mod file_list;
mod files_pane;
mod paste_dialog;
mod top_bar;

pub(super) use files_pane::FilesPane;
pub(super) use paste_dialog::PasteDialog;
pub(super) use top_bar::TopBar;
