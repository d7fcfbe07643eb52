//! Follows the units of each host through a run, and writes the outcome into the trace.

use super::delegates;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use itertools::Itertools;

use super::host::{Host, Observed};
use super::states::{MAX_CONDITIONS, PendingChange, Uncertainty};
use flushline_trace::units::{
    Doubt, DoubtKind, Evidence, Leftover, StaleUnit, UnitChange, UnitCondition,
};
use flushline_trace::{EventId, EventKind, Gap, GapKind, ReasonKind, Step, Trace};

type Describe<'a> = &'a dyn Fn(Guard) -> Option<Arc<str>>;

/// Fills in the units of each event and step, what is left stale, and the verdict. The trace must
/// have its gaps and its error already. Returns what is left stale, for the rules.
pub fn follow(
    trace: &mut Trace,
    steps: &mut [Step],
    logic: &Logic,
    describe: Describe<'_>,
) -> Vec<UnitCondition> {
    let plays: Vec<usize> =
        (0..steps.len()).filter(|it| trace.events[*it].kind == EventKind::Play).collect();
    let mut hosts = BTreeMap::<Arc<str>, Vec<EventId>>::new();
    for (index, event) in trace.events.iter().enumerate().take(steps.len()) {
        if let Some(host) = &event.host {
            hosts.entry(host.clone()).or_default().push(EventId(index));
        }
    }
    let delegated = delegates::steps_by_delegate(trace, steps);
    for (delegate, ids) in &delegated {
        let own = hosts.entry(delegate.clone()).or_default();
        *own = own.iter().merge(ids).copied().dedup().collect();
    }
    let leftovers = trace.leftovers.clone();
    let mut leftovers_by_host = BTreeMap::<&str, Vec<&Leftover>>::new();
    for leftover in &leftovers {
        for host in &leftover.hosts {
            leftovers_by_host.entry(host).or_default().push(leftover);
        }
    }
    let is_given_up = trace.gaps.iter().any(|it| it.kind == GapKind::Limit && it.hides_tasks);
    // These two kinds hide only tasks that this run would not reach.
    let is_unread = |gap: &Gap| !matches!(gap.kind, GapKind::NoHosts | GapKind::UnknownValue);
    let lacks_tasks = trace.gaps.iter().any(|it| it.hides_tasks && is_unread(it));
    let (mut left, mut doubts, mut overflows) = (Vec::new(), Vec::new(), Vec::new());
    for (name, ids) in &hosts {
        let borrowed = delegated.get(name).map_or(&[][..], Vec::as_slice);
        let swapped = delegates::take_view_of(name, borrowed, trace, steps);
        let mut host = Host::new(trace, steps, ids, logic);
        leftovers_by_host.remove(&**name).iter().flatten().for_each(|it| host.inherit(it, ids[0]));
        let (mut observed, mut play) = (Vec::new(), 0);
        for &id in ids {
            let own_play = plays.partition_point(|start| *start < id.0);
            if std::mem::replace(&mut play, own_play) != own_play {
                host.begin_play();
            }
            observed.push(host.take(id));
        }
        let changes = host.states.open().filter(|it| it.is_stale());
        left.extend(changes.filter_map(|it| it.for_rules(logic)));
        if lacks_tasks {
            host.states.doubt_unnotified();
        }
        let end =
            HostEnd { name, host: &host, ids, observed: &observed, trace, steps, logic, describe };
        // The part of the run that was not simulated may still restart them.
        let stale = if is_given_up { Vec::new() } else { end.stale_units() };
        doubts.extend(end.doubts(&stale));
        overflows.extend(host.states.overflow);
        trace.stale.extend(stale);
        for (id, observed) in ids.iter().zip(observed) {
            if trace.events[id.0].host.as_ref() == Some(name) {
                annotate(*id, observed, trace, steps, logic, describe);
            }
        }
        swapped.restore(steps);
    }
    if let Some(first) = overflows.into_iter().min() {
        let at = trace.events[first.0].at.clone();
        let why = format!(
            "over {MAX_CONDITIONS} changes await this restart, and further ones are not followed"
        );
        trace.gaps.push(Gap::new(GapKind::Limit, at.note(why)));
        doubts.push(Doubt::about_run(DoubtKind::Limit, &at));
    }
    // A host that the run never reaches keeps its leftovers from the earlier run.
    for (host, leftovers) in leftovers_by_host {
        let at = flushline_source::Location::new(trace.entry.clone(), 1);
        doubts.extend(leftovers.iter().map(|it| {
            Doubt::about_run(DoubtKind::EarlierRun, &at)
                .on_host(host.into(), Some(it.name.as_str().into()))
        }));
    }
    trace.services.doubts = [doubts_about_run(trace), doubts].concat();
    trace.services.verdict = trace.service_verdict(None);
    left
}

fn annotate(
    id: EventId,
    Observed { probed, unit_states, readers, notes }: Observed,
    trace: &mut Trace,
    steps: &mut [Step],
    logic: &Logic,
    describe: Describe<'_>,
) {
    for (index, unit) in probed {
        trace.events[id.0].effects[index].target = Some(unit.clone());
        steps[id.0].host_effects[index].target = Some(unit);
    }
    (steps[id.0].unit_states, steps[id.0].readers) = (unit_states, readers);
    // The changes of a notification belong to its task.
    let event = &trace.events[id.0];
    let subject = event.source.filter(|_| event.kind == EventKind::Notify).unwrap_or(id);
    for (unit, state, when) in notes {
        let guard = describe(logic.within(when, steps[subject.0].happens));
        let (change, units) =
            (UnitChange::new(unit, state, guard), &mut trace.events[subject.0].units);
        if !units.contains(&change) {
            units.reserve_exact(usize::from(units.is_empty()));
            units.push(change);
        }
    }
}

/// A host after its last event.
struct HostEnd<'a> {
    name: &'a Arc<str>,
    host: &'a Host<'a>,
    ids: &'a [EventId],
    /// One for each of `ids`.
    observed: &'a [Observed],
    trace: &'a Trace,
    steps: &'a [Step],
    logic: &'a Logic,
    describe: Describe<'a>,
}

impl HostEnd<'_> {
    fn stale_units(&self) -> Vec<StaleUnit> {
        let (logic, states) = (self.logic, &self.host.states);
        let changes: Vec<&PendingChange> = states.open().filter(|it| it.is_stale()).collect();
        let of_units = changes.chunk_by(|one, next| one.condition.unit == next.condition.unit);
        let stale_unit = |changes: &[&PendingChange]| {
            let causes = changes.iter().map(|&change| {
                let made = match change.from_earlier_run {
                    true => Guard::ALWAYS,
                    false => self.steps[change.condition.since.0].happens,
                };
                (change, logic.decide(logic.within(change.when_certain(logic), made)), made)
            });
            let (change, when, _) = causes
                .filter(|(_, when, _)| !when.is_never())
                .min_by_key(|(_, when, made)| (!when.is_always(), !made.is_always()))?;
            let UnitCondition { unit, since, .. } = &change.condition;
            let mut stale =
                StaleUnit::new(self.name.clone(), unit.clone(), *since, states.remedy(unit));
            stale.guard = (self.describe)(when);
            (stale.despite, stale.from_earlier_run) = (change.despite, change.from_earlier_run);
            let readers = &self.observed[self.ids.partition_point(|id| id < since)].readers;
            let reader = readers
                .iter()
                .find(|it| it.unit == *unit && it.evidence != Evidence::SameFile(*since));
            let is_inferred = change.handler.is_none() && !change.from_earlier_run;
            stale.evidence =
                reader.filter(|_| is_inferred).map(|it| it.explain(*since, self.trace));
            Some(stale)
        };
        of_units.filter_map(stale_unit).collect()
    }

    /// One doubt for each kind and name. Units that are already reported as stale are skipped.
    fn doubts(&self, stale: &[StaleUnit]) -> Vec<Doubt> {
        let (logic, host) = (self.logic, self.host);
        let is_stale = |unit: &str| stale.iter().any(|it| *it.unit == *unit);
        let of_units = host.states.open().filter(|it| !is_stale(&it.condition.unit));
        let of_units = of_units.filter_map(|it| {
            let (uncertainty, UnitCondition { unit, when, .. }) = (it.uncertainty?, &it.condition);
            let when = logic.and(*when, uncertainty.when);
            Some((Uncertainty { when, ..uncertainty }, Some(unit.clone())))
        });
        let mut all: Vec<_> = of_units.collect();
        let explained: BTreeSet<_> = all.iter().map(|it| (it.0.kind, it.0.event)).collect();
        let of_steps = host
            .doubts
            .iter()
            .filter(|it| it.1.is_some() || !explained.contains(&(it.0.kind, it.0.event)));
        all.extend(of_steps.cloned());
        let is_reported: BTreeSet<_> = stale.iter().map(|it| it.since).collect();
        for missed in host.handlers.missed(logic) {
            let (kind, event, when) = (DoubtKind::HandlerNotRun, missed.sender, missed.when);
            if !is_reported.contains(&event) {
                let name = host.handlers.name_of(&missed).clone();
                all.push((Uncertainty { kind, event, when }, Some(name)));
            }
        }
        let mut seen = BTreeSet::new();
        let doubt = |(Uncertainty { kind, event, when }, name): (_, Option<Arc<str>>)| {
            let (when, at) = (logic.decide(when), &self.trace.events[event.0].at);
            let key = (kind, name.clone(), name.is_none().then_some(at));
            (!when.is_never() && seen.insert(key)).then(|| {
                let mut doubt = Doubt::about_run(kind, at).on_host(self.name.clone(), name);
                doubt.event = Some(event);
                doubt.guard = (self.describe)(logic.within(when, self.steps[event.0].happens));
                doubt
            })
        };
        all.into_iter().filter_map(doubt).collect()
    }
}

/// One doubt for each reason why a part of the run is missing.
fn doubts_about_run(trace: &Trace) -> Vec<Doubt> {
    let abort = trace.error.iter().map(|error| Doubt::about_run(DoubtKind::Aborted, &error.at));
    let gaps = trace.gaps.iter().filter(|gap| gap.hides_tasks).map(|gap| {
        let kind = match gap.kind {
            GapKind::Limit => DoubtKind::Limit,
            GapKind::NoHosts => DoubtKind::NoHosts,
            _ => DoubtKind::MissingTasks,
        };
        Doubt::about_run(kind, &gap.at)
    });
    let empty_plays = trace.events.iter().filter(|it| it.cause == Some(ReasonKind::NoHosts));
    let empty_plays = empty_plays.map(|play| Doubt::about_run(DoubtKind::NoHosts, &play.at));
    abort.chain(gaps).chain(empty_plays).unique_by(|doubt| doubt.kind).collect()
}
