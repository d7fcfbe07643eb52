//! Flattens a project's folders into the lines of its file list.

use flushline_source::Files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub path: String,
    /// A folder with one thing in it shares its line: `tasks/main.yml`.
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

/// What a folder holds, last line first. Files come before folders, so playbooks head the list.
fn children(files: &dyn Files, folder: &str, depth: usize) -> Vec<Line> {
    let line = |mut label: String| {
        let path = |label: &str| match folder {
            "" => label.to_owned(),
            _ => format!("{folder}/{label}"),
        };
        while let [only] = files.list(&path(&label)).as_slice() {
            label = format!("{label}/{only}");
        }
        let path = path(&label);
        Line { open: files.is_folder(&path).then_some(false), path, label, depth }
    };
    let mut lines: Vec<_> = files.list(folder).into_iter().map(line).collect();
    lines.sort_by_key(|line| line.open.is_some() || line.label.contains('/'));
    lines.reverse();
    lines
}

#[cfg(test)]
mod tests {
    use flushline_source::MemoryFiles;

    use super::*;

    #[test]
    fn lone_children_share_a_line_and_closed_folders_hide_theirs() {
        let paths = ["roles/a/tasks/main.yml", "roles/b/x.yml", "roles/b/y.yml", "site.yml"];
        let files: MemoryFiles = paths.into_iter().map(|path| (path, "")).collect();
        let lines = lines(&files, &|folder| folder == "roles");
        let lines: Vec<_> = lines.iter().map(|it| (it.depth, &*it.label, it.open)).collect();
        assert_eq!(
            lines,
            [
                (0, "site.yml", None),
                (0, "roles", Some(true)),
                (1, "a/tasks/main.yml", None),
                (1, "b", Some(false)),
            ]
        );
    }
}
