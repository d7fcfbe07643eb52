//! The part of a file in which a fix is verified.
//!
//! A file can have hundreds of fixes, and to parse all of it for each one would take too long.

use flushline_source::yaml::change::{Action, Change, Path, Step, Value, differs_only_by};
use flushline_source::yaml::{self, Document, Form, Style};
use flushline_trace::Edit;
use itertools::Itertools;

use super::YamlFile;

/// A YAML text before and after some edits, with the changes that they should make to its data.
pub(super) struct Excerpt<'a> {
    old: &'a str,
    new: String,
    changes: Vec<Change>,
}

impl<'a> Excerpt<'a> {
    /// The list item that holds all the changes and edits, or else the whole file.
    pub(super) fn around(file: &'a YamlFile, changes: &[Change], edits: &[Edit]) -> Option<Self> {
        let mut items = std::iter::successors(Some(changes.first()?.path.clone()), Path::parent);
        items.find_map(|item| Self::of_item(file, &item, changes, edits)).or_else(|| {
            let new = Edit::apply(&file.original, edits)?;
            Some(Self { old: &file.original, new, changes: changes.to_vec() })
        })
    }

    /// The item's lines up to the next item, which are a list of their own.
    fn of_item(
        file: &'a YamlFile,
        item: &Path,
        changes: &[Change],
        edits: &[Edit],
    ) -> Option<Self> {
        let Step::Index(index) = item.0.last()? else { return None };
        let Form::List(Style::Block, members) = &file.written(&item.parent()?)?.form else {
            return None;
        };
        let [start, end] = [*index, index + 1].map(|it| members.get(it).map(|it| it.span.start));
        let (line, lines) = (file.line_start(start?), &file.document.lines);
        let old = &file.text[line..file.line_start(end?)];
        // An anchor or an alias ties the item to the rest of the file.
        if !file.text[line..start?].trim().is_empty() || old.contains(['&', '*']) {
            return None;
        }
        let above = lines.line_at(line) - 1;
        let moved = edits.iter().map(|edit| {
            let mut edit = edit.clone();
            edit.at.line = edit.at.line.checked_sub(above)?;
            Some(edit)
        });
        let new = Edit::apply(old, &moved.collect::<Option<Vec<_>>>()?)?;
        let changes = changes.iter().map(|it| change_within(item, it)).collect::<Option<_>>()?;
        Some(Self { old, new, changes })
    }

    pub(super) fn is_yaml(&self) -> bool {
        yaml::parse(&self.new).is_ok()
    }

    pub(super) fn has_only_its_changes(&self) -> bool {
        differs_only_by(self.old, &self.new, &self.changes)
    }

    pub(super) fn keeps_comments(&self) -> bool {
        let kept = comments_in(&self.new);
        comments_in(self.old).iter().all(|it| kept.binary_search(it).is_ok())
    }
}

/// The comments, sorted.
fn comments_in(text: &str) -> Vec<&str> {
    let comments = Document::parse(text).map(|document| document.comments).unwrap_or_default();
    comments.into_iter().map(|span| text[span].trim_end()).sorted().collect()
}

/// The same change in a list that has only this item. Returns `None` if it involves other items.
fn change_within(item: &Path, Change { path, action }: &Change) -> Option<Change> {
    let mut action = action.clone();
    match &mut action {
        Action::InsertBefore(value)
        | Action::InsertAfter(value)
        | Action::Add { value, .. }
        | Action::Replace(value) => move_within(item, value)?,
        // The list would be empty, which reads as null.
        Action::Remove if path == item => return None,
        Action::Rename(_) | Action::Remove => {}
    }
    Some(Change { path: path_within(item, path)?, action })
}

fn move_within(item: &Path, value: &mut Value) -> Option<()> {
    match value {
        Value::Bool(_) | Value::Text(_) => Some(()),
        Value::List(items) => items.iter_mut().try_for_each(|it| move_within(item, it)),
        Value::Map(entries) => entries.iter_mut().try_for_each(|it| move_within(item, &mut it.1)),
        Value::Copy(path) => path_within(item, path).map(|moved| *path = moved),
    }
}

fn path_within(item: &Path, path: &Path) -> Option<Path> {
    Some(Path([&[Step::Index(0)], path.0.strip_prefix(&item.0[..])?].concat()))
}
