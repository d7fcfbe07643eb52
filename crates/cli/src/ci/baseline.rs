//! The findings that a repository has accepted for now, so that only new ones fail its checks.

use std::fs;

use flushline::check::{Finding, Severity};
use flushline::{Error, Files};
use flushline_source::path;
use serde::{Deserialize, Serialize};

use super::Origin;
use super::identity::Identity;

const FORMAT: u32 = 1;

/// A finding is sought as it was, then with its task reworded, then with its file moved.
const LIKENESSES: [fn(&Identity, &Identity) -> bool; 3] = [
    |old, new| old.file == new.file && old.task == new.task,
    |old, new| old.file == new.file,
    |old, new| old.task == new.task,
];

/// Its paths start from its own folder, so that it serves from any working folder.
pub(crate) struct Baseline<'a> {
    origin: Origin<'a>,
    entries: Vec<Entry>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    identity: Identity,
    severity: Severity,
}

#[derive(Deserialize)]
struct Stored<T> {
    format: u32,
    findings: T,
}

impl<'a> Baseline<'a> {
    pub(crate) fn read(disk: &'a dyn Files, file: &str) -> Result<Self, Error> {
        let text = disk.read(file).map_err(|error| {
            let way = "`flushline check --write-baseline FILE` makes one";
            Error::new(format!("the baseline '{file}' cannot be read: {error}; {way}"))
        })?;
        let blame = |error| Error::new(format!("'{file}' is not a baseline: {error}"));
        let Stored::<serde::de::IgnoredAny> { format, .. } =
            serde_json::from_str(&text).map_err(blame)?;
        if format != FORMAT {
            return Err(Error::new(format!("the baseline '{file}' needs a newer flushline")));
        }
        let Stored { findings, .. } = serde_json::from_str(&text).map_err(blame)?;
        Ok(Self { origin: Origin::at(disk, path::parent(file)), entries: findings })
    }

    /// One finding a line, in a fixed order, so that a change to it is easy to review.
    pub(crate) fn write(files: &dyn Files, file: &str, findings: &[Finding]) -> Result<(), Error> {
        if files.kind(file).is_some() && files.read(file).is_ok_and(|it| !it.trim().is_empty()) {
            Baseline::read(files, file)
                .map_err(|error| Error::new(format!("{error}; it is left as it is")))?;
        }
        let origin = Origin::at(files, path::parent(file));
        let entry = |it: &Finding| Entry {
            identity: Identity::of(it, files, &origin),
            severity: it.severity,
        };
        let mut entries: Vec<Entry> = findings.iter().map(entry).collect();
        entries.sort();
        let line = |entry| format!("\n  {}", serde_json::to_string(entry).unwrap_or_default());
        let lines = entries.iter().map(line).collect::<Vec<_>>().join(",");
        fs::write(file, format!("{{\"format\": {FORMAT}, \"findings\": [{lines}\n]}}\n"))
            .map_err(|error| Error::new(format!("cannot write the baseline '{file}': {error}")))
    }

    /// Takes out those that it holds, and says how many. Each entry covers one finding, and none
    /// that has become graver.
    pub(crate) fn sift(&self, findings: &mut Vec<Finding>, files: &dyn Files) -> usize {
        let before = findings.len();
        let mut spare: Vec<&Entry> = self.entries.iter().collect();
        for is_like in LIKENESSES {
            findings.retain(|finding| {
                let new = Identity::of(finding, files, &self.origin);
                let covers = |Entry { identity: old, severity }: &Entry| {
                    (&old.rule, &old.name) == (&new.rule, &new.name)
                        && *severity <= finding.severity
                        && is_like(old, &new)
                };
                let place = spare.iter().position(|entry| covers(entry));
                place.map(|place| spare.swap_remove(place)).is_none()
            });
        }
        before - findings.len()
    }
}
