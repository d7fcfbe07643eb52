//! Works out where a state tree starts, from one of its files.

use flushline_source::{Files, path};

const MARKS_OF_A_ROOT: [&str; 5] = ["top.sls", "FORMULA", "_modules", "_states", "_grains"];

/// The folder that the names in `file` start from.
pub fn root_of(files: &dyn Files, file: &str) -> String {
    let up = |it: &&'_ str| !matches!(path::file_name(it), "" | "..");
    let folders = std::iter::successors(Some(path::parent(file)), |it| {
        Some(*it).filter(up).map(path::parent)
    });
    let folders: Vec<&str> = folders.collect();
    let text = files.read(file).unwrap_or_default();
    let has = |folder: &str, name: &str| files.kind(&path::join(folder, name)).is_some();
    // In `a/init.sls`, `a` is the name of the file.
    let owners = &folders[usize::from(path::file_name(file) == "init.sls" && folders.len() > 1)..];
    let signs: [&dyn Fn(&str) -> bool; 4] = [
        &|folder| MARKS_OF_A_ROOT.iter().any(|mark| has(folder, mark)),
        &|folder| {
            path::file_name(&path::join(files.working_folder(), folder)).ends_with("-formula")
        },
        &|folder| {
            references(&text)
                .any(|names| names.iter().any(|it| files.is_file(&path::join(folder, it))))
        },
        &|folder| matches!(path::file_name(folder), "salt" | "states"),
    ];
    let found = signs.iter().find_map(|sign| owners.iter().find(|folder| sign(folder)));
    let outside = owners.first().filter(|_| path::is_outside(file));
    // The working folder may itself lie inside the tree.
    let above = || ["..", "../..", "../../.."].into_iter().find(|it| signs[0](it));
    found.or(outside).copied().or_else(above).unwrap_or_default().to_owned()
}

/// The path of `file` with `root` as its prefix, or `None` if the file is outside `root`.
pub fn by_way_of(files: &dyn Files, root: &str, file: &str) -> Option<String> {
    let [absolute_root, file] = [root, file].map(|it| path::join(files.working_folder(), it));
    let inside = file.strip_prefix(absolute_root.trim_end_matches('/'))?.strip_prefix('/')?;
    Some(path::join(root, inside))
}

/// For each word that may name another file of the tree, the paths that it could mean.
fn references(text: &str) -> impl Iterator<Item = Vec<String>> {
    let mut is_listing = false;
    text.lines().filter_map(move |line| {
        let line = line.trim();
        if line.starts_with("{%") && line.contains("import") {
            return Some(vec![line.split(['"', '\'']).nth(1)?.trim_start_matches('/').to_owned()]);
        }
        if line.ends_with(':') {
            is_listing = matches!(line, "include:" | "- sls:");
        }
        let name = line.strip_prefix("- ").filter(|it| is_listing && !it.starts_with('.'))?;
        let name = name.replace('.', "/");
        Some(vec![format!("{name}.sls"), format!("{name}/init.sls")])
    })
}
