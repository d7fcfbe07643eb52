//! Reads a folder that the user picked.

use flushline_source::{MemoryFiles, decode};
use gloo::file::futures::read_as_bytes;
use gloo::file::{File, FileList};
use web_sys::js_sys::Reflect;

use crate::project::{Kind, Project};

/// Tools keep thousands of files in these, and Ansible reads none of them.
const IGNORED_FOLDERS: [&str; 7] =
    [".git", ".hg", ".terraform", ".tox", ".venv", "__pycache__", "node_modules"];
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_FOLDER_BYTES: u64 = 128 << 20;
const PARALLEL_READS: usize = 64;

pub(crate) async fn read(picked: FileList) -> Result<Project, String> {
    let mut name = String::new();
    let mut wanted = Vec::new();
    let mut left_out = Vec::new();
    for file in picked.iter() {
        let full_path = full_path(file);
        let (top, path) = full_path.split_once('/').unwrap_or(("Folder", &full_path));
        top.clone_into(&mut name);
        match (is_ignored(path), file.size() <= MAX_FILE_BYTES) {
            (true, _) => {}
            (false, true) => wanted.push((path.to_owned(), file)),
            (false, false) => left_out.push(path.to_owned()),
        }
    }
    if wanted.iter().map(|(_, file)| file.size()).sum::<u64>() > MAX_FOLDER_BYTES {
        let limit = MAX_FOLDER_BYTES >> 20;
        return Err(format!("{name} holds over {limit} MB. Open the folder of your playbooks."));
    }

    let mut files = MemoryFiles::default();
    for batch in wanted.chunks(PARALLEL_READS) {
        // Each read starts when it is created, not when it is awaited.
        let reads: Vec<_> = batch.iter().map(|(path, file)| (path, read_as_bytes(file))).collect();
        for (path, read) in reads {
            match read.await.ok().and_then(|bytes| text(&bytes)) {
                Some(text) => files.insert(path, text),
                None => left_out.push(path.clone()),
            }
        }
    }
    if files.is_empty() {
        return Err("That folder holds no text files.".to_owned());
    }
    left_out.sort_unstable();
    Ok(Project { left_out: left_out.into(), ..Project::new(name, Kind::Folder, files) })
}

/// Starts with the name of the picked folder. web-sys has no getter for it.
fn full_path(file: &File) -> String {
    let raw: &web_sys::File = file.as_ref();
    let path = Reflect::get(raw, &"webkitRelativePath".into()).ok().and_then(|it| it.as_string());
    path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name())
}

fn is_ignored(path: &str) -> bool {
    path.split('/').any(|part| IGNORED_FOLDERS.contains(&part))
}

fn text(bytes: &[u8]) -> Option<String> {
    decode(bytes).ok().filter(|text| !text.contains('\0'))
}
