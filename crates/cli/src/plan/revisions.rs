//! The two revisions of a plan: from the disk and git, from a bundle, or from a link.

use flushline::plan::Request;
use flushline::{Error, Files};

use crate::baseline::Baseline;
use crate::input::{Input, Source};
use crate::masking::Masking;

pub(crate) struct Revisions<'a> {
    pub(crate) old: &'a dyn Files,
    pub(crate) new: &'a dyn Files,
    /// What the hosts have, worded to follow "against".
    pub(crate) against: &'a str,
    pub(crate) warnings: Vec<String>,
}

impl Revisions<'_> {
    /// Opens the working folder and the revision that it is planned `against`.
    pub(crate) fn of_folder<T>(
        against: Option<&str>,
        masking: &Masking<'_>,
        work: impl FnOnce(&Revisions<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let old = Baseline::open(against.unwrap_or("HEAD"), masking.disk, &masking.scenario)?;
        let warnings = old.warnings().collect();
        work(&Revisions { old: &old, new: masking.disk, against: &old.label, warnings })
    }

    /// Opens the revisions of a bundle or a link, and completes the `request` with what that says.
    pub(crate) fn of_text<T>(
        source: &Source,
        against: Option<&str>,
        masking: &Masking<'_>,
        mut request: Request,
        work: impl FnOnce(&Revisions<'_>, Request) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let asked = request.scenario.clone();
        let new = Input::open(source, masking.disk, asked.clone())?;
        (request.entry, request.scenario) = (new.entry.clone(), new.scenario.clone());
        match (source, against) {
            (Source::Path(_), _) => Self::of_folder(against, masking, |folder| {
                let Revisions { against, warnings, .. } = folder;
                let old = Input::open(source, folder.old, asked);
                let old = old.map_err(|error| Error::new(format!("in {against}: {error}")))?;
                let warnings = warnings.clone();
                old.with_files(|old| {
                    new.with_files(|new| work(&Revisions { old, new, against, warnings }, request))
                })
            }),
            (Source::Link(link), None) => {
                let deployed = link.deployed.as_ref().ok_or_else(|| {
                    Error::new("this link has no deployed revision; `share --against` adds one")
                })?;
                request.set.splice(..0, deployed.set.iter().cloned());
                request.deployed_with = request.deployed_with.or_else(|| deployed.entry.clone());
                let (old, new, against) = (&deployed.files, &link.files, "the link's old revision");
                work(&Revisions { old, new, against, warnings: Vec::new() }, request)
            }
            _ => Err(Error::new(
                "standard input or a link is the same in every revision; name a file instead",
            )),
        }
    }
}
