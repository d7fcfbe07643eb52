//! Recognizes Salt files by their names and contents.

use flushline_source::bundle::Bundle;
use flushline_source::{Files, MemoryFiles, path, tidy_paste, unwrapped};

/// The SLS files in these folders hold data or reactions, not states.
const OTHER_FOLDERS: [&str; 4] = ["pillar", "pillars", "reactor", "reactors"];

/// Whether an entry is Salt's: an SLS file or a top file.
///
/// ```
/// let files = flushline::unpack("nginx:\n  service.running:\n    - enable: true")?;
/// let entry = &flushline::salt::entries(&files)[0];
/// assert!(flushline::salt::is_entry(entry));
/// # Ok::<(), flushline::Error>(())
/// ```
pub fn is_entry(entry: &str) -> bool {
    entry.ends_with(".sls")
}

/// The files of a project that can be run, the likeliest first.
pub fn entries(files: &dyn Files) -> Vec<String> {
    crate::Session::new(files).sls_files()
}

/// The releases that can be simulated, oldest first.
pub fn versions() -> Vec<String> {
    flushline_salt::Release::ALL.iter().map(|release| release.version.to_owned()).collect()
}

/// Keeps the files that declare states, sorted: orchestrations, top files, and then the rest.
pub(crate) fn runnable(files: &dyn Files, mut found: Vec<String>) -> Vec<String> {
    let text = |file: &str| files.read(file).unwrap_or_default();
    found.retain(|file| {
        let is_data = path::parent(file).split('/').any(|it| OTHER_FOLDERS.contains(&it));
        !is_data && (path::file_name(file) == "top.sls" || is_states(&unwrapped(&text(file))))
    });
    found.sort_by_cached_key(|file| {
        let name = path::file_name(file);
        let depth = file.matches('/').count() - usize::from(file.ends_with("/init.sls"));
        (!is_orchestration(files, file), name != "top.sls", depth, name != "init.sls", file.clone())
    });
    found
}

pub(crate) fn is_orchestration(files: &dyn Files, file: &str) -> bool {
    files
        .read(file)
        .is_ok_and(|text| unwrapped(&text).lines().any(|it| module_in(it) == Some("salt")))
}

/// One pasted SLS file, unless the text is something else.
pub(crate) fn unpack(text: &str) -> Option<MemoryFiles> {
    let text = tidy_paste(text);
    let is_bundle = Bundle::parse(&text).or_else(|| Bundle::parse_commented(&text)).is_some();
    let is_ansible =
        |line: &str| ["- ", "hosts:", "tasks:", "handlers:"].iter().any(|it| line.starts_with(it));
    let is_one_file = !is_bundle && !text.lines().any(is_ansible);
    (is_one_file && is_states(&text)).then(|| [("pasted.sls", text)].into_iter().collect())
}

fn is_states(text: &str) -> bool {
    let mut above = "";
    text.lines().any(|line| {
        let (line, module) = (line.trim_end(), std::mem::replace(&mut above, line.trim()));
        let is_old_style = matches!(module, "pkg:" | "file:" | "service:" | "cmd:")
            && line.trim_start().starts_with("- ");
        ["include:", "extend:"].iter().any(|it| line.starts_with(it))
            || is_old_style
            || module_in(line).is_some()
    })
}

/// The module in a line such as `  pkg.installed:` or `vim: pkg.installed`.
fn module_in(line: &str) -> Option<&str> {
    let call = match line.strip_prefix(' ') {
        Some(indented) => indented.trim_start().split([':', ' ']).next()?,
        None => line.split_once(": ")?.1.trim().trim_start_matches('{').split(':').next()?,
    };
    let (module, function) = call.split_once('.')?;
    let is_name = |it: &str| {
        it.len() > 1
            && it.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'_')
    };
    let is_call = is_name(module) && (is_name(function) || function.starts_with("{{"));
    (is_call && module.starts_with(char::is_alphabetic)).then_some(module)
}
