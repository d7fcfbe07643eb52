//! Finds which change of Ansible causes each difference between two releases.

use flushline_ansible::Release;
use flushline_source::Note;
use flushline_trace::{Engine, RunMode};
use flushline_view::Timeline;
use flushline_view::compare::{Upgrade, UpgradeCause, UpgradeEffect, differences};

use crate::{Error, Files, Scenario, Session, plan, salt};

const MAX_VALIDATIONS: usize = 32;

/// Compares each playbook under `folder` on the release `before` and on that of the scenario, which
/// is the newest by default.
///
/// It finds the first release with each difference. There it switches each changed behaviour back in
/// turn, and the one that changes the result is the cause.
pub fn upgrade(
    files: &dyn Files,
    folder: &str,
    before: &str,
    scenario: &Scenario,
) -> Result<Upgrade, Error> {
    let releases = releases_between(before, scenario.ansible_version.as_deref())?;
    let session = Session::new(files);
    let mut entries = plan::entries(&session);
    entries.retain(|it| {
        !salt::is_entry(it) && (folder.is_empty() || it.starts_with(&format!("{folder}/")))
    });
    let (Some(first), Some(last), false) = (releases.first(), releases.last(), entries.is_empty())
    else {
        return Err(Error::new("this folder has no playbook or role to compare"));
    };
    let mut report = Upgrade::default();
    (report.format, report.before, report.after) = (1, first.to_string(), last.to_string());
    report.compared = entries.len();
    for entry in &entries {
        let passing = past_validations(&session, entry, scenario, [*first, *last])?;
        let mut shown = passing.clone();
        shown.ansible_version = None;
        report.arguments.insert(entry.clone(), shown.arguments());
        let runs = Runs { session: &session, entry, scenario: &passing };
        let ends = [runs.on(*first, None)?, runs.on(*last, None)?];
        let (mut open, is_complete) = differences(&ends[0], &ends[1]);
        report.incomplete.extend((!is_complete).then(|| entry.clone()));
        for trace in ends.iter().map(Timeline::trace) {
            report.files.extend(trace.files.iter().cloned());
            report.secrets.extend(trace.secrets.iter().cloned());
        }
        for pair in releases.windows(2) {
            runs.explain(pair[0], pair[1], &mut open, &mut report)?;
        }
        // An abort in a release on the way has hidden where these begin.
        open.into_iter().for_each(|effect| add(&mut report, unknown_cause(*last), effect, entry));
    }
    report.files.sort();
    report.files.dedup();
    report
        .causes
        .sort_by_key(|cause| releases.iter().position(|it| it.to_string() == cause.release));
    Ok(report)
}

/// All releases from `before` to `after`, which may be the older one.
fn releases_between(before: &str, after: Option<&str>) -> Result<Vec<Release>, Error> {
    let before = Release::parse(before).map_err(Error::new)?;
    let after = after.map_or(Ok(Release::newest()), Release::parse).map_err(Error::new)?;
    let between = Release::all().filter(|it| (before.min(after)..=before.max(after)).contains(it));
    Ok(if before <= after { between.collect() } else { between.rev().collect() })
}

/// The scenario, with what it takes to pass the assertions that stop the run on both releases.
fn past_validations(
    session: &Session<'_>,
    entry: &str,
    scenario: &Scenario,
    releases: [Release; 2],
) -> Result<Scenario, Error> {
    let (engine, mut scenario) = (session.open_ansible(entry, "this")?, scenario.clone());
    for _ in 0..MAX_VALIDATIONS {
        let repaired = |release: Release| {
            let run = engine.inspect(&scenario.on_release(&release.to_string()), RunMode::Replay);
            Some(run.ok()?.solver.repair()?.applied_to(&scenario))
        };
        let on_both = |it: &Scenario| *it != scenario && repaired(releases[1]).as_ref() == Some(it);
        let Some(next) = repaired(releases[0]).filter(on_both) else { break };
        scenario = next;
    }
    Ok(scenario)
}

struct Runs<'a> {
    session: &'a Session<'a>,
    entry: &'a str,
    scenario: &'a Scenario,
}

impl Runs<'_> {
    fn on(&self, release: Release, toggled: Option<&'static str>) -> Result<Timeline, Error> {
        let scenario = self.scenario.on_release(&release.to_string());
        Ok(Timeline::new(self.session.trace_toggling(self.entry, &scenario, toggled)?))
    }

    /// Moves the effects that begin between two neighbouring releases from `open` to the report.
    fn explain(
        &self,
        old: Release,
        new: Release,
        open: &mut Vec<Note>,
        report: &mut Upgrade,
    ) -> Result<(), Error> {
        if open.is_empty() {
            return Ok(());
        }
        let later = self.on(new, None)?;
        let take_differing = |from: &mut Vec<Note>, earlier: &Timeline| -> Vec<Note> {
            let (differing, _) = differences(earlier, &later);
            from.extract_if(.., |effect| differing.iter().any(|it| it.at == effect.at)).collect()
        };
        let mut begun = take_differing(open, &self.on(old, None)?);
        for difference in old.differences_to(new) {
            if begun.is_empty() {
                break;
            }
            let behaviour = Some(difference.behaviour.to_owned());
            let cause =
                UpgradeCause { behaviour, is_added: difference.is_added, ..unknown_cause(new) };
            let effects = take_differing(&mut begun, &self.on(new, Some(difference.name))?);
            effects.into_iter().for_each(|effect| add(report, cause.clone(), effect, self.entry));
        }
        begun.into_iter().for_each(|effect| add(report, unknown_cause(new), effect, self.entry));
        Ok(())
    }
}

fn unknown_cause(release: Release) -> UpgradeCause {
    UpgradeCause {
        release: release.to_string(),
        behaviour: None,
        is_added: true,
        effects: Vec::new(),
    }
}

fn add(report: &mut Upgrade, cause: UpgradeCause, Note { at, text }: Note, entry: &str) {
    let is_same =
        |it: &UpgradeCause| (&it.release, &it.behaviour) == (&cause.release, &cause.behaviour);
    let index = report.causes.iter().position(is_same).unwrap_or(report.causes.len());
    if index == report.causes.len() {
        report.causes.push(cause);
    }
    let effects = &mut report.causes[index].effects;
    match effects.iter_mut().find(|it| it.at == at) {
        Some(known) if known.entries.last().is_some_and(|it| it == entry) => {}
        Some(known) => known.entries.push(entry.to_owned()),
        None => effects.push(UpgradeEffect { at, text, entries: vec![entry.to_owned()] }),
    }
}
