//! The result of [`again`](crate::again()): a second run, and what it leaves undone.

mod debts;
mod observer;
mod transcript;

use std::rc::Rc;

use flushline_check::Session;
use flushline_state::Start;
pub use flushline_trace::{Debt, DebtKind, DebtState};
use serde::{Deserialize, Serialize};

use flushline_source::Files;
use flushline_trace::{Error, Scenario, Trace};
use observer::Observer;
use transcript::Transcript;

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
/// This is a [plan](crate::plan()) with no edit: a task changes only if the host differs from what
/// it asks for. What was assumed or seen to fail now works.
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
    let mut first = Observer::of_first_run(scenario);
    let deployed = Rc::new(engine.deploy_with(scenario, Start::default(), &mut first)?);
    let first_trace = &deployed.run.trace;
    let mut scenario = first.next_scenario();
    let mut second = first.of_next_run();
    engine.deploy_with(
        &scenario,
        Start { earlier: Some(&deployed), counterpart: None },
        &mut second,
    )?;
    // A scenario has no state, so the second run's results become `--seen` flags.
    scenario.leftovers = debts::leftovers(first_trace);
    let mut transcript = Transcript::new(&first, &second);
    let trace = engine.run_with(&scenario, &mut transcript)?;
    scenario.seen = transcript.results.seen;
    let debts = debts::of(first_trace, &trace);
    Ok(Retry { verdict: debts::verdict(&debts, trace.services.verdict), scenario, trace, debts })
}
