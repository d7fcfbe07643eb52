//! The result of [`read_log`]: the scenario of a real run, and how well its log fits the project.

mod follow;
mod interleaved;
mod lines;
mod names;
mod notes;
mod parse;
mod plays;
mod reader;
mod reconciler;
mod record;
mod remarks;
mod sights;
mod track;

use flushline_check::Session;
use flushline_trace::Engine;
pub use flushline_trace::{LogRemark, LogRemarkKind, LogReport};
use serde::{Deserialize, Serialize};

use flushline_source::Files;
use flushline_trace::{Error, Scenario, Trace};
use reader::LogMatcher;

/// If a log holds many runs, at most this many are tried, starting with the last.
const MAX_RUNS: usize = 8;

/// A real run, simulated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// The scenario that was passed in, with what the log adds: results in `seen`, and where they
    /// are needed, hosts, a limit and a release. It replays without the log, and takes what-ifs.
    pub scenario: Scenario,
    /// The [`trace`](flushline_check::trace) of that scenario, but its `files` may list more.
    pub trace: Trace,
    pub report: LogReport,
}

/// Simulates the run in `log`, which is the output of `ansible-playbook`.
///
/// Tasks get their results from the log, which decides the conditions that the project leaves
/// undecided. Whether a handler runs is predicted, and then compared with the log. `scenario` has
/// what the log does not show, such as the inventory and `-e`. Its assumptions are applied
/// afterwards, as what-ifs. An [`Error`] means that the entry or the scenario is wrong, or that the
/// text is not a log of this playbook.
///
/// ```
/// use flushline::{FateKind, Scenario};
///
/// let files = flushline::unpack(
///     "
///     hosts: web
///     tasks: [{name: Configure, copy: {dest: /a}, notify: restart}, {name: Migrate, command: m}]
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
    let session = Session::new(files);
    let engine = session.open_ansible(entry, "reading a log")?;
    let runs = parse::parse(log);
    let mut base = scenario.clone();
    (base.assumptions, base.seen, base.stand_ins) = Default::default();
    let mut best: Option<Reading> = None;
    for record in runs.iter().rev().take(MAX_RUNS) {
        let mut reading = LogMatcher { engine: &engine, record }.read(base.clone())?;
        if reading.report.conflicts() > 0
            && let Some(record) = &interleaved::untangle(record)
        {
            let untangled = LogMatcher { engine: &engine, record }.read(base.clone())?;
            reading = std::cmp::min_by_key(reading, untangled, |it| it.report.conflicts());
        }
        let fits = reading.report.matched * 2 > reading.report.results;
        if fits || best.as_ref().is_none_or(|it| it.report.matched < reading.report.matched) {
            best = Some(reading);
        }
        if fits {
            break;
        }
    }
    let mut reading = best.ok_or_else(|| Error::new(notes::no_run(log)))?;
    if reading.report.matched == 0 && reading.report.results > 0 && reading.trace.error.is_none() {
        return Err(Error::new(notes::not_this_playbook(&reading)));
    }
    reading.report.notes.extend(notes::about_runs(runs.len(), &reading.report));
    if !scenario.assumptions.is_empty() || !scenario.seen.is_empty() {
        reading.scenario.assumptions.clone_from(&scenario.assumptions);
        reading.scenario.seen.extend(scenario.seen.iter().cloned());
        reading.trace = engine.run(&reading.scenario)?;
        reading.report.notes.push(notes::WHAT_IF.to_owned());
        reading.report.remarks.iter_mut().for_each(|remark| remark.step = None);
    }
    Ok(reading)
}
