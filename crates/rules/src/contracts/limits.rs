//! The clauses `never` and `at-once`, which both a check and a plan are held to.

use flushline_source::Files;
use flushline_trace::plan::{Breach, Excess};
use flushline_trace::{EngineKind, EventId, Status, SymbolicTrace};
use itertools::Itertools;

use super::Contract;
use super::glob::Fit;
use super::matching::{Match, Matcher};

/// The most hosts that the engine lets be at a step together, or `None` for any number.
pub(crate) type MostAtOnce<'a> = &'a dyn Fn(EventId) -> Option<usize>;

/// The first match of each step that is over the limit of `allowed` hosts.
pub(crate) fn excesses<'m>(
    run: &SymbolicTrace,
    matches: &'m [Match],
    allowed: usize,
    most_at_once: MostAtOnce<'_>,
) -> Vec<(&'m Match, Excess)> {
    let trace = &run.trace;
    let event = |it: &Match| &trace.events[it.id.0];
    let headcount = |it: &&Match| {
        let crowd = trace.crowds.iter().find(|crowd| crowd.first() == event(it).host.as_ref());
        crowd.map_or(1, |crowd| crowd.len())
    };
    // Minions do not wait for each other, so all of them may be at one state together.
    let step =
        |it: &Match| if trace.engine_kind() == EngineKind::Salt { 0 } else { event(it).step };
    let possible = matches.iter().filter(|it| !it.when.is_never());
    let together = possible.sorted_by_key(|it| (step(it), &event(it).at)).collect_vec();
    let excess = |hosts: &[&'m Match]| {
        let (present, most) =
            (hosts.iter().map(headcount).sum::<usize>(), most_at_once(hosts[0].id));
        let found =
            if trace.stand_in { most } else { Some(most.map_or(present, |it| it.min(present))) };
        let excess =
            if allowed == 0 { Excess::Forbidden } else { Excess::TooManyHosts { allowed, found } };
        found.is_none_or(|it| it > allowed).then_some((hosts[0], excess))
    };
    together
        .chunk_by(|one, next| (step(one), &event(one).at) == (step(next), &event(next).at))
        .filter_map(excess)
        .collect()
}

/// The steps of a plan's new run that change something, and so break a `never` or an `at-once`.
pub fn breaches_of_limits(
    contracts: &[Contract],
    run: &SymbolicTrace,
    files: &dyn Files,
    most_at_once: &dyn Fn(EventId) -> Option<usize>,
    has_unknown_serial: &dyn Fn(EventId) -> bool,
) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (contract, (allowed, _)) in contracts.iter().filter_map(|it| Some((it, it.limit.as_ref()?)))
    {
        let mut matches = Matcher::new(run, files).find(&contract.step, Fit::Likely);
        matches.retain(|it| run.trace.events[it.id.0].status == Some(Status::Changed));
        for (step, excess) in excesses(run, &matches, *allowed, most_at_once) {
            let event = &run.trace.events[step.id.0];
            // A plan does not evaluate `if`, so that is one more undecided condition.
            let asked = contract.condition.as_ref().map(|it| it.1.clone());
            let has_large_batch = (*allowed > 0 && has_unknown_serial(step.id))
                .then(|| format!("serial > {allowed}").into());
            let conditions =
                [event.guard.clone(), event.changed_if.clone(), asked, has_large_batch]
                    .into_iter()
                    .flatten()
                    .collect_vec();
            breaches.push(Breach {
                name: event.id.clone().unwrap_or_else(|| event.name.clone()),
                at: event.at.clone(),
                why: contract.why.clone(),
                excess,
                guard: match &conditions[..] {
                    [] | [_] => conditions.first().cloned(),
                    several => Some(format!("({})", several.join(") and (")).into()),
                },
                event: step.id,
            });
        }
    }
    breaches.into_iter().unique_by(|it| (it.at.clone(), it.why.clone())).collect()
}
