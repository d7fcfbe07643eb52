//! The working folder as it would be with another commit checked out.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline::{Error, FileKind, Files, ReadError};
use flushline_source::path;

use crate::disk::{Disk, MAX_LINKS, link_loop, not_a_regular_file};
use crate::git::{Blobs, Commit, Node};

/// No system would check out a symbolic link with a longer target.
const MAX_TARGET_BYTES: usize = 4096;

pub(crate) struct Revision {
    root: String,
    /// The commit's contents, by absolute path.
    nodes: BTreeMap<String, Node>,
    blobs: RefCell<Blobs>,
    /// The absolute paths at which the work tree differs from the commit, if git has said so.
    edited: Option<BTreeSet<String>>,
    /// For what lies outside the repository, which no commit changes.
    disk: Disk,
}

impl Revision {
    pub(crate) fn open(commit: &Commit, disk: Disk) -> Result<Self, Error> {
        let nodes = commit.list()?.into_iter().chain([(String::new(), Node::Folder)]);
        let nodes = nodes.map(|(place, node)| (path::join(&commit.root, &place), node)).collect();
        let (blobs, edited) = (Blobs::open()?.into(), commit.edited_paths());
        Ok(Self { root: commit.root.clone(), nodes, blobs, edited, disk })
    }

    /// A commit holds a file as it is before git checks it out, which may convert its line endings
    /// or decrypt it. A file that is not edited is therefore read from the disk, at this path.
    fn checked_out(&self, absolute: &str) -> Option<String> {
        let local = path::relative_to(self.working_folder(), absolute);
        (!self.edited.as_ref()?.contains(absolute) && self.disk.is_file(&local)).then_some(local)
    }

    fn is_in_repository(&self, absolute: &str) -> bool {
        !path::is_outside(&path::relative_to(&self.root, absolute))
    }

    /// The absolute path of `place`, with the commit's links followed.
    fn resolve(&self, place: &str) -> Result<String, ReadError> {
        let backwards = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let start = if place.starts_with('/') { "/" } else { self.working_folder() };
        let (mut resolved, mut ahead, mut links) = (start.to_owned(), backwards(place), Vec::new());
        while let Some(segment) = ahead.pop() {
            let next = path::join(&resolved, &segment);
            let Some(Node::Link { blob }) = self.nodes.get(&next) else {
                resolved = next;
                continue;
            };
            links.push(path::relative_to(self.working_folder(), &next));
            if links.len() > MAX_LINKS {
                return Err(link_loop(&links));
            }
            let target = String::from_utf8(self.blobs.borrow_mut().read(blob)?);
            let target = target.ok().filter(|it| it.len() <= MAX_TARGET_BYTES);
            let target = target.ok_or(ReadError::NotFound)?;
            if target.starts_with('/') {
                resolved = "/".to_owned();
            }
            ahead.extend(backwards(&target));
        }
        Ok(resolved)
    }
}

impl Files for Revision {
    fn read(&self, file: &str) -> Result<Arc<str>, ReadError> {
        let (name, file) = (file, self.resolve(file)?);
        match self.nodes.get(&file) {
            Some(Node::File { blob }) => {
                if let Some(local) = self.checked_out(&file) {
                    return self.disk.read(&local);
                }
                let bytes = self.blobs.borrow_mut().read(blob)?;
                self.disk.count(name, bytes.len() as u64)?;
                flushline::decode(&bytes).map(Arc::from)
            }
            Some(_) => Err(not_a_regular_file()),
            None if self.is_in_repository(&file) => Err(ReadError::NotFound),
            None => self.disk.read(&file),
        }
    }

    fn kind(&self, place: &str) -> Option<FileKind> {
        let place = match self.resolve(place) {
            Ok(place) => place,
            // A loop counts as a file, so that `read` reports it.
            Err(error) => return (error != ReadError::NotFound).then_some(FileKind::File),
        };
        match self.nodes.get(&place) {
            Some(Node::Folder | Node::Submodule { .. }) => Some(FileKind::Folder),
            Some(_) => Some(FileKind::File),
            None if self.is_in_repository(&place) => None,
            None => self.disk.kind(&place),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let Ok(folder) = self.resolve(folder) else { return Vec::new() };
        if !self.is_in_repository(&folder) {
            return self.disk.list(&folder);
        }
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        let below = self.nodes.range(prefix.clone()..).map_while(|it| it.0.strip_prefix(&prefix));
        below.filter(|name| !name.is_empty() && !name.contains('/')).map(str::to_owned).collect()
    }

    fn checksum(&self, file: &str) -> Option<u64> {
        let file = self.resolve(file).ok()?;
        match self.nodes.get(&file) {
            Some(Node::File { blob }) => match self.checked_out(&file) {
                Some(local) => self.disk.checksum(&local),
                None => self.blobs.borrow_mut().checksum(blob).ok(),
            },
            None if !self.is_in_repository(&file) => self.disk.checksum(&file),
            _ => None,
        }
    }

    fn working_folder(&self) -> &str {
        self.disk.working_folder()
    }

    fn real_path(&self, place: &str) -> String {
        let real = self.resolve(place).ok().map(|it| path::relative_to(self.working_folder(), &it));
        real.filter(|real| !path::is_outside(real)).unwrap_or_else(|| place.to_owned())
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.disk.environment(name)
    }
}
