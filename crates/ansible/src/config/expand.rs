//! Expands `~` and environment variables in a search path.

use flushline_source::{Files, path};

use super::split;

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The folders of a search path, relative to `folder`. Entries with an unset variable are skipped.
pub(super) fn search_path(
    text: &str,
    separator: char,
    folder: &str,
    files: &dyn Files,
    variables: Variables<'_>,
) -> Vec<String> {
    let filled = fill(&text.replace("{{CWD}}", "."), variables);
    let entries = split(&filled, separator).filter(|entry| !entry.contains('$'));
    // A variable may hold a secret, which the message about a missing folder would print.
    let is_there = |entry: &str| files.kind(&path::join(folder, entry)).is_some();
    let entries = entries.filter(|it| !text.contains('$') || text.contains(it) || is_there(it));
    let at_home = |entry: &str| match entry.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => Some(variables("HOME")? + rest),
        _ => Some(entry.to_owned()),
    };
    let resolve = |it: String| path::relative_to(files.working_folder(), &path::join(folder, &it));
    entries.filter_map(at_home).map(resolve).collect()
}

/// Expands `$NAME`, `${NAME}` and molecule's `${NAME:-default}`. An unset variable becomes `$`.
fn fill(text: &str, variables: Variables<'_>) -> String {
    let mut pieces = text.split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_of_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (reference, rest) = (piece.strip_prefix('{').and_then(|it| it.split_once('}')))
            .unwrap_or(piece.split_at(piece.find(|c| !is_of_name(c)).unwrap_or(piece.len())));
        let (name, default) = reference.split_once('-').unzip();
        let value = match name.unwrap_or(reference).trim_end_matches(':') {
            "PWD" => Some(".".to_owned()),
            name => variables(name).or(default.map(str::to_owned)),
        };
        filled.extend([value.as_deref().unwrap_or("$"), rest]);
    }
    filled
}

#[cfg(test)]
mod tests {
    use flushline_source::MemoryFiles;

    use super::*;

    #[test]
    fn entries_whose_variables_lead_nowhere_are_left_out() {
        let variables = |name: &str| matches!(name, "HOME" | "A").then(|| "/h".to_owned());
        let text = "~/r:$A/x:${A}y:$B/z:${B:-../up}:$PWD/roles:~other";
        let files: MemoryFiles = [("/h/x/a", ""), ("sub/roles/a", "")].into_iter().collect();
        let folders = search_path(text, ':', "sub", &files, &variables);
        assert_eq!(folders, ["/h/r", "/h/x", "up", "sub/roles", "sub/~other"]);
    }
}
