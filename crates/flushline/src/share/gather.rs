//! Copies the files that a run and its check read.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::{Cached, path};
use flushline_view::Setup;

use crate::check::{self, Config, Report, Severity};
use crate::{Error, FileKind, Files, MemoryFiles, ReadError};

pub(super) fn gather(files: &dyn Files, setup: &Setup) -> Result<MemoryFiles, Error> {
    let files = Cached::new(files);
    let watched = Watched { files: &files, used: RefCell::default() };
    crate::trace(&watched, &setup.entry, &setup.scenario)?;
    check(&files, &watched, setup)?;
    let config = Config::load(&files, std::slice::from_ref(&setup.entry), None)?;
    let used = watched.used.into_inner().into_iter().chain(config.file);
    let inside = used.filter(|file| is_inside(&files, file));
    Ok(inside.filter_map(|file| Some((file.clone(), files.read(&file).ok()?))).collect())
}

pub(super) fn check(files: &dyn Files, loaded: &dyn Files, setup: &Setup) -> Result<Report, Error> {
    let paths = vec![setup.entry.clone()];
    let (config, scenario) = (Config::load(files, &paths, None)?, setup.scenario.clone());
    let level = Severity::Hint;
    let request = check::Request { paths, scenario, level, config, ..Default::default() };
    check::check_through(files, Some(loaded), &request, &mut |_| {})
}

/// Whether neither `..` nor a symbolic link takes the path out of the working folder.
fn is_inside(files: &dyn Files, place: &str) -> bool {
    let root = files.working_folder();
    let real = path::relative_to(root, &files.real_path(&path::join(root, place)));
    !path::is_outside(place) && !path::is_outside(&real)
}

/// Notes each file that is read or found.
struct Watched<'a> {
    files: &'a dyn Files,
    used: RefCell<BTreeSet<String>>,
}

impl Files for Watched<'_> {
    fn read(&self, path: &str) -> Result<Arc<str>, ReadError> {
        self.kind(path);
        self.files.read(path)
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        let kind = self.files.kind(path);
        self.used.borrow_mut().extend((kind == Some(FileKind::File)).then(|| path.to_owned()));
        kind
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }

    fn working_folder(&self) -> &str {
        self.files.working_folder()
    }

    fn real_path(&self, path: &str) -> String {
        self.files.real_path(path)
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.files.environment(name)
    }
}
