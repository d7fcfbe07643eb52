//! Simulates one run of a log, as often as it takes to find the reading that fits best.

use std::collections::{BTreeSet, VecDeque};

use flushline_ansible::{Ansible, Release};
use flushline_trace::{Error, LogReport, Scenario};

use super::follow::{Follower, Found};
use super::record::Record;
use super::track::{EarlierPass, Turn};
use super::{Reading, notes};

/// A log that fits needs one pass. Each further pass corrects wrong matches of the previous one.
const MAX_PASSES: usize = 4;
/// The limit on other assignments of sections to tasks with the same name.
const MAX_REASSIGNMENTS: usize = 12;
/// Other assignments and other releases are tried only for a run with fewer events than this.
const MAX_EVENTS_TO_SEARCH: usize = 3_000;

pub(super) struct LogMatcher<'a> {
    pub(super) engine: &'a Ansible<'a>,
    pub(super) record: &'a Record,
}

/// One simulation that the log has steered.
struct Pass {
    reading: Reading,
    earlier_pass: EarlierPass,
    rivals: BTreeSet<(usize, Turn)>,
    /// How many of the log's hosts the simulation has, and whether it has others.
    hosts: (usize, bool),
}

impl Pass {
    fn conflicts(&self) -> usize {
        self.reading.report.conflicts()
    }

    fn is_worth_a_search(&self) -> bool {
        self.conflicts() > 0 && self.reading.trace.events.len() < MAX_EVENTS_TO_SEARCH
    }

    /// One variant of this pass for each rival step, in which that step gets the disputed section.
    fn alternatives(&self) -> impl Iterator<Item = EarlierPass> {
        self.rivals.iter().map(|(section, turn)| {
            let mut earlier_pass = self.earlier_pass.clone();
            earlier_pass.assignments.insert(*section, turn.clone());
            earlier_pass
        })
    }
}

impl LogMatcher<'_> {
    pub(super) fn read(&self, mut scenario: Scenario) -> Result<Reading, Error> {
        let (record, mut notes) = (self.record, Vec::new());
        if let (None, Some(release)) = (&scenario.ansible_version, &record.release) {
            let is_known = Release::parse(release).is_ok();
            scenario.ansible_version = is_known.then(|| release.clone());
            notes.push(notes::about_release(release, is_known));
        }
        if record.is_dry_run && !std::mem::replace(&mut scenario.check_mode, true) {
            notes.push(notes::DRY_RUN.to_owned());
        }
        let hosts: Vec<String> = record.hosts.iter().cloned().collect();
        scenario.stand_ins.extend((!hosts.is_empty()).then(|| hosts.clone()));
        let mut pass = self.pass(&scenario, &EarlierPass::default())?;
        if let (known, true) = pass.hosts
            && !hosts.is_empty()
        {
            match known {
                0 => (scenario.inventories, scenario.no_inventory) = (Vec::new(), true),
                _ => scenario.limit = Some(hosts.join(",")),
            }
            notes.push(if known == 0 { notes::OTHER_INVENTORY } else { notes::LIMITED }.to_owned());
            pass = self.pass(&scenario, &EarlierPass::default())?;
        }
        let mut best = self.reassign_sections(&scenario, self.refine(&scenario, pass)?)?;
        if let Some(forced) = self.with_forced_handlers(&scenario, &best)? {
            (best, scenario.force_handlers) = (forced, true);
            notes.push(notes::FORCED_HANDLERS.to_owned());
        }
        let older = self.on_a_release_that_fits(&scenario, &best)?;
        let mut reading = best.reading;
        if let Some(older) = older {
            notes.push(notes::about_fit(&reading, &older));
            reading = older;
        }
        reading.report.notes.splice(0..0, notes);
        Ok(reading)
    }

    /// Repeats the pass with what the previous one learned, and returns the best result.
    fn refine(&self, scenario: &Scenario, first: Pass) -> Result<Pass, Error> {
        let (mut used, mut earlier_pass) = (EarlierPass::default(), first.earlier_pass.clone());
        let mut best = first;
        for _ in 1..MAX_PASSES {
            if best.conflicts() == 0 || earlier_pass == used {
                break;
            }
            let next = self.pass(scenario, &earlier_pass)?;
            used = std::mem::replace(&mut earlier_pass, next.earlier_pass.clone());
            if next.conflicts() < best.conflicts() {
                best = next;
            }
        }
        Ok(best)
    }

    /// Tries other assignments of sections to tasks with the same name, and returns the best. If
    /// the log hides results, only later steps show which task a section belongs to.
    fn reassign_sections(&self, scenario: &Scenario, mut best: Pass) -> Result<Pass, Error> {
        let mut untried: VecDeque<EarlierPass> = best.alternatives().collect();
        for _ in 0..MAX_REASSIGNMENTS {
            let Some(earlier_pass) = untried.pop_front().filter(|_| best.is_worth_a_search())
            else {
                break;
            };
            let next = self.pass(scenario, &earlier_pass)?;
            if next.conflicts() < best.conflicts() {
                untried = next.alternatives().collect();
                best = next;
            } else {
                untried.extend(next.alternatives());
            }
        }
        Ok(best)
    }

    /// No line of a log names `--force-handlers`, but it explains a handler on a host that failed.
    fn with_forced_handlers(
        &self,
        scenario: &Scenario,
        best: &Pass,
    ) -> Result<Option<Pass>, Error> {
        let has_failure =
            self.record.shows_a_failure() || !self.record.unshown_failures().is_empty();
        if best.conflicts() == 0 || scenario.force_handlers || !has_failure {
            return Ok(None);
        }
        let mut scenario = scenario.clone();
        scenario.force_handlers = true;
        let forced = self.refine(&scenario, self.pass(&scenario, &EarlierPass::default())?)?;
        Ok(Some(forced).filter(|it| it.conflicts() < best.conflicts()))
    }

    /// A log seldom names its release. One that explains all of it is likelier than the newest.
    fn on_a_release_that_fits(
        &self,
        scenario: &Scenario,
        newest: &Pass,
    ) -> Result<Option<Reading>, Error> {
        if !newest.is_worth_a_search() || scenario.ansible_version.is_some() {
            return Ok(None);
        }
        let releases = Release::all().rev().map(|release| release.to_string());
        for release in releases.filter(|it| *it != newest.reading.trace.engine.version) {
            let scenario = scenario.on_release(&release);
            let pass = self.refine(&scenario, self.pass(&scenario, &EarlierPass::default())?)?;
            if pass.conflicts() == 0 {
                return Ok(Some(pass.reading));
            }
        }
        Ok(None)
    }

    fn pass(&self, scenario: &Scenario, earlier_pass: &EarlierPass) -> Result<Pass, Error> {
        let mut follower = Follower::new(self.record, earlier_pass);
        let trace = self.engine.run_with(scenario, &mut follower)?;
        let mut found = follower.finish();
        let mut report = LogReport::default();
        (report.first_line, report.last_line) = (self.record.first_line, self.record.last_line);
        (report.results, report.matched) = (self.record.results().count(), found.matched);
        report.notes = notes::about_log(self.record, &found, &trace);
        if let Some(remark) = notes::about_ending(self.record, &trace) {
            found.remarks.push(remark);
        }
        let starts_late = found.before.is_some() || self.record.is_cut_at_start();
        let Found {
            transcript,
            mut play_hosts,
            remarks,
            earlier_pass,
            rivals,
            hosts,
            other_hosts,
            ..
        } = found;
        report.remarks = remarks.finish();
        if starts_late && report.conflicts() > 0 {
            report.notes.push(notes::LATE_START.to_owned());
        }
        while play_hosts.len() > 1 && play_hosts.last() == play_hosts.get(play_hosts.len() - 2) {
            play_hosts.pop();
        }
        let mut scenario = scenario.clone();
        scenario.seen = transcript.seen;
        scenario.stand_ins = if trace.stand_in { play_hosts } else { Vec::new() };
        let hosts = (hosts.len(), !other_hosts.is_empty());
        Ok(Pass { reading: Reading { scenario, trace, report }, earlier_pass, rivals, hosts })
    }
}
