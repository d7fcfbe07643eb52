//! Turns an `import_role` into an `include_role` that treats the role's tasks the same.

use flushline_source::words::{among, names_in};
use flushline_source::yaml::change::{Action, Value};
use flushline_source::yaml::{self, Node};
use flushline_source::{Location, path};
use flushline_trace::Fix;
use rustc_hash::FxHashSet;

use super::Mapping;
use crate::Project;

/// An include evaluates these itself, or passes them on as an import does.
const STAYING_KEYS: [&str; 3] = ["name", "vars", "when"];
/// The include needs these for itself, and the role's tasks need them too.
const SHARED_KEYS: [&str; 2] = ["collections", "tags"];
/// The other keywords of a block, which is what `apply` makes.
const APPLIED_KEYS: &str = "any_errors_fatal become become_exe become_flags become_method become_user \
    check_mode connection debugger delegate_facts delegate_to diff environment ignore_errors \
    ignore_unreachable module_defaults no_log notify port remote_user run_once throttle timeout";

/// `role` is the folder of the role that is imported at `import`.
pub(crate) fn use_include_role(
    project: &Project<'_>,
    import: &Location,
    role: &str,
) -> Option<Fix> {
    let task = Mapping::at(project, import)?;
    let module = task.module_key("import_role")?;
    let mut changes =
        vec![task.change_key(module, Action::Rename(module.replace("import_", "include_")))];
    let mut reason = None;
    let mut applied = Vec::new();
    for key in task.keys().filter(|key| *key != module && !STAYING_KEYS.contains(key)) {
        let is_moved = among(key, APPLIED_KEYS);
        if task.child(module).is_none() || !(is_moved || SHARED_KEYS.contains(&key)) {
            reason = Some(format!("include_role does not pass `{key}` on to the role's tasks"));
            continue;
        }
        applied.push((key.to_owned(), task.copy_of(key)));
        changes.extend(is_moved.then(|| task.change_key(key, Action::Remove)));
    }
    if !applied.is_empty() {
        changes.push(task.child(module)?.add("apply", Value::Map(applied)));
    }
    let role = RoleContents::read(project, role);
    if role.has_tags {
        changes.push(task.set("tags", "always".into()));
        reason.get_or_insert_with(|| {
            "the role's tasks have tags, so the include needs `tags: always` and then runs under any --tags".into()
        });
    }
    let fix = task.fix("use include_role", changes)?;
    Some(fix.for_review_if(reason.or_else(|| role.difference_in_variables(project, &task))))
}

/// The parts of a role that may make it unsafe to turn its `import_role` into `include_role`.
#[derive(Default)]
struct RoleContents {
    folder: String,
    has_tags: bool,
    /// It has dependencies or imports, whose variables an import also gives to the play.
    brings_roles: bool,
    /// The names of the variables in `defaults/` and `vars/`.
    defined: FxHashSet<String>,
    /// The names of the variables that `register`, `set_fact` and `vars/` set.
    assigned: FxHashSet<String>,
}

impl RoleContents {
    fn read(project: &Project<'_>, folder: &str) -> Self {
        let mut role = Self { folder: folder.to_owned(), ..Self::default() };
        for part in ["defaults", "meta", "tasks", "vars"] {
            let files = project.files_under(&path::join(folder, part));
            for tree in
                files.iter().filter_map(|file| yaml::parse(&project.files.read(file).ok()?).ok())
            {
                match part {
                    "defaults" => role.defined.extend(keys(&tree)),
                    "meta" => {
                        role.brings_roles |= tree
                            .get("dependencies")
                            .is_some_and(|list| !list.one_or_many().is_empty())
                    }
                    "tasks" => role.read_tasks(&tree),
                    _ => {
                        role.defined.extend(keys(&tree));
                        role.assigned.extend(keys(&tree));
                    }
                }
            }
        }
        role
    }

    fn read_tasks(&mut self, list: &Node) {
        let entries = list.one_or_many().iter().filter_map(Node::as_map).flatten();
        for (key, value) in entries {
            match key.as_text().and_then(|key| key.rsplit('.').next()) {
                Some("always" | "block" | "rescue") => self.read_tasks(value),
                Some("import_role") => self.brings_roles = true,
                Some("tags") => self.has_tags = true,
                Some("register" | "set_fact") => {
                    self.assigned.extend(keys(value));
                    self.assigned
                        .extend(names_in(value.as_text().unwrap_or_default()).map(Into::into));
                }
                _ => {}
            }
        }
    }

    /// Why some variable would have another value, or none, if the role were included.
    fn difference_in_variables(&self, project: &Project<'_>, import: &Mapping) -> Option<String> {
        let conditions = import.get("when").map_or(&[][..], Node::one_or_many);
        let mut tested = conditions.iter().filter_map(Node::as_text).flat_map(names_in);
        if let Some(name) =
            tested.find(|name| self.assigned.contains(*name) || self.defined.contains(*name))
        {
            return Some(format!(
                "the role sets `{name}`, and an include tests its condition only once, before the role is loaded"
            ));
        }
        if let Some(name) =
            import.get("vars").into_iter().flat_map(keys).find(|name| self.assigned.contains(name))
        {
            return Some(format!(
                "the role sets `{name}`, which the `vars` of an include would override"
            ));
        }
        if self.brings_roles {
            return Some("the role loads other roles, whose variables an include hides from the rest of the play".into());
        }
        if self.defined.is_empty() {
            return None;
        }
        let inside = format!("{}/", self.folder);
        let mut others =
            project.files_with_variables().iter().filter(|file| !file.starts_with(&inside));
        others.find_map(|file| {
            let text = project.files.read(file).ok()?;
            let name = names_in(&text).find(|word| self.defined.contains(*word))?;
            Some(format!("{file} mentions the role's variable `{name}`, which an include hides from the rest of the play"))
        })
    }
}

fn keys(mapping: &Node) -> impl Iterator<Item = String> {
    mapping.as_map().unwrap_or_default().iter().filter_map(|(key, _)| key.to_text())
}
