//! Flattens a project's folders into the lines of its file list.

use flushline_source::{Files, path};

/// A role's parts, in the order in which one reads them.
const PARTS: [&str; 5] = ["tasks", "handlers", "defaults", "vars", "meta"];
/// A folder of a role that holds no more than this has no line of its own.
const MAX_INLINED_FILES: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub path: String,
    /// The rest of the path after that of the line that holds it: `tasks/main.yml`.
    pub label: String,
    pub depth: usize,
    /// For a folder, whether it is open.
    pub open: Option<bool>,
}

pub(crate) fn lines(files: &dyn Files, is_open: &dyn Fn(&str) -> bool) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut stack = children(files, "", 0);
    while let Some(mut line) = stack.pop() {
        if line.open.is_some() && is_open(&line.path) {
            line.open = Some(true);
            stack.extend(children(files, &line.path, line.depth + 1));
        }
        lines.push(line);
    }
    lines
}

/// What a folder holds, last line first.
fn children(files: &dyn Files, folder: &str, depth: usize) -> Vec<Line> {
    let mut names = files.list(folder);
    names.sort_by_key(|name| rank(name, files.is_folder(&path::join(folder, name))));
    let mut lines = Vec::new();
    for name in names {
        let place = path::join(folder, &name);
        let inside: Vec<_> = files.list(&place).iter().map(|it| path::join(&place, it)).collect();
        let is_small_part = PARTS.contains(&&*name) && inside.len() <= MAX_INLINED_FILES;
        let is_inlined = (name == "roles" || is_small_part) && !inside.is_empty();
        for mut path in if is_inlined { inside } else { vec![place] } {
            // A folder with a single child shares its line, unless it is a role.
            while path::file_name(path::parent(&path)) != "roles"
                && let [only] = files.list(&path).as_slice()
            {
                path = format!("{path}/{only}");
            }
            let label = path[folder.len()..].trim_start_matches('/').to_owned();
            lines.push(Line { open: files.is_folder(&path).then_some(false), path, label, depth });
        }
    }
    lines.reverse();
    lines
}

/// The sort key. Playbooks come first, and dotfiles last.
fn rank(name: &str, is_folder: bool) -> (usize, usize) {
    let part = PARTS.iter().position(|part| *part == name).filter(|_| is_folder);
    let group = match path::extension(name) {
        _ if name.starts_with('.') => 5,
        _ if part.is_some() => 2,
        _ if is_folder && name == "roles" => 3,
        _ if is_folder => 4,
        ".yml" | ".yaml" | ".sls" => 0,
        _ => 1,
    };
    (group, part.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use flushline_source::MemoryFiles;

    use super::*;

    #[test]
    fn roles_stand_at_the_top_level_with_their_files_under_them() {
        let paths = ".yamllint hosts site.yml group_vars/all/main.yml roles/closed/tasks/main.yml \
            roles/web/handlers/main.yml roles/web/tasks/main.yml roles/web/tasks/tls.yml \
            roles/web/templates/a.j2 roles/web/templates/b.j2";
        let files: MemoryFiles = paths.split(' ').map(|path| (path, "")).collect();
        let lines = lines(&files, &|folder| folder == "roles/web");
        let lines: Vec<_> = lines.iter().map(|it| (it.depth, &*it.label, it.open)).collect();
        assert_eq!(
            lines,
            [
                (0, "site.yml", None),
                (0, "hosts", None),
                (0, "roles/closed", Some(false)),
                (0, "roles/web", Some(true)),
                (1, "tasks/main.yml", None),
                (1, "tasks/tls.yml", None),
                (1, "handlers/main.yml", None),
                (1, "templates", Some(false)),
                (0, "group_vars/all/main.yml", None),
                (0, ".yamllint", None),
            ]
        );
    }
}
