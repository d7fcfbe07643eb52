//! Detects the kind of an entry, and generates a playbook for a role or a task file.

use flushline_source::words::among;
use flushline_source::yaml::{self, Node, Style};
use flushline_source::{Files, ReadError, fragment, path};
use flushline_trace::Error;

use crate::config::Molecule;
use crate::project::{BARE_LAST, Project};
use crate::syntax::short_name;

/// The name of the playbook that flushline makes for a lone role or task file.
pub const GENERATED_PLAYBOOK: &str = "generated-playbook.yml";

/// The playbook to run for `entry`.
pub(crate) fn playbook_for(project: &mut Project<'_>, entry: &str) -> Result<String, Error> {
    let place = project.join("", entry);
    project.is_fragment = fragment::is_fragment(&place);
    let body = if project.files.is_folder(&place) {
        role_body(project, &place)
    } else {
        match project.files.read(&place) {
            Err(ReadError::NotFound) => {
                return Err(Error::new(format!("'{entry}' does not exist")));
            }
            Err(error) => return Err(Error::new(format!("'{entry}' cannot be read: {error}"))),
            Ok(_) if project.yaml(&place).is_ok_and(|tree| is_task_list(&tree)) => {
                tasks_body(project, &place)
            }
            Ok(_) => {
                // Molecule passes an inventory of its own containers.
                if Molecule::at(project.files, path::parent(&place)).is_some() {
                    project.config.inventories.clear();
                }
                return Ok(place);
            }
        }
    };
    project.generated = Some((GENERATED_PLAYBOOK.into(), format!("- hosts: all\n{body}").into()));
    Ok(GENERATED_PLAYBOOK.into())
}

pub(crate) fn is_role(files: &dyn Files, folder: &str) -> bool {
    let has_main = |part: &&str| {
        BARE_LAST.iter().any(|it| files.is_file(&path::join(folder, &format!("{part}/main{it}"))))
    };
    ["tasks", "handlers", "meta"].iter().any(has_main)
}

/// Whether this is a list of mappings, none of which looks like a play.
pub(crate) fn is_task_list(tree: &Node) -> bool {
    const PLAY_KEYS: &str = "hosts import_playbook roles tasks pre_tasks post_tasks handlers";
    let is_of_play = |key: &Node| among(short_name(key.as_text().unwrap_or_default()), PLAY_KEYS);
    let is_task = |item: &Node| {
        item.as_map().is_some_and(|entries| !entries.iter().any(|it| is_of_play(&it.0)))
    };
    tree.as_list().is_some_and(|items| !items.is_empty() && items.iter().all(is_task))
}

/// How a playbook in the working folder names the role at `folder`.
fn role_name(project: &mut Project<'_>, folder: &str) -> String {
    if let Some(name) = folder.strip_prefix("roles/") {
        return quoted(name);
    }
    let name = if path::is_outside(folder) { folder.to_owned() } else { format!("./{folder}") };
    quoted(project.entry_role.insert(name))
}

fn role_body(project: &mut Project<'_>, folder: &str) -> String {
    format!("  roles:\n    - {}\n", role_name(project, folder))
}

fn tasks_body(project: &mut Project<'_>, file: &str) -> String {
    let folder = path::parent(file);
    if path::file_name(folder) == "tasks" && is_role(project.files, path::parent(folder)) {
        let (role, name) = (path::parent(folder), path::file_name(file));
        if name.split('.').next() == Some("main") {
            return role_body(project, role);
        }
        return format!(
            "  tasks:\n    - import_role:\n        name: {}\n        tasks_from: {}\n",
            role_name(project, role),
            quoted(name)
        );
    }
    let import =
        |section, file: &str| format!("  {section}:\n    - import_tasks: {}\n", quoted(file));
    let handlers = ["handlers", "handlers/main"]
        .iter()
        .flat_map(|name| project.find_named(folder, name, &BARE_LAST, false));
    let handlers =
        handlers.filter(|found| found != file).take(1).map(|found| import("handlers", &found));
    import("tasks", file) + &handlers.collect::<String>()
}

/// A path as a YAML value.
fn quoted(text: &str) -> String {
    yaml::quote(text, Style::Flow).into_owned()
}
