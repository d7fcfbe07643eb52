//! One revision of a project, kept as its difference from another.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::MemoryFiles;

/// Paths with their texts. `None` deletes the file.
pub type Difference = Vec<(String, Option<Arc<str>>)>;

/// What [`written`] needs to turn `from` into `to`.
pub fn difference(from: &MemoryFiles, to: &MemoryFiles) -> Difference {
    let is_same = |one: &Arc<str>, other: &Arc<str>| Arc::ptr_eq(one, other) || one == other;
    let deleted = from.iter().filter(|(path, _)| to.get(path).is_none());
    let changed =
        to.iter().filter(|(path, text)| !from.get(path).is_some_and(|it| is_same(it, text)));
    deleted.chain(changed).map(|(path, _)| (path.to_owned(), to.get(path).cloned())).collect()
}

pub fn written(files: &MemoryFiles, difference: &Difference) -> MemoryFiles {
    let deleted: BTreeSet<&str> =
        difference.iter().filter(|it| it.1.is_none()).map(|it| &*it.0).collect();
    let mut result = MemoryFiles::default();
    for (path, text) in files.iter().filter(|it| !deleted.contains(it.0)) {
        result.insert(path, text.clone());
    }
    for (path, text) in difference {
        text.iter().for_each(|text| result.insert(path, text.clone()));
    }
    result
}
