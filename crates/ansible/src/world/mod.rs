//! The state of a run that outlives a play: the inventory, each host's facts, gaps and the budget.

mod budget;
mod gaps;
mod requirements;
mod versions;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Dialect, Memo, digest};
use flushline_source::{Location, Note};
use flushline_state::{Deployment, Start};
use flushline_trace::{Gap, GapKind, RunMode, Scenario};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub(crate) use budget::{
    Budget, HANDLERS_PASSED_PER_TASK, TASKS_PER_LOAD, TEMPLATE_STEPS_PER_TASK,
};
pub(crate) use gaps::Gaps;
pub(crate) use requirements::Requirements;
pub(crate) use versions::{MismatchPolicy, VersionCheck, VersionMismatch};

use crate::classes::ClassTracker;
use crate::explore::{AllowedHosts, ExplorationState, FACTS};
use crate::inventory::{HostId, Inventory};
use crate::project::Project;
use crate::release::{Release, Switch};
use crate::syntax::Vars;
use crate::vars::{Facts, InventoryView, StoredFacts};

pub(crate) struct World<'a> {
    pub(crate) project: &'a Project<'a>,
    pub(crate) scenario: &'a Scenario,
    pub(crate) release: Release,
    /// Set if the rules will read the run.
    pub(crate) mode: Option<RunMode>,
    pub(crate) exploration: ExplorationState,
    pub(crate) logic: Rc<Logic>,
    pub(crate) memo: Memo,
    /// Set if the hosts have a state, which the run reads and updates.
    pub(crate) deployment: Option<RefCell<Deployment>>,
    /// A digest of the encrypted files that differ from those of the earlier run, or zero.
    pub(crate) edited_vaults: Cell<u64>,
    /// How many of the project's decrypted values are marked as secret in this run.
    pub(crate) marked_vault_values: Cell<usize>,
    pub(crate) stored_facts: StoredFacts,
    /// Set for the expressions of an inventory plugin, which see no playbook's `group_vars`.
    pub(crate) is_building_inventory: bool,
    pub(crate) inventory: Inventory,
    pub(crate) inventory_view: InventoryView,
    pub(crate) classes: ClassTracker,
    pub(crate) extra_vars: Vars,
    /// A class has one entry, under its representative.
    pub(crate) facts: FxHashMap<HostId, Facts>,
    /// The folder of the playbook whose play is being loaded or run.
    pub(crate) folder: Rc<str>,
    /// The playbook and role folders seen so far, each of which may hold plugins.
    pub(crate) plugin_homes: RefCell<IndexSet<Rc<str>>>,
    /// Set only in a run with a step oracle, which learns premises for each host separately.
    pub(crate) premises: Option<RefCell<HostPremises>>,
    /// The tags of the tasks loaded so far. Only kept if the run selects or skips tags.
    pub(crate) loaded_tags: RefCell<IndexSet<String>>,
    pub(crate) versions: VersionCheck,
    pub(crate) gaps: Gaps,
    pub(crate) budget: Budget,
}

/// The saved premises of each host. Those under `None` hold for all hosts.
#[derive(Default)]
pub(crate) struct HostPremises {
    in_force: Option<HostId>,
    shelved: FxHashMap<Option<HostId>, Guard>,
}

/// Why a run ends early.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Ansible aborts here.
    Aborted(Note),
    /// The simulation hits a limit here, but Ansible would continue.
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
        exploration.solver.has_inventory = !inventory.is_stand_in;
        Self {
            mode,
            exploration,
            project,
            scenario,
            release,
            logic: Logic::with_theory(FACTS).into(),
            memo: Memo::default(),
            deployment: None,
            edited_vaults: Cell::new(0),
            marked_vault_values: Cell::new(0),
            stored_facts: StoredFacts::default(),
            is_building_inventory: false,
            inventory,
            inventory_view: InventoryView::default(),
            classes: ClassTracker::default(),
            extra_vars: Vars::default(),
            facts: FxHashMap::default(),
            folder: "".into(),
            versions: VersionCheck::new(mismatch_policy),
            gaps: Gaps::new(project.generated.is_some()),
            plugin_homes: RefCell::default(),
            loaded_tags: RefCell::default(),
            premises: None,
            budget: Budget::default(),
        }
    }

    /// Gives the hosts the state that an earlier run has left, or an empty one.
    pub(crate) fn start_from(&mut self, start: Start<'_>) {
        let deployment = Deployment::new(start);
        self.memo.run = if deployment.is_first() { 1 } else { 2 };
        self.memo.risks = Some(Default::default());
        deployment.share_logic(&mut self.logic);
        self.deployment = Some(deployment.into());
    }

    /// Notes, for a plan, that the current task fails where `when` holds.
    pub(crate) fn may_fail(&self, when: Guard, error: impl FnOnce() -> flushline_jinja::Error) {
        if let Some(risks) = &self.memo.risks {
            risks.add(when, error());
        }
    }

    pub(crate) fn has(&self, switch: Switch) -> bool {
        self.release.has(switch)
    }

    /// Switches to a host's premises. An unknown refers to the current host, so each has its own.
    pub(crate) fn use_premises_of(&self, host: Option<HostId>) {
        let Some(premises) = &self.premises else { return };
        let HostPremises { in_force, shelved } = &mut *premises.borrow_mut();
        shelved.insert(std::mem::replace(in_force, host), self.logic.premises());
        if let Some(own) = shelved.get(&host).or(shelved.get(&None)) {
            self.logic.replace_premises(*own);
        }
    }

    /// A new version number for a holder of variables. It is unique within the run.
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

    /// Reads a vars file. An unreadable or encrypted file gives a gap and no variables.
    pub(crate) fn vars_file(&self, file: &str) -> Result<Rc<Vars>, Note> {
        self.project.vars(file).or_else(|error| {
            match error.unless_refused()? {
                gap if gap.kind == GapKind::EncryptedFile => {
                    self.gaps.lacks_vault.set(true);
                    self.gaps.add(gap);
                }
                gap => self.gaps.missing_variables(gap),
            }
            self.compare_encrypted_file(file);
            Ok(Rc::default())
        })
    }

    /// An edit of an encrypted file may have changed any variable that no other file sets.
    fn compare_encrypted_file(&self, file: &str) {
        let (Some(deployment), Ok(text)) = (&self.deployment, self.project.files.read(file)) else {
            return;
        };
        if deployment.borrow_mut().meets(digest(&text)) {
            self.edited_vaults.update(|it| it | digest(&text));
            let why =
                "this encrypted file is new or edited, so the plan cannot tell what that changes";
            let gap = Gap::new(GapKind::EncryptedFile, Location::new(file, 1).note(why));
            self.gaps.add(gap.hiding_tasks());
        }
    }

    /// Charges for one pass over the inventory.
    pub(crate) fn charge_for_hosts(&self) {
        self.budget.charge((self.inventory.size() / budget::HOSTS_PASSED_PER_TASK) as u32);
    }

    /// Charges for one task, loaded or run.
    pub(crate) fn spend(&self, at: &Location) -> Result<(), Stop> {
        match self.versions.reason_to_stop() {
            Some(note) => Err(Stop::Aborted(note)),
            None => self.budget.spend(at),
        }
    }
}
