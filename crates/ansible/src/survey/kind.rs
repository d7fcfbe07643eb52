//! Detects whether a file or folder is a playbook, a role or a task file, without loading it.

use flushline_source::yaml::{self, Node};
use flushline_source::{Files, Location, Note, path, unwrapped};

use super::EntryKind;
use crate::entry::{is_role, is_task_list};
use crate::syntax::{Statement, short_name, statements};

/// Extensions of files that are never opened: code, prose, templates, media, archives, keys and
/// editor backups. Ansible accepts a playbook with any extension, so all others must be read.
const OTHER_ENDINGS: &str = "7z a bak bin bmp box bz2 c cc cfg class conf cpp crt cs css csv db deb \
    der diff dll dylib exe gif go gpg gz h htm html ico img ini iso j2 jar java jinja jinja2 jpeg \
    jpg js key lock log md mo mp3 mp4 o orig otf ova patch pdf pem php pl png po ps1 pub py pyc \
    qcow2 rb rej retry rlib rmeta rpm rs rst sh so sql sqlite svg swp tar tf tgz toml ts ttf vmdk \
    war wasm webp whl woff woff2 xml xz zip zst";
/// A larger file is assumed to be data, unless it has a YAML extension.
const MAX_UNLABELLED_BYTES: usize = 1 << 20;

/// What can be run at `place`. Invalid YAML gets the kind that it most resembles, so that running
/// it shows the error.
pub fn entry_kind(files: &dyn Files, place: &str) -> Option<EntryKind> {
    if files.is_folder(place) {
        return is_role(files, place).then_some(EntryKind::Role);
    }
    let ending = path::extension(place).trim_start_matches('.').to_ascii_lowercase();
    if place.ends_with('~') || OTHER_ENDINGS.split(' ').any(|other| other == ending) {
        return None;
    }
    let is_yaml = matches!(ending.as_str(), "yml" | "yaml");
    let text = files.read(place).ok()?;
    let text = unwrapped(&text);
    let may_have_plays = ["hosts", "import_playbook", "include"].iter().any(|it| text.contains(it));
    let is_worth_parsing = is_yaml || (may_have_plays && text.len() <= MAX_UNLABELLED_BYTES);
    // Prose or a conflict marker above the first play must not hide it.
    let has_plays_further_down = || is_yaml && has_line_of_a_play(&text, 0);
    if !is_worth_parsing || !(starts_as_a_list(&text) || has_plays_further_down()) {
        return (is_yaml && is_play_without_dash(&text)).then_some(EntryKind::Playbook);
    }
    match yaml::parse(&text) {
        Ok(tree) if tree.as_list()?.iter().any(is_play) => Some(EntryKind::Playbook),
        Ok(tree) => (is_yaml && is_task_list(&tree)).then_some(EntryKind::Tasks),
        Err(_) if !is_yaml && !path::file_name(place).contains(".yml.") => None,
        Err(_) if has_line_of_a_play(&text, margin(&text)) => Some(EntryKind::Playbook),
        Err(_) => is_yaml.then_some(EntryKind::Tasks),
    }
}

/// The number of tasks in a file of tasks, or why Ansible would refuse the file.
pub fn count_tasks(files: &dyn Files, file: &str) -> Result<usize, Note> {
    fn count(statements: &[Statement]) -> usize {
        let of_one = |statement: &Statement| match statement {
            Statement::Task(_) => 1,
            Statement::Block(it) => count(&it.body) + count(&it.rescue) + count(&it.always),
        };
        statements.iter().map(of_one).sum()
    }
    let tree = yaml::parse(&files.read(file).unwrap_or_default()).map_err(|error| {
        Location::new(file, error.line).note(format!("invalid YAML: {}", error.message))
    })?;
    Ok(count(&statements(&tree, &file.into())?))
}

fn starts_as_a_list(text: &str) -> bool {
    let mut content = text.lines().map(|line| line.strip_prefix("---").unwrap_or(line).trim());
    let first = content.find(|line| !line.is_empty() && !line.starts_with(['#', '%']));
    first.is_some_and(|line| line.starts_with(['-', '[']))
}

/// Other lists have `hosts` too, such as those of an ingress or a proxy's settings.
fn is_play(item: &Node) -> bool {
    const WORK: [&str; 5] = ["tasks", "roles", "pre_tasks", "post_tasks", "handlers"];
    const SETTINGS: [&str; 7] =
        ["hosts", "name", "gather_facts", "become", "connection", "tags", "vars"];
    let keys = || item.as_map().into_iter().flatten().filter_map(|entry| entry.0.as_text());
    let is_play_keyword = |key: &str| WORK.contains(&key) || SETTINGS.contains(&key);
    let has_hosts = item.get("hosts").is_some();
    keys().any(|key| short_name(key) == "import_playbook" || (has_hosts && WORK.contains(&key)))
        || (has_hosts && keys().all(|key| SETTINGS.contains(&key)))
        // The key `hosts` is misspelt or missing.
        || (item.get("host").is_some() && keys().any(|key| WORK.contains(&key)))
        || (item.get("tasks").is_some_and(is_task_list) && keys().all(is_play_keyword))
}

fn is_play_without_dash(text: &str) -> bool {
    let has_key = |key: &str| text.lines().any(|line| line.starts_with(key));
    has_key("hosts:")
        && has_key("tasks:")
        && yaml::parse(text).is_ok_and(|tree| tree.get("tasks").is_some_and(is_task_list))
}

fn margin(text: &str) -> usize {
    text.lines().find(|line| line.trim_start().starts_with("- ")).map_or(0, indent)
}

/// Whether a list at this indentation has an item with the key `hosts` or `import_playbook`.
fn has_line_of_a_play(text: &str, margin: usize) -> bool {
    let is_item = |line: &str| indent(line) == margin && line.trim_start().starts_with("- ");
    let list = text.lines().skip_while(|line| !is_item(line));
    let outer = list.filter(|line| indent(line) <= margin + 2);
    let mut keys = outer.filter_map(|it| it.trim_start_matches([' ', '-', '{']).split_once(':'));
    keys.any(|(key, _)| matches!(short_name(key), "hosts" | "import_playbook"))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
