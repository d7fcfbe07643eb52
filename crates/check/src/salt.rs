//! Recognizes Salt files by their names and contents.

use flushline_source::sls::{is_states, module_in};
use flushline_source::{Files, path, unwrapped};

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

#[doc(hidden)]
pub fn is_orchestration(files: &dyn Files, file: &str) -> bool {
    files
        .read(file)
        .is_ok_and(|text| unwrapped(&text).lines().any(|it| module_in(it) == Some("salt")))
}
