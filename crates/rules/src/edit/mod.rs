//! Builds fixes. A rule states its [changes](Change) to a file's data, and this module writes the
//! edits that make them, in the file's own layout.

mod excerpt;
mod file;
mod include_role;
mod mapping;
mod render;
mod splice;
mod states;
#[cfg(test)]
mod tests;

use flushline_source::Location;
use flushline_source::yaml::change::{Action, Change, Path, Value};
use flushline_trace::Fix;

use crate::Project;
pub(crate) use file::YamlFile;
pub(crate) use include_role::use_include_role;
pub(crate) use mapping::Mapping;
pub(crate) use states::add_requisite;

/// One text as a scalar, and several as a list.
pub(crate) fn one_or_list<'t>(texts: impl IntoIterator<Item = &'t str>) -> Value {
    let mut values: Vec<Value> = texts.into_iter().map(Value::from).collect();
    if values.len() == 1 { values.remove(0) } else { Value::List(values) }
}

/// A flush task with these extra keys. It uses `ansible.builtin.meta` if the file uses such names.
fn flush(file: &YamlFile, keys: impl IntoIterator<Item = (String, Value)>) -> Value {
    let module =
        if file.text.contains("ansible.builtin.") { "ansible.builtin.meta" } else { "meta" };
    let own = [("name", "Run pending handlers"), (module, "flush_handlers")];
    Value::Map(
        own.map(|(key, text)| (key.to_owned(), text.into())).into_iter().chain(keys).collect(),
    )
}

pub(crate) fn flush_at_end_of(project: &Project<'_>, role: &str, file: &str) -> Option<Fix> {
    let file = project.yaml(file)?;
    let last = file.data.as_list()?.len().checked_sub(1)?;
    let path = Path::default().index(last);
    let change = Change { path, action: Action::InsertAfter(flush(&file, [])) };
    file.fix(format!("flush at the end of role {role}"), vec![change])
}

/// Puts a flush before a task, with the task's own values for the `shared` keys.
pub(crate) fn flush_before(project: &Project<'_>, task: &Location, shared: &[&str]) -> Option<Fix> {
    let task = Mapping::at(project, task)?;
    let keys = shared.iter().filter(|key| task.get(key).is_some());
    let flush = flush(&task.file, keys.map(|key| ((*key).to_owned(), task.copy_of(key))));
    task.fix("flush before this task", vec![task.change(Action::InsertBefore(flush))])
}

/// Replaces `old` with `new` in the `notify` of the task or block at `holder`.
pub(crate) fn renotify(
    project: &Project<'_>,
    holder: &Location,
    old: &str,
    new: &str,
) -> Option<Fix> {
    let holder = Mapping::at(project, holder)?;
    let (notify, path) = (holder.get("notify")?, holder.path.key("notify"));
    let places =
        notify.one_or_many().iter().enumerate().filter(|(_, text)| text.as_text() == Some(old));
    let changes = places.map(|(index, _)| Change {
        path: if notify.as_list().is_some() { path.index(index) } else { path.clone() },
        action: Action::Replace(new.into()),
    });
    holder.fix(format!("notify '{new}'"), changes.collect())
}

/// Moves a handler, with its comments, to just after a later handler in the same list.
pub(crate) fn move_behind(
    project: &Project<'_>,
    handler: &Location,
    later: &Location,
) -> Option<Fix> {
    let (moved, later) = (Mapping::at(project, handler)?, Mapping::at(project, later)?);
    let passed = moved.distance_to(&later)?.checked_sub(1)?;
    let insertion = later.change(Action::InsertAfter(Value::Copy(moved.path.clone())));
    let fix = moved.fix("move the handler down", vec![moved.change(Action::Remove), insertion])?;
    let why = "the handler would also run after the handlers in between, which may rely on it";
    Some(fix.for_review_if((passed > 0).then_some(why)))
}
