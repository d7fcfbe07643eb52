//! Compares what a first run left undone with what a second run does.

use std::collections::{BTreeMap, BTreeSet};

use flushline_trace::units::{DoubtKind, Leftover, Remedy, ServiceVerdict};
use flushline_trace::{
    Debt, DebtKind, DebtState, Event, EventKind, Fate, FateKind, Location, Status, Trace,
};
use flushline_view::count;

/// A debt on one host, before the second run.
struct MissedRestart<'a> {
    kind: DebtKind,
    name: &'a str,
    /// The handler's location. It is `None` for a unit, and for a name that matches no handler.
    at: Option<&'a Location>,
    since: &'a Event,
    is_certain: bool,
}

pub(super) fn of(first: &Trace, second: &Trace) -> Vec<Debt> {
    let mut by_host = BTreeMap::<&str, Vec<&Event>>::new();
    for event in &second.events {
        by_host.entry(host_of(event)).or_default().push(event);
    }
    let mut debts: Vec<Debt> = Vec::new();
    let mut owed = unrun_handlers(first);
    owed.extend(stale_units(first));
    for owed in &owed {
        let host = host_of(owed.since);
        let events = by_host.get(host).map_or(&[][..], Vec::as_slice);
        let (state, text) = match owed.kind {
            DebtKind::Handler => settle_handler(owed, events, second),
            DebtKind::Service => settle_unit(owed, events, second),
        };
        let (name, since) = (owed.name.to_owned(), owed.since.at.clone());
        let debt = Debt { kind: owed.kind, name, hosts: Vec::new(), state, text, since };
        let is_alike =
            |it: &Debt| (&it.name, &it.text, &it.since) == (&debt.name, &debt.text, &debt.since);
        let index = debts.iter().position(is_alike).unwrap_or(debts.len());
        debts.extend((index == debts.len()).then_some(debt));
        debts[index].hosts.push(host.to_owned());
    }
    debts.sort_by_key(|debt| (debt.state, debt.kind));
    debts
}

/// The stale units and missed handlers that the second run starts with.
pub(super) fn leftovers(first: &Trace) -> Vec<Leftover> {
    let stale = first.stale.iter().zip(stale_units(first));
    let stale = stale.map(|(it, owed)| (&*it.host, owed.name, Some(it.needs), !owed.is_certain));
    let handlers = unrun_handlers(first);
    let handlers = handlers.iter().map(|it| (host_of(it.since), it.name, None, !it.is_certain));
    let doubts = first.services.doubts.iter().filter_map(|doubt| {
        let step = || Some(&first.events.get(doubt.event?.0)?.name);
        let is_unit = doubt.name.is_some() && doubt.kind != DoubtKind::HandlerNotRun;
        let name = doubt.name.as_ref().or_else(step)?;
        Some((doubt.host.as_deref()?, &**name, is_unit.then_some(Remedy::Restart), true))
    });
    let mut surest = BTreeMap::new();
    for (host, name, needs, is_undecided) in stale.chain(handlers).chain(doubts) {
        surest.entry((name, needs.is_some(), host)).or_insert((needs, is_undecided));
    }
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for ((name, _, host), state) in surest {
        groups.entry((name, state)).or_default().push(host.to_owned());
    }
    let leftover = |((name, (needs, is_undecided)), hosts): ((&str, _), _)| Leftover {
        name: name.to_owned(),
        hosts,
        needs,
        is_undecided,
    };
    groups.into_iter().map(leftover).collect()
}

pub(super) fn verdict(debts: &[Debt], services: ServiceVerdict) -> String {
    let tally = |state| {
        let of_kind = |(kind, noun, predicate)| {
            let matching = debts.iter().filter(|it| it.state == state && it.kind == kind);
            let names: BTreeSet<_> = matching.map(|it| &it.name).collect();
            (!names.is_empty()).then(|| format!("{} {predicate}", count(names.len(), noun)))
        };
        let kinds =
            [(DebtKind::Service, "service", "stale"), (DebtKind::Handler, "handler", "unrun")];
        kinds.into_iter().filter_map(of_kind).collect::<Vec<_>>().join(" and ")
    };
    match debts.iter().map(|debt| debt.state).max() {
        None | Some(DebtState::Paid) if services == ServiceVerdict::Stale => {
            "The second run leaves a service stale itself.".into()
        }
        None | Some(DebtState::Paid) if !services.is_all_clear() => {
            "It is not known whether any service is stale after the second run.".into()
        }
        None => "The first run left nothing undone.".into(),
        Some(DebtState::Paid) => "The second run does everything that the first run missed.".into(),
        Some(DebtState::Undecided) => {
            format!("Running it again may still leave {}.", tally(DebtState::Undecided))
        }
        Some(DebtState::Remains) => {
            format!("Running it again still leaves {}.", tally(DebtState::Remains))
        }
    }
}

fn host_of(event: &Event) -> &str {
    event.host.as_deref().unwrap_or_default()
}

fn has_run(fate: &Fate) -> bool {
    matches!(fate.fate, FateKind::Ran | FateKind::RanElsewhere)
}

fn handler_at<'a>(fate: &Fate, trace: &'a Trace) -> Option<&'a Location> {
    trace.handlers.get(fate.handler?.0).map(|handler| &handler.at)
}

/// The notified handlers that did not run, not even after a later notification.
fn unrun_handlers(trace: &Trace) -> Vec<MissedRestart<'_>> {
    let mut owed = BTreeMap::<(&str, &str, Option<&Location>), MissedRestart<'_>>::new();
    for event in trace.events.iter().filter(|event| event.kind == EventKind::Notify) {
        for fate in &event.fates {
            let handler = fate.handler.and_then(|id| trace.handlers.get(id.0));
            let (name, at) =
                (handler.map_or(&*event.name, |it| &*it.name), handler_at(fate, trace));
            let key = (host_of(event), name, at);
            let is_certain =
                event.guard.is_none() && fate.guard.is_none() && fate.fate != FateKind::Pending;
            let result = fate.event.and_then(|id| trace.events.get(id.0));
            // A skip by the handler's own condition is usually intended.
            let is_meant = fate.fate == FateKind::Skipped
                && result
                    .and_then(|it| it.skipped_by.as_ref())
                    .is_none_or(|it| it.inherited_from.is_none());
            if has_run(fate) && is_certain {
                owed.remove(&key);
            } else if !has_run(fate)
                && !is_meant
                && owed.get(&key).is_none_or(|it| is_certain && !it.is_certain)
            {
                let since = event.source.and_then(|id| trace.events.get(id.0)).unwrap_or(event);
                owed.insert(
                    key,
                    MissedRestart { kind: DebtKind::Handler, name, at, since, is_certain },
                );
            }
        }
    }
    let mut owed: Vec<MissedRestart<'_>> = owed.into_values().collect();
    owed.sort_by_key(|it| it.since.step);
    owed
}

fn stale_units(trace: &Trace) -> impl Iterator<Item = MissedRestart<'_>> {
    trace.stale.iter().map(|stale| {
        let since = &trace.events[stale.since.0];
        let is_made =
            stale.from_earlier_run || (since.guard.is_none() && since.changed_if.is_none());
        let is_certain = stale.guard.is_none() && is_made;
        MissedRestart { kind: DebtKind::Service, name: &stale.unit, at: None, since, is_certain }
    })
}

fn settle_handler(
    owed: &MissedRestart<'_>,
    events: &[&Event],
    second: &Trace,
) -> (DebtState, String) {
    let fates = events.iter().flat_map(|event| event.fates.iter().map(move |fate| (*event, fate)));
    let is_its = |(event, fate): &(&Event, &Fate)| match owed.at {
        Some(at) => handler_at(fate, second) == Some(at),
        None => *event.name == *owed.name,
    };
    let fates: Vec<_> = fates.filter(is_its).collect();
    let runs = fates
        .iter()
        .filter(|it| has_run(it.1))
        .map(|(event, fate)| fate.guard.as_ref().or(event.guard.as_ref()));
    let why = match (runs.min_by_key(Option::is_some), fates.last().map(|it| it.1.fate)) {
        (Some(None), _) => return (DebtState::Paid, "runs this time.".into()),
        (Some(Some(guard)), _) => {
            return (DebtState::Undecided, format!("runs this time only if `{guard}`."));
        }
        (_, Some(FateKind::Skipped)) => "it is notified and skipped again".into(),
        (_, Some(FateKind::Failed)) => "it fails again".into(),
        (_, Some(FateKind::Unmatched)) => "no handler has that name".into(),
        (_, Some(FateKind::Pending)) => {
            return (
                DebtState::Undecided,
                "is still pending when the simulation stops at a limit.".into(),
            );
        }
        (_, Some(_)) => "it is notified and lost again".into(),
        (_, None) => format!("{}, so nothing notifies it", this_time(owed.since, events)),
    };
    match owed.is_certain {
        true => (DebtState::Remains, format!("has still not run: {why}.")),
        false => {
            (DebtState::Undecided, format!("has still not run if the first run missed it: {why}."))
        }
    }
}

/// What the task that made the change does in the second run.
fn this_time(since: &Event, events: &[&Event]) -> String {
    let again = events.iter().rfind(|it| it.at == since.at && it.kind == since.kind);
    let what = match again.and_then(|it| it.status) {
        Some(Status::Ok) => "is ok this time",
        Some(Status::Skipped) => "is skipped this time",
        None => "does not run this time",
        Some(_) => "does not change this time",
    };
    format!("'{}' {what}", since.name)
}

/// The second run starts with the unit stale, so its trace shows whether that changes.
fn settle_unit(owed: &MissedRestart<'_>, events: &[&Event], second: &Trace) -> (DebtState, String) {
    let is_owed = |host: &str, unit: &str| host == host_of(owed.since) && unit == owed.name;
    let stale = second.stale.iter().find(|it| is_owed(&it.host, &it.unit));
    let is_in_doubt = second.services.doubts.iter().any(|it| {
        let place = it.host.as_ref().zip(it.name.as_ref());
        it.kind == DoubtKind::Limit || place.is_some_and(|(host, unit)| is_owed(host, unit))
    });
    let renews = |event: &&&Event| {
        event.effects.iter().any(|it| {
            it.effect.renews() && it.target.as_deref().is_none_or(|unit| unit == owed.name)
        })
    };
    let lacks = format!("it runs without the change of '{}'", owed.since.name);
    match (stale.map(|it| it.guard.as_ref()), is_in_doubt) {
        (Some(None), _) => (DebtState::Remains, format!("is still stale: {lacks}.")),
        (Some(Some(guard)), _) => {
            (DebtState::Undecided, format!("is still stale if `{guard}`: {lacks}."))
        }
        (None, true) => (DebtState::Undecided, format!("may still be stale: {lacks}.")),
        (None, false) => {
            let by = events.iter().rfind(renews).map(|it| format!(" by '{}'", it.name));
            (DebtState::Paid, format!("is brought up to date{}.", by.unwrap_or_default()))
        }
    }
}
