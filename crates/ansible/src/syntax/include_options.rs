//! The options of imports and includes, which Ansible checks when it loads the task.

use flushline_jinja::{Value, python};
use flushline_source::Note;

use super::{Action, Refusal, Task, suggestion};
use crate::release::Switch;

const OF_TASKS: &[&str] = &["_raw_params", "apply", "file"];
const OF_ROLES: &[&str] = &[
    "allow_duplicates",
    "apply",
    "defaults_from",
    "handlers_from",
    "name",
    "public",
    "rescuable",
    "role",
    "rolespec_validate",
    "tasks_from",
    "vars_from",
];

impl Task {
    /// Validates the options. Returns a refusal for each option that only some releases have.
    pub(super) fn check_options(&self) -> Result<Vec<Refusal>, Note> {
        let (module, mut refusals) = (&self.module, Vec::new());
        let valid = match self.action {
            Action::ImportTasks | Action::IncludeTasks => OF_TASKS,
            Action::ImportRole | Action::IncludeRole => OF_ROLES,
            _ => return Ok(refusals),
        };
        if let Some(text) = self.free_form.as_ref().filter(|_| valid == OF_ROLES) {
            let text = python::excerpt(text, 60);
            return Err(self.at.note(format!("{module} takes options such as 'name', not {text}")));
        }
        let is_import = matches!(self.action, Action::ImportTasks | Action::ImportRole);
        for (name, option) in self.args.iter() {
            let note = |why: String| option.at.as_ref().unwrap_or(&self.at).note(why);
            let needs =
                |release| note(format!("'{name}' on {module} needs ansible-core {release}"));
            let (name, value) = (&**name, &option.value);
            match name {
                _ if !valid.contains(&name) => {
                    let hint = suggestion(name, &[valid]);
                    return Err(note(format!("'{name}' is not an option of {module}{hint}")));
                }
                "apply" | "rescuable" if is_import && value.is_truthy().unwrap_or(true) => {
                    let include = module.replace("import", "include");
                    return Err(note(format!(
                        "'{name}' is an option of {include}, not of {module}"
                    )));
                }
                "apply" if !matches!(value, Value::Map(_)) => {
                    return Err(note("'apply' must be a mapping of keywords".into()));
                }
                "public" if is_import => {
                    refusals.push(Refusal::by(|it| !it.has(Switch::PublicImport), needs("2.17")));
                }
                "rescuable" => {
                    refusals.push(Refusal::by(|it| !it.has(Switch::RescuableRoles), needs("2.21")));
                }
                _ if name.ends_with("_from")
                    && !matches!(value, Value::Text(_) | Value::Template(_)) =>
                {
                    return Err(note(format!("'{name}' must be the name of a file")));
                }
                _ => {}
            }
        }
        Ok(refusals)
    }
}
