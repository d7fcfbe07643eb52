//! The hosts' facts among a project's files: a fact cache, or the output of `ansible -m setup`.

use flushline_source::{Files, MemoryFiles, path};

/// Dropped facts go here, and each run of the project uses them.
pub const FOLDER: &str = "host-facts";
/// The results that `ansible` prints have this after each host's name.
const PRINTED_RESULT: &str = " | SUCCESS => {";

pub fn are_facts(files: &MemoryFiles) -> bool {
    let has_facts = |text: &str| {
        (text.trim_start().starts_with('{') || text.contains(PRINTED_RESULT))
            && ["ansible_distribution", "ansible_os_family"].iter().any(|it| text.contains(it))
            // An exported inventory may have such variables too.
            && !text.contains("\"_meta\"")
    };
    !files.is_empty() && files.iter().all(|(_, text)| has_facts(text))
}

/// The arguments of `--facts`, of which a later one wins.
pub(crate) fn sources(files: &MemoryFiles) -> Vec<String> {
    let cache = flushline::configured_fact_cache(files).filter(|it| files.is_folder(it));
    let dropped = files.list(FOLDER).into_iter().map(|name| path::join(FOLDER, &name));
    // Printed output has several hosts. The other files are found by the name of their host.
    let (printed, by_host): (Vec<_>, Vec<_>) =
        dropped.partition(|file| files.get(file).is_some_and(|it| it.contains(PRINTED_RESULT)));
    cache
        .into_iter()
        .chain((!by_host.is_empty()).then(|| FOLDER.to_owned()))
        .chain(printed)
        .collect()
}
