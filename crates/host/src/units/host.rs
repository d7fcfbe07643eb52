//! Walks the events of one host, and applies each to its units.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::Location;
use itertools::Itertools;

use super::commands::{mentions_restart, names_unit};
use super::conditions::{picks_hosts, skips_fresh_start};
use super::handlers::Handlers;
use super::known::Units;
use super::readers::{Readers, remedy_for};
use super::states::{PendingChange, Uncertainty, UnitStates};
use crate::daemons::children_of;
use crate::references::is_compose_file;
use flushline_trace::detail::Detail;
use flushline_trace::pattern::{is_wholly_templated, may_equal};
use flushline_trace::units::{DoubtKind, Leftover, Reader, Remedy, UnitCondition, UnitState};
use flushline_trace::{EffectKind, Event, EventId, EventKind, GuardedEffect, Status, Step, Trace};

type Start = (Arc<str>, EventId);

pub(super) struct Host<'a> {
    pub(super) logic: &'a Logic,
    pub(super) trace: &'a Trace,
    pub(super) steps: &'a [Step],
    pub(super) known: Units,
    pub(super) readers: Readers,
    pub(super) handlers: Handlers<'a>,
    pub(super) states: UnitStates<'a>,
    /// The handlers that this host skips because their condition selects other hosts.
    foreign: BTreeSet<&'a Location>,
    /// The units that each role has started in this play, in order.
    pub(super) started: BTreeMap<Option<Arc<str>>, Vec<Start>>,
    pub(super) has_written: bool,
    /// The doubts that no later restart can end, each with its step and its unit.
    pub(super) doubts: Vec<(Uncertainty, Option<Arc<str>>)>,
}

/// The unit information to add to one step.
#[derive(Default)]
pub(super) struct Observed {
    /// The units that its probes are about, by the index of the effect.
    pub(super) probed: Vec<(usize, Arc<str>)>,
    pub(super) unit_states: Vec<(EffectKind, UnitCondition)>,
    pub(super) readers: Vec<Reader>,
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
        let known = Units::of(trace, steps, ids, &foreign, logic);
        Self {
            logic,
            trace,
            steps,
            readers: Readers::of(trace, steps, ids, &foreign, &known),
            known,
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
                    self.apply(effect, id, &mut observed);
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
                EffectKind::Starts
                    if effect.is_compose_up() && self.writes_compose_file(sender) => {}
                EffectKind::Starts if writes && !self.handlers.is_followed(sender) => {
                    self.states.suspect(unit, sender, when, DoubtKind::OnlyStarted);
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
        let by_path = written.filter_map(|write| {
            let file = write.target.as_ref()?;
            let claims =
                self.readers.naming(file).chain(self.readers.running_from(file, write.content()));
            let evidence = claims.filter(|it| it.0 == unit).map(|it| it.1).min();
            Some(remedy_for(file, unit, evidence))
        });
        let by_path = by_path.max();
        let needs_new_process = by_path > Some(Remedy::Reload);
        let wants_restart = restart.kind == EffectKind::Restarts;
        let needs =
            if needs_new_process || wants_restart { Remedy::Restart } else { Remedy::Reload };
        let reload_may_do = wants_restart && !needs_new_process;
        let needs_up =
            matches!(restart.detail, Detail::Compose { .. }) && self.writes_compose_file(since);
        let change = PendingChange::stale(unit, since, when, needs);
        let change = PendingChange { reload_may_do, needs_up, ..change };
        let change = self.steps[since.0].paths().fold(change, |it, file| it.of_file(file));
        match host_effects.iter().any(|it| it.kind == EffectKind::Installs) {
            true => change.doubted(DoubtKind::PackageScripts, since),
            false => change,
        }
    }

    fn writes_compose_file(&self, id: EventId) -> bool {
        self.steps[id.0].paths().any(|it| is_compose_file(it))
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

    fn apply(&mut self, effect: &GuardedEffect, id: EventId, observed: &mut Observed) {
        let (event, step, when) = (&self.trace.events[id.0], &self.steps[id.0], effect.when);
        match (effect.kind, &effect.target) {
            (EffectKind::Reboots, _) => self.states.reboot(when),
            // A condition on facts is taken to ask whether the host has systemd.
            (EffectKind::DaemonReload, manager) => {
                let when = if picks_hosts(event, step, self.trace) { step.reached } else { when };
                self.states.daemon_reload(when, manager.is_some());
            }
            (EffectKind::Installs, _) => self.install(effect, id),
            (EffectKind::Removes, Some(package)) => self.remove(package, effect, id),
            (EffectKind::Writes | EffectKind::Deletes, Some(path)) => {
                observed.readers.extend(self.change_file(path, effect, id));
            }
            (EffectKind::Starts | EffectKind::Restarts | EffectKind::Reloads, Some(unit)) => {
                self.bring_up(effect, unit, id);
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

    fn bring_up(&mut self, effect: &GuardedEffect, unit: &Arc<str>, id: EventId) {
        let (kind, when, event) = (effect.kind, effect.when, &self.trace.events[id.0]);
        let masks = self.states.open_on(unit).iter().filter(|it| !it.is_stale());
        let masked = self.logic.and(when, self.logic.any(masks.map(|it| it.condition.when)));
        self.doubt(DoubtKind::Masked, id, masked, Some(unit));
        if kind != EffectKind::Starts && is_wholly_templated(unit) {
            self.doubt(DoubtKind::UnknownUnit, id, when, None);
        }
        if kind != EffectKind::Reloads {
            self.started.entry(event.role.clone()).or_default().push((unit.clone(), id));
        }
        let has_changed = event.status == Some(Status::Changed);
        // A container that differs from its task is created anew.
        let is_new_process =
            self.steps[id.0].hints.as_ref().is_some_and(|it| it.finds_unit_stopped)
                || (matches!(effect.detail, Detail::Container(_))
                    && has_changed
                    && event.changed_if.is_none());
        let act = |states: &mut UnitStates<'_>| match kind {
            EffectKind::Reloads => states.reload(unit, when, id),
            EffectKind::Starts if !is_new_process => states.start(unit, when, id),
            _ => states.restart(unit, when, id),
        };
        match effect.detail {
            Detail::Compose { is_up: false, .. } => self.states.keeping_containers(unit, id, act),
            Detail::Compose { is_up: true, .. } => {
                self.states.clear_on(unit, when, |it| it.needs_up);
                act(&mut self.states);
            }
            _ => act(&mut self.states),
        }
        if kind == EffectKind::Starts && has_changed && effect.is_compose_up() {
            // Compose has created some of its containers anew, and it is not known which.
            let uncertainty = Uncertainty { kind: DoubtKind::OpaqueStep, event: id, when };
            self.states.doubt(uncertainty, |it| it.condition.unit == *unit);
        }
        for child in children_of(unit).iter().filter(|_| kind == EffectKind::Restarts) {
            self.states.clear_on(child, when, PendingChange::is_stale);
        }
        let is_own_command = matches!(effect.detail, Detail::OwnCommand);
        for name in self
            .known
            .other_names(unit, is_own_command)
            .iter()
            .filter(|_| kind != EffectKind::Starts)
        {
            let is_loaded =
                |it: &PendingChange| kind == EffectKind::Restarts || it.needs == Remedy::Reload;
            self.states.clear_on(name, when, |it| it.is_stale() && is_loaded(it));
        }
    }

    fn apply_hints(&mut self, id: EventId) {
        let step = &self.steps[id.0];
        let Some(hints) = &step.hints else { return };
        let changes = step.host_effects.iter().filter(|it| it.kind.is_a_change());
        let changed = self.logic.any(changes.map(|it| it.when));
        for (_, restart) in &hints.gated_restarts {
            if let Some(unit) = &restart.target {
                let when = self.logic.and(changed, restart.when);
                self.states.mark_stale(self.change_for(restart, unit, id, when));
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
