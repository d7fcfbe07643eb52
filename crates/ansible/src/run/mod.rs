//! Runs a playbook: plays, batches, and the hosts that step through them together.

mod batch;
mod cursor;
mod explain;
mod failure;
mod flush;
mod hosts;
mod include;
mod inspect;
mod ledger;
mod member_values;
mod meta;
mod needs;
mod notify;
mod oracle;
mod pace;
mod recorder;
mod step;
mod unnotified;

use crate::inventory::LOCALHOST;
use crate::vars::Variables;
use flushline_trace::{EngineRule, Reason, Warning};
use std::cell::RefCell;

use flushline_guard::Guard;
use flushline_source::Location;
use flushline_state::{Deployed, Deployment, Start};
use flushline_trace::oracle::StepOracle;
use flushline_trace::{
    Error, EventId, Gap, GapKind, Outcome, RunCost, RunExtent, RunMode, Scenario, SymbolicTrace,
    Trace,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::{ClassTracker, Partition, Series};
use crate::compile::{self, Play};
use crate::explore::AllowedHosts;
use crate::inventory::{HostId, Inventory};
use crate::project::Project;
use crate::release::{Release, Switch};
use crate::task::source_of;
use crate::vars::{assume_givens, extra_vars};
use crate::world::{MismatchPolicy, Stop, VersionMismatch, World};
use batch::Batch;
use recorder::Recorder;

/// After this many rounds of splitting classes, a run simulates each host separately.
const MAX_ROUNDS: usize = 32;

/// The state of a run between its batches.
struct RunState<'a> {
    world: World<'a>,
    recorder: Recorder,
    failed: FxHashSet<HostId>,
    unreachable: FxHashSet<HostId>,
    /// `--start-at-task`, until a task has matched it.
    start_at: Option<&'a str>,
    used_assumptions: FxHashSet<usize>,
    /// How often each host has come to each line. Only kept if the scenario has assumptions.
    visits: FxHashMap<(HostId, Location), u32>,
    oracle: Option<&'a mut dyn StepOracle>,
    /// How often each host has come to a task of each name. Only kept for a step oracle.
    turns: FxHashMap<(HostId, String), u32>,
    unnotified: unnotified::Candidates,
}

/// What to run, and how far.
#[derive(Clone, Copy)]
pub(crate) struct RunRequest<'a> {
    pub(crate) playbook: &'a str,
    pub(crate) scenario: &'a Scenario,
    /// Set if the rules will read the run.
    pub(crate) mode: Option<RunMode>,
    pub(crate) extent: RunExtent,
    /// The host classes that earlier runs have found.
    pub(crate) partition: &'a RefCell<Partition>,
    /// Set if the hosts have a state.
    pub(crate) start: Option<Start<'a>>,
}

/// A run, with the state that it leaves if the request has a `start`.
pub(crate) struct Finished {
    pub(crate) run: SymbolicTrace,
    pub(crate) deployment: Option<Deployment>,
}

impl Finished {
    pub(crate) fn deployed(self, start: Start<'_>) -> Deployed {
        self.deployment.unwrap_or_else(|| Deployment::new(start)).finish(self.run)
    }
}

/// The run, and the first sign that the project is written for another release.
pub(crate) fn run(
    project: &Project<'_>,
    RunRequest { playbook, scenario, mode, extent, partition: earlier, start }: RunRequest<'_>,
    release: Release,
    mismatch_policy: MismatchPolicy,
    mut oracle: Option<&mut (dyn StepOracle + '_)>,
) -> Result<(Finished, Option<VersionMismatch>), Error> {
    let release = project.options.toggled_behaviour.map_or(release, |name| release.toggling(name));
    let (inventory, gaps) = Inventory::load(project, release, scenario)?;
    let ignored = ignored_inventory(project, release, scenario);
    let merges_hosts =
        oracle.is_none() && start.is_none() && (mode.is_some() || project.options.takes_crowds);
    let mut partition =
        if merges_hosts { Partition::of(&inventory, scenario) } else { Partition::default() };
    partition.refine_by(&earlier.borrow());
    let mut rounds = 1..MAX_ROUNDS;
    loop {
        let classes = partition.classes();
        let inventory = inventory.clone().with_classes(classes.clone());
        let mut world = World::new(project, scenario, release, inventory, mismatch_policy, mode);
        start.into_iter().for_each(|start| world.start_from(start));
        world.classes = ClassTracker::new(partition);
        world.exploration.solver.allowed_hosts = ignored.clone().map(AllowedHosts::of);
        world.budget.stops_if_heavy = extent.only_if_light;
        for gap in gaps.iter().cloned() {
            match gap.kind {
                GapKind::SkippedFile => world.gaps.add(gap),
                _ => world.gaps.missing_variables(gap),
            }
        }
        let (finished, mismatch, learnt) = round(world, playbook, extent, oracle.as_deref_mut())?;
        if classes.iter().all(|class| learnt.keeps_together(class)) {
            if !classes.is_empty() && !finished.run.is_exhausted {
                earlier.replace(learnt);
            }
            return Ok((finished, mismatch));
        }
        partition = rounds.next().map(|_| learnt).unwrap_or_default();
    }
}

/// The inventory that the scenario ignores, if witnesses must still respect it.
fn ignored_inventory(
    project: &Project<'_>,
    release: Release,
    scenario: &Scenario,
) -> Option<Inventory> {
    if !scenario.no_inventory || !project.options.keeps_to_inventory {
        return None;
    }
    let mut with_inventory = scenario.clone();
    with_inventory.no_inventory = false;
    let (inventory, gaps) = Inventory::load(project, release, &with_inventory).ok()?;
    // A source that was not read may have any host.
    (gaps.is_empty() && !inventory.is_stand_in).then_some(inventory)
}

type Round = (Finished, Option<VersionMismatch>, Partition);

fn round(
    mut world: World<'_>,
    playbook: &str,
    extent: RunExtent,
    mut oracle: Option<&mut (dyn StepOracle + '_)>,
) -> Result<Round, Error> {
    let World { scenario, release, mode, .. } = world;
    world.extra_vars = extra_vars(&world)?;
    world.require_stored_facts()?;
    assume_givens(&world)?;
    if let Some(oracle) = &mut oracle {
        oracle.begin();
        world.premises = Some(Default::default());
    }
    let requested = scenario.ansible_version.is_some();
    let engine = flushline_trace::Release {
        name: "ansible-core".into(),
        version: release.to_string(),
        requested,
        because: None,
    };
    let mut run = RunState {
        world,
        recorder: Recorder::new(Trace::new(engine, playbook.into()), mode),
        failed: FxHashSet::default(),
        unreachable: FxHashSet::default(),
        start_at: scenario.start_at_task.as_deref(),
        used_assumptions: FxHashSet::default(),
        visits: FxHashMap::default(),
        oracle: oracle.map(|it| it as &mut dyn StepOracle),
        turns: FxHashMap::default(),
        unnotified: Default::default(),
    };
    run.recorder.reserve(run.world.project.usual_events.get());
    let stop = run.playbook(playbook, extent).err();
    Ok(run.finish(stop))
}

impl RunState<'_> {
    fn playbook(&mut self, file: &str, extent: RunExtent) -> Result<(), Stop> {
        let plays = compile::load(&mut self.world, file)?;
        let limit = hosts::limit(&self.world).map_err(|why| Location::new(file, 1).note(why))?;
        let is_local = |play: &Play| {
            play.stage.play.option("hosts").is_some_and(|it| it.0.as_text() == Some(LOCALHOST[0]))
        };
        if self.world.inventory.is_stand_in
            && self.world.scenario.stand_ins.is_empty()
            && plays.iter().all(is_local)
        {
            self.world.inventory.name_stand_in(LOCALHOST[0]);
        }
        for (index, play) in plays.iter().enumerate().take(extent.plays) {
            self.recorder.plays.push(EventId(self.recorder.steps.len()));
            if index < extent.skipped_plays || (play.is_explored && self.world.explores()) {
                self.world.gaps.lacks_variables.set(true);
                continue;
            }
            if !self.play(play, &limit)? {
                if let Some(next) = plays.get(index + 1) {
                    self.recorder.trace.explain(&next.stage.play.at, &EngineRule::RunStopped);
                }
                break;
            }
        }
        let variables = Variables::new(&self.world);
        let unmatched =
            self.world.inventory.unmatched_terms(&limit, &variables.evaluator(Guard::ALWAYS));
        unmatched.into_iter().for_each(|it| self.recorder.trace.warn(Warning::UnusedLimit(it)));
        Ok(())
    }

    /// Returns whether the run goes on to the next play.
    fn play(&mut self, play: &Play, limit: &[String]) -> Result<bool, Stop> {
        self.world.folder = play.folder.clone();
        self.world.charge_for_hosts();
        self.note_needs_of_pattern(play);
        let play_hosts =
            hosts::PlayHosts::of(&self.world, play, limit, self.oracle.as_deref_mut())?;
        self.world.inventory_view = play_hosts.inventory_view(&self.world);
        // Ansible reads the files of each host, whether or not a task needs a variable from them.
        play_hosts.everyone.iter().for_each(|host| drop(self.world.own_variables(*host)));
        // This round will be discarded, but later plays may find more splits for the next one.
        let Some(series) = self.world.start_series(&play_hosts.batches) else { return Ok(true) };
        if play_hosts.batches.is_empty() {
            self.world.exploration.has_play_without_hosts.set(!self.world.inventory.is_stand_in);
            self.recorder.play(&play_hosts.name, &play.stage.play.at, Some(Reason::NoHosts));
            if self.world.explores() && !play.stage.tasks.is_empty() {
                self.world.gaps.add(gap_without_hosts(play));
            }
        }
        let mut barriers = Vec::new();
        let goes_on = self.batches(play, &play_hosts, &series, &mut barriers);
        self.world.finish_series(&play_hosts.batches, &barriers);
        if goes_on.is_ok() && self.world.budget.is_used_up() {
            self.world.spend(&play.stage.play.at)?;
        }
        goes_on
    }

    /// Runs the first batch of each series. Adds to `barriers` each batch whose place among the
    /// others matters. Returns whether the run goes on to the next play.
    fn batches(
        &mut self,
        play: &Play,
        play_hosts: &hosts::PlayHosts,
        all: &[Series],
        barriers: &mut Vec<usize>,
    ) -> Result<bool, Stop> {
        let at = &play.stage.play.at;
        let mut goes_on = true;
        let mut unended = Guard::ALWAYS;
        for series in all {
            // The batch stays a barrier if it ends the play or the run.
            barriers.push(series[0]);
            self.world.spend(at)?;
            self.recorder.play(&play_hosts.name, at, play_hosts.describe(series));
            self.world.gaps.lacks_handlers.set(play.lacks_handlers);
            let (lost, state) = (self.lost(), self.lasting_state());
            let ending = Batch::new(self, play, play_hosts, series, unended).run()?;
            let is_unique = self.world.was_batch_unique();
            unended = self.world.logic.without(unended, ending.play_ended);
            if unended.is_never() {
                self.explain_stop(at, play_hosts, series[0]);
                break;
            }
            goes_on &= !ending.is_broken;
            let size = play_hosts.batches[series[0]].len() * series.len();
            // Equal, not at least: a host can be counted as both failed and unreachable.
            if self.lost() == lost + size {
                self.explain_stop(at, play_hosts, series[0]);
                return Ok(false);
            }
            if is_unique || self.lost() != lost || !ending.play_ended.is_never() {
                barriers.extend(series);
            } else if self.lasting_state() == state {
                barriers.pop();
            }
        }
        Ok(goes_on)
    }

    /// The state that one batch can change for all later batches, and that changes only once.
    fn lasting_state(&self) -> ([bool; 2], bool, bool) {
        let gaps = &self.world.gaps;
        (gaps.unread_variables(), gaps.lacks_plugins.get(), self.start_at.is_some())
    }

    fn lost(&self) -> usize {
        let lost = self.failed.iter().chain(&self.unreachable);
        lost.map(|host| self.world.inventory.class(*host).map_or(1, |class| class.len())).sum()
    }

    fn finish(self, stop: Option<Stop>) -> Round {
        if let Some(deployment) = &self.world.deployment {
            let lost = self.failed.union(&self.unreachable);
            deployment.borrow_mut().failed =
                lost.map(|it| self.world.inventory.name(*it)).collect();
        }
        let Self { world, mut recorder, start_at, used_assumptions, unnotified, .. } = self;
        let (trace, events) = (&mut recorder.trace, recorder.steps.len());
        let is_heavy = world.budget.is_heavy();
        world.project.usual_events.update(|most| if is_heavy { most } else { most.max(events) });
        let limit = if let Some(Stop::Exhausted(note)) = &stop { Some(note.clone()) } else { None };
        let is_exhausted = limit.is_some();
        world.project.effort.replace(RunCost { work: world.budget.spent(), limit });
        match stop {
            Some(Stop::Aborted(note)) => {
                (trace.outcome, trace.error) = (Outcome::Aborted, Some(note))
            }
            Some(Stop::Exhausted(note)) => world.gaps.missing_tasks(Gap::new(GapKind::Limit, note)),
            None => {
                let assumptions = world.scenario.assumptions.iter().enumerate();
                let unused = assumptions.filter(|it| !used_assumptions.contains(&it.0));
                let unused = unused.map(|(_, it)| Warning::UnusedAssumption(it.clone()));
                let no_start = start_at.map(|name| Warning::NoTaskToStartAt(name.to_string()));
                let unused_givens = Warning::about_givens(&world.scenario.givens, &world.logic);
                unused
                    .chain(no_start)
                    .chain(unused_givens)
                    .chain(world.unused_tags())
                    .chain(world.unused_stored_facts())
                    .for_each(|it| trace.warn(it));
            }
        }
        trace.generated = world.project.generated.as_ref().map(|generated| generated.1.clone());
        trace.unnotified = unnotified.finish(trace);
        trace.stand_in = world.inventory.is_stand_in;
        trace.crowds = world.inventory.crowds_among(&trace.hosts);
        trace.files = world.project.files_read();
        trace.settings = world.project.config.outside.clone();
        world.mark_decrypted_values();
        trace.secrets = world.memo.origins.secrets();
        trace.gaps.splice(..0, world.gaps.all.take());
        trace.missing_roles = world.gaps.missing_roles.take();
        trace.leftovers.clone_from(&world.scenario.leftovers);
        let left_stale = recorder.follow_units(&world.logic);
        recorder.list_conditions(&world.logic);
        let Recorder { trace, steps, plays, listings, .. } = recorder;
        let partition = world.learnt_partition(&trace);
        let exploration = world.exploration;
        let is_suspect =
            exploration.has_broken_template.get() && world.release.has(Switch::NativeTypes);
        let fallback = Release::all().rfind(|it| is_suspect && !it.has(Switch::NativeTypes));
        let symbolic = SymbolicTrace {
            fallback_release: fallback.map(|release| release.to_string()),
            trace,
            aborts_if_unmatched: world.project.config.error_on_missing_handler,
            logic: world.logic,
            steps,
            plays,
            listings,
            left_stale,
            extra_scenarios: exploration.extra_scenarios(world.scenario),
            solver: Box::new(exploration.solver),
            is_exhausted,
            is_heavy,
            lacks_steps: world.gaps.lacks_steps.get(),
            states: Default::default(),
            reads: exploration.reads.into_inner(),
            tasks: exploration.tasks.into_inner().into_iter().collect(),
        };
        let deployment = world.deployment.map(RefCell::into_inner);
        (
            Finished { run: symbolic.linked(), deployment },
            world.versions.first_mismatch.into_inner(),
            partition,
        )
    }
}

/// The gap for a play without hosts. Only `check` reports it, because a trace shows the play.
fn gap_without_hosts(play: &Play) -> Gap {
    let syntax = &play.stage.play;
    let pattern = syntax.option("hosts").map(|it| source_of(it.0)).unwrap_or_default();
    let why = format!("no host matches '{pattern}', so the play's tasks are not checked");
    Gap::new(GapKind::NoHosts, syntax.at.note(why)).named(pattern).hiding_tasks()
}
