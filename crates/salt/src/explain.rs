//! Salt's rules behind what may surprise in a run.

use flushline_source::Location;
use flushline_trace::states::Requisite;
use flushline_trace::{EngineRule, Status};
use indexmap::{IndexMap, IndexSet};

use crate::run::StateRun;

pub(crate) fn rules_behind(run: &StateRun) -> Vec<(&Location, EngineRule)> {
    let StateRun { plan, turns, signals, .. } = run;
    let triggered: IndexSet<usize> = signals.iter().map(|it| it.to).collect();
    let statuses: IndexMap<usize, Status> = turns.iter().map(|it| (it.state, it.status)).collect();
    let rules = plan.links.iter().filter_map(|link| {
        let (holder, other) = (&plan.states[link.holder], &plan.states[link.target]);
        let (state, target) = (holder.id.clone(), other.id.clone());
        let misses_change = link.requisite == Requisite::Require
            && holder.calls() == ("service", "running")
            && other.calls() != ("file", "directory")
            && &*other.module == "file"
            && !triggered.contains(&link.holder);
        let rule = match (statuses.get(&link.holder)?, statuses.get(&link.target)?) {
            (Status::Ok | Status::Changed, Status::Failed) if link.requisite.is_onfail() => {
                EngineRule::OnfailRuns { state, target }
            }
            (Status::Ok, Status::Changed) if misses_change => {
                EngineRule::RequireOnlyOrders { state, target }
            }
            _ => return None,
        };
        Some((&holder.at, rule))
    });
    rules.collect()
}
