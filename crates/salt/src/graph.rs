//! A plan as the rules see it.

use flushline_jinja::Value;
use flushline_trace::EventId;
use flushline_trace::states::{StateGraph, StateNode};

use crate::compile::State;
use crate::effects::{self, Change};
use crate::orchestration::{note_grains, target_of};
use crate::run::{CHECKS, StateRun};
use crate::world::World;

/// `results` has the event of each turn.
pub(crate) fn of(world: &World<'_>, run: &StateRun, results: &[EventId]) -> StateGraph {
    let plan = &run.plan;
    let node = |state: &State| {
        let effects = effects::of(state, false, &world.placeholders);
        for write in effects.writes {
            if let Change::Set(value) | Change::Append(value) = write.change {
                note_grains(world, &Value::map([(write.key.as_str(), value)]), &state.at);
            }
        }
        if let Some((target, arg)) = target_of(state).zip(state.argument("tgt")) {
            target.note_grains_of(world, &state.at, &arg.at);
        }
        StateNode {
            id: state.id.clone(),
            name: state.name.clone(),
            sls: plan.files[state.file].sls.clone(),
            module: state.module.clone(),
            function: state.function.clone(),
            at: state.at.clone(),
            present: state.present,
            can_react: world.can_react(&state.module),
            is_gated: is_gated(state),
            fails_hard: state.flag("failhard") == Some(true),
            host_effects: effects.host_effects,
            reaction: effects::of(state, true, &world.placeholders).host_effects,
            event: None,
        }
    };
    let mut states: Vec<StateNode> = plan.states.iter().map(node).collect();
    for (turn, event) in run.turns.iter().zip(results) {
        states[turn.state].event.get_or_insert(*event);
    }
    let (links, unresolved_targets, cycles) =
        (plan.links.clone(), plan.unresolved_targets.clone(), run.cycles.clone());
    let files = plan.files.iter().map(|file| file.path.clone()).collect();
    StateGraph { states, files, links, unresolved_targets, cycles, is_partial: plan.is_partial }
}

pub(crate) fn is_gated(state: &State) -> bool {
    CHECKS.iter().any(|it| state.arg(it.0).is_some())
}
