//! A run as the rules see it: the trace, its guards as formulas, and details of each step.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::{Location, Note};

use crate::states::StateGraphs;
use crate::units::{Reader, ServiceHints, UnitCondition};
use crate::{
    Assumption, EffectKind, EventId, EventKind, FalseCondition, GuardedEffect, HandlerId, Scenario,
    Status, Trace,
};

/// How much a run takes as known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunMode {
    /// As much as [`Engine::run`](crate::Engine::run) does.
    Replay,
    /// Users may override defaults, tasks may or may not change, and validation is ignored.
    Explore,
}

/// How much of a run is needed.
#[derive(Clone, Copy)]
pub struct RunExtent {
    /// The run leaves out this many plays at its start. Any variable may have been set by them.
    pub skipped_plays: usize,
    /// The run ends after this many plays, the skipped ones included.
    pub plays: usize,
    /// The run may stop as soon as it is [heavy](SymbolicTrace::is_heavy).
    pub only_if_light: bool,
}

impl RunExtent {
    pub const WHOLE: Self = Self { skipped_plays: 0, plays: usize::MAX, only_if_light: false };
}

pub struct SymbolicTrace {
    /// The trace, without the text of its guards.
    pub trace: Trace,
    pub logic: Rc<Logic>,
    /// One for each event.
    pub steps: Vec<Step>,
    /// Where each play starts.
    pub plays: Vec<EventId>,
    /// One for each batch of each play.
    pub listings: Vec<PlayHandlers>,
    /// The changes that leave a unit stale at the end of the run.
    pub left_stale: Vec<UnitCondition>,
    pub solver: Box<dyn WitnessSolver>,
    /// Whether a notification that finds no handler ends the run, or is dropped.
    pub aborts_if_unmatched: bool,
    /// Scenarios that reach notifications which this one cannot, such as those in a rescue.
    pub extra_scenarios: Vec<Scenario>,
    /// An older release on which a task that failed here might not.
    pub fallback_release: Option<String>,
    /// Empty unless the engine was asked to record reads.
    pub reads: Reads,
    /// The tasks that were loaded, whether they ran or not. An import is not among them.
    pub tasks: Vec<Location>,
    /// Steps may be missing, because a role or file was not read or a role has no playbook.
    pub lacks_steps: bool,
    /// The run was given up at a limit on its work, which a gap names.
    pub is_exhausted: bool,
    /// It took so much work that two such runs at once could take too much memory.
    pub is_heavy: bool,
    pub states: StateGraphs,
}

impl SymbolicTrace {
    /// Links each host's steps, so that a walk along one costs nothing for the others.
    #[must_use]
    pub fn linked(mut self) -> Self {
        let (mut latest, mut play) = (BTreeMap::new(), 0);
        for (index, event) in self.trace.events.iter().enumerate() {
            play += usize::from(event.kind == EventKind::Play);
            if let Some((previous, its_play)) = latest.insert(&event.host, (index, play)) {
                self.steps[index].previous = Some(EventId(previous));
                self.steps[previous].next = (its_play == play).then_some(EventId(index));
            }
        }
        let mut is_active: Vec<bool> = self.steps.iter().map(|it| !it.is_quiet()).collect();
        for (index, event) in self.trace.events.iter().enumerate() {
            is_active[index] |=
                event.kind != EventKind::Task || event.status == Some(Status::Failed);
            event.source.into_iter().for_each(|sender| is_active[sender.0] = true);
        }
        for index in 0..self.steps.len() {
            let link = |id: EventId| {
                if is_active[id.0] { Some(id) } else { self.steps[id.0].previous_active }
            };
            self.steps[index].previous_active = self.steps[index].previous.and_then(link);
        }
        for index in (0..self.steps.len()).rev() {
            let link =
                |id: EventId| if is_active[id.0] { Some(id) } else { self.steps[id.0].next_active };
            self.steps[index].next_active = self.steps[index].next.and_then(link);
        }
        self
    }

    /// The place of this event's play among the plays of the run.
    pub fn play_of(&self, event: EventId) -> usize {
        self.plays.partition_point(|start| *start <= event).saturating_sub(1)
    }

    /// The number of plays up to and including this event's, or `None` in the last play.
    pub fn plays_through(&self, event: EventId) -> Option<usize> {
        Some(self.plays.partition_point(|start| *start <= event))
            .filter(|it| *it < self.plays.len())
    }
}

/// The variables that were read, each with whether it was set. A name can appear with both.
pub type Reads = BTreeSet<(Arc<str>, bool)>;

/// Finds the scenario flags that decide the unknowns of one run.
pub trait WitnessSolver {
    /// The cheapest patch that makes `guard` hold. An exploration leaves facts to the replay.
    fn steer(&self, guard: Guard, logic: &Logic) -> Option<ScenarioPatch>;

    /// The `--given` conditions that a replay probably needs besides the patch from `steer`.
    fn likely_givens(&self, _guard: Guard, _logic: &Logic) -> Vec<String> {
        Vec::new()
    }

    /// A patch that avoids the run's first unintended failure.
    fn repair(&self) -> Option<ScenarioPatch>;

    /// When `guard` holds on some host that the stand-in may stand for.
    fn on_some_host(&self, guard: Guard, logic: &Logic) -> Guard;

    /// Whether `guard` may depend on the result of a task, and so on the state of the host.
    fn depends_on_results(&self, _guard: Guard, _logic: &Logic) -> bool {
        false
    }

    /// Whether `guard` can hold on some host while the user overrides and sets no variable.
    fn holds_by_default(&self, guard: Guard, logic: &Logic) -> bool {
        self.steer(guard, logic).is_some_and(|patch| !patch.departs())
    }

    /// Whether `guard` holds only if a task has found that some file does not exist.
    fn needs_missing_file(&self, _guard: Guard, _logic: &Logic) -> bool {
        false
    }

    /// Whether `guard` holds only if `service_facts` has found that a service is not running.
    fn needs_stopped_service(&self, _guard: Guard, _logic: &Logic) -> bool {
        false
    }

    /// When `guard` holds on a Linux distribution that the project's conditions name.
    fn on_named_platform(&self, guard: Guard, _logic: &Logic) -> Guard {
        guard
    }

    /// When `guard` holds on a host that the project's inventory allows in one of these plays. It
    /// only differs from `guard` where one host stands in for that inventory.
    fn on_allowed_host(
        &self,
        guard: Guard,
        _plays: &dyn Fn() -> Vec<usize>,
        _logic: &Logic,
    ) -> Guard {
        guard
    }
}

/// Additions to a scenario.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScenarioPatch {
    /// Grows with the distance from the project's defaults.
    pub cost: u32,
    pub extra_vars: Vec<String>,
    pub assumptions: Vec<Assumption>,
    pub givens: Vec<String>,
    pub tags: Vec<String>,
    /// The only remaining unknowns are results of tasks that register the same name. They can have
    /// any values, but a `--given` cannot address one of them alone.
    pub depends_only_on_results: bool,
    /// The settings do not allow the run without this patch.
    pub is_required: bool,
}

impl ScenarioPatch {
    /// Whether it changes a variable, an outcome or the tags, and does not just say which hosts are meant.
    pub fn departs(&self) -> bool {
        !self.extra_vars.is_empty() || !self.assumptions.is_empty() || !self.tags.is_empty()
    }

    pub fn applied_to(&self, scenario: &Scenario) -> Scenario {
        fn add<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
            let new: Vec<T> = more.iter().filter(|it| !list.contains(it)).cloned().collect();
            list.extend(new);
        }
        let mut steered = scenario.clone();
        add(&mut steered.extra_vars, &self.extra_vars);
        steered.assumptions.retain(|old| {
            self.assumptions.iter().all(|new| new == old || new.target != old.target)
        });
        add(&mut steered.assumptions, &self.assumptions);
        add(&mut steered.givens, &self.givens);
        add(&mut steered.tags, &self.tags);
        steered
    }
}

/// What a user's condition asks about.
#[derive(Clone, Copy, Default)]
pub struct ConditionReads {
    /// It reads the host's facts, groups or name.
    pub host: bool,
    /// It reads the host's distribution or its family.
    pub platform: bool,
    pub service_manager: bool,
    /// It tests a result for a change, either way round.
    pub change: bool,
    /// It tests for the lack of one, as `start is not changed` does.
    pub no_change: bool,
}

#[derive(Default)]
pub struct Step {
    /// The same host's event before it.
    pub previous: Option<EventId>,
    /// The same host's next event, if that is in the same play.
    pub next: Option<EventId>,
    /// Like `previous` and `next`, but they pass over the steps that [are quiet](Step::is_quiet).
    pub previous_active: Option<EventId>,
    pub next_active: Option<EventId>,
    /// When the host gets there.
    pub reached: Guard,
    /// When it gets there and is not skipped. For a notification, when that is sent.
    pub happens: Guard,
    /// What the condition in the event's `skipped_by` reads.
    pub skip_reads: ConditionReads,
    /// The guard of each fate of a notification.
    pub fates: Vec<Guard>,
    /// On a notification or its task: an unread file may define the handler. On a loss: the run
    /// ends early.
    pub is_in_doubt: bool,
    /// For an unchanged task: what it would notify, each with the guard for "no such handler".
    pub unsent: Vec<(Arc<str>, Guard)>,
    pub host_effects: Vec<GuardedEffect>,
    /// The changes that it would make if it found anything to do.
    pub effects_if_changed: Vec<GuardedEffect>,
    /// On a notification, or on a task that sends none: the effects that its handlers, and the
    /// handlers that they notify, would have.
    pub handler_effects: Vec<(Location, GuardedEffect)>,
    /// The masked units that its effects act on, and the stale units that it checks.
    pub unit_states: Vec<(EffectKind, UnitCondition)>,
    /// The units that read the files which it changes.
    pub readers: Vec<Reader>,
    pub hints: Option<Box<ServiceHints>>,
    pub task: Option<Box<TaskTraits>>,
    pub handler: Option<Box<HandlerTraits>>,
    /// On a notification: the sender's variables that its handlers read.
    pub sender_variables: Vec<(Rc<str>, Location)>,
    /// On a minion: the step of the orchestration that it is part of.
    pub part_of: Option<EventId>,
    /// It only hands work to other hosts, which have events of their own for it.
    pub is_delegated: bool,
    /// The SLS files that it applies but that could not be followed, each with when it does.
    pub unfollowed: Vec<(Arc<str>, Guard)>,
}

impl Step {
    /// Whether it at most changes files. A task that notifies or fails is not quiet either.
    fn is_quiet(&self) -> bool {
        let is_on_file =
            |it: &GuardedEffect| matches!(it.kind, EffectKind::Writes | EffectKind::Deletes);
        self.host_effects.iter().all(is_on_file)
            && self.handler_effects.is_empty()
            && self
                .hints
                .as_ref()
                .is_none_or(|it| it.gated_restarts.is_empty() && it.unrun.is_empty())
    }

    /// The paths that it writes, or would write.
    pub fn paths(&self) -> impl Iterator<Item = &Arc<str>> {
        let effects = self.host_effects.iter().chain(&self.effects_if_changed);
        effects.filter(|it| it.kind == EffectKind::Writes).filter_map(|it| it.target.as_ref())
    }

    pub fn hints_mut(&mut self) -> &mut ServiceHints {
        self.hints.get_or_insert_default()
    }

    pub fn opaque_call(&self) -> Option<&str> {
        self.hints.as_ref()?.opaque_call.as_deref()
    }

    pub fn new(guard: Guard) -> Self {
        Self { reached: guard, happens: guard, ..Self::default() }
    }
}

/// Identifies one application of a role. It is `None` outside roles.
pub type Application = Option<usize>;

#[derive(Default)]
pub struct TaskTraits {
    pub application: Application,
    pub registers: Option<Rc<str>>,
    /// The variables that its conditions, loop and arguments name.
    pub mentions: Vec<Rc<str>>,
    /// The list of its loop is a template, or has one as an item.
    pub has_computed_loop: bool,
    /// The variables that it sets for the host, besides its result.
    pub sets: Vec<Rc<str>>,
    /// The statement that has its `notify`, and the texts as written.
    pub notify: Option<(Location, Vec<String>)>,
    /// Why it can never notify, if that is certain from how it is written.
    pub inert: Option<Note>,
    /// It is a check: its purpose is to fail, or to retry, when something is wrong.
    pub is_gate: bool,
    /// It reports a change each time that it runs.
    pub always_changes: bool,
    /// Its module applies the change to the running service, as `firewalld` does with `immediate`.
    pub applies_own_change: bool,
    /// The scenario decides whether it changes, because it has no `changed_when`.
    pub heeds_assumptions: bool,
    /// The scenario says how it ends.
    pub is_assumed: bool,
    /// A rescue would catch its failure.
    pub is_rescued: bool,
    /// Something on the host can make it fail, and that is not ignored.
    pub can_fail: bool,
    /// When this validation task would fail the host. Set only with an inventory, with
    /// `wants_every_step` or with `validates_platform`.
    pub refuses: Guard,
    /// It is a validation of the host's distribution, and reads only facts.
    pub validates_platform: bool,
    /// An exploration lets this validation pass, even where it would fail.
    pub is_let_through: bool,
    /// When each condition of the [`AnalysisOptions`](crate::AnalysisOptions) holds.
    pub answers: Vec<Guard>,
    /// The task, block, import or include whose `become` makes it run as root.
    pub privileged_by: Option<Location>,
    /// Its module needs root, and it has no `become`. So the login user is probably root.
    pub needs_root_login: bool,
    /// Its conditions test the result of a task for a change.
    pub tests_for_change: bool,
    /// For a task that manages a service or notifies: the variables of those parts, each with when
    /// nothing sets it.
    pub unset: Vec<(Rc<str>, Guard)>,
    /// The undefined variable that it has failed on.
    pub failed_without: Option<Arc<str>>,
    /// For an `include_vars` whose file depends on the host: each file, with when it is loaded.
    pub variable_files: Vec<(Arc<str>, Guard)>,
    /// Its own and its inherited tags, other than templates.
    pub tags: Vec<Rc<str>>,
    /// The run has `--tags`, and those leave out the tasks without tags.
    pub is_in_partial_run: bool,
    pub has_delegate: bool,
    /// The most hosts that can be at it together. Worked out only for contracts, and `None` if
    /// nothing limits the unknown hosts of a stand-in.
    pub most_at_once: Option<usize>,
    /// The size of its play's batches is unknown, so fewer hosts than that may be at it together.
    pub has_unknown_serial: bool,
    /// Set if it reads [`AnalysisOptions::watched_variable`](crate::AnalysisOptions).
    pub watched_read: Option<VariableRead>,
    /// Worked out only for a handler and for the tasks that it includes.
    pub certain_error: Option<CertainError>,
}

/// A task's use of a variable, directly, in its template or through other variables.
pub struct VariableRead {
    /// The line that gives the variable its value for this task.
    pub set_at: Option<Location>,
}

/// An error in a task's conditions or arguments, which does not depend on any unknown.
#[derive(Hash)]
pub struct CertainError {
    /// When the host gets as far as the error.
    pub when: Guard,
    pub cause: ErrorCause,
}

#[derive(PartialEq, Eq, Hash)]
pub enum ErrorCause {
    /// A variable that the task itself mentions is not defined.
    UndefinedVariable(Rc<str>),
    /// A key is not defined, or a variable that another variable refers to.
    UndefinedPart,
    Other,
}

/// What is known about a handler copy when it is due to run.
pub struct HandlerTraits {
    pub copy: HandlerPreview,
    /// Its inherited conditions, each with the guard under which it is the first false one.
    pub inherited: Vec<(Arc<FalseCondition>, Guard)>,
    /// When all of those hold. It leaves out when the handler is due, so it stays small.
    pub inherited_hold: Guard,
    /// The other copies in the list that have its name.
    pub namesakes: Vec<HandlerPreview>,
    /// The variables that it mentions, each with when nothing sets it.
    pub reads: Vec<(Rc<str>, Guard)>,
    /// It runs on the host without privileges, and does not set `become` itself.
    pub is_unprivileged: bool,
}

/// What a copy would do if it ran now.
pub struct HandlerPreview {
    pub handler: HandlerId,
    /// Its first place in the list.
    pub place: usize,
    pub application: Application,
    pub topics: Vec<Rc<str>>,
    /// When it is in the list, and its conditions hold.
    pub would_run: Guard,
    pub work: ModuleCall,
}

/// A module's call. An argument that cannot be rendered is as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleCall {
    /// The module name, without its collection.
    pub module: String,
    /// Free text is under `cmd`, and a loop's list under `loop`. Aliases and booleans are
    /// normalised.
    pub args: BTreeMap<String, String>,
    pub notifies: Vec<String>,
}

/// The handlers of a play, as they stood when a batch of it ended.
pub struct PlayHandlers {
    pub play: EventId,
    pub handlers: Vec<PlayHandler>,
}

pub struct PlayHandler {
    pub handler: HandlerId,
    pub present: Guard,
    /// The name as written, if it has one.
    pub name: Option<String>,
    pub topics: Vec<Rc<str>>,
    pub registers: Option<Rc<str>>,
    /// It has a `when` of its own, or runs on one host only.
    pub is_conditional: bool,
    pub always_changes: bool,
    /// The call as written, with its templates.
    pub work: ModuleCall,
}
