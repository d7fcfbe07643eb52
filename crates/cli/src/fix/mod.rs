//! `--fix`: chooses the fixes that go together, and writes them.

mod encoding;
mod target;
#[cfg(test)]
mod tests;
mod watched;

use std::collections::BTreeMap;
use std::path::PathBuf;

use flushline::check::{Edit, Finding, Fix, Request};
use flushline_source::yaml;
use flushline_view::text::Repair;
use tempfile::NamedTempFile;

use crate::bounds::Bounds;
use target::{Reach, Target};
pub(crate) use watched::Watched;

const OVERLAP: &str = "it overlaps an earlier fix; run --fix again";

/// Applies each fix whole or not at all, and says what became of it.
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
    if let Err(reason) = plan.commit() {
        repairs.iter_mut().for_each(|it| _ = it.left_because.get_or_insert_with(|| reason.clone()));
    }
    repairs
}

/// The files to be replaced, by their real paths.
#[derive(Default)]
struct Plan(BTreeMap<PathBuf, Change>);

struct Change {
    target: Target,
    edits: Vec<Edit>,
    /// The new text, already beside the file, so that only a rename is left that could fail.
    staged: tempfile::TempPath,
}

impl Plan {
    fn add(&mut self, fix: &Fix, reach: &Reach<'_>) -> Result<(), String> {
        let mut by_file = BTreeMap::<PathBuf, (Target, Vec<Edit>)>::new();
        for edit in &fix.edits {
            let target = reach.open(&edit.at.file)?;
            by_file.entry(target.path.clone()).or_insert((target, Vec::new())).1.push(edit.clone());
        }
        let changes = by_file.into_values().map(|(target, edits)| self.change(target, edits));
        let changes = changes.collect::<Result<Vec<_>, _>>()?;
        self.0.extend(changes.into_iter().map(|change| (change.target.path.clone(), change)));
        Ok(())
    }

    /// The file with these edits and those that are planned for it already.
    fn change(&self, target: Target, mut edits: Vec<Edit>) -> Result<Change, String> {
        let earlier = self.0.get(&target.path).map_or(&[][..], |change| &change.edits);
        // Links give one file several names, and edits are ordered by name first.
        edits.iter_mut().for_each(|edit| edit.at.file = "".into());
        // Two insertions at one place were each replayed without the other.
        let clashes =
            |edit: &Edit| !earlier.contains(edit) && earlier.iter().any(|it| it.at == edit.at);
        if edits.iter().any(clashes) {
            return Err(OVERLAP.into());
        }
        edits.extend_from_slice(earlier);
        let text = Edit::apply(&target.text, &edits).filter(|text| yaml::parse(text).is_ok());
        let text = text.ok_or_else(|| match earlier {
            [] => format!("it does not fit {}", target.name),
            _ => OVERLAP.into(),
        })?;
        let staged = target.stage(&text).map(NamedTempFile::into_temp_path)?;
        Ok(Change { target, edits, staged })
    }

    /// If one file cannot be replaced, those before it are put back.
    fn commit(self) -> Result<(), String> {
        let mut replaced: Vec<Target> = Vec::new();
        for Change { target, staged, .. } in self.0.into_values() {
            if let Err(error) = staged.persist(&target.path) {
                let stuck = replaced.iter().filter(|it| !it.restore());
                let stuck = stuck.map(|it| format!("; {} could not be put back", it.name));
                return Err(target.unwritable(&error.error) + &stuck.collect::<String>());
            }
            replaced.push(target);
        }
        Ok(())
    }
}
