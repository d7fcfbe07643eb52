//! `flushline.yml`.

mod accepted_gaps;
mod parse;
#[cfg(test)]
mod schema;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use flushline_ansible::folders_up_from;
use flushline_rules::Contract;
use flushline_rules::settings::choose;
use flushline_source::{Files, lookalike, path};
use flushline_trace::{AnalysisOptions, Error, Gap, Scalar, Site};

use super::entries::{Globs, lies_in, locate, project_of};
use super::{RULES, Rule, Severity};
use accepted_gaps::AcceptedGap;

const NAMES: [&str; 2] = ["flushline.yml", "flushline.yaml"];

/// The settings of a project.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The configured level of each rule. `None` turns the rule off.
    pub levels: BTreeMap<String, Option<Severity>>,
    /// The releases of ansible-core that the project supports, oldest first, if it says so.
    pub releases: Vec<String>,
    /// Where the project's playground and rule pages are served.
    pub site: Option<Site>,
    #[doc(hidden)]
    pub contracts: Vec<Contract>,
    /// Patterns for the names of the variables that vaults hold, if the project states them.
    pub(super) vault_variables: Option<Vec<String>>,
    varied: Vec<(String, Vec<Scalar>)>,
    /// The file that the settings were read from.
    pub file: Option<String>,
    /// The folder that the settings are for.
    pub(super) project: String,
    excluded: Globs,
    accepted_gaps: Vec<AcceptedGap>,
    working_folder: String,
}

impl Config {
    /// The settings for a check of `paths`: those in `file`, or else in the nearest `flushline.yml`
    /// at or above them. Without one, the defaults.
    pub fn load(files: &dyn Files, paths: &[String], file: Option<&str>) -> Result<Self, Error> {
        let common = common_folder(files, paths)?;
        let file = match file {
            Some(typed) => locate(files, typed)?,
            None => match nearest_file(files, &common) {
                Some(found) => found,
                None => return Ok(Self::default()),
            },
        };
        let text = (files.read(&file))
            .map_err(|error| Error::new(format!("'{file}' cannot be read: {error}")))?;
        let absolute = |place: &str| path::join(files.working_folder(), place);
        // Patterns in a file that is kept elsewhere, such as `ci/`, can only mean the project.
        let base = Some(absolute(path::parent(&file)))
            .filter(|home| lies_in(&absolute(&common), home))
            .unwrap_or_else(|| absolute(&project_of(files, &common)));
        let (excluded, working_folder) = (Globs::new(&base), absolute(""));
        let empty = Self { project: base, excluded, working_folder, ..Self::default() };
        let config =
            parse::parse(&file, &text, empty).map_err(|error| lookalike::explain(error, &text))?;
        Ok(Self { file: Some(file), ..config })
    }

    pub(super) fn options(&self) -> AnalysisOptions {
        AnalysisOptions { varied: self.varied.clone(), ..Contract::options(&self.contracts) }
    }

    /// Whether a path is neither to be run nor reported on.
    pub fn excludes(&self, path: &str) -> bool {
        self.covers(path, false)
    }

    pub(super) fn excludes_anything(&self) -> bool {
        !self.excluded.is_empty()
    }

    pub(super) fn accepts(&self, gap: &Gap) -> bool {
        self.accepted_gaps.iter().any(|it| it.matches(gap, &self.working_folder))
    }

    pub(super) fn covers(&self, place: &str, is_folder: bool) -> bool {
        self.excluded.covers(&path::join(&self.working_folder, place), is_folder)
    }

    /// The rule of this name, or an error that names the nearest.
    pub fn rule(name: &str) -> Result<&'static Rule, Error> {
        let choices: Vec<_> = RULES.iter().map(|rule| (rule.name, *rule)).collect();
        choose("rule", name, &choices).map_err(Error::new)
    }
}

/// The innermost folder that contains all of `paths`, or else the working folder.
fn common_folder(files: &dyn Files, paths: &[String]) -> Result<String, Error> {
    let places = paths.iter().map(|it| locate(files, it)).collect::<Result<Vec<_>, _>>()?;
    let Some(first) = places.first() else { return Ok(String::new()) };
    let start = if files.is_folder(first) { first } else { path::parent(first) };
    let mut way_up = folders_up_from(files, start).into_iter();
    Ok(way_up.find(|folder| places.iter().all(|it| lies_in(it, folder))).unwrap_or_default())
}

fn nearest_file(files: &dyn Files, start: &str) -> Option<String> {
    let way_up = folders_up_from(files, start).into_iter();
    let mut places = way_up.flat_map(|folder| NAMES.map(|name| path::join(&folder, name)));
    places.find(|place| files.is_file(place))
}
