//! Turns the files that Ansible refuses into findings.
//!
//! An exploration also loads files that no real run does, such as each file that an unknown name
//! could mean. So a refusal becomes a finding only if a plain run shows it too.

use flushline_ansible::{EntryKind, entry_kind, pin_before_all_releases};
use flushline_rules::{INVALID_FILE, Policy, invalid_file};
use flushline_source::yaml;
use flushline_trace::{Gap, GapKind, Scenario};

use super::checker::Checker;
use super::{Finding, Severity};
use crate::salt;

/// The result of checking a gap against plain runs.
pub(super) enum Reviewed {
    Finding(Box<Finding>),
    Gap(Gap),
    /// The file is a valid playbook. It was loaded only as a possible value of an unknown name.
    Nothing,
}

/// `entry` is the entry whose check produced the gap.
pub(super) fn review(checker: &Checker<'_>, gap: &Gap, entry: &str) -> Reviewed {
    let severity = checker.level(INVALID_FILE.name, Severity::Error);
    // In a file that no deploy runs, a refusal stays a gap.
    let is_deployed = checker.harmless.reason(entry, &gap.at, Severity::Error).is_none();
    let is_refusal = gap.kind == GapKind::InvalidFile && !salt::is_entry(entry) && is_deployed;
    let Some(severity) = severity.filter(|_| is_refusal) else { return Reviewed::Gap(gap.clone()) };

    let is_yaml = checker.files.read(&gap.at.file).is_ok_and(|it| yaml::parse(&it).is_ok());
    if is_yaml
        && checker.request.scenario.ansible_version.is_none()
        && let Some(pin) = pin_before_all_releases(checker.files)
    {
        let mut gap = gap.clone();
        gap.text += &format!("; the older release that {pin} pins may accept this");
        return Reviewed::Gap(gap);
    }

    // A limit that matches no host also aborts a run, but no file is to blame for that.
    let mut scenario: Scenario = checker.request.scenario.clone();
    let had_limit = scenario.limit.take().is_some();
    let (file, kind) = (&*gap.at.file, entry_kind(checker.files, &gap.at.file));
    let shows_refusal = |entry: &&str| {
        let Ok(trace) = checker.session.trace(entry, &scenario) else { return false };
        let is_loaded_as_meant = kind == Some(EntryKind::Tasks) || *entry == file;
        trace.error.is_some_and(|error| error.at == gap.at)
            || (is_loaded_as_meant
                && trace.gaps.iter().any(|it| it.kind == gap.kind && it.at == gap.at))
    };
    match [entry].into_iter().chain(kind.map(|_| file)).find(shows_refusal) {
        Some(witness) => {
            let finding = invalid_file(&gap.to_note(), severity, witness, scenario.clone());
            Reviewed::Finding(finding.into())
        }
        None if had_limit && checker.has_no_run_of(entry) => {
            Reviewed::Gap(Gap::new(GapKind::NoHosts, gap.to_note()).hiding_tasks())
        }
        None if kind == Some(EntryKind::Playbook)
            && !checker.has_no_run_of(entry)
            && file != entry =>
        {
            Reviewed::Nothing
        }
        None => Reviewed::Gap(gap.clone()),
    }
}
