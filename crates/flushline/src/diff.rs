//! The argument and result types of [`diff`](crate::diff()).

use std::sync::Arc;

use flushline_view::Timeline;
use flushline_view::compare::compare;
pub use flushline_view::compare::{
    Change, ChangeKind, Diff, Failure, Flush, HandlerDiff, Landmark, Passed, Reason, Runs, Side,
    Turn, Upgrade, UpgradeCause, UpgradeEffect,
};

use crate::{Error, Files, Scenario, Session, plan};

/// One side of a comparison: the arguments of [`trace`](crate::trace), under a label.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// Where the files are from, worded to follow "in": "revision v1.2".
    pub label: &'a str,
    pub files: &'a dyn Files,
    pub entry: &'a str,
    pub scenario: &'a Scenario,
}

/// Simulates two runs, and says whose fate or order differs between them.
///
/// An aborted run is compared as far as it goes. An [`Error`] means that an entry or a scenario
/// is wrong, and names the side if the labels tell them apart.
///
/// ```
/// use flushline::Scenario;
/// use flushline::diff::{ChangeKind, Run};
///
/// let play = "
///     hosts: all
///     tasks: [{command: deploy, notify: restart}]
///     handlers: [{name: restart, command: restart, when: true}]";
/// let (old, new) = (flushline::unpack(play)?, flushline::unpack(&play.replace("true", "false"))?);
/// let before = Run { label: "old", files: &old, entry: "site.yml", scenario: &Scenario::default() };
/// let diff = flushline::diff(&before, &Run { label: "new", files: &new, ..before })?;
/// assert_eq!(diff.handlers[0].changes[0].kind, ChangeKind::Fate);
/// # Ok::<(), flushline::Error>(())
/// ```
pub fn diff(before: &Run, after: &Run) -> Result<Diff, Error> {
    let simulate_both = |trace: Simulator| {
        let simulate = |run: &Run| match trace(run.files, run.entry, run.scenario) {
            Err(error) if before.label != after.label => {
                Err(Error::new(format!("in {}: {error}", run.label)))
            }
            result => result,
        };
        // A wrong argument fails on both sides, and the error of the current side is more useful.
        Ok::<_, Error>((simulate(after)?, simulate(before)?))
    };
    let (mut new, mut old) = simulate_both(flushline_check::trace_to_compare)?;
    if new.crowds != old.crowds {
        (new, old) = simulate_both(crate::trace)?;
    }
    // The search for an edit deploys to each host, so a large inventory is compared as text.
    let mut scenario = before.scenario.clone();
    let is_large = !old.crowds.is_empty();
    let is_edited = |file: &Arc<str>| before.files.read(file) != after.files.read(file);
    let has_edit = is_large && old.files.iter().chain(&new.files).any(is_edited);
    if is_large {
        (scenario.inventories, scenario.limit, scenario.no_inventory) = (Vec::new(), None, true);
    }
    let crowds = std::mem::take(&mut new.crowds);
    old.crowds.clear();
    let mut diff = compare((before.label, &Timeline::new(old)), (after.label, &Timeline::new(new)));
    diff.name_all_hosts_of(&crowds);
    // Two releases that are compared have the same files.
    if before.label != after.label {
        let [old, new] = [before, after].map(|run| Session::new(run.files));
        diff.files_differ = has_edit || plan::is_reached(&old, &new, before.entry, &scenario);
    }
    Ok(diff)
}

type Simulator = fn(&dyn Files, &str, &Scenario) -> Result<crate::Trace, Error>;
