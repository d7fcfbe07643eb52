//! Finds the top folder of a project.

use flushline_source::{Files, path};

/// Files and folders that mark an Ansible project outside a git repository.
const MARKS: [&str; 7] =
    ["ansible.cfg", "flushline.yml", "galaxy.yml", "roles", "molecule", "tasks", "meta"];
/// How many folders without a mark may lie between two with one, as in `roles/group/name`.
const MAX_UNMARKED: usize = 3;

/// `folder` and those above it, up to the top of its git repository. Outside a repository they
/// end at the working folder, or at the last that looks like part of an Ansible project.
pub fn folders_up_from(files: &dyn Files, folder: &str) -> Vec<String> {
    let root = files.working_folder();
    let above = |folder: &String| {
        let up = path::relative_to(root, &path::join(folder, ".."));
        (path::join(root, folder) != "/").then_some(up)
    };
    let mut folders: Vec<String> = std::iter::successors(Some(folder.to_owned()), above).collect();
    let holds = |folder: &str, name: &str| files.kind(&path::join(folder, name)).is_some();
    let top = folders.iter().position(|folder| holds(folder, ".git")).unwrap_or_else(|| {
        let mut top = folders.iter().position(String::is_empty).unwrap_or(0);
        for (index, folder) in folders.iter().enumerate().skip(top + 1) {
            if index <= top + MAX_UNMARKED + 1 && MARKS.iter().any(|mark| holds(folder, mark)) {
                top = index;
            }
        }
        top
    });
    folders.truncate(top + 1);
    folders
}
