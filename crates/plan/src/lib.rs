//! Says what deploying one revision over another changes, restarts and leaves stale.
//!
//! A plan takes three runs. The old revision runs whole and leaves each host a state. The new
//! revision then runs on that state, and so does the old one again. What only the new one does is
//! caused by the edit.
//!
//! This crate is internal to flushline, which re-exports what is public.

pub mod again;
mod causes;
mod chain;
mod edits;
mod failures;
mod files;
mod inventory;
mod plugins;
mod reach;
mod runs;
mod services;
mod tasks;

use flushline_check::{Config, Session};
use flushline_rules::breaches_of_limits;
use flushline_source::Files;
use flushline_trace::plan::{Changes, Plan};
use flushline_trace::{Error, Scenario};
use serde::{Deserialize, Serialize};

pub use reach::{entries, is_reached};

use causes::Causes;
use runs::Runs;

/// What to plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    pub entry: String,
    /// The scenario of the new run. The old revision has run with its inventory, variables and
    /// given conditions, but without its tags, limit, check mode and assumptions.
    pub scenario: Scenario,
    /// Extra variables for the new run alone, each as `-e` takes it. For Salt, pillar data.
    pub set: Vec<String>,
    /// The entry that the old revision has run, if that is not `entry`.
    pub deployed_with: Option<String>,
    /// If the old revision lacks the entry, plans a first deploy of it instead of failing.
    pub may_be_new: bool,
    /// Shows content in spite of `no_log`, `diff: false` and private keys.
    pub shows_withheld: bool,
}

impl Request {
    pub fn new(entry: &str, scenario: Scenario) -> Self {
        Self { entry: entry.to_owned(), scenario, ..Self::default() }
    }

    fn sets(&self, variable: &str) -> bool {
        self.set.iter().any(|it| it.contains(variable))
    }

    fn leaves_out_tasks(&self) -> bool {
        let Scenario { tags, skip_tags, start_at_task, .. } = &self.scenario;
        !tags.is_empty() || !skip_tags.is_empty() || start_at_task.is_some()
    }
}

/// Simulates a deploy of `new` on hosts that have `old`.
///
/// An [`Error`] means that the request is wrong, or that the old revision does not load. A new
/// revision that the engine would refuse gives an aborted trace.
///
/// ```
/// use flushline::Scenario;
/// use flushline::plan::{Request, ServiceAction};
///
/// let play = "
///     hosts: all
///     tasks: [{copy: {content: 'port 80', dest: /etc/app.conf}, notify: restart}]
///     handlers: [{name: restart, service: {name: app, state: restarted}}]";
/// let (old, new) = (flushline::unpack(play)?, flushline::unpack(&play.replace("80", "81"))?);
/// let plan = flushline::plan(&old, &new, &Request::new("site.yml", Scenario::default()))?;
/// assert_eq!(plan.changes.files[0].after.as_deref(), Some("port 81"));
/// assert_eq!(plan.changes.services[0].action, ServiceAction::Restart);
/// # Ok::<(), flushline::Error>(())
/// ```
pub fn plan(old: &dyn Files, new: &dyn Files, request: &Request) -> Result<Plan, Error> {
    let old = Session::new(old);
    plan_in_sessions(&old, &Session::with_cache(new, old.cache()), request)
}

/// Like [`plan`], for a caller that keeps the parsed files between plans.
pub fn plan_in_sessions(
    old: &Session<'_>,
    new: &Session<'_>,
    request: &Request,
) -> Result<Plan, Error> {
    let settings = Config::load(new.files(), std::slice::from_ref(&request.entry), None);
    let runs = match Runs::simulate(old, new, request) {
        Ok(runs) => runs,
        Err(error) => return reach::left_out(new, request, error),
    };
    runs.assume_old_revision_has_not_failed();
    let causes = Causes::of(&runs, request);
    let mut changes = Changes::default();
    changes.services = services::changes(&causes);
    changes.doubts = services::doubts(&causes);
    changes.files = files::changes(&causes);
    changes.unmanaged = files::unmanaged(&causes);
    changes.tasks = tasks::changes(&causes, &changes.files);
    changes.failures = failures::all(&causes);
    let most_at_once = |step| causes.actions(step).first()?.most_at_once;
    let has_unknown_serial = |step| causes.actions(step).iter().any(|it| it.has_unknown_serial);
    let (contracts, run) = (&settings?.contracts, &runs.new.run);
    changes.breaches =
        breaches_of_limits(contracts, run, new.files(), &most_at_once, &has_unknown_serial);
    changes.is_partial = request.leaves_out_tasks() || request.scenario.limit.is_some();
    changes.caused = causes.caused_events().collect();
    let mut trace = runs.into_trace();
    trace.gaps.extend(plugins::edited(old.files(), new.files(), &trace.files));
    trace.gaps.extend(inventory::unseen_edits(old.files(), new.files(), &trace, &request.set));
    Ok(Plan::new(trace, changes))
}
