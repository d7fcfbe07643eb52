//! Chooses the minions of a deployment, and applies the entry on each.

use flushline_guard::Guard;
use flushline_jinja::digest;
use flushline_source::{Location, path};
use flushline_state::{Deployed, Deployment, Start};
use flushline_trace::{Error, GapKind};
use indexmap::IndexSet;

use crate::compile::{Plan, Request};
use crate::inputs::{DEFAULT_ID, Inputs};
use crate::orchestration::Fleet;
use crate::render::Context;
use crate::run::StateRun;
use crate::simulate::{self, Runs};
use crate::store::Minion;
use crate::target::Target;
use crate::tree::{Sls, Tree, is_glob};
use crate::world::World;

const MAX_STAND_INS: usize = 64;
const PILLAR_FOLDERS: [&str; 2] = ["pillar", "pillars"];

pub(crate) fn deploy(
    mut world: World<'_>,
    entry: &Sls,
    start: Start<'_>,
) -> Result<Deployed, Error> {
    // The given conditions are read on the world's own logic. On the shared one they would pin the
    // label of every unknown of the earlier runs.
    let inputs = Inputs::read(&world)?.with_overrides(&world)?;
    let mut deployment = Deployment::new(start);
    deployment.share_logic(&mut world.logic);
    deployment.givens = world.logic.premises();
    let givens = deployment.givens;
    world.memo.run = u32::from(!deployment.is_first());
    world.deployment = Some(deployment.into());
    let fleet = Fleet::open(&world, &inputs)?;
    let is_made_up = !fleet.has_roster && !inputs.names_minion();
    let mut minions = match fleet.has_roster {
        true => fleet.reachable(),
        false if is_made_up => {
            let earlier =
                start.earlier.iter().flat_map(|it| &it.run.trace.hosts).map(|it| it.to_string());
            let own = made_up_ids(&world, &inputs, entry);
            let given = world.scenario.stand_ins.iter().flatten().cloned();
            let ids: IndexSet<String> = earlier.chain(own).chain(given).collect();
            ids.iter().map(|id| stand_in(&inputs, id)).collect()
        }
        false => vec![inputs.host()],
    };
    let (mut runs, request) = (Vec::new(), simulate::request(entry));
    for minion in &mut minions {
        world.spent.set(0);
        if !fleet.has_roster {
            inputs.give_pillar(&world, minion);
        }
        let plan = Plan::build(&world, minion, Guard::ALWAYS, &fleet, &request);
        world.logic.replace_premises(givens);
        if plan.is_orchestration() {
            let why = format!(
                "'{}' is an orchestration, which cannot be planned; plan the top file or the SLS files that it applies, with --roster for the minions",
                entry.file
            );
            return Err(Error::in_argument(&entry.file, why));
        }
        runs.push(StateRun::of(&world, plan, (*minion.id).into(), Guard::ALWAYS, Some(&fleet)));
    }
    note_unreached_targets(&world, is_made_up, entry);
    note_unused_pillar(&world);
    let failed = runs.iter().filter(|run| run.turns.iter().any(|it| it.is_failure));
    let failed = failed.map(|it| it.host.clone()).collect();
    let runs = Runs {
        all: runs,
        is_orchestration: false,
        are_stand_ins: false,
        extra_scenarios: Vec::new(),
    };
    let (run, deployment) = simulate::conclude(world, inputs, entry, runs)?;
    let mut deployment = deployment.unwrap_or_else(|| Deployment::new(start));
    deployment.failed = failed;
    Ok(deployment.finish(run))
}

/// The IDs of the minions that [`deploy`] would make up.
pub(crate) fn stand_ins(mut world: World<'_>, entry: &Sls) -> Result<Vec<String>, Error> {
    let inputs = Inputs::read(&world)?;
    world.deployment = Some(Deployment::new(Start::default()).into());
    let is_made_up = world.scenario.roster.is_none() && !inputs.names_minion();
    Ok(if is_made_up { made_up_ids(&world, &inputs, entry) } else { Vec::new() })
}

/// One minion for each ID and each glob in the top files, and one that only `*` matches. A glob is
/// the ID of its own minion, as it matches itself.
fn made_up_ids(world: &World<'_>, inputs: &Inputs, entry: &Sls) -> Vec<String> {
    let (premises, gaps) = (world.logic.premises(), world.notes.gaps.take());
    let minion = stand_in(inputs, DEFAULT_ID);
    let context = Context::bare(world, &minion);
    if let Request::Top(top) = simulate::request(entry) {
        drop(context.top(&top));
    }
    if let Some((tree, top)) = world.pillar_tree.and_then(|it| Some((it, it.find("top")?))) {
        drop(context.in_tree(tree).top(&top));
    }
    // The minions' own runs repeat these choices.
    world.logic.replace_premises(premises);
    world.choices.made.take();
    world.notes.gaps.replace(gaps);
    let targets = world.notes.targets.take();
    let globs = targets.values().flat_map(|it| Target::plain_globs(&it.0)).filter(|it| *it != "*");
    let globs: IndexSet<&str> = globs.collect();
    // `web*` and `*.prod` are usually meant to meet.
    let pairs =
        globs.iter().filter(|it| it.ends_with('*') && !it.starts_with('*')).flat_map(|start| {
            globs.iter().filter_map(move |end| Some(format!("{start}{}", end.strip_prefix('*')?)))
        });
    let ids = globs.iter().map(|it| (*it).to_owned()).chain(pairs).take(MAX_STAND_INS);
    ids.chain([DEFAULT_ID.to_owned()]).collect()
}

/// Its made-up ID is for targets only. A template that reads it gets an unknown.
fn stand_in(inputs: &Inputs, id: &str) -> Minion {
    let mut minion = Minion { id: id.into(), ..inputs.host() };
    let is_real = id != DEFAULT_ID && !is_glob(id);
    let unknown = minion.grains.stand_in(&["id"]).defined();
    minion.grains.set(&["id"], if is_real { id.into() } else { unknown.into() });
    minion
}

/// The files of a target that no made-up minion matches are not planned at all.
fn note_unreached_targets(world: &World<'_>, is_made_up: bool, entry: &Sls) {
    let targets = world.notes.targets.take();
    let by_id = targets.iter().filter(|(_, (target, is_matched))| !is_matched && target.is_by_id());
    for ((at, _), _) in by_id.filter(|_| is_made_up) {
        let why = format!(
            "no made-up minion matches this target, so the plan of {} leaves it out; name the minions with --roster",
            entry.file
        );
        world.missing_states(GapKind::NoHosts, at, why);
    }
}

/// A pillar that is not given is the same unknown in both runs, which is wrong if it is edited.
fn note_unused_pillar(world: &World<'_>) {
    let Some(deployment) = world.deployment.as_ref().filter(|_| world.pillar_tree.is_none()) else {
        return;
    };
    let Tree { files, root, .. } = world.tree;
    let homes: IndexSet<&str> = ["", root, path::parent(root)].into_iter().collect();
    let folders = homes.into_iter().flat_map(|home| PILLAR_FOLDERS.map(|it| path::join(home, it)));
    for folder in folders.filter(|it| files.is_folder(it)) {
        let names = world.tree.files_below(&folder);
        let is_new = |identity| deployment.borrow_mut().meets(identity);
        let paths = names.iter().map(|name| path::join(&folder, name));
        let edited: Vec<String> =
            paths.filter(|it| is_new(digest((it, files.read(it).ok())))).collect();
        let has_other_files = is_new(digest((&folder, &names)));
        if let Some(place) = edited.first().or(has_other_files.then_some(&folder)) {
            let why = "the pillar is edited here, but the plan does not use it; give its folder with --pillar-root";
            world.missing_states(GapKind::UnknownValue, &Location::new(place.as_str(), 1), why);
        }
    }
}
