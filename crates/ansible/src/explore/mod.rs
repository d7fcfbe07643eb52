//! Data that a run collects for the rules: the unknowns that a scenario can set, and further
//! scenarios to try.

mod allowed;
mod overrides;
mod platforms;
mod ranges;
mod solver;
mod theory;
mod varied;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use flushline_jinja::Value;
use flushline_source::Location;
use flushline_trace::{Assumption, Reads, Scenario, TaskOutcome};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub(crate) use allowed::AllowedHosts;
pub(crate) use overrides::{has_flags, with_open_flags};
pub(crate) use solver::{MADE_UP, OverrideTable};
pub(crate) use theory::FACTS;

use crate::compile::{Block, Node};
use crate::syntax::{Action, Setting, Task};

#[derive(Default)]
pub(crate) struct ExplorationState {
    /// A cache of each default: its written value, and its value with overridable unknowns.
    opened: RefCell<FxHashMap<Rc<str>, (Value, Value)>>,
    pub(crate) solver: OverrideTable,
    pub(crate) reads: RefCell<Reads>,
    pub(crate) tasks: RefCell<IndexSet<Location>>,
    /// For each rescue that notifies, a task whose failure triggers it.
    rescued: RefCell<IndexSet<Location>>,
    /// The same for rescues that do not notify. They come last, as scenarios are limited.
    quietly_rescued: RefCell<IndexSet<Location>>,
    /// The play variables that switch off a task with an unknown handler, each with the value that
    /// switches it on.
    pub(crate) switches: RefCell<IndexSet<(Rc<str>, bool)>>,
    /// Whether tags have excluded a task that may notify, or any task if `wants_every_step` is set.
    has_unselected: Cell<bool>,
    pub(crate) wants_every_step: bool,
    pub(crate) has_play_without_hosts: Cell<bool>,
    pub(crate) has_broken_template: Cell<bool>,
}

impl ExplorationState {
    pub(crate) fn note_block(&self, block: &Block) {
        let rescue = tasks_in(&block.rescue);
        let notifies = rescue.iter().any(|task| may_notify(task));
        if notifies || (self.wants_every_step && !rescue.is_empty()) {
            let modules =
                tasks_in(&block.body).into_iter().filter(|it| it.action == Action::Module);
            let surest =
                modules.min_by_key(|task| task.keywords.when.len() + task.failed_when.len());
            let list = if notifies { &self.rescued } else { &self.quietly_rescued };
            list.borrow_mut().extend(surest.map(|task| task.at.clone()));
        }
    }

    pub(crate) fn note_unselected(&self, task: &Task) {
        if self.wants_every_step || may_notify(task) {
            self.has_unselected.set(true);
        }
    }

    /// Further scenarios to check. They keep any inventory, limit or tags that the user chose.
    pub(crate) fn extra_scenarios(&self, scenario: &Scenario) -> Vec<Scenario> {
        let vary = |change: &dyn Fn(&mut Scenario)| {
            let mut extra_scenario = scenario.clone();
            change(&mut extra_scenario);
            extra_scenario
        };
        let mut extra_scenarios = Vec::new();
        let picks_hosts = !scenario.inventories.is_empty() || scenario.limit.is_some();
        if self.has_play_without_hosts.get() && !picks_hosts {
            extra_scenarios.push(vary(&|it| it.no_inventory = true));
        }
        if self.has_unselected.get() && scenario.tags.is_empty() && scenario.skip_tags.is_empty() {
            extra_scenarios.push(vary(&|it| it.tags.push("all,never".into())));
        }
        for (name, value) in self.switches.borrow().iter() {
            let setting = solver::extra_var(name, &(*value).into());
            extra_scenarios.push(vary(&|it| it.extra_vars.extend(setting.clone())));
        }
        for at in self.rescued.borrow().union(&self.quietly_rescued.borrow()) {
            let failure = Assumption::at(at, TaskOutcome::Failed);
            extra_scenarios.push(vary(&|it| it.assumptions.push(failure.clone())));
        }
        extra_scenarios
    }
}

fn may_notify(task: &Task) -> bool {
    task.keywords.get(Setting::Notify).is_some()
        || matches!(task.action, Action::IncludeTasks | Action::IncludeRole | Action::BareInclude)
}

fn tasks_in(nodes: &[Node]) -> Vec<&Task> {
    let inside = nodes.iter().map(|node| match node {
        Node::Task(task) => vec![&*task.syntax],
        Node::Block(block) => tasks_in(&block.body),
        _ => Vec::new(),
    });
    inside.flatten().collect()
}
