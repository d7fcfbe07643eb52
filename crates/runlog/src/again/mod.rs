//! The result of [`again`](crate::again()): a second run, and what it leaves undone.

mod debts;
mod state;

use flushline_check::Session;
pub use flushline_trace::{Debt, DebtKind, DebtState};
use serde::{Deserialize, Serialize};

use flushline_source::Files;
use flushline_trace::{Error, Scenario, Trace};
use state::{FirstRun, SecondRun};

/// A run that follows another on the same hosts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Retry {
    /// The scenario of the second run. It replays on its own, and takes what-ifs.
    pub scenario: Scenario,
    /// The [`trace`](flushline_check::trace) of that scenario. Its `stale`, `services` and `files`
    /// cover both runs.
    pub trace: Trace,
    /// The handlers that the first run left unrun and the services that it left stale, with what
    /// the second does about each. The worst come last.
    pub debts: Vec<Debt>,
    /// One sentence that sums them up.
    pub verdict: String,
}

/// Simulates a second run of `entry`, on hosts in the state that a run under `scenario` left.
///
/// A task that changed now finds nothing to do, unless it changes each time, as a command does that
/// has no `creates`, `removes` or `changed_when`. What was assumed or seen to fail now works.
///
/// ```
/// use flushline::Scenario;
/// use flushline::again::DebtState;
///
/// let files = flushline::unpack(
///     "
///     hosts: web
///     tasks: [{copy: {dest: /etc/app}, notify: restart}, {name: Migrate, command: migrate}]
///     handlers: [{name: restart, command: restart}]",
/// )?;
/// let mut first = Scenario::default();
/// first.assumptions.push("Migrate=failed".parse().map_err(flushline::Error::new)?);
/// let retry = flushline::again(&files, "site.yml", &first)?;
/// assert_eq!((&*retry.debts[0].name, retry.debts[0].state), ("restart", DebtState::Remains));
/// # Ok::<(), flushline::Error>(())
/// ```
pub fn again(files: &dyn Files, entry: &str, scenario: &Scenario) -> Result<Retry, Error> {
    let session = Session::new(files);
    let engine = session.open_ansible(entry, "a second run")?;
    let mut first = FirstRun::new(scenario);
    let first_trace = engine.run_with(scenario, &mut first)?;
    let mut scenario = first.next_scenario();
    scenario.leftovers = debts::leftovers(&first_trace);
    let mut second = SecondRun::new(first);
    let trace = engine.run_with(&scenario, &mut second)?;
    scenario.seen = second.transcript.seen;
    let debts = debts::of(&first_trace, &trace);
    Ok(Retry { verdict: debts::verdict(&debts, trace.services.verdict), scenario, trace, debts })
}
