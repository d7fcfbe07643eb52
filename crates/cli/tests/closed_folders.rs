//! A folder that cannot be opened is a gap, and is never taken for an empty one.
#![cfg(test)]
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const NOBODY: u32 = 65534;
const FILES: [(&str, &str); 4] = [
    ("site.yml", "- {hosts: all, roles: [a], tasks: [debug: {var: port}]}"),
    ("hosts", "web1"),
    ("roles/a/tasks/main.yml", "- ping:"),
    ("group_vars/all/main.yml", "port: 80"),
];

/// The files that the gaps of a trace name while `closed` cannot be opened.
fn gaps_with(project: &Path, closed: &str) -> Vec<String> {
    let set_mode = |mode| fs::set_permissions(project.join(closed), Permissions::from_mode(mode));
    let mut command = Command::new(project.join("flushline"));
    command.args(["trace", "site.yml", "-i", "hosts", "--format", "json"]).current_dir(project);
    // Root can open any folder.
    if fs::metadata(project).unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    set_mode(0o000).unwrap();
    let output = command.env_clear().output();
    set_mode(0o755).unwrap();
    let trace: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let gaps = trace["gaps"].as_array().unwrap().iter();
    let mut files: Vec<_> = gaps.map(|gap| gap["file"].as_str().unwrap().to_owned()).collect();
    files.dedup();
    files
}

#[test]
fn the_gap_names_the_folder() {
    // The user `nobody` may not be able to reach the build folder, so the program is copied too.
    let project = std::env::temp_dir().join(format!("flushline-closed-{}", std::process::id()));
    for (name, text) in FILES {
        fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
        fs::write(project.join(name), text).unwrap();
    }
    fs::copy(env!("CARGO_BIN_EXE_flushline"), project.join("flushline")).unwrap();
    let folders = ["roles/a", "roles/a/tasks", "group_vars", "group_vars/all"];
    let gaps = folders.map(|closed| gaps_with(&project, closed));
    fs::remove_dir_all(&project).unwrap();
    assert_eq!(gaps, folders.map(|folder| [folder]));
}
