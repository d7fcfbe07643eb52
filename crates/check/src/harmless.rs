//! Lowers the findings that can harm no real host to hints.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::{Location, path};

use super::checker::Checker;
use super::entries::{Discovery, lies_in};
use super::{Finding, Severity};

#[derive(Default)]
pub(super) struct Harmless {
    /// The roles that no playbook applies, other than a test. `None` if it is not an installation.
    unused_roles: Option<Vec<String>>,
    tests: Vec<String>,
    /// The files that playbooks other than tests have read.
    deployed: BTreeSet<Arc<str>>,
}

impl Harmless {
    pub(super) fn of(checker: &Checker<'_>, found: &Discovery) -> Self {
        let runs = checker.entries.iter().chain(&checker.unreached);
        let runs = runs.filter(|it| found.playbooks.contains(&it.0));
        let deployed = runs.flat_map(|it| &it.1).cloned().collect();
        let unused_roles = Self::unused_roles(checker, found, &deployed);
        Self { unused_roles, tests: found.tests.clone(), deployed }
    }

    /// An installation is a repository whose own playbooks apply over a third of its roles. A collection or a
    /// repository of roles is different: its roles are for other people's playbooks.
    fn unused_roles(
        checker: &Checker<'_>,
        found: &Discovery,
        read: &BTreeSet<Arc<str>>,
    ) -> Option<Vec<String>> {
        let is_read = |role: &str| {
            let folder = format!("{role}/");
            read.range(Arc::from(&*folder)..).next().is_some_and(|file| file.starts_with(&folder))
        };
        let (used, mut unused_roles): (Vec<_>, Vec<_>) =
            found.roles.iter().cloned().partition(|it| is_read(it));
        let is_published = |role: &String| {
            role == "."
                || checker
                    .files
                    .is_file(&path::join(path::parent(path::parent(role)), "galaxy.yml"))
        };
        if used.len() * 2 <= unused_roles.len() || found.roles.iter().any(is_published) {
            return None;
        }
        // A playbook that did not load may still apply a role.
        let unloaded = found.playbooks.iter().filter(|it| !read.contains(it.as_str()));
        let texts: Vec<_> = unloaded.filter_map(|it| checker.files.read(it).ok()).collect();
        unused_roles.retain(|role| !texts.iter().any(|text| text.contains(path::file_name(role))));
        Some(unused_roles)
    }

    /// The files in which a test's warnings would all end as hints. It is empty for other entries.
    pub(super) fn files_covered_for(&self, entry: &str) -> BTreeSet<Arc<str>> {
        let is_test = self.tests.iter().any(|it| it == entry);
        if is_test { self.deployed.clone() } else { BTreeSet::new() }
    }

    pub(super) fn lower(&self, finding: &mut Finding) {
        if let Some(why) = self.reason(&finding.entry, &finding.at, finding.severity) {
            finding.severity = Severity::Hint;
            finding.also.push(finding.at.note(format!("this is only a hint, because {why}")));
        }
    }

    /// Why a finding of this entry, at this place and level, is only a hint.
    pub(super) fn reason(&self, entry: &str, at: &Location, level: Severity) -> Option<String> {
        let is_from_test = self.tests.iter().any(|it| it == entry);
        let is_in_test = is_from_test && lies_in(&at.file, path::parent(entry));
        let is_silent_in_deploys = level == Severity::Warning && self.deployed.contains(&at.file);
        match self.unused_roles.iter().flatten().find(|role| lies_in(&at.file, role)) {
            _ if level == Severity::Hint => None,
            Some(role) => Some(format!("no playbook applies the role {}", path::file_name(role))),
            None if is_from_test && (self.unused_roles.is_some() || is_silent_in_deploys) => {
                Some("only a test or a retired playbook shows it".to_owned())
            }
            None if is_in_test && level == Severity::Warning => {
                Some("it is in a test or a retired playbook".to_owned())
            }
            None => None,
        }
    }
}
