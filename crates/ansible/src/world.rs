//! What outlives a play: the inventory, each host's facts, and what we know that we lack.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Dialect, Memo};
use flushline_source::{Location, Note};
use flushline_trace::{Gap, GapKind, MissingRole, RunMode, Scenario};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::classes::ClassTracker;
use crate::explore::{AllowedHosts, ExplorationState, FACTS};
use crate::inventory::{HostId, Inventory};
use crate::project::{LoadError, Project};
use crate::release::{Release, Switch};
use crate::syntax::Vars;
use crate::vars::{Facts, InventoryView};

/// The work of one run, in tasks loaded or results worked out.
const MAX_WORK: u32 = 500_000;
const MAX_LIGHT_WORK: u32 = MAX_WORK / 5;
/// What else costs as much as one task.
pub(crate) const TEMPLATE_STEPS_PER_TASK: u32 = 50;
const HOSTS_PASSED_PER_TASK: usize = 200;
pub(crate) const HANDLERS_PASSED_PER_TASK: usize = 300;
/// Loading a play, a role or an include searches the disk and is kept in memory, so it counts as many tasks.
pub(crate) const TASKS_PER_LOAD: u32 = 20;

pub(crate) struct World<'a> {
    pub(crate) project: &'a Project<'a>,
    pub(crate) scenario: &'a Scenario,
    pub(crate) release: Release,
    /// Set if the rules will read the run.
    pub(crate) mode: Option<RunMode>,
    pub(crate) exploration: ExplorationState,
    pub(crate) logic: Logic,
    pub(crate) memo: Memo,
    pub(crate) inventory: Inventory,
    pub(crate) inventory_view: InventoryView,
    pub(crate) classes: ClassTracker,
    pub(crate) extra_vars: Vars,
    /// A class has one entry, under its representative.
    pub(crate) facts: FxHashMap<HostId, Facts>,
    /// The folder of the playbook whose play is being loaded or run.
    pub(crate) folder: Rc<str>,
    pub(crate) mismatch_policy: MismatchPolicy,
    pub(crate) mismatch: RefCell<Option<VersionMismatch>>,
    pub(crate) gaps: RefCell<IndexSet<Gap>>,
    pub(crate) missing_roles: RefCell<Vec<MissingRole>>,
    /// Something that we could not read may have set any variable.
    pub(crate) lacks_variables: Cell<bool>,
    /// Something that we could not read may have brought any handler to the play at hand.
    pub(crate) lacks_handlers: Cell<bool>,
    /// Something that we could not read may have brought any filter or test.
    pub(crate) lacks_plugins: Cell<bool>,
    /// The playbook and role folders seen so far, each of which may hold plugins.
    pub(crate) plugin_homes: RefCell<IndexSet<Rc<str>>>,
    /// Only in a run that learns about each host on its own.
    pub(crate) premises: Option<RefCell<HostPremises>>,
    pub(crate) stops_if_heavy: bool,
    work_left: Cell<u32>,
}

/// The premises that are not in force, by host. Those under no host hold for all.
#[derive(Default)]
pub(crate) struct HostPremises {
    in_force: Option<HostId>,
    shelved: FxHashMap<Option<HostId>, Guard>,
}

/// What to do when the project turns out to be written for another release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MismatchPolicy {
    /// What Ansible does: the user asked for this release.
    Enforce,
    /// End the run, so that an older release can be tried.
    Stop,
    LookPast,
}

/// A sign that the project is written for another release.
pub(crate) struct VersionMismatch {
    pub(crate) note: Note,
    /// The switch that causes it, if one does.
    pub(crate) switch: Option<Switch>,
    pub(crate) at_load: bool,
}

impl VersionMismatch {
    pub(crate) fn holds_for_both(&self, one: Release, other: Release) -> bool {
        self.switch.is_some_and(|switch| one.has(switch) == other.has(switch))
    }
}

/// Why a run ends early.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Ansible aborts here.
    Aborted(Note),
    /// We give up here, and Ansible would not.
    Exhausted(Note),
}

impl Stop {
    pub(crate) fn into_note(self) -> Note {
        let (Self::Aborted(note) | Self::Exhausted(note)) = self;
        note
    }
}

impl From<Note> for Stop {
    fn from(note: Note) -> Self {
        Self::Aborted(note)
    }
}

impl<'a> World<'a> {
    pub(crate) fn new(
        project: &'a Project<'a>,
        scenario: &'a Scenario,
        release: Release,
        inventory: Inventory,
        mismatch_policy: MismatchPolicy,
        mode: Option<RunMode>,
    ) -> Self {
        let mut exploration = ExplorationState::default();
        exploration.solver.writes_givens = mode == Some(RunMode::Replay);
        exploration.wants_every_step = project.options.wants_every_step;
        exploration.lacks_steps.set(project.generated.is_some());
        exploration.solver.has_inventory = !inventory.is_stand_in;
        Self {
            mode,
            exploration,
            project,
            scenario,
            release,
            logic: Logic::with_theory(FACTS),
            memo: Memo::default(),
            inventory,
            inventory_view: InventoryView::default(),
            classes: ClassTracker::default(),
            extra_vars: Vars::default(),
            facts: FxHashMap::default(),
            folder: "".into(),
            mismatch_policy,
            mismatch: RefCell::default(),
            gaps: RefCell::default(),
            missing_roles: RefCell::default(),
            lacks_variables: Cell::new(false),
            lacks_handlers: Cell::new(false),
            lacks_plugins: Cell::new(project.generated.is_some()),
            plugin_homes: RefCell::default(),
            premises: None,
            stops_if_heavy: false,
            work_left: Cell::new(MAX_WORK),
        }
    }

    pub(crate) fn has(&self, switch: Switch) -> bool {
        self.release.has(switch)
    }

    /// Puts a host's premises in force. An unknown means "on the host at hand", so hosts can differ.
    pub(crate) fn attend(&self, host: Option<HostId>) {
        let Some(premises) = &self.premises else { return };
        let HostPremises { in_force, shelved } = &mut *premises.borrow_mut();
        shelved.insert(std::mem::replace(in_force, host), self.logic.premises());
        if let Some(own) = shelved.get(&host).or(shelved.get(&None)) {
            self.logic.replace_premises(*own);
        }
    }

    /// A number for one state of something that holds variables. No other state has it.
    pub(crate) fn new_edition(&self) -> u64 {
        self.memo.tick()
    }

    pub(crate) fn explores(&self) -> bool {
        self.mode == Some(RunMode::Explore)
    }

    pub(crate) fn allowed_hosts(&self) -> Option<&AllowedHosts> {
        self.exploration.solver.allowed_hosts.as_ref()
    }

    pub(crate) fn dialect(&self) -> Dialect {
        crate::plugins::dialect(self.release, self.project.config.jinja2_native)
    }

    pub(crate) fn gap(&self, gap: Gap) {
        self.gaps.borrow_mut().insert(gap);
    }

    pub(crate) fn missing_variables(&self, gap: Gap) {
        self.lacks_variables.set(true);
        self.gap(gap);
    }

    pub(crate) fn missing_role(&self, role: MissingRole) {
        let files = self.project.files;
        let obstacle = role.folder.iter().find(|it| files.is_file(it)).map(|it| files.read(it));
        let why = obstacle.and_then(Result::err).map(|it| format!(": {it}")).unwrap_or_default();
        let note = role.at.note(format!("role {} was not found{why}", role.name));
        self.missing_tasks(Gap::new(GapKind::MissingRole, note).named(&*role.name));
        let mut known = self.missing_roles.borrow_mut();
        if !known.iter().any(|it| it.name == role.name && it.folder == role.folder) {
            known.push(role);
        }
    }

    /// Records that tasks or a role are missing, with all that they might have set and brought.
    pub(crate) fn missing_tasks(&self, gap: Gap) {
        self.exploration.lacks_steps.set(true);
        self.lacks_handlers.set(true);
        self.lacks_plugins.set(true);
        self.missing_variables(gap.hiding_tasks());
    }

    /// A file of variables. One that we cannot read is a gap, and empty.
    pub(crate) fn vars_file(&self, file: &str) -> Result<Rc<Vars>, Note> {
        match self.project.vars(file) {
            Ok(vars) => Ok(vars),
            Err(LoadError::Refused(note)) => Err(note),
            Err(LoadError::Gap(gap)) => {
                self.missing_variables(gap);
                Ok(Rc::default())
            }
        }
    }

    pub(crate) fn object(&self, mismatch: VersionMismatch) {
        self.mismatch.borrow_mut().get_or_insert(mismatch);
    }

    /// Charges for work that is worth this many tasks. The next task finds out if it was too much.
    pub(crate) fn charge(&self, tasks: u32) {
        self.work_left.set(self.work_left.get().saturating_sub(tasks));
    }

    /// Charges for one pass over the inventory.
    pub(crate) fn charge_for_hosts(&self) {
        self.charge((self.inventory.size() / HOSTS_PASSED_PER_TASK) as u32);
    }

    pub(crate) fn work_done(&self) -> u32 {
        MAX_WORK - self.work_left.get()
    }

    pub(crate) fn is_out_of_work(&self) -> bool {
        self.work_left.get() == 0
    }

    pub(crate) fn is_heavy(&self) -> bool {
        self.work_done() > MAX_LIGHT_WORK
    }

    /// Charges for one task, loaded or run.
    pub(crate) fn spend(&self, at: &Location) -> Result<(), Stop> {
        if let (MismatchPolicy::Stop, Some(mismatch)) =
            (self.mismatch_policy, &*self.mismatch.borrow())
        {
            return Err(Stop::Aborted(mismatch.note.clone()));
        }
        if self.stops_if_heavy && self.is_heavy() {
            self.work_left.set(0);
        }
        let exhausted = || {
            Stop::Exhausted(at.note(format!(
                "the run takes more work than {MAX_WORK} tasks would, and is not followed past here"
            )))
        };
        self.work_left.set(self.work_left.get().checked_sub(1).ok_or_else(exhausted)?);
        Ok(())
    }
}
