//! Walks the events once, and keeps each host's units up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_order::distinct;
use flushline_source::Location;

use super::owners::Units;
use super::{Condition, StaleUnit, UnitChange, UnitState};
use crate::pattern::{is_wholly_templated, may_equal};
use crate::{Deed, EffectKind, Event, EventId, EventKind, Gap, GapKind, Status, Step, Trace};

/// How far behind a start a check in another file is still taken to be about that start.
const MAX_STEPS_TO_PROBE: u32 = 8;
/// Each step on a unit looks through all that it has open.
const MAX_CONDITIONS: usize = 2_000;

/// Fills in the units of each event and step, and what is left stale. Returns the latter for the rules.
pub fn follow(
    trace: &mut Trace,
    steps: &mut [Step],
    logic: &Logic,
    describe: &dyn Fn(Guard) -> Option<Arc<str>>,
) -> Vec<Condition> {
    let known = Units::of(trace, steps, logic);
    let mut foreign = BTreeMap::<Arc<str>, BTreeSet<Location>>::new();
    for event in trace
        .events
        .iter()
        .filter(|it| it.status == Some(Status::Skipped) && is_for_other_hosts(it, trace))
    {
        foreign.entry(event.host.clone().unwrap_or_default()).or_default().insert(event.at.clone());
    }
    let mut hosts = BTreeMap::<Arc<str>, Host<'_>>::new();
    let mut play = 0;
    for index in 0..steps.len() {
        let Some(name) = trace.events[index].host.clone() else {
            play += 1;
            continue;
        };
        let host = hosts
            .entry(name.clone())
            .or_insert_with(|| Host::new(logic, &known, foreign.remove(&name).unwrap_or_default()));
        if std::mem::replace(&mut host.play, play) != play {
            host.started.clear();
        }
        let subject = host.take(EventId(index), trace, &mut steps[index]);
        for (unit, state, when) in std::mem::take(&mut host.changes) {
            let guard = describe(logic.within(when, steps[subject.0].happens));
            let (change, units) =
                (UnitChange { unit, state, guard }, &mut trace.events[subject.0].units);
            units.extend((!units.contains(&change)).then_some(change));
        }
    }
    if let Some(first) = hosts.values().filter_map(|host| host.overflow).min() {
        let why = format!(
            "over {MAX_CONDITIONS} changes await this restart, and further ones are not followed"
        );
        trace.gaps.push(Gap::new(GapKind::Limit, trace.events[first.0].at.note(why)));
    }
    let mut left = Vec::new();
    for (name, host) in hosts {
        let stale: Vec<Condition> = host
            .conditions
            .into_values()
            .flatten()
            .map(|it| it.0)
            .filter(|it| it.state == UnitState::Stale)
            .collect();
        for of_unit in stale.chunk_by(|one, next| one.unit == next.unit) {
            let unit = &of_unit[0].unit;
            let causes = of_unit.iter().map(|it| {
                let happens = steps[it.since.0].happens;
                (it.since, logic.decide(logic.within(it.when, happens)), happens)
            });
            let surest = causes
                .filter(|it| !it.1.is_never())
                .min_by_key(|it| (!it.1.is_always(), !it.2.is_always()));
            trace.stale.extend(surest.map(|(since, when, _)| StaleUnit {
                host: name.clone(),
                unit: unit.clone(),
                since,
                guard: describe(when),
            }));
        }
        left.extend(stale);
    }
    left
}

type Start = (Arc<str>, EventId);
type Open = (Condition, Option<Location>);

struct Host<'a> {
    logic: &'a Logic,
    known: &'a Units,
    /// The handlers that turn out to be for other hosts.
    foreign: BTreeSet<Location>,
    stopped: BTreeMap<Arc<str>, Guard>,
    /// By unit. Each with the handler that was notified to end it, if one was.
    conditions: BTreeMap<Arc<str>, Vec<Open>>,
    play: usize,
    /// The first change that was past the limit.
    overflow: Option<EventId>,
    /// The units that each role has started in this play, in order.
    started: BTreeMap<Option<Arc<str>>, Vec<Start>>,
    changes: Vec<(Arc<str>, UnitState, Guard)>,
}

impl<'a> Host<'a> {
    fn new(logic: &'a Logic, known: &'a Units, foreign: BTreeSet<Location>) -> Self {
        let (stopped, conditions, started, changes) = Default::default();
        Self {
            logic,
            known,
            foreign,
            stopped,
            conditions,
            play: 0,
            overflow: None,
            started,
            changes,
        }
    }

    /// Returns the event that the changes belong to: that of a notification's task.
    fn take(&mut self, id: EventId, trace: &mut Trace, step: &mut Step) -> EventId {
        let event = &trace.events[id.0];
        if let (EventKind::Notify, Some(sender)) = (event.kind, event.source) {
            let is_first_link = trace.events[sender.0].handler.is_none();
            for (handler, deed) in step.meant.iter().filter(|_| is_first_link) {
                if let (EffectKind::Restarts | EffectKind::Reloads, Some(unit)) =
                    (deed.kind, &deed.target)
                    && !self.foreign.contains(handler)
                {
                    self.outdate(
                        unit,
                        sender,
                        self.logic.and(step.happens, deed.when),
                        Some(handler),
                    );
                }
            }
            return sender;
        }
        if is_for_other_hosts(event, trace) {
            let passed = self.logic.without(step.reached, step.happens);
            self.lift(passed, |_, handler| handler == Some(&event.at));
        }
        if spares_a_fresh_start(event) {
            let is_own = |it: &&Open| it.1.as_ref() == Some(&event.at);
            let meant = self.open().filter(is_own).map(|it| it.0.unit.clone());
            let is_started =
                |unit: &Arc<str>| self.started.values().flatten().any(|it| it.0 == *unit);
            let fresh = distinct(meant.filter(is_started));
            let passed = self.logic.without(step.reached, step.happens);
            self.lift(passed, |it, _| it.state == UnitState::Stale && fresh.contains(&it.unit));
        }
        let only_reads = event.status != Some(Status::Changed);
        for (index, deed) in step.deeds.iter_mut().enumerate() {
            if deed.kind == EffectKind::Probes && deed.target.is_none() && only_reads {
                deed.target = self.probed(id, trace);
                trace.events[id.0].effects[index].target.clone_from(&deed.target);
            }
            let unit = deed.target.as_deref().filter(|_| deed.kind.is_on_unit());
            let met = unit.map_or(&[][..], |unit| self.open_on(unit)).iter().map(|it| &it.0);
            step.met.extend(met.map(|it| {
                (deed.kind, Condition { when: self.logic.and(it.when, deed.when), ..it.clone() })
            }));
            // An installation's own condition is taken to say whether one is needed.
            let when = if deed.kind == EffectKind::Installs { step.reached } else { deed.when };
            self.apply(deed, when, id, &trace.events[id.0]);
        }
        id
    }

    /// Of the units that the role has started, the one in the step's name, or else the last. A check of a port or an address needs no start,
    /// if its own file has made exactly one unit stale.
    fn probed(&self, id: EventId, trace: &Trace) -> Option<Arc<str>> {
        let probe = &trace.events[id.0];
        let started = self.started.get(&probe.role).map_or(&[][..], Vec::as_slice);
        let name = probe.name.to_lowercase();
        let named = started.iter().filter(|it| name.contains(&*it.0)).max_by_key(|it| it.0.len());
        let is_near = |start: &Event| {
            start.at.file == probe.at.file || probe.step - start.step <= MAX_STEPS_TO_PROBE
        };
        let last = started.last().filter(|it| is_near(&trace.events[it.1.0]));
        named.or(last).map(|it| it.0.clone()).or_else(|| {
            let is_command = matches!(probe.module.as_deref(), Some("command" | "raw" | "shell"));
            let near = self.open().filter(|(it, handler)| {
                !is_command
                    && handler.is_some()
                    && trace.events[it.since.0].at.file == probe.at.file
            });
            let mut units = distinct(near.map(|it| it.0.unit.clone()));
            units.pop().filter(|_| units.is_empty())
        })
    }

    fn apply(&mut self, deed: &Deed, when: Guard, id: EventId, event: &Event) {
        let logic = self.logic;
        let Some(target) = &deed.target else {
            if deed.kind == EffectKind::Reboots {
                let stale =
                    self.conditions.values().flatten().filter(|it| it.0.state == UnitState::Stale);
                self.changes.extend(stale.map(|it| (it.0.unit.clone(), UnitState::Running, when)));
                self.lift(when, |it, _| it.state == UnitState::Stale);
            }
            return;
        };
        match deed.kind {
            EffectKind::Writes => {
                for (unit, named) in self.known.reading(target) {
                    self.outdate(unit, id, logic.and(when, named), None);
                }
            }
            // A successor such as docker-ce brings the unit back too.
            EffectKind::Installs => self.lift(when, |it, _| {
                let is_successor =
                    target.strip_prefix(&*it.unit).is_some_and(|rest| rest.starts_with(['-', '.']));
                it.state == UnitState::Masked && (is_successor || may_equal(target, &it.unit))
            }),
            EffectKind::Removes => {
                if let Some(unit) = self.known.of_package(target) {
                    // It is no stop, as the package may not have been the one that runs.
                    self.lift(when, |it, _| it.state == UnitState::Stale && it.unit == unit);
                    self.mask(&unit, id, logic.and(when, deed.masks));
                }
            }
            EffectKind::Starts | EffectKind::Restarts => {
                self.started.entry(event.role.clone()).or_default().push((target.clone(), id));
                self.run(target, when, deed.kind == EffectKind::Restarts);
            }
            EffectKind::Reloads => self.run(target, when, true),
            EffectKind::Stops => self.stop(target, when),
            EffectKind::Masks => self.mask(target, id, when),
            EffectKind::Unmasks => self
                .lift(when, |it, _| it.state == UnitState::Masked && may_equal(&it.unit, target)),
            _ => {}
        }
    }

    fn when_stopped(&self, unit: &str) -> Guard {
        self.stopped.get(unit).copied().unwrap_or(Guard::NEVER)
    }

    fn outdate(
        &mut self,
        unit: &Arc<str>,
        since: EventId,
        when: Guard,
        handler: Option<&Location>,
    ) {
        if self.open_on(unit).len() >= MAX_CONDITIONS {
            self.overflow.get_or_insert(since);
            return;
        }
        let when = self.logic.without(when, self.when_stopped(unit));
        // The handler that the task notifies knows better than the path that it writes.
        if let Some(open) = self.conditions.get_mut(unit).filter(|_| handler.is_some()) {
            lift(open, when, self.logic, &|it, known| known.is_none() && it.since == since);
        }
        self.impose(
            Condition { unit: unit.clone(), state: UnitState::Stale, since, when },
            handler,
        );
    }

    /// A start renews a unit only if it was stopped. A name that is partly unknown may renew many.
    fn run(&mut self, unit: &Arc<str>, when: Guard, renews: bool) {
        let (logic, stopped) = (self.logic, self.when_stopped(unit));
        let renewed = if renews { when } else { logic.and(when, stopped) };
        self.stopped.insert(unit.clone(), logic.without(stopped, when));
        self.renew(renewed, |own| may_equal(own, unit));
        let troubled = self.open_on(unit).iter().map(|it| it.0.when);
        self.note(
            unit,
            UnitState::Running,
            troubled.fold(when, |well, it| logic.without(well, it)),
        );
    }

    fn stop(&mut self, unit: &Arc<str>, when: Guard) {
        self.stopped.insert(unit.clone(), self.logic.or(self.when_stopped(unit), when));
        let is_meant =
            |own: &str| own == &**unit || (!is_wholly_templated(unit) && may_equal(own, unit));
        self.renew(when, is_meant);
        self.note(unit, UnitState::Stopped, when);
    }

    fn mask(&mut self, unit: &Arc<str>, since: EventId, when: Guard) {
        self.impose(Condition { unit: unit.clone(), state: UnitState::Masked, since, when }, None);
    }

    fn impose(&mut self, condition: Condition, handler: Option<&Location>) {
        if !condition.when.is_never() {
            self.note(&condition.unit, condition.state, condition.when);
            let open = self.conditions.entry(condition.unit.clone()).or_default();
            open.push((condition, handler.cloned()));
        }
    }

    fn note(&mut self, unit: &Arc<str>, state: UnitState, when: Guard) {
        self.changes.extend((!when.is_never()).then(|| (unit.clone(), state, when)));
    }

    fn open(&self) -> impl Iterator<Item = &Open> {
        self.conditions.values().flatten()
    }

    fn open_on(&self, unit: &str) -> &[Open] {
        self.conditions.get(unit).map_or(&[], Vec::as_slice)
    }

    /// Ends the staleness of the units that `is_meant` picks.
    fn renew(&mut self, when: Guard, is_meant: impl Fn(&str) -> bool) {
        for (_, open) in self.conditions.iter_mut().filter(|it| !it.1.is_empty() && is_meant(it.0))
        {
            lift(open, when, self.logic, &|it, _| it.state == UnitState::Stale);
        }
    }

    fn lift(&mut self, when: Guard, is_meant: impl Fn(&Condition, Option<&Location>) -> bool) {
        self.conditions.values_mut().for_each(|open| lift(open, when, self.logic, &is_meant));
    }
}

/// Ends the conditions that `is_meant` picks, where `when` holds. What is left of one is dropped if
/// it is too intricate to mean anything.
fn lift(
    open: &mut Vec<Open>,
    when: Guard,
    logic: &Logic,
    is_meant: &dyn Fn(&Condition, Option<&Location>) -> bool,
) {
    open.retain_mut(|(condition, handler)| {
        if !is_meant(condition, handler.as_ref()) {
            return true;
        }
        let overflows = logic.overflows();
        condition.when = match logic.implies(condition.when, when) {
            true => Guard::NEVER,
            false => logic.without(condition.when, when),
        };
        !condition.when.is_never()
            && logic.overflows() == overflows
            && !logic.is_unwieldy(condition.when)
    });
}

/// Whether a handler's own condition says on which hosts its unit exists, rather than whether it
/// may be restarted. One that cannot be decided is given the benefit of the doubt.
fn is_for_other_hosts(event: &Event, trace: &Trace) -> bool {
    let Some(skip) = event.skipped_by.as_ref().filter(|_| event.kind == EventKind::Handler) else {
        return false;
    };
    let is_own = trace
        .chain(skip.inherited_from)
        .next()
        .is_none_or(|it| it.at.file == event.at.file && &*it.keyword == "block");
    let is_about_hosts =
        ["ansible_", "group", "inventory_hostname"].iter().any(|it| skip.condition.contains(it));
    is_own && (is_about_hosts || event.status != Some(Status::Skipped))
}

/// Whether a handler's own condition reads as `not start is changed`. A start that reports a change
/// has brought up a new process, which needs no restart.
fn spares_a_fresh_start(event: &Event) -> bool {
    let own = event.skipped_by.as_ref().filter(|it| it.inherited_from.is_none());
    event.kind == EventKind::Handler
        && own.is_some_and(|it| it.condition.contains("not ") && it.condition.contains("changed"))
}
