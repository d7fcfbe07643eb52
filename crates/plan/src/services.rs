//! Which services restart, on which hosts and how many at once, and which are left stale.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_state::Action;
use flushline_trace::plan::{ServiceAction, ServiceChange};
use flushline_trace::units::{Doubt, DoubtKind, StaleUnit, UnitState};
use flushline_trace::{EffectKind, EventId, Note};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::causes::Causes;

/// One unit on one host.
type Place<'a> = (&'a Arc<str>, &'a Arc<str>);

/// What happens to one unit on one host.
struct HostChange<'a> {
    host: &'a Arc<str>,
    when: Guard,
    /// The calls that do it.
    actions: Vec<&'a Action>,
    /// The step to explain, and for a stale unit what the trace says about it.
    event: EventId,
    stale: Option<&'a StaleUnit>,
    /// A change of the edit that the unit loads, although that change does not trigger this step.
    loads: Option<EventId>,
    every_run: bool,
}

pub(crate) fn changes(causes: &Causes<'_>) -> Vec<ServiceChange> {
    let mut groups = IndexMap::<_, Vec<HostChange<'_>>>::new();
    for (unit, action, change) in stale_units(causes).chain(unit_actions(causes)) {
        let key = (change.every_run, action, unit, causes.describe(change.when));
        groups.entry(key).or_default().push(change);
    }
    let service =
        |((every_run, action, unit, guard), hosts): (_, Vec<HostChange<'_>>)| ServiceChange {
            unit: Arc::clone(unit),
            action,
            hosts: hosts.iter().map(|it| it.host.clone()).collect(),
            has_unknown_serial: hosts
                .iter()
                .flat_map(|it| &it.actions)
                .any(|it| it.has_unknown_serial),
            at_once: if action == ServiceAction::Stale {
                hosts.len()
            } else {
                at_once(&hosts, causes)
            },
            guard,
            every_run,
            because: because(&hosts[0], unit, causes),
            event: hosts[0].event,
        };
    let mut services = groups.into_iter().map(service).collect_vec();
    services.sort_by_key(|it| {
        (it.every_run, it.action != ServiceAction::Stale, it.guard.is_some(), it.event)
    });
    services
}

fn because(change: &HostChange<'_>, unit: &str, causes: &Causes<'_>) -> Vec<Note> {
    if let Some(stale) = change.stale {
        return causes.stale_chain(stale, change.event);
    }
    let is_its = |action: &&Action| {
        action.event == change.event && action.units.iter().any(|it| &*it.unit == unit)
    };
    let own = causes.chain(change.event, change.actions.iter().copied().find(is_its));
    change.loads.into_iter().flat_map(|it| causes.chain(it, None)).chain(own).collect()
}

fn unit_actions<'a>(
    causes: &Causes<'a>,
) -> impl Iterator<Item = (&'a Arc<str>, ServiceAction, HostChange<'a>)> {
    let logic = causes.logic;
    let mut found = IndexMap::<(Place<'a>, ServiceAction), Vec<(&Action, Guard)>>::new();
    for action in &causes.runs.new.actions {
        for unit in action.units.iter().filter(|it| !logic.decide(it.when).is_never()) {
            let kind = match unit.kind {
                EffectKind::Starts => ServiceAction::Start,
                EffectKind::Stops => ServiceAction::Stop,
                EffectKind::Reloads => ServiceAction::Reload,
                _ => ServiceAction::Restart,
            };
            found.entry(((&action.host, &unit.unit), kind)).or_default().push((action, unit.when));
        }
    }
    let edited = edited_units(causes);
    found.into_iter().map(move |(((host, unit), kind), calls)| {
        let caused = calls.iter().filter(|it| causes.is_caused(it.0.event));
        let caused = caused.min_by_key(|it| !it.1.is_always()).map(|it| it.0.event);
        let renews = matches!(kind, ServiceAction::Restart | ServiceAction::Reload);
        let is_earlier = |change: &EventId| calls.iter().any(|it| *change < it.0.event);
        let loads = edited
            .get(&(host, unit))
            .copied()
            .filter(|it| caused.is_none() && renews && is_earlier(it));
        let surest = calls.iter().min_by_key(|it| !it.1.is_always()).unwrap_or(&calls[0]);
        let change = HostChange {
            host,
            when: logic.any(calls.iter().map(|it| it.1)),
            actions: calls.iter().map(|it| it.0).collect(),
            event: caused.unwrap_or(surest.0.event),
            stale: None,
            loads,
            every_run: caused.is_none() && loads.is_none(),
        };
        (unit, kind, change)
    })
}

/// For each unit, the first change of the edit that it has to load.
fn edited_units<'a>(causes: &Causes<'a>) -> FxHashMap<Place<'a>, EventId> {
    let mut edited = FxHashMap::default();
    for id in causes.caused_events() {
        let units = causes.event(id).units.iter().filter(|it| it.state == UnitState::Stale);
        for (unit, action) in units.cartesian_product(causes.actions(id)) {
            edited.entry((&action.host, &unit.unit)).or_insert(id);
        }
    }
    edited
}

fn stale_units<'a>(
    causes: &Causes<'a>,
) -> impl Iterator<Item = (&'a Arc<str>, ServiceAction, HostChange<'a>)> {
    let logic = causes.logic;
    let pending = causes.runs.new.run.left_stale.iter().flat_map(|change| {
        let event = causes.event(change.since);
        event.host.iter().chain(&event.delegates).map(move |host| ((host, &change.unit), change))
    });
    let pending = pending.into_group_map();
    let repeat = &causes.runs.repeat.run.trace;
    let too_complex = repeat.services.doubts.iter().filter(|it| it.kind == DoubtKind::TooComplex);
    let repeated: IndexSet<Place<'a>> = (repeat.stale.iter().map(|it| (&it.host, &it.unit)))
        .chain(too_complex.filter_map(|it| it.host.as_ref().zip(it.name.as_ref())))
        .collect();
    causes.trace.stale.iter().map(move |stale| {
        let place = (&stale.host, &stale.unit);
        let all = pending.get(&place).map_or(&[][..], Vec::as_slice);
        let caused = all.iter().filter(|it| causes.is_caused(it.since)).copied().collect_vec();
        let changes = if caused.is_empty() { all } else { &caused };
        let surest = changes.iter().min_by_key(|it| !logic.decide(it.when).is_always());
        let change = HostChange {
            host: &stale.host,
            when: if changes.is_empty() {
                Guard::ALWAYS
            } else {
                logic.any(changes.iter().map(|it| it.when))
            },
            actions: Vec::new(),
            event: surest.map_or(stale.since, |it| it.since),
            stale: Some(stale),
            loads: None,
            every_run: caused.is_empty() && repeated.contains(&place),
        };
        (&stale.unit, ServiceAction::Stale, change)
    })
}

/// Hosts take a step together, but one host works through the delegates of its loop in turn.
fn at_once(hosts: &[HostChange<'_>], causes: &Causes<'_>) -> usize {
    // Minions do not wait for each other.
    if causes.trace.engine_kind() == flushline_trace::EngineKind::Salt {
        return hosts.len();
    }
    let by_step =
        hosts.iter().flat_map(|it| &it.actions).into_group_map_by(|it| causes.event(it.event).step);
    let together = by_step.values().map(|actions| {
        let workers = actions.iter().map(|it| it.event).unique().count();
        let targets = actions.iter().map(|it| &it.host).unique().count();
        actions.iter().filter_map(|it| it.most_at_once).fold(workers.min(targets), usize::min)
    });
    together.max().unwrap_or(1)
}

/// The doubts that the edit adds. A trace names each doubt once, at its first step, so a doubt that
/// the old revision has too counts if the edit changes a file in the same role.
pub(crate) fn doubts(causes: &Causes<'_>) -> Vec<Doubt> {
    let repeated = &causes.runs.repeat.run.trace.services.doubts;
    let repeated: IndexSet<_> = repeated.iter().map(|it| (it.kind, &it.host, &it.name)).collect();
    let writes = |id: &EventId| causes.event(*id).effects.iter().any(|it| it.effect.is_on_file());
    let edited_roles: IndexSet<_> = causes
        .caused_events()
        .filter(writes)
        .map(|id| causes.event(id))
        .map(|it| (&it.host, &it.role))
        .collect();
    let is_own = |doubt: &&Doubt| {
        let in_edited_role = |id| {
            doubt.name.is_some() && edited_roles.contains(&(&doubt.host, &causes.event(id).role))
        };
        // Whether a condition grows too large depends on the order of the work, and not on the edit.
        (doubt.kind != DoubtKind::TooComplex
            && !repeated.contains(&(doubt.kind, &doubt.host, &doubt.name)))
            || doubt.event.is_some_and(|id| causes.is_caused(id) || in_edited_role(id))
    };
    let is_possible = |doubt: &&Doubt| {
        let units = doubt.event.iter().flat_map(|id| causes.actions(*id)).flat_map(|it| &it.units);
        let mut unknown = units.filter(|it| it.unit.contains("{{")).peekable();
        doubt.kind != DoubtKind::UnknownUnit
            || unknown.peek().is_none()
            || unknown.any(|it| !causes.logic.decide(it.when).is_never())
    };
    causes
        .trace
        .services
        .doubts
        .iter()
        .filter(|it| it.host.is_some())
        .filter(is_possible)
        .filter(is_own)
        .cloned()
        .collect()
}
