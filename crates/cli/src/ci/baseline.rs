//! The findings and gaps that a repository has accepted, so that only new ones fail a check.

use std::fs;

use flushline::check::{Finding, Report, Severity};
use flushline::{Error, Files, Gap, GapKind};
use flushline_source::path;
use serde::{Deserialize, Serialize};

use super::Origin;
use super::identity::{TaskIndex, TaskMark};

const FORMAT: u32 = 1;

/// Its paths are relative to its own folder, so that it works from any working folder.
pub(crate) struct Baseline<'a> {
    origin: Origin<'a>,
    stored: Stored,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Deserialize)]
struct Stored {
    findings: Vec<KnownFinding>,
    #[serde(default)]
    gaps: Vec<KnownGap>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct KnownFinding {
    file: String,
    rule: String,
    name: String,
    #[serde(flatten)]
    mark: TaskMark,
    severity: Severity,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct KnownGap {
    file: String,
    kind: GapKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(flatten)]
    mark: TaskMark,
}

/// Whether a stored task and a current task, each with its file, are the same task.
type SameTask<'a> = dyn Fn((&str, &TaskMark), (&str, &TaskMark)) -> bool + 'a;

impl<'a> Baseline<'a> {
    pub(crate) fn read(disk: &'a dyn Files, file: &str) -> Result<Self, Error> {
        let text = disk.read(file).map_err(|error| {
            let way = "`flushline check --write-baseline FILE` makes one";
            Error::new(format!("the baseline '{file}' cannot be read: {error}; {way}"))
        })?;
        let blame = |error| Error::new(format!("'{file}' is not a baseline: {error}"));
        if serde_json::from_str::<Header>(&text).map_err(blame)?.format != FORMAT {
            return Err(Error::new(format!("the baseline '{file}' needs a newer flushline")));
        }
        let stored = serde_json::from_str(&text).map_err(blame)?;
        Ok(Self { origin: Origin::at(disk, path::parent(file)), stored })
    }

    /// Writes one entry a line, in a fixed order, so that a change to the file is easy to review.
    pub(crate) fn write(files: &dyn Files, file: &str, report: &Report) -> Result<(), Error> {
        if files.kind(file).is_some() && files.read(file).is_ok_and(|it| !it.trim().is_empty()) {
            Baseline::read(files, file)
                .map_err(|error| Error::new(format!("{error}; it is left as it is")))?;
        }
        let (origin, tasks) = (Origin::at(files, path::parent(file)), TaskIndex::new(files));
        let findings = report.findings.iter().map(|it| KnownFinding::of(it, &origin, &tasks));
        let gaps = report.gaps.iter().filter(|it| it.fails_check());
        let gaps: Vec<_> = gaps.map(|it| KnownGap::of(it, &origin, &tasks)).collect();
        let mut text =
            format!("{{\"format\": {FORMAT}, \"findings\": {}", list(findings.collect()));
        if !gaps.is_empty() {
            text += &format!(", \"gaps\": {}", list(gaps));
        }
        fs::write(file, text + "}\n")
            .map_err(|error| Error::new(format!("cannot write the baseline '{file}': {error}")))
    }

    /// Removes the known findings from the report and returns their number. Moves the known gaps to
    /// the accepted ones. An entry covers one task, and not a finding whose level has risen.
    pub(crate) fn remove_known(&self, report: &mut Report, files: &dyn Files) -> usize {
        let (before, origin, tasks) = (report.findings.len(), &self.origin, TaskIndex::new(files));
        let is_unchanged: &SameTask<'_> = &|old, new| old.0 == new.0 && old.1.equals(new.1);
        let is_edited: &SameTask<'_> =
            &|old, new| old.0 == new.0 && tasks.is_edited_into(old.1, new.1, &origin.locate(old.0));
        let is_moved: &SameTask<'_> =
            &|old, new| old.1.equals(new.1) && !tasks.has(old.1, &origin.locate(old.0));
        let mut spare_findings: Vec<_> = self.stored.findings.iter().collect();
        let mut spare_gaps: Vec<_> = self.stored.gaps.iter().collect();
        for is_same_task in [is_unchanged, is_edited, is_moved] {
            report.findings.retain(|finding| {
                let new = KnownFinding::of(finding, origin, &tasks);
                !take_one(&mut spare_findings, |old| {
                    (&old.rule, &old.name) == (&new.rule, &new.name)
                        && old.severity <= new.severity
                        && is_same_task((&old.file, &old.mark), (&new.file, &new.mark))
                })
            });
            report.accepted_gaps.extend(report.gaps.extract_if(.., |gap| {
                let new = KnownGap::of(gap, origin, &tasks);
                take_one(&mut spare_gaps, |old| {
                    (old.kind, &old.name) == (new.kind, &new.name)
                        && is_same_task((&old.file, &old.mark), (&new.file, &new.mark))
                })
            }));
        }
        before - report.findings.len()
    }
}

impl KnownFinding {
    fn of(finding: &Finding, origin: &Origin<'_>, tasks: &TaskIndex<'_>) -> Self {
        Self {
            file: origin.spell(&finding.at.file),
            rule: finding.rule.clone(),
            name: finding.name.to_string(),
            mark: tasks.mark(&finding.at),
            severity: finding.severity,
        }
    }
}

impl KnownGap {
    fn of(gap: &Gap, origin: &Origin<'_>, tasks: &TaskIndex<'_>) -> Self {
        let name = gap.name.as_deref().map(str::to_owned);
        Self { file: origin.spell(&gap.at.file), kind: gap.kind, name, mark: tasks.mark(&gap.at) }
    }
}

/// Removes the first entry that `covers` accepts, and returns whether there was one.
fn take_one<T>(spare: &mut Vec<&T>, covers: impl Fn(&T) -> bool) -> bool {
    spare.iter().position(|entry| covers(entry)).map(|index| spare.swap_remove(index)).is_some()
}

fn list<T: Ord + Serialize>(mut entries: Vec<T>) -> String {
    entries.sort();
    let line = |entry| format!("\n  {}", serde_json::to_string(entry).unwrap_or_default());
    format!("[{}\n]", entries.iter().map(line).collect::<Vec<_>>().join(","))
}
