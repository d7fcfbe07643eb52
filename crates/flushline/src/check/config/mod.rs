//! `flushline.yml`.

use std::collections::BTreeMap;

use flushline_source::path;

use super::Severity;
use super::entries::Globs;

/// The settings of a project.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The rules whose level is set. No level turns the rule off.
    pub levels: BTreeMap<String, Option<Severity>>,
    /// The releases of ansible-core that the project supports, oldest first, if it says so.
    pub releases: Vec<String>,
    excluded: Globs,
    working_folder: String,
}

impl Config {
    /// Whether a path is neither to be run nor reported on.
    pub fn excludes(&self, path: &str) -> bool {
        self.covers(path, false)
    }

    pub(super) fn covers(&self, place: &str, is_folder: bool) -> bool {
        self.excluded.covers(&path::join(&self.working_folder, place), is_folder)
    }
}
