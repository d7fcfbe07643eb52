//! Walks the events of one host, and applies each to its units.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::Location;
use itertools::Itertools;

use super::commands::{mentions_restart, names_unit, paths_among_arguments};
use super::conditions::{picks_hosts, skips_fresh_start};
use super::handlers::Handlers;
use super::owners::{Units, is_package_of, may_be_loaded, remedy_for};
use super::states::{PendingChange, Uncertainty, UnitStates};
use crate::catalogue::Module;
use flushline_trace::pattern::{is_wholly_templated, may_equal};
use flushline_trace::units::DoubtKind::{
    DeletedFile, NeverRestarted, OnlyStarted, OwnFolder, UnknownReader,
};
use flushline_trace::units::{DoubtKind, Leftover, Remedy, UnitCondition, UnitState};
use flushline_trace::{EffectKind, Event, EventId, EventKind, GuardedEffect, Status, Step, Trace};

/// A health check in another file belongs to a start that is at most this many steps earlier.
const MAX_STEPS_TO_PROBE: u32 = 8;

type Start = (Arc<str>, EventId);

pub(super) struct Host<'a> {
    logic: &'a Logic,
    trace: &'a Trace,
    steps: &'a [Step],
    known: Units,
    pub(super) handlers: Handlers<'a>,
    pub(super) states: UnitStates<'a>,
    /// The handlers that this host skips because their condition selects other hosts.
    foreign: BTreeSet<&'a Location>,
    /// The units that each role has started in this play, in order.
    started: BTreeMap<Option<Arc<str>>, Vec<Start>>,
    has_written: bool,
    /// The doubts that no later restart can end, each with its step and its unit.
    pub(super) doubts: Vec<(Uncertainty, Option<Arc<str>>)>,
}

/// The unit information to add to one step.
#[derive(Default)]
pub(super) struct Observed {
    /// The units that its probes are about, by the index of the effect.
    pub(super) probed: Vec<(usize, Arc<str>)>,
    pub(super) unit_states: Vec<(EffectKind, UnitCondition)>,
    pub(super) notes: Vec<(Arc<str>, UnitState, Guard)>,
}

impl<'a> Host<'a> {
    pub(super) fn new(
        trace: &'a Trace,
        steps: &'a [Step],
        ids: &[EventId],
        logic: &'a Logic,
    ) -> Self {
        let foreign = (ids.iter().map(|id| (&trace.events[id.0], &steps[id.0])))
            .filter(|(it, _)| it.kind == EventKind::Handler && it.status == Some(Status::Skipped))
            .filter_map(|(it, step)| picks_hosts(it, step, trace).then_some(&it.at))
            .collect();
        Self {
            logic,
            trace,
            steps,
            known: Units::of(trace, steps, ids, &foreign, logic),
            handlers: Handlers::of(trace, steps, ids, logic),
            states: UnitStates::new(logic),
            foreign,
            started: BTreeMap::new(),
            has_written: false,
            doubts: Vec::new(),
        }
    }

    /// Starts from what an earlier run has left. `first` is the host's first event.
    pub(super) fn inherit(&mut self, leftover: &Leftover, first: EventId) {
        let name = leftover.name.as_str().into();
        match leftover.needs {
            Some(needs) => {
                let open = PendingChange::stale(&name, first, Guard::ALWAYS, needs);
                let open = PendingChange { from_earlier_run: true, ..open };
                self.states.mark_stale(match leftover.is_undecided {
                    true => open.doubted(DoubtKind::EarlierRun, first),
                    false => open,
                });
            }
            None if self.handlers.surely_runs(&name) => {}
            None => self.doubt(DoubtKind::EarlierRun, first, Guard::ALWAYS, Some(&name)),
        }
    }

    pub(super) fn begin_play(&mut self) {
        self.started.clear();
    }

    pub(super) fn take(&mut self, id: EventId) -> Observed {
        let (event, step) = (&self.trace.events[id.0], &self.steps[id.0]);
        let mut observed = Observed::default();
        match (event.kind, event.source) {
            (EventKind::Notify, Some(sender)) => self.notify(step, sender),
            _ => {
                self.clear_unneeded(event, step);
                for (index, effect) in step.host_effects.iter().enumerate() {
                    self.observe(id, (index, effect), &mut observed);
                    self.apply(effect, id);
                }
                self.apply_hints(id);
            }
        }
        Observed { notes: std::mem::take(&mut self.states.notes), ..observed }
    }

    fn doubt(&mut self, kind: DoubtKind, event: EventId, when: Guard, unit: Option<&Arc<str>>) {
        self.doubts.push((Uncertainty { kind, event, when }, unit.cloned()));
    }

    /// Marks as stale the units that a change's handlers should restart.
    fn notify(&mut self, notification: &Step, sender: EventId) {
        let writes =
            self.steps[sender.0].host_effects.iter().any(|it| it.kind == EffectKind::Writes);
        // A handler that only forwards a notification adds no change of its own.
        if self.trace.events[sender.0].handler.is_some() && !writes {
            return;
        }
        for (handler, effect) in &notification.handler_effects {
            let Some(unit) = &effect.target else { continue };
            let mut when = self.logic.and(notification.happens, effect.when);
            if self.foreign.contains(handler) {
                when = self.logic.and(when, self.known.when_started(unit));
            }
            let handler = Some(handler.clone());
            match effect.kind {
                EffectKind::Restarts | EffectKind::Reloads => {
                    let change = self.change_for(effect, unit, sender, when);
                    self.states.mark_stale(PendingChange { handler, ..change });
                }
                EffectKind::Starts if writes && !self.handlers.is_followed(sender) => {
                    self.states.suspect(unit, sender, when, OnlyStarted);
                }
                _ => {}
            }
        }
    }

    /// The pending change that `restart` should apply. The written paths may need more than it.
    fn change_for(
        &self,
        restart: &GuardedEffect,
        unit: &Arc<str>,
        since: EventId,
        when: Guard,
    ) -> PendingChange {
        let host_effects = &self.steps[since.0].host_effects;
        let written = host_effects.iter().filter(|it| it.kind == EffectKind::Writes);
        let by_path = written.filter_map(|it| Some(remedy_for(it.target.as_ref()?, unit))).max();
        let needs_new_process = by_path > Some(Remedy::Reload);
        let wants_restart = restart.kind == EffectKind::Restarts;
        let needs =
            if needs_new_process || wants_restart { Remedy::Restart } else { Remedy::Reload };
        let reload_may_do = wants_restart && !needs_new_process;
        let change =
            PendingChange { reload_may_do, ..PendingChange::stale(unit, since, when, needs) };
        match host_effects.iter().any(|it| it.kind == EffectKind::Installs) {
            true => change.doubted(DoubtKind::PackageScripts, since),
            false => change,
        }
    }

    /// Clears the pending changes that turn out not to need a skipped handler.
    fn clear_unneeded(&mut self, handler: &Event, step: &Step) {
        if handler.kind != EventKind::Handler || handler.skipped_by.is_none() {
            return;
        }
        let is_own = |it: &PendingChange| it.handler.as_ref() == Some(&handler.at);
        let passed = self.logic.without(step.reached, step.happens);
        let units = self.states.open().filter(|it| is_own(it)).map(|it| it.condition.unit.clone());
        for unit in units.sorted().dedup() {
            // A host that the condition excludes has no such unit, unless the run starts it.
            if picks_hosts(handler, step, self.trace) {
                let absent = self.logic.without(passed, self.known.when_started(&unit));
                self.states.clear_on(&unit, absent, is_own);
            }
            let starts = self.started.values().flatten().filter(|it| it.0 == unit).map(|it| it.1);
            let fresh =
                starts.filter(|it| skips_fresh_start(handler, step, &self.trace.events[it.0]));
            if let Some(start) = fresh.max() {
                self.states
                    .clear_on(&unit, passed, |it| it.is_stale() && it.condition.since < start);
            }
        }
    }

    /// Notes the state in which an effect finds its unit.
    fn observe(
        &self,
        id: EventId,
        (index, effect): (usize, &GuardedEffect),
        observed: &mut Observed,
    ) {
        let only_reads = self.trace.events[id.0].status != Some(Status::Changed);
        let is_vague = effect.kind == EffectKind::Probes && effect.target.is_none() && only_reads;
        let probed = is_vague.then(|| self.probed(id)).flatten();
        let unit = probed.as_ref().or(effect.target.as_ref()).filter(|_| effect.kind.is_on_unit());
        let met = unit.map_or(&[][..], |unit| self.states.open_on(unit)).iter();
        observed.unit_states.extend(met.filter_map(|it| it.for_rules(self.logic)).map(|it| {
            (effect.kind, UnitCondition { when: self.logic.and(it.when, effect.when), ..it })
        }));
        observed.probed.extend(probed.map(|unit| (index, unit)));
    }

    /// Guesses which unit a health check is about. Among those that the role has started, it is the
    /// one in the step's name, or else the last. Failing that, a port or URL check is about the
    /// only unit that its own task file has made stale.
    fn probed(&self, id: EventId) -> Option<Arc<str>> {
        let events = &self.trace.events;
        let probe = &events[id.0];
        let started = self.started.get(&probe.role).map_or(&[][..], Vec::as_slice);
        let name = probe.name.to_lowercase();
        let named = started.iter().filter(|it| name.contains(&*it.0)).max_by_key(|it| it.0.len());
        let is_near = |start: &Event| {
            start.at.file == probe.at.file || probe.step - start.step <= MAX_STEPS_TO_PROBE
        };
        let last = started.last().filter(|it| is_near(&events[it.1.0]));
        named.or(last).map(|it| it.0.clone()).or_else(|| {
            let is_command =
                probe.module.as_deref().is_some_and(|it| Module::named(it).is_command());
            let notified = self.states.open().filter(|it| !is_command && it.handler.is_some());
            let near = notified
                .filter_map(|it| it.for_rules(self.logic))
                .filter(|it| events[it.since.0].at.file == probe.at.file);
            let mut units = near.map(|it| it.unit).sorted().dedup().collect_vec();
            units.pop().filter(|_| units.is_empty())
        })
    }

    fn apply(&mut self, effect: &GuardedEffect, id: EventId) {
        let (event, step, when) = (&self.trace.events[id.0], &self.steps[id.0], effect.when);
        match (effect.kind, &effect.target) {
            (EffectKind::Reboots, _) => self.states.reboot(when),
            // A condition on facts is taken to ask whether the host has systemd.
            (EffectKind::DaemonReload, _) if picks_hosts(event, step, self.trace) => {
                self.states.daemon_reload(step.reached);
            }
            (EffectKind::DaemonReload, _) => self.states.daemon_reload(when),
            (EffectKind::Installs, package) => {
                self.install(package.as_deref(), when, id);
                self.upgrade(package.as_deref(), self.logic.and(when, effect.upgrades), id);
            }
            (EffectKind::Deletes, Some(path)) => self.delete(path, when, id),
            (EffectKind::Writes, Some(path)) => self.write(path, when, id),
            (EffectKind::Removes, Some(package)) => {
                if let Some(unit) = self.known.of_package(package) {
                    self.states.remove_package_of(&unit, when);
                    self.states.mask(&unit, id, self.logic.and(when, effect.masks));
                }
            }
            (EffectKind::Starts | EffectKind::Restarts | EffectKind::Reloads, Some(unit)) => {
                self.bring_up(effect.kind, unit, when, id);
            }
            (EffectKind::Restarts | EffectKind::Reloads, None) => {
                self.doubt(DoubtKind::UnknownUnit, id, when, None);
            }
            (EffectKind::Stops, Some(unit)) => self.states.stop(unit, when, id),
            (EffectKind::Masks, Some(unit)) => self.states.mask(unit, id, when),
            (EffectKind::Unmasks, Some(unit)) => {
                self.states.clear(when, |it| !it.is_stale() && may_equal(&it.condition.unit, unit));
            }
            _ => {}
        }
    }

    fn write(&mut self, path: &str, when: Guard, id: EventId) {
        self.has_written = true;
        for (unit, named) in self.known.reading(path) {
            let when = self.logic.and(when, named);
            self.states.mark_stale(PendingChange::stale(unit, id, when, remedy_for(path, unit)));
        }
        let is_unread = |unit: &Arc<str>| self.known.reading(path).all(|it| it.0 != unit);
        if let Some((unit, named)) = self.known.owning_folder_of(path).filter(|it| is_unread(it.0))
        {
            self.states.suspect(unit, id, self.logic.and(when, named), OwnFolder);
        }
        if let Some(unit) = self.known.unmanaged_reader(path) {
            self.states.suspect(&unit, id, when, NeverRestarted);
        } else if may_be_loaded(path) && !self.has_known_reader(path, id) {
            for (unit, named) in self.known.of_role(&self.trace.events[id.0].role) {
                self.states.suspect(unit, id, self.logic.and(when, named), UnknownReader);
            }
        }
    }

    /// Whether the path, a handler or a conditional restart shows which unit reads the file.
    fn has_known_reader(&self, path: &str, id: EventId) -> bool {
        self.handlers.notifies(id)
            || self.steps[id.0].hints.as_ref().is_some_and(|it| !it.gated_restarts.is_empty())
            || self.known.reading(path).next().is_some()
            || self.known.owning_folder_of(path).is_some()
    }

    /// The file may have been absent, or have been unused, so the unit is only in doubt.
    fn delete(&mut self, path: &str, when: Guard, id: EventId) {
        let readers = self.known.reading(path).filter(|_| !self.handlers.is_followed(id));
        for (unit, named) in readers {
            self.states.suspect(unit, id, self.logic.and(when, named), DeletedFile);
        }
    }

    /// Whether a package restarts its service on an upgrade depends on its scripts.
    fn upgrade(&mut self, package: Option<&str>, when: Guard, id: EventId) {
        if when.is_never() || self.handlers.is_followed(id) {
            return;
        }
        for (unit, named) in self.known.upgraded_by(package) {
            let change =
                PendingChange::stale(unit, id, self.logic.and(when, named), Remedy::Restart);
            self.states.mark_stale(change.doubted(DoubtKind::Upgraded, id));
        }
    }

    fn install(&mut self, package: Option<&str>, when: Guard, id: EventId) {
        self.states.install(when, id, |unit| package.is_none_or(|it| is_package_of(it, unit)));
        let Some(package) = package else { return };
        // A successor such as docker-ce brings a masked unit back too. The task's own condition is
        // taken to say whether an installation is needed.
        self.states.clear(self.steps[id.0].reached, |it| {
            let unit = &*it.condition.unit;
            let is_successor =
                package.strip_prefix(unit).is_some_and(|rest| rest.starts_with(['-', '.']));
            !it.is_stale() && (is_successor || may_equal(package, unit))
        });
    }

    fn bring_up(&mut self, kind: EffectKind, unit: &Arc<str>, when: Guard, id: EventId) {
        let masks = self.states.open_on(unit).iter().filter(|it| !it.is_stale());
        let masked = self.logic.and(when, self.logic.any(masks.map(|it| it.condition.when)));
        self.doubt(DoubtKind::Masked, id, masked, Some(unit));
        if kind != EffectKind::Starts && is_wholly_templated(unit) {
            self.doubt(DoubtKind::UnknownUnit, id, when, None);
        }
        if kind != EffectKind::Reloads {
            let role = self.trace.events[id.0].role.clone();
            self.started.entry(role).or_default().push((unit.clone(), id));
        }
        let was_stopped = self.steps[id.0].hints.as_ref().is_some_and(|it| it.finds_unit_stopped);
        match kind {
            EffectKind::Reloads => self.states.reload(unit, when, id),
            EffectKind::Starts if !was_stopped => self.states.start(unit, when, id),
            _ => self.states.restart(unit, when, id),
        }
    }

    fn apply_hints(&mut self, id: EventId) {
        let step = &self.steps[id.0];
        let Some(hints) = &step.hints else { return };
        let changes = step.host_effects.iter().filter(|it| it.kind.is_a_change());
        let changed = self.logic.any(changes.map(|it| it.when));
        for restart in &hints.gated_restarts {
            if let Some(unit) = &restart.target {
                let when = self.logic.and(changed, restart.when);
                let change = self.change_for(restart, unit, id, when);
                self.states.mark_stale(change);
            }
        }
        if let Some(call) = &hints.opaque_call {
            self.run_opaque(call, id);
            self.doubt_mentioned_files(call, id);
        }
        if hints.is_split_by_delegation {
            self.doubt(DoubtKind::Delegated, id, step.happens, None);
        }
    }

    /// A task with unknown effects may write to each path among its arguments.
    fn doubt_mentioned_files(&mut self, call: &str, id: EventId) {
        let event = &self.trace.events[id.0];
        if event.status != Some(Status::Changed) || event.handler.is_some() {
            return;
        }
        for path in paths_among_arguments(call) {
            for (unit, named) in self.known.reading(path).chain(self.known.owning_folder_of(path)) {
                let when = self.logic.and(self.steps[id.0].happens, named);
                self.states.suspect(unit, id, when, OwnFolder);
            }
        }
    }

    /// A step with unknown effects may be a restart, if it mentions one or is a notified handler.
    fn run_opaque(&mut self, call: &str, id: EventId) {
        let (when, text) =
            (self.steps[id.0].happens, format!("{} {call}", self.trace.events[id.0].name));
        let senders = self.handlers.senders_of(id).iter().copied();
        let unfollowed: BTreeSet<_> =
            senders.filter(|it| !self.handlers.is_followed(*it)).collect();
        let sounds_like_restart = mentions_restart(&text);
        let uncertainty = Uncertainty { kind: DoubtKind::OpaqueStep, event: id, when };
        self.states.doubt(uncertainty, |it| {
            unfollowed.contains(&it.condition.since)
                || (sounds_like_restart && names_unit(&text, &it.condition.unit))
        });
        // Next to a known restart, the name may only refer to that, so just the call counts.
        let is_beside_restart = unfollowed.is_empty() && !self.handlers.senders_of(id).is_empty();
        let is_restart = self.has_written
            && if is_beside_restart { mentions_restart(call) } else { sounds_like_restart };
        if !unfollowed.is_empty() || is_restart {
            self.doubts.push((uncertainty, None));
        }
    }
}
