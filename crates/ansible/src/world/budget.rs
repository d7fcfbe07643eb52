//! The limit on the work of one run.

use std::cell::Cell;

use flushline_source::Location;

use super::Stop;

/// The work limit of one run, counted in tasks that are loaded or run.
const MAX_WORK: u32 = 500_000;
const MAX_LIGHT_WORK: u32 = MAX_WORK / 5;
/// How many of each smaller operation cost as much as one task.
pub(crate) const TEMPLATE_STEPS_PER_TASK: u32 = 50;
pub(super) const HOSTS_PASSED_PER_TASK: usize = 200;
pub(crate) const HANDLERS_PASSED_PER_TASK: usize = 300;
/// The cost of loading a play, a role or an include, which searches the disk and stays in memory.
pub(crate) const TASKS_PER_LOAD: u32 = 20;

#[derive(Default)]
pub(crate) struct Budget {
    spent: Cell<u32>,
    /// Ends the run as soon as it is heavy.
    pub(crate) stops_if_heavy: bool,
}

impl Budget {
    /// Charges for work that is worth this many tasks. The next `spend` enforces the limit.
    pub(crate) fn charge(&self, tasks: u32) {
        self.spent.update(|spent| spent.saturating_add(tasks).min(MAX_WORK));
    }

    /// Charges for one task, loaded or run.
    pub(super) fn spend(&self, at: &Location) -> Result<(), Stop> {
        if self.stops_if_heavy && self.is_heavy() {
            self.charge(MAX_WORK);
        }
        if self.is_used_up() {
            return Err(Stop::Exhausted(at.note(format!(
                "the run takes more work than {MAX_WORK} tasks, so the simulation stops here"
            ))));
        }
        self.charge(1);
        Ok(())
    }

    pub(crate) fn spent(&self) -> u32 {
        self.spent.get()
    }

    pub(crate) fn is_used_up(&self) -> bool {
        self.spent() == MAX_WORK
    }

    /// Whether two such runs at once could take too much memory.
    pub(crate) fn is_heavy(&self) -> bool {
        self.spent() > MAX_LIGHT_WORK
    }
}
