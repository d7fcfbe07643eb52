//! `--fix`: chooses the fixes that go together, and writes them.

mod encoding;
mod staging;
mod target;
#[cfg(test)]
mod tests;
mod watched;

use std::collections::BTreeMap;
use std::path::PathBuf;

use flushline::Location;
use flushline::check::{Edit, Finding, Fix, Request};
use flushline_report::text::Repair;
use flushline_source::yaml::change::{Change, differs_only_by};

use crate::bounds::Bounds;
use target::{Reach, Target};
pub(crate) use watched::Watched;

const OVERLAP: &str = "it overlaps an earlier fix; run --fix again";

/// Applies each fix whole or not at all, and returns the results.
pub(crate) fn apply(
    findings: &[Finding],
    files: &Watched<'_>,
    bounds: &Bounds,
    request: &Request,
) -> Vec<Repair> {
    let reach = Reach::new(files, bounds, request);
    let mut plan = Plan::default();
    let fixes = findings.iter().filter_map(|finding| Some((finding, finding.fix.as_ref()?)));
    let mut repairs: Vec<Repair> = fixes
        .map(|(finding, fix)| Repair {
            rule: finding.rule.clone(),
            at: finding.at.clone(),
            title: fix.title.clone(),
            files: fix.edits.iter().map(|edit| edit.at.file.clone()).collect(),
            left_because: plan.add(fix, &reach).err(),
        })
        .collect();
    if let Err(reason) = staging::without_interruption(|| plan.commit()) {
        repairs.iter_mut().for_each(|it| _ = it.left_because.get_or_insert_with(|| reason.clone()));
    }
    repairs
}

/// The files to be replaced, by their real paths.
#[derive(Default)]
struct Plan(BTreeMap<PathBuf, Replacement>);

struct Replacement {
    target: Target,
    edits: Vec<Edit>,
    changes: Vec<Change>,
    /// The file's text with the edits made.
    text: String,
}

impl Plan {
    fn add(&mut self, fix: &Fix, reach: &Reach<'_>) -> Result<(), String> {
        if let Some(reason) = &fix.needs_review {
            return Err(format!("it needs review: {reason}"));
        }
        let mut by_file = BTreeMap::<PathBuf, Replacement>::new();
        for edit in &fix.edits {
            let target = reach.open(&edit.at.file)?;
            let (edits, changes, text) = Default::default();
            let entry = by_file.entry(target.path.clone());
            let file = entry.or_insert(Replacement { target, edits, changes, text });
            // Symbolic links give one file several names, which would affect the order of edits.
            file.edits.push(Edit { at: Location::new("", edit.at.line), ..edit.clone() });
            file.changes.extend(fix.changes_to(&edit.at.file).cloned());
        }
        by_file.values_mut().try_for_each(|file| self.join_earlier(file))?;
        self.0.extend(by_file);
        Ok(())
    }

    /// Adds the edits that are planned for the file already, and verifies all of them together.
    fn join_earlier(&self, file: &mut Replacement) -> Result<(), String> {
        let earlier = self.0.get(&file.target.path);
        if let Some(earlier) = earlier {
            // Two insertions at one place were only tested separately.
            let clashes = |edit: &Edit| {
                !earlier.edits.contains(edit)
                    && earlier.edits.iter().any(|other| other.at == edit.at)
            };
            if file.edits.iter().any(clashes) {
                return Err(OVERLAP.into());
            }
            file.edits.extend_from_slice(&earlier.edits);
            file.changes.extend_from_slice(&earlier.changes);
        }
        let old = &file.target.text;
        let new =
            Edit::apply(old, &file.edits).filter(|new| differs_only_by(old, new, &file.changes));
        file.text = new.ok_or_else(|| match earlier {
            None => format!("it would change more of {} than it states", file.target.name),
            Some(_) => OVERLAP.into(),
        })?;
        Ok(())
    }

    /// Writes all files. If one cannot be replaced, the earlier ones are restored.
    fn commit(self) -> Result<(), String> {
        let mut replaced: Vec<Target> = Vec::new();
        for Replacement { target, text, .. } in self.0.into_values() {
            if let Err(reason) = target.write(&text) {
                let stuck = replaced.iter().filter(|file| file.write(&file.text).is_err());
                let stuck = stuck.map(|file| format!("; {} could not be put back", file.name));
                return Err(reason + &stuck.collect::<String>());
            }
            replaced.push(target);
        }
        Ok(())
    }
}
