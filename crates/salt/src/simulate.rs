//! One simulation, from the scenario to the symbolic trace.

use std::cell::RefCell;

use flushline_guard::Guard;
use flushline_source::{Location, path};
use flushline_state::Deployment;
use flushline_trace::flag::Flag;
use flushline_trace::states::StateGraphs;
use flushline_trace::{
    EngineKind, Error, GapKind, Outcome, Release, RunMode, Scenario, SymbolicTrace, Trace, Warning,
};

use crate::compile::{Plan, Request, Wanted};
use crate::inputs::Inputs;
use crate::orchestration::{Fleet, MASTER, note_grains};
use crate::recorder::Recorder;
use crate::run::StateRun;
use crate::solver::Givens;
use crate::store::Minion;
use crate::tree::Sls;
use crate::world::World;

/// The runs of the entry. Only a deployment has several, one for each minion.
pub(crate) struct Runs {
    pub(crate) all: Vec<StateRun>,
    pub(crate) is_orchestration: bool,
    pub(crate) are_stand_ins: bool,
    pub(crate) extra_scenarios: Vec<Scenario>,
}

pub(crate) fn simulate(world: World<'_>, entry: &Sls) -> Result<SymbolicTrace, Error> {
    let inputs = Inputs::read(&world)?;
    let (fleet, host) = (Fleet::open(&world, &inputs)?, host(&world, &inputs));
    let plan = Plan::build(&world, &host, Guard::ALWAYS, &fleet, &request(entry));
    // The sides that minions take are left to the checks of their own files.
    let extra_scenarios = extra_scenarios(&world);
    let is_orchestration = plan.is_orchestration();
    if is_orchestration {
        fleet.complete(&world, &inputs, &plan);
    }
    let start = Location::new(&*entry.file, 1);
    note_grains(&world, &host.grains.whole(), &start);
    let name = if is_orchestration { MASTER } else { &host.id };
    let run =
        StateRun::of(&world, plan, name.into(), Guard::ALWAYS, is_orchestration.then_some(&fleet));
    let run = StateRun { answers: world.answers(&host), ..run };
    let are_stand_ins = is_orchestration && !fleet.has_roster;
    let runs = Runs { all: vec![run], is_orchestration, are_stand_ins, extra_scenarios };
    Ok(conclude(world, inputs, entry, runs)?.0)
}

/// Writes the runs into a trace, and hands back the deployment if the world has one.
pub(crate) fn conclude(
    world: World<'_>,
    inputs: Inputs,
    entry: &Sls,
    Runs { all: runs, is_orchestration, are_stand_ins, extra_scenarios }: Runs,
) -> Result<(SymbolicTrace, Option<Deployment>), Error> {
    let (scenario, start) = (world.scenario, Location::new(&*entry.file, 1));
    let is_partial = runs.iter().any(|run| run.plan.is_partial);
    let version = world.release.version.to_owned();
    let release = Release {
        name: EngineKind::SALT_NAME.into(),
        version,
        requested: scenario.salt_version.is_some(),
        because: None,
    };
    let title = if entry.name == "top" { "highstate" } else { &entry.name };
    let (mut trace, mut steps, graphs) =
        Recorder::write(&world, Trace::new(release, start.file.clone()), &runs, title);
    let refused = runs.iter().find(|run| run.plan.refusal.is_some());
    trace.error = refused.and_then(|run| run.plan.refusal.clone());
    if refused.is_some_and(|run| run.turns.is_empty()) {
        trace.outcome = Outcome::Aborted;
    }
    if let (None, Some(crash)) = (&trace.error, runs.iter().find_map(|run| run.crash.as_ref())) {
        (trace.outcome, trace.error) = (Outcome::Aborted, Some(crash.clone()));
    }
    if world.logic.overflows() > 0 {
        world.missing_values(GapKind::Limit, &start, "some conditions grew too large to follow");
    }
    trace.stand_in = are_stand_ins;
    trace.words = trace.terms().pairs();
    inputs.review(&world)?;
    warnings(&world, &trace, is_orchestration).into_iter().for_each(|it| trace.warn(it));

    let (literal, refuses_faults) =
        (inputs.literal(&world), world.release.requisites_checked_at_load);
    let lenient = crate::Release::ALL.iter().rfind(|it| !it.requisites_checked_at_load);
    let fallback_release =
        lenient.filter(|_| refuses_faults && trace.error.is_some() && !is_partial);
    trace.secrets = world.memo.origins.secrets();
    let World { logic, notes, mode, tree, deployment, .. } = world;
    trace.gaps = notes.gaps.take().into_iter().collect();
    trace.files = notes.files.take().into_iter().collect();
    let describe = |guard| mode.is_none().then(|| logic.describe(guard)).flatten();
    let left_stale = flushline_host::units::follow(&mut trace, &mut steps, &logic, &describe);
    if mode.is_none() {
        trace.list_conditions(&logic);
    }
    let symbolic = SymbolicTrace {
        tasks: runs.iter().flat_map(|run| &run.plan.states).map(|state| state.at.clone()).collect(),
        lacks_steps: is_partial,
        is_exhausted: false,
        is_heavy: false,
        states: StateGraphs {
            graphs,
            grains: notes.grains.take(),
            root: tree.root.as_str().into(),
            refuses_faults,
            literal,
            givens: inputs.subjects,
        },
        trace,
        logic,
        steps,
        plays: Vec::new(),
        listings: Vec::new(),
        left_stale,
        solver: Box::new(Givens),
        aborts_if_unmatched: false,
        extra_scenarios,
        fallback_release: fallback_release.map(|it| it.version.into()),
        reads: Default::default(),
    };
    Ok((symbolic.linked(), deployment.map(RefCell::into_inner)))
}

/// The scenarios that each override one default which a condition reads.
pub(crate) fn overrides(world: World<'_>, entry: &Sls) -> Result<Vec<Scenario>, Error> {
    let inputs = Inputs::read(&world)?;
    let (fleet, host) = (Fleet::open(&world, &inputs)?, host(&world, &inputs));
    world.choices.is_probing.set(true);
    Plan::build(&world, &host, Guard::ALWAYS, &fleet, &request(entry));
    Ok(extra_scenarios(&world))
}

fn host(world: &World<'_>, inputs: &Inputs) -> Minion {
    let mut host = inputs.host();
    inputs.give_pillar(world, &mut host);
    host
}

pub(crate) fn request(entry: &Sls) -> Request {
    match path::file_name(&entry.file) {
        "top.sls" => Request::Top(entry.clone()),
        _ => Request::Files(vec![Wanted::file(entry.clone())]),
    }
}

fn extra_scenarios(world: &World<'_>) -> Vec<Scenario> {
    let offers =
        world.choices.offers.take().into_iter().filter(|_| world.mode == Some(RunMode::Explore));
    let with = |given: String| {
        let mut scenario = world.scenario.clone();
        scenario.givens.push(given);
        scenario
    };
    offers.filter(|given| !world.scenario.givens.contains(given)).map(with).collect()
}

fn warnings(world: &World<'_>, trace: &Trace, is_orchestration: bool) -> Vec<Warning> {
    let (scenario, used) = (world.scenario, world.notes.used_assumptions.borrow());
    let unused = scenario
        .assumptions
        .iter()
        .enumerate()
        .filter(|it| !used.contains(&it.0) && trace.error.is_none());
    let unused = unused.map(|it| Warning::UnusedStateAssumption(it.1.clone()));
    let mut others = scenario.clone();
    Flag::ALL.iter().filter(|flag| flag.is_for_salt()).for_each(|flag| flag.clear(&mut others));
    (others.assumptions, others.givens, others.no_inventory) = Default::default();
    if world.is_deploying() {
        (others.extra_vars, others.stand_ins) = Default::default();
    }
    let foreign = others.arguments().into_iter().filter(|it| it.starts_with('-'));
    let idle_roster = scenario
        .roster
        .as_ref()
        .filter(|_| !is_orchestration && !world.is_deploying() && trace.error.is_none());
    Warning::about_givens(&scenario.givens, &world.logic)
        .into_iter()
        .chain(unused)
        .chain(foreign.map(Warning::FlagOfAnsible))
        .chain(idle_roster.map(|_| Warning::RosterWithoutOrchestration))
        .collect()
}
