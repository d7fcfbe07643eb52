//! Finds witnesses for Salt, where `--given` can decide every unknown.

use flushline_guard::{Guard, Logic, Price};
use flushline_jinja::is_expression;
use flushline_trace::{ScenarioPatch, WitnessSolver};

pub(crate) struct Givens;

impl WitnessSolver for Givens {
    fn steer(&self, guard: Guard, logic: &Logic) -> Option<ScenarioPatch> {
        let (cost, turns) =
            logic.cheapest(logic.decide(guard), &|_| Price { usual: None, cost: 1 })?;
        let givens = turns.iter().filter_map(|turn| logic.describe(turn.condition));
        let givens = givens.filter(|it| is_expression(it));
        Some(ScenarioPatch {
            cost,
            givens: givens.map(|it| it.to_string()).collect(),
            ..ScenarioPatch::default()
        })
    }

    fn repair(&self) -> Option<ScenarioPatch> {
        None
    }

    /// Only a step's targets are undecided, and it is assumed to reach some minion.
    fn on_some_host(&self, guard: Guard, _: &Logic) -> Guard {
        (!guard.is_never()).into()
    }
}
