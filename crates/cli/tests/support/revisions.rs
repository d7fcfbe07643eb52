//! Cases with two revisions: the old files, and under `new/` what the new revision changes.

use std::fs;

use crate::support::Case;

const REMOVED: &str = "(removed)\n";

/// Leaves each revision in a folder of its own, without the records and what the hosts had.
pub(crate) fn unpack(case: &Case) {
    let files = case.bundle().files;
    let is_old = |path: &str| !["new/", "host/", "expected/"].iter().any(|it| path.starts_with(it));
    let old = files.iter().filter(|file| is_old(file.0));
    let both =
        old.flat_map(|(path, text)| ["old", "new"].map(|it| (format!("{it}/{path}"), *text)));
    let new = files.iter().filter(|file| file.0.starts_with("new/"));
    fs::remove_dir_all(&case.folder).unwrap();
    for (path, text) in both.chain(new.map(|(path, text)| ((*path).to_owned(), *text))) {
        let path = case.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if text == REMOVED { fs::remove_file(path) } else { fs::write(path, text) }.unwrap();
    }
}
