//! The state that all parts of one simulation share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Logic;
use flushline_jinja::Memo;
use flushline_source::Location;
use flushline_state::Deployment;
use flushline_trace::states::GrainValue;
use flushline_trace::{AnalysisOptions, Gap, GapKind, RunMode, Scenario};
use indexmap::{IndexMap, IndexSet};

use crate::choices::Choices;
use crate::deploy::Reads;
use crate::modules::Modules;
use crate::release::Release;
use crate::render::Placeholders;
use crate::target::Target;
use crate::tree::Tree;

/// The work limit, in evaluator steps or equivalent work.
const BUDGET: usize = 30_000_000;

pub(crate) struct World<'a> {
    pub(crate) tree: &'a Tree<'a>,
    pub(crate) pillar_tree: Option<&'a Tree<'a>>,
    pub(crate) scenario: &'a Scenario,
    pub(crate) options: &'a AnalysisOptions,
    pub(crate) mode: Option<RunMode>,
    pub(crate) release: Release,
    pub(crate) logic: Rc<Logic>,
    pub(crate) memo: Memo,
    pub(crate) choices: Choices,
    pub(crate) placeholders: Placeholders,
    pub(crate) modules: Modules,
    pub(crate) notes: Notes,
    pub(crate) spent: Cell<usize>,
    /// The state of the minions, in a run that has one.
    pub(crate) deployment: Option<RefCell<Deployment>>,
    /// What the current rendering of a deployment has read so far.
    pub(crate) reads: RefCell<Reads>,
}

/// What the simulation collects for the trace.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) gaps: RefCell<IndexSet<Gap>>,
    pub(crate) files: RefCell<IndexSet<Arc<str>>>,
    pub(crate) grains: RefCell<Vec<GrainValue>>,
    /// The indexes of the scenario's assumptions that have matched a state.
    pub(crate) used_assumptions: RefCell<IndexSet<usize>>,
    /// The targets in the top files of a deployment by their place and text, each with whether it
    /// may match a minion.
    pub(crate) targets: RefCell<IndexMap<(Location, String), (Target, bool)>>,
}

impl World<'_> {
    pub(crate) fn is_deploying(&self) -> bool {
        self.deployment.is_some()
    }

    /// Records a gap that leaves only values unknown. In a deployment, those may be the edited ones.
    pub(crate) fn missing_values(&self, kind: GapKind, at: &Location, text: impl Into<String>) {
        if self.is_deploying() {
            return self.missing_states(kind, at, text);
        }
        self.notes.gaps.borrow_mut().insert(self.gap(kind, at, &text.into()));
    }

    pub(crate) fn missing_states(&self, kind: GapKind, at: &Location, text: impl Into<String>) {
        self.notes.gaps.borrow_mut().insert(self.gap(kind, at, &text.into()).hiding_tasks());
    }

    fn gap(&self, kind: GapKind, at: &Location, text: &str) -> Gap {
        Gap::new(kind, at.note(self.placeholders.reveal(text)))
    }

    pub(crate) fn has_read(&self, file: &str) {
        self.notes.files.borrow_mut().insert(file.into());
        if self.is_deploying() {
            self.reads.borrow_mut().files.insert(file.into());
        }
    }

    pub(crate) fn spend(&self, steps: usize) {
        self.spent.set(self.spent.get().saturating_add(steps));
    }

    /// Whether the budget is used up. The first time that it is, this records a gap.
    pub(crate) fn is_exhausted(&self, at: &Location) -> bool {
        if (BUDGET..usize::MAX).contains(&self.spent.get()) {
            self.spent.set(usize::MAX);
            let why = format!("the run takes over {BUDGET} steps, so no more files are rendered");
            self.missing_states(GapKind::Limit, at, why);
        }
        self.spent.get() >= BUDGET
    }
}
