//! `flushline.yml`.

use std::collections::BTreeMap;

use super::Severity;

/// The settings of a project.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The rules whose level is set. No level turns the rule off.
    pub levels: BTreeMap<String, Option<Severity>>,
    /// The releases of ansible-core that the project supports, oldest first, if it says so.
    pub releases: Vec<String>,
}

impl Config {
    /// Whether a path is neither to be run nor reported on.
    pub fn excludes(&self, _path: &str) -> bool {
        false
    }
}
