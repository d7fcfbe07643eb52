//! Lists the roles and the files under a folder, as git would see them.

use std::collections::VecDeque;
use std::rc::Rc;

use flushline_ansible::{EntryKind, entry_kind, folders_up_from};
use flushline_source::{FileKind, Files, path};
use flushline_trace::{Gap, GapKind, Location};
use indexmap::IndexSet;

use super::globs::Globs;
use crate::Config;

/// Ends a loop of links even where [`Files::real_path`] does not show it.
const MAX_DEPTH: usize = 32;
const DEPENDENCY_FOLDERS: [&str; 3] = ["__pycache__", "node_modules", "site-packages"];
/// These mark Python's virtual environments, and caches such as Cargo's.
const TOOL_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const DATA: [&str; 2] = ["group_vars", "host_vars"];
const DATA_OF_A_ROLE: [&str; 5] = ["defaults", "files", "meta", "templates", "vars"];

#[derive(Default)]
pub(super) struct Listing {
    pub(super) roles: Vec<String>,
    /// Symbolic links in these paths are not resolved, because few of the files are ever opened.
    pub(super) files: Vec<String>,
    /// The folders that could not be opened.
    pub(super) gaps: Vec<Gap>,
}

/// The `.gitignore` files that apply to a folder, outermost first.
type Ignores = Vec<Rc<Globs>>;

pub(super) fn walk(files: &dyn Files, top: &str, config: &Config) -> Listing {
    let mut listing = Listing::default();
    let mut seen = IndexSet::from([top.to_owned()]);
    let mut queue = VecDeque::from([(top.to_owned(), ignores_above(files, top), 0)]);
    while let Some((folder, mut ignores, depth)) = queue.pop_front() {
        let names = files.list(&folder);
        if let Some(why) = names.is_empty().then(|| files.why_closed(&folder)).flatten() {
            let note = Location::new(&*folder, 1).note(format!("the folder was not read: {why}"));
            listing.gaps.push(Gap::new(GapKind::UnreadableFile, note).hiding_tasks());
            continue;
        }
        if depth > 0 && names.iter().any(|name| TOOL_MARKERS.contains(&name.as_str())) {
            continue;
        }
        enter(files, &folder, &mut ignores);
        let is_role = entry_kind(files, &folder) == Some(EntryKind::Role);
        for name in names.iter().map(String::as_str).filter(|name| !name.starts_with('.')) {
            let place = path::join(&folder, name);
            let Some(kind) = files.kind(&place) else { continue };
            let is_folder = kind == FileKind::Folder;
            if is_ignored(files, &ignores, &place, is_folder) || config.covers(&place, is_folder) {
                continue;
            }
            if !is_folder {
                listing.files.push(place);
            } else if depth < MAX_DEPTH && !is_skipped_folder(files, &place, is_role) {
                let real = files.real_path(&place);
                let stays =
                    lies_in(&real, top) || !(path::is_outside(&real) || lies_in(top, &real));
                if stays && !config.covers(&real, true) && seen.insert(real.clone()) {
                    let own =
                        if real == place { ignores.clone() } else { ignores_above(files, &real) };
                    queue.push_back((real, own, depth + 1));
                }
            }
        }
        listing.roles.extend(is_role.then_some(folder));
    }
    listing
}

fn is_skipped_folder(files: &dyn Files, folder: &str, is_in_role: bool) -> bool {
    let name = path::file_name(folder);
    let holds_data = DATA.contains(&name) || (is_in_role && DATA_OF_A_ROLE.contains(&name));
    DEPENDENCY_FOLDERS.contains(&name) || (holds_data && entry_kind(files, folder).is_none())
}

pub(crate) fn lies_in(place: &str, folder: &str) -> bool {
    match place.strip_prefix(folder.trim_end_matches('/')) {
        _ if folder.is_empty() => !path::is_outside(place),
        Some(rest) => rest.is_empty() || (rest.starts_with('/') && !rest.starts_with("/..")),
        None => false,
    }
}

fn enter(files: &dyn Files, folder: &str, ignores: &mut Ignores) {
    if files.kind(&path::join(folder, ".git")).is_some() {
        ignores.clear();
    }
    let base = path::join(files.working_folder(), folder);
    let texts = [".git/info/exclude", ".gitignore"].map(|it| files.read(&path::join(folder, it)));
    ignores.extend(texts.iter().flatten().map(|text| Rc::new(Globs::of_file(&base, text))));
}

fn is_ignored(files: &dyn Files, ignores: &Ignores, place: &str, is_folder: bool) -> bool {
    let absolute = path::join(files.working_folder(), place);
    ignores.iter().rev().find_map(|globs| globs.verdict(&absolute, is_folder)) == Some(true)
}

/// The ignore rules from the folders above `top`. If they ignore `top` itself, they are dropped.
fn ignores_above(files: &dyn Files, top: &str) -> Ignores {
    let mut ignores = Ignores::new();
    let way_up = folders_up_from(files, top);
    for pair in way_up.windows(2).rev() {
        enter(files, &pair[1], &mut ignores);
        if is_ignored(files, &ignores, &pair[0], true) {
            ignores.clear();
        }
    }
    ignores
}
