//! Lists the files under a vars or inventory folder, with protection against symlink cycles.

use flushline_source::path;

use crate::project::Project;

const MAX_DEPTH: usize = 16;
const MAX_FOLDERS: usize = 1_000;

pub(crate) struct Walk<'a> {
    /// Selects entries by their name, whether they are folders, and their depth (from 1).
    pub(crate) takes: &'a dyn Fn(&str, bool, usize) -> bool,
    pub(crate) has_files_first: bool,
}

impl Walk<'_> {
    /// The files under `top`. An unreadable folder is listed too, and reading it later gives a gap.
    pub(crate) fn files_under(&self, project: &Project<'_>, top: &str) -> Vec<String> {
        let files = project.files;
        let (mut found, mut way_down, mut entered) = (Vec::new(), Vec::<String>::new(), 0);
        let mut ahead = vec![(top.to_owned(), true, 0)];
        while let Some((place, is_folder, depth)) = ahead.pop() {
            if !is_folder {
                found.push(place);
                continue;
            }
            let (real, names) = (files.real_path(&place), files.list(&place));
            way_down.truncate(depth);
            entered += 1;
            let obstacle = if way_down.contains(&real) {
                format!("its symbolic links form a cycle: {real} → {place} → {real}")
            } else if depth > MAX_DEPTH {
                format!("it is more than {MAX_DEPTH} folders deep in {top}")
            } else if entered > MAX_FOLDERS {
                ahead.retain(|it| !it.1);
                format!("{top} holds more than {MAX_FOLDERS} folders")
            } else if names.is_empty()
                && let Some(why) = files.why_closed(&place)
            {
                why.to_string()
            } else {
                way_down.push(real);
                let (mut sooner, mut later) = (Vec::new(), Vec::new());
                for name in names.iter().rev() {
                    let entry = path::join(&place, name);
                    let is_folder = files.is_folder(&entry);
                    let turn =
                        if is_folder && self.has_files_first { &mut later } else { &mut sooner };
                    if (self.takes)(name, is_folder, depth + 1) {
                        turn.push((entry, is_folder, depth + 1));
                    }
                }
                ahead.extend(later.into_iter().chain(sooner));
                continue;
            };
            project.closed_folders.borrow_mut().insert(place.clone(), obstacle);
            found.push(place);
        }
        found
    }
}
