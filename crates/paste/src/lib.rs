//! Reads pasted text: one file, a bundle, or a whole question with prose, code and a log.

mod model;
mod old;

use flushline_source::MemoryFiles;
use flushline_trace::Error;

pub use model::{Basis, Correction, Joined, NOTES_FILE, Part, Paste, Use};
pub use old::unpack;

/// Splits a text into parts, and makes files of them.
pub fn read(text: &str, _corrections: &[Correction]) -> Result<Paste, Error> {
    let files = unpack(text)?;
    let part = Part {
        first_line: 1,
        last_line: text.lines().count() as u32,
        preview: text.lines().next().unwrap_or_default().into(),
        used_as: files.iter().next().map_or(Use::Notes, |it| Use::File(it.0.into())),
        basis: Basis::Content,
        alternatives: Vec::new(),
    };
    Ok(Paste { parts: vec![part], files, log: None })
}

/// Adds a paste to a project.
pub fn join(project: &MemoryFiles, paste: &Paste) -> Joined {
    let (mut files, mut changed) = (project.clone(), Vec::new());
    for (path, text) in paste.files.iter().filter(|it| project.get(it.0).is_none()) {
        files.insert(path, text.clone());
        changed.push(path.to_owned());
    }
    Joined { files, changed, supplies_what_is_missing: false }
}
