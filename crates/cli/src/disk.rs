//! A folder on disk as the library sees it.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flushline::{Error, FileKind, Files, ReadError};
use flushline_source::path;

pub(crate) const MAX_FILE_BYTES: u64 = 32 << 20;
const OPENING_BYTES: u64 = 8 << 10;

#[derive(Clone)]
pub(crate) struct Disk {
    root: PathBuf,
    root_text: String,
}

impl Disk {
    pub(crate) fn working_folder() -> Result<Self, Error> {
        Self::open(".")
    }

    pub(crate) fn open(folder: &str) -> Result<Self, Error> {
        let root = fs::canonicalize(folder).map_err(|error| {
            Error::new(format!("the folder '{folder}' cannot be read: {error}"))
        })?;
        Ok(Self { root_text: with_slashes(&root), root })
    }

    /// Where `place` really is: relative if that is in the working folder, and else absolute.
    fn resolve(&self, place: &str) -> Option<String> {
        let real = fs::canonicalize(self.root.join(place)).ok()?;
        Some(with_slashes(real.strip_prefix(&self.root).unwrap_or(&real)))
    }
}

pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub(crate) fn not_a_regular_file() -> ReadError {
    ReadError::Unreadable("it is not a regular file".into())
}

pub(crate) fn too_large() -> ReadError {
    ReadError::Unreadable(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
}

impl Files for Disk {
    fn read(&self, file: &str) -> Result<Arc<str>, ReadError> {
        let explain = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => ReadError::NotFound,
            _ => ReadError::Unreadable(error.to_string()),
        };
        let place = self.root.join(file);
        let metadata = fs::metadata(&place).map_err(explain)?;
        // Reading a pipe or a device might never end.
        if !metadata.is_file() {
            return Err(not_a_regular_file());
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        // A search for playbooks opens files of all sorts, and need not load a program to refuse it.
        let mut opened = fs::File::open(place).map_err(explain)?;
        let mut bytes = Vec::with_capacity(OPENING_BYTES as usize);
        opened.by_ref().take(OPENING_BYTES).read_to_end(&mut bytes).map_err(explain)?;
        if bytes.windows(4).any(|run| run == [0; 4]) {
            return Err(ReadError::Unreadable("it is not text; save the file as UTF-8".into()));
        }
        opened.read_to_end(&mut bytes).map_err(explain)?;
        flushline::decode(&bytes).map(Arc::from)
    }

    fn kind(&self, place: &str) -> Option<FileKind> {
        let metadata = fs::metadata(self.root.join(place)).ok()?;
        Some(if metadata.is_dir() { FileKind::Folder } else { FileKind::File })
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort_unstable();
        names
    }

    fn working_folder(&self) -> &str {
        &self.root_text
    }

    /// A path that leaves the working folder reads better as it was written, so it keeps its way
    /// out, be that `..` or a link, and only what follows is resolved.
    fn real_path(&self, place: &str) -> String {
        let Some(real) = self.resolve(place) else { return place.to_owned() };
        if Path::new(&real).is_relative() || Path::new(place).is_absolute() {
            return real;
        }
        let ends = place.match_indices('/').map(|it| it.0).chain([place.len()]);
        let spelled = ends.map(|end| &place[..end]).find_map(|way_out| {
            let outside = self.resolve(way_out).filter(|it| Path::new(it).is_absolute())?;
            let rest = with_slashes(Path::new(&real).strip_prefix(&outside).ok()?);
            // A link to a folder above would pass off the whole disk as part of the project.
            let is_link_upwards = !path::is_outside(way_out) && self.root.starts_with(&outside);
            (!is_link_upwards).then(|| path::join(way_out, &rest))
        });
        spelled.unwrap_or(real)
    }

    fn environment(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
