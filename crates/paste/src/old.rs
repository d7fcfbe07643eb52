//! Turns whatever was pasted into files.

use flushline_source::bundle::Bundle;
use flushline_source::{MemoryFiles, tidy_paste, unwrap_pasted_files, yaml};
use flushline_trace::Error;

use flushline_source::sls::is_states;

fn is_task_list(tree: &yaml::Node) -> bool {
    tree.as_list().is_some_and(|all| all.iter().all(|it| it.as_map().is_some() && ["hosts", "import_playbook"].iter().all(|key| it.get(key).is_none())))
}

/// One pasted SLS file, unless the text is something else.
fn salt(text: &str) -> Option<MemoryFiles> {
    let text = tidy_paste(text);
    let is_bundle = Bundle::parse(&text).or_else(|| Bundle::parse_commented(&text)).is_some();
    let is_ansible =
        |line: &str| ["- ", "hosts:", "tasks:", "handlers:"].iter().any(|it| line.starts_with(it));
    let is_one_file = !is_bundle && !text.lines().any(is_ansible);
    (is_one_file && is_states(&text)).then(|| [("pasted.sls", text)].into_iter().collect())
}



const ROLE_PARTS: [&str; 4] = ["tasks", "handlers", "vars", "defaults"];

/// Takes many files under headers, a playbook, one play, a task list, or a mapping of a role's
/// parts. Broken YAML becomes a file too, so that running it shows the error at its line.
pub fn unpack(text: &str) -> Result<MemoryFiles, Error> {
    if let Some(files) = salt(text) {
        return Ok(files);
    }
    let text = tidy_paste(text);
    if text.trim().is_empty() {
        return Err(Error::new("there is nothing to read: the text is empty"));
    }
    if let Some(bundle) = Bundle::parse(&text).or_else(|| Bundle::parse_commented(&text)) {
        return match bundle.repeated_path() {
            Some(path) => Err(Error::new(format!("the text has two files named '{path}'"))),
            None => Ok(unwrap_pasted_files(&bundle.to_files())),
        };
    }
    let file = |path: &str, text: String| Ok([(path, text)].into_iter().collect());
    match yaml::parse(&text) {
        Ok(tree) if is_task_list(&tree) => file("tasks/main.yml", text),
        Ok(tree) if tree.get("hosts").is_some() => file("site.yml", as_list_item(&text)),
        Ok(tree) if has_only_role_parts(&tree) => Ok(role_parts(&text)),
        Err(_) if !text.contains("hosts:") => file("tasks/main.yml", text),
        _ => file("site.yml", text),
    }
}

fn has_only_role_parts(tree: &yaml::Node) -> bool {
    let is_part = |key: &yaml::Node| key.as_text().is_some_and(|key| ROLE_PARTS.contains(&key));
    tree.get("tasks").is_some()
        && tree.as_map().is_some_and(|entries| entries.iter().all(|it| is_part(&it.0)))
}

/// Indents a mapping into the one item of a list, on the same lines.
fn as_list_item(text: &str) -> String {
    let mut marker = "- ";
    let indented = text.lines().map(|line| match line.trim() {
        "" | "---" | "..." => format!("{line}\n"),
        comment if comment.starts_with('#') && marker == "- " => format!("{line}\n"),
        _ => format!("{}{line}\n", std::mem::replace(&mut marker, "  ")),
    });
    indented.collect()
}

fn role_parts(text: &str) -> MemoryFiles {
    let mut parts: Vec<(String, String)> = Vec::new();
    for line in text.lines() {
        match (line.split_once(':').filter(|(key, _)| ROLE_PARTS.contains(key)), parts.last_mut()) {
            (Some((key, rest)), _) if rest.trim().is_empty() => {
                parts.push((key.into(), String::new()))
            }
            (Some((key, rest)), _) => parts.push((key.into(), format!("{rest}\n"))),
            (None, Some(part)) => part.1 += &format!("{line}\n"),
            (None, None) => {}
        }
    }
    parts.into_iter().map(|(part, text)| (format!("{part}/main.yml"), tidy_paste(&text))).collect()
}
