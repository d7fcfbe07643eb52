//! A run or a finding as a file that travels: SVG, HTML or Markdown.
//!
//! ```
//! use flushline::{Scenario, report};
//!
//! let files = flushline::unpack("[{copy: {src: a, dest: /etc/a}, notify: restart app}]")?;
//! let picture = report::svg(&files, &report::Request::new(".", Scenario::default()))?;
//! assert!(picture.starts_with("<svg"));
//! # Ok::<(), flushline::Error>(())
//! ```
//!
//! A report shows the files that it is given. To redact it, give it those that `share` answers with.

use flushline_view::Setup;
use flushline_view::report::{self, Exhibit, Options};
use serde::{Deserialize, Serialize};

use crate::check::Finding;
use crate::{Error, Files, Scenario};

/// What a report is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    pub entry: String,
    pub scenario: Scenario,
    /// With one, its witness is run in place of the entry and the scenario.
    pub finding: Option<Finding>,
    /// The `http` or `https` address that opens the same in the playground.
    pub link: Option<String>,
    /// The project as one text, which Markdown puts in a fold.
    pub bundle: Option<String>,
    /// Leave out no step, however large the run.
    pub all: bool,
}

impl Request {
    /// The run, opened on the worst that happens in it.
    pub fn new(entry: &str, scenario: Scenario) -> Self {
        let (finding, link, bundle) = Default::default();
        Self { entry: entry.to_owned(), scenario, finding, link, bundle, all: false }
    }

    fn exhibit(&self, files: &dyn Files) -> Result<Exhibit, Error> {
        let plain = || Setup { entry: self.entry.clone(), scenario: self.scenario.clone() };
        let setup = self.finding.as_ref().and_then(Setup::of_witness).unwrap_or_else(plain);
        let trace = crate::trace(files, &setup.entry, &setup.scenario)?;
        Ok(Exhibit::new(setup, trace, self.finding.as_ref()))
    }

    fn options(&self) -> Result<Options<'_>, Error> {
        let is_web = |link: &str| link.starts_with("https://") || link.starts_with("http://");
        match self.link.as_deref() {
            Some(link) if !is_web(link) => {
                Err(Error::new("a report's link must start with https:// or http://"))
            }
            link => Ok(Options { link, all: self.all }),
        }
    }
}

/// A picture with no script and nothing to load, light and dark.
pub fn svg(files: &dyn Files, request: &Request) -> Result<String, Error> {
    Ok(report::svg(&request.exhibit(files)?, &request.options()?).text)
}

/// One page that opens offline and can be stepped through.
pub fn html(files: &dyn Files, request: &Request) -> Result<String, Error> {
    Ok(report::html(&request.exhibit(files)?, &|path| files.read(path).ok(), &request.options()?))
}

/// The headline, its causes, each handler's fate and the command, for an issue.
pub fn markdown(files: &dyn Files, request: &Request) -> Result<String, Error> {
    Ok(report::markdown(&request.exhibit(files)?, request.bundle.as_deref(), &request.options()?))
}
