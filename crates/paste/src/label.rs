//! Finds the name or the topic of a block in the line that introduces it.

use flushline_source::path;
use flushline_source::words::{among, words};

use crate::line;

pub(crate) const ROLE_FOLDERS: &str = "tasks handlers vars defaults meta templates files";
const ENDINGS: &str = ".yml .yaml .sls .j2 .jinja .cfg .ini";
const VIEWERS: &str = "cat bat less more head tail vi vim nano type";

/// What a label says that its block is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Tasks,
    Handlers,
    Vars,
    Defaults,
    Inventory,
    Pillar,
    /// What the author hoped to see, rather than what happened.
    Expected,
}

/// The last topic that the label mentions, because "my handler ignores this task:" shows a task.
pub(crate) fn topic(label: &str) -> Option<Topic> {
    let topics = words(label).filter_map(|word| match &*word.to_lowercase() {
        "task" | "tasks" => Some(Topic::Tasks),
        "handler" | "handlers" => Some(Topic::Handlers),
        "vars" | "variables" => Some(Topic::Vars),
        "defaults" => Some(Topic::Defaults),
        "inventory" | "hosts" => Some(Topic::Inventory),
        "pillar" | "pillars" => Some(Topic::Pillar),
        "expected" | "expect" => Some(Topic::Expected),
        _ => None,
    });
    topics.last()
}

/// The path in a line that `tail` or a bundle puts above a file, or in a command that shows one.
pub(crate) fn header(text: &str) -> Option<&str> {
    let text = text.trim();
    let between = |opening, closing| text.strip_prefix(opening)?.strip_suffix(closing);
    let shown = || {
        let command = line::command(text).unwrap_or(text);
        let command = command.strip_prefix("sudo ").unwrap_or(command);
        let mut words = command.split_whitespace().filter(|it| !it.starts_with('-'));
        let (viewer, file) = (words.next()?, words.next()?);
        let is_plain = words.next().is_none() && !file.contains(['*', '<', '>']);
        let is_command = line::command(text).is_some() || is_file_name(file);
        (among(viewer, VIEWERS) && is_plain && is_command).then(|| file.trim_matches(['"', '\'']))
    };
    let found = between("-- ", " --")
        .or_else(|| between("==> ", " <=="))
        .or_else(shown)
        .or_else(|| here_document(text));
    found.map(str::trim).filter(|it| !it.contains(' ') && it.contains(char::is_alphanumeric))
}

/// The path in a command such as `cat > site.yml <<EOF`.
fn here_document(text: &str) -> Option<&str> {
    let command = line::command(text).unwrap_or(text);
    let (before, after) =
        command.strip_prefix("cat ").or(command.strip_prefix("tee "))?.split_once("<<")?;
    let file = after.split_once('>').map_or(before, |it| it.1).trim_matches([' ', '>', '"', '\'']);
    (!file.contains(['{', '$', '*'])).then_some(file)
}

/// The path in a line that has nothing else, apart from markup and a word such as "file".
pub(crate) fn bare_name(text: &str) -> Option<String> {
    if let Some(path) = header(text) {
        return Some(path.to_owned());
    }
    let [name] = &names(text)[..] else { return None };
    let mut others = tokens(text).filter(|it| as_path(it).is_none()).flat_map(words);
    // Besides "file", the line may have HTML tags and the letter of a Windows drive.
    let is_filler = |it: &str| {
        among(&it.to_lowercase(), "file filename path b c d strong code summary details")
    };
    others.all(is_filler).then(|| name.clone())
}

/// The path that a comment gives to the code below it.
pub(crate) fn name_in_comment(text: &str) -> Option<String> {
    let text = text.trim_start().trim_start_matches("--- ");
    let comment = text.strip_prefix('#')?.trim_start_matches('#').trim();
    // `ansible-galaxy init` writes "tasks file for nginx".
    match comment.trim_end_matches(':').split(' ').collect::<Vec<_>>()[..] {
        [folder, "file", "for", role] if among(folder, ROLE_FOLDERS) => {
            Some(format!("roles/{}/{folder}/main.yml", path::file_name(role.trim_end_matches('/'))))
        }
        _ => bare_name(comment),
    }
}

/// Whether the line is a comment that says only "handlers".
pub(crate) fn is_handlers_comment(text: &str) -> bool {
    let is_one = |it: &str| among(&it.to_lowercase(), "handler handlers");
    line::is_comment(text)
        && words(text).any(is_one)
        && words(text).all(|it| is_one(it) || it == "file")
}

/// The paths that a line mentions. A line of `tree` output introduces nothing.
pub(crate) fn names(text: &str) -> Vec<String> {
    let is_tree = ["──", "|--", "`--", "+--"].iter().any(|it| text.contains(it));
    tokens(text).filter(|_| !is_tree).filter_map(as_path).collect()
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_of_path = |it: char| it.is_alphanumeric() || "/\\._-~".contains(it);
    text.split(move |it| !is_of_path(it))
        .map(|it| it.trim_end_matches('.').trim_matches(['-', '_']))
        .filter(|it| !it.is_empty())
}

fn as_path(token: &str) -> Option<String> {
    // Markdown escapes an underscore, and Windows separates folders with backslashes.
    let token = token.replace("\\_", "_").replace('\\', "/");
    // What follows "https:" is an address, and what follows "salt:" is a path.
    if token
        .strip_prefix("//")
        .is_some_and(|it| it.split_once('/').is_some_and(|it| it.0.contains('.')))
    {
        return None;
    }
    let token = token.trim_end_matches('/');
    let (folder, name) = (path::file_name(path::parent(token)), path::file_name(token));
    if is_file_name(token) || among(folder, "group_vars host_vars") {
        Some(token.to_owned())
    } else if name == "main" && among(folder, ROLE_FOLDERS) {
        Some(format!("{token}.yml"))
    } else {
        let is_of_role = token.contains("roles/") && among(name, "tasks handlers vars defaults");
        is_of_role.then(|| format!("{token}/main.yml"))
    }
}

fn is_file_name(token: &str) -> bool {
    let ending = path::extension(token);
    !ending.is_empty() && among(ending, ENDINGS)
}
