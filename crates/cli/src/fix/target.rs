//! A file that a fix may replace.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flushline::Files;
use flushline::check::Request;

use super::encoding::Encoding;
use super::{Watched, staging};
use crate::bounds::Bounds;

/// Where fixes may be written.
pub(super) struct Reach<'a> {
    files: &'a Watched<'a>,
    request: &'a Request,
    /// The real paths of the working folder and of what was named.
    roots: Vec<PathBuf>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(files: &'a Watched<'a>, bounds: &Bounds, request: &'a Request) -> Self {
        let home = Path::new(files.working_folder());
        let named = request.paths.iter().map(|path| home.join(path));
        // Naming a link to a file does not allow writing to wherever it points.
        let named = named.filter(|path| path.is_dir() || !path.is_symlink());
        let roots = named.chain([home.to_owned()]).filter_map(|it| fs::canonicalize(it).ok());
        Self { files, request, roots: roots.filter(|it| bounds.lets_write(it)).collect() }
    }

    pub(super) fn open(&self, name: &str) -> Result<Target, String> {
        let refuse = |why: &str| format!("{name} {why}");
        let unreadable = |error: io::Error| refuse(&format!("cannot be read: {error}"));
        let path = Path::new(self.files.working_folder()).join(name);
        let path = fs::canonicalize(path).map_err(unreadable)?;
        if !self.roots.iter().any(|root| path.starts_with(root)) {
            return Err(refuse("lies outside the working folder and the paths that were named"));
        }
        if self.request.config.excludes(name) {
            return Err(refuse("is excluded by the settings"));
        }
        let metadata = fs::metadata(&path).map_err(unreadable)?;
        if metadata.permissions().readonly() {
            return Err(refuse("is read-only"));
        }
        if has_other_names(&metadata) {
            return Err(refuse("has hard links, which replacing it would break"));
        }
        let (encoding, text) = Encoding::read(&fs::read(&path).map_err(unreadable)?)
            .ok_or_else(|| refuse("cannot be written back in the encoding that it has"))?;
        if !self.files.has_read(name, &text) {
            return Err(refuse("has changed since it was checked"));
        }
        let target = Target { name: name.to_owned(), path, text, encoding, metadata };
        // A file that cannot be replaced must stop only its own fixes, so this is tried early.
        let probe = tempfile::tempfile_in(target.path.parent().unwrap_or(&target.path));
        probe
            .and_then(|file| keep_owner(&file, &target.metadata))
            .map_err(|error| target.unwritable(&error))?;
        Ok(target)
    }
}

pub(super) struct Target {
    pub(super) name: String,
    /// The real path, so that a write does not replace a symbolic link.
    pub(super) path: PathBuf,
    pub(super) text: String,
    encoding: Encoding,
    metadata: Metadata,
}

impl Target {
    /// Replaces the file by one with this text, and with the same encoding, owner and permissions.
    pub(super) fn write(&self, text: &str) -> Result<(), String> {
        let fill = |mut file: &fs::File| {
            file.write_all(&self.encoding.write(text))?;
            keep_owner(file, &self.metadata)?;
            file.set_permissions(self.metadata.permissions())?;
            file.sync_all()
        };
        staging::replace(&self.path, &fill).map_err(|error| self.unwritable(&error))
    }

    fn unwritable(&self, error: &io::Error) -> String {
        format!("{} cannot be written: {}", self.name, error.kind())
    }
}

#[cfg(unix)]
fn has_other_names(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(unix)]
fn keep_owner(file: &fs::File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let new = file.metadata()?;
    match (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        true => Ok(()),
        false => fchown(file, Some(old.uid()), Some(old.gid())),
    }
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
