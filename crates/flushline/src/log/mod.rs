//! What [`read_log`] answers: the scenario of a real run, and how well its log fits the project.

mod follow;
mod lines;
mod names;
mod notes;
mod parse;
mod plays;
mod record;
mod remarks;
mod track;

use flushline_ansible::{Ansible, Release};
use flushline_source::Cached;
use flushline_trace::Engine;
pub use flushline_trace::{LogRemark, LogRemarkKind, LogReport};
use serde::{Deserialize, Serialize};

use crate::{Error, Files, Scenario, Trace};
use follow::{Follower, Found};
use record::Record;
use track::Hindsight;

/// A log that fits needs one pass. Each further one mends what the last has misplaced.
const MAX_PASSES: usize = 4;
/// Of a log that holds many runs, this many are tried, from the last backwards.
const MAX_RUNS: usize = 8;
/// Other releases are tried only on a run with fewer events.
const MAX_EVENTS_TO_TRY_RELEASES: usize = 3_000;

/// A real run, simulated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// The scenario that was passed in, with what the log adds: results in `seen`, and where they
    /// are needed, hosts, a limit and a release. It replays without the log, and takes what-ifs.
    pub scenario: Scenario,
    /// What [`trace`](crate::trace) gives for that scenario.
    pub trace: Trace,
    pub report: LogReport,
}

/// Simulates the run that `log` tells of, which is the output of `ansible-playbook`.
///
/// Tasks go as they went in the log, and so settle the conditions that the project leaves
/// undecided. Whether a handler runs is predicted, and then held against the log. `scenario` has
/// what the log cannot tell, such as the inventory and `-e`. Its assumptions are applied afterwards,
/// as what-ifs. An [`Error`] means that the entry or the scenario is wrong, or that the text is no
/// log of this playbook.
///
/// ```
/// use flushline::{FateKind, Scenario};
///
/// let files = flushline::unpack(
///     "
///     hosts: web
///     tasks: [{name: Configure, copy: {dest: /etc/app}, notify: restart}, {name: Migrate, command: m}]
///     handlers: [{name: restart, command: restart}]",
/// )?;
/// let log = "PLAY [web] ***\nTASK [Configure] ***\nchanged: [web1]\n\
///     TASK [Migrate] ***\nfatal: [web1]: FAILED! => {}\nPLAY RECAP ***";
/// let reading = flushline::read_log(&files, "site.yml", &Scenario::default(), log)?;
/// let fates: Vec<_> = reading.trace.events.iter().flat_map(|event| &event.fates).collect();
/// assert_eq!((fates[0].fate, reading.report.conflicts()), (FateKind::Lost, 0));
/// # Ok::<(), flushline::Error>(())
/// ```
pub fn read_log(
    files: &dyn Files,
    entry: &str,
    scenario: &Scenario,
    log: &str,
) -> Result<Reading, Error> {
    let files = Cached::new(files);
    let engine = Ansible::open(&files, entry)?;
    let runs = parse::parse(log);
    let mut base = scenario.clone();
    (base.assumptions, base.seen, base.stand_ins) = Default::default();
    let mut best: Option<Reading> = None;
    for record in runs.iter().rev().take(MAX_RUNS) {
        let reading = Reader { engine: &engine, record }.read(base.clone())?;
        let fits = reading.report.matched * 2 > reading.report.results;
        if fits || best.as_ref().is_none_or(|it| it.report.matched < reading.report.matched) {
            best = Some(reading);
        }
        if fits {
            break;
        }
    }
    let mut reading = best.ok_or_else(|| Error::new(notes::NO_LOG))?;
    if reading.report.matched == 0 && reading.report.results > 0 && reading.trace.error.is_none() {
        return Err(Error::new(notes::not_this_playbook(&reading)));
    }
    reading.report.notes.extend(notes::about_runs(runs.len(), &reading.report));
    if !scenario.assumptions.is_empty() || !scenario.seen.is_empty() {
        reading.scenario.assumptions.clone_from(&scenario.assumptions);
        reading.scenario.seen.extend(scenario.seen.iter().cloned());
        reading.trace = engine.run(&reading.scenario)?;
        reading.report.remarks.iter_mut().for_each(|remark| remark.step = None);
    }
    Ok(reading)
}

struct Reader<'a> {
    engine: &'a Ansible<'a>,
    record: &'a Record,
}

/// One simulation that the log has steered.
struct Pass {
    reading: Reading,
    hindsight: Hindsight,
    /// How many of the log's hosts the simulation has, and whether it has others.
    hosts: (usize, bool),
}

impl Reader<'_> {
    fn read(&self, mut scenario: Scenario) -> Result<Reading, Error> {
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
        let mut pass = self.pass(&scenario, &Hindsight::default())?;
        if let (known, true) = pass.hosts
            && !hosts.is_empty()
        {
            match known {
                0 => (scenario.inventories, scenario.no_inventory) = (Vec::new(), true),
                _ => scenario.limit = Some(hosts.join(",")),
            }
            notes.push(if known == 0 { notes::OTHER_INVENTORY } else { notes::LIMITED }.to_owned());
            pass = self.pass(&scenario, &Hindsight::default())?;
        }
        let mut reading = self.mend(&scenario, pass)?;
        if let Some(older) = self.on_a_release_that_fits(&scenario, &reading)? {
            notes.push(notes::about_fit(&reading, &older));
            reading = older;
        }
        reading.report.notes.splice(0..0, notes);
        Ok(reading)
    }

    /// The best of this pass and of those that learn from it.
    fn mend(&self, scenario: &Scenario, first: Pass) -> Result<Reading, Error> {
        let (mut best, mut used, mut hindsight) =
            (first.reading, Hindsight::default(), first.hindsight);
        for _ in 1..MAX_PASSES {
            if best.report.conflicts() == 0 || hindsight == used {
                break;
            }
            let next = self.pass(scenario, &hindsight)?;
            used = std::mem::replace(&mut hindsight, next.hindsight);
            if next.reading.report.conflicts() < best.report.conflicts() {
                best = next.reading;
            }
        }
        Ok(best)
    }

    /// A log seldom names its release. One that explains all of it is likelier than the newest.
    fn on_a_release_that_fits(
        &self,
        scenario: &Scenario,
        newest: &Reading,
    ) -> Result<Option<Reading>, Error> {
        let is_small = newest.trace.events.len() < MAX_EVENTS_TO_TRY_RELEASES;
        if newest.report.conflicts() == 0 || scenario.ansible_version.is_some() || !is_small {
            return Ok(None);
        }
        let releases = Release::all().rev().map(|release| release.to_string());
        for release in releases.filter(|it| *it != newest.trace.engine.version) {
            let scenario = scenario.on_release(&release);
            let reading = self.mend(&scenario, self.pass(&scenario, &Hindsight::default())?)?;
            if reading.report.conflicts() == 0 {
                return Ok(Some(reading));
            }
        }
        Ok(None)
    }

    fn pass(&self, scenario: &Scenario, hindsight: &Hindsight) -> Result<Pass, Error> {
        let mut follower = Follower::new(self.record, hindsight);
        let trace = self.engine.run_with(scenario, &mut follower)?;
        let mut found = follower.finish();
        let mut report = LogReport::default();
        (report.first_line, report.last_line) = (self.record.first_line, self.record.last_line);
        (report.results, report.matched) = (self.record.results().count(), found.matched);
        report.notes = notes::about_log(self.record, &found, &trace);
        if let Some(remark) = notes::about_ending(self.record, &trace) {
            found.remarks.push(remark);
        }
        let Found { transcript, mut casts, remarks, hindsight, hosts, other_hosts, .. } = found;
        report.remarks = remarks.finish();
        while casts.len() > 1 && casts.last() == casts.get(casts.len() - 2) {
            casts.pop();
        }
        let mut scenario = scenario.clone();
        scenario.seen = transcript.seen;
        scenario.stand_ins = if trace.stand_in { casts } else { Vec::new() };
        let hosts = (hosts.len(), !other_hosts.is_empty());
        Ok(Pass { reading: Reading { scenario, trace, report }, hindsight, hosts })
    }
}
