//! The units of one host: their pending changes, and which of them are stopped or masked.

use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::Location;

use flushline_trace::EventId;
use flushline_trace::pattern::may_equal;
use flushline_trace::units::{DoubtKind, Remedy, UnitCondition, UnitState};

use crate::daemons::Daemon;
use crate::paths::{is_user_unit, plain_name};

/// The most pending changes for one unit. Each step on the unit scans all of them.
pub(super) const MAX_CONDITIONS: usize = 2_000;
/// The most unknowns in the condition of a doubt about package scripts.
const MAX_DOUBT_HEIGHT: u32 = 12;
/// A condition with more unknowns than this leaves a remainder that is too large to follow.
const MAX_CLEARING_HEIGHT: u32 = 200;

/// A change that a unit has not loaded, or a mask that is still on it.
#[derive(Clone)]
pub(super) struct PendingChange {
    pub(super) condition: UnitCondition,
    /// The handler that was notified to apply it.
    pub(super) handler: Option<Location>,
    pub(super) needs: Remedy,
    /// A restart is sure to apply the change, and a reload may be enough.
    pub(super) reload_may_do: bool,
    /// The change is to a Compose file, which only `up` applies.
    pub(super) needs_up: bool,
    pub(super) uncertainty: Option<Uncertainty>,
    /// A reload or restart that was not enough.
    pub(super) despite: Option<EventId>,
    pub(super) from_earlier_run: bool,
}

/// A reason why the unit may have loaded the change after all.
#[derive(Clone, Copy)]
pub(super) struct Uncertainty {
    pub(super) kind: DoubtKind,
    pub(super) event: EventId,
    pub(super) when: Guard,
}

impl PendingChange {
    pub(super) fn stale(unit: &Arc<str>, since: EventId, when: Guard, needs: Remedy) -> Self {
        Self {
            condition: UnitCondition { unit: unit.clone(), state: UnitState::Stale, since, when },
            handler: None,
            needs,
            reload_may_do: false,
            needs_up: false,
            uncertainty: None,
            despite: None,
            from_earlier_run: false,
        }
    }

    /// Adds what is special about a change of this file.
    pub(super) fn of_file(self, file: &str) -> Self {
        let daemon = Daemon::of_unit(&self.condition.unit);
        match daemon.is_some_and(|it| it.reloads_part_of(file)) && self.needs == Remedy::Reload {
            true => Self { needs: Remedy::Restart, reload_may_do: true, ..self },
            false => self,
        }
    }

    pub(super) fn doubted(self, kind: DoubtKind, event: EventId) -> Self {
        Self { uncertainty: Some(Uncertainty { kind, event, when: Guard::ALWAYS }), ..self }
    }

    pub(super) fn is_stale(&self) -> bool {
        self.condition.state == UnitState::Stale
    }

    /// When it holds beyond doubt.
    pub(super) fn when_certain(&self, logic: &Logic) -> Guard {
        let when = self.condition.when;
        self.uncertainty.map_or(when, |it| logic.without(when, it.when))
    }

    /// The condition that the rules may rely on. It ignores doubts about package scripts, because
    /// most runs install no package.
    pub(super) fn for_rules(&self, logic: &Logic) -> Option<UnitCondition> {
        let when = match self.uncertainty {
            Some(it) if it.kind == DoubtKind::PackageScripts => self.condition.when,
            _ => self.when_certain(logic),
        };
        (!when.is_never()).then(|| UnitCondition { when, ..self.condition.clone() })
    }

    fn doubt(&mut self, new: Uncertainty, logic: &Logic) {
        if self.is_stale() && logic.compatible(self.when_certain(logic), new.when) {
            let before = self.uncertainty.map_or(Guard::NEVER, |it| it.when);
            let when = logic.or(before, new.when);
            // Each installation adds its condition, and a doubt may hold in more cases than needed.
            let is_long =
                new.kind == DoubtKind::PackageScripts && logic.height(when) > MAX_DOUBT_HEIGHT;
            self.uncertainty =
                Some(Uncertainty { when: if is_long { Guard::ALWAYS } else { when }, ..new });
        }
    }
}

pub(super) struct UnitStates<'a> {
    logic: &'a Logic,
    open: BTreeMap<Arc<str>, Vec<PendingChange>>,
    stopped: BTreeMap<Arc<str>, Guard>,
    /// The units whose package was removed, and that have not been started since.
    removed: BTreeMap<Arc<str>, Guard>,
    /// The writes to unit files that systemd has not read yet.
    unloaded: BTreeMap<Arc<str>, PendingChange>,
    /// The masked units whose link has been replaced by a unit file.
    unlinked: BTreeMap<Arc<str>, Guard>,
    /// Whether the name of some unit with a change is partly unknown.
    has_unknown_name: bool,
    /// The first change that was past the limit.
    pub(super) overflow: Option<EventId>,
    /// The states that the current step has left units in.
    pub(super) notes: Vec<(Arc<str>, UnitState, Guard)>,
}

impl<'a> UnitStates<'a> {
    pub(super) fn new(logic: &'a Logic) -> Self {
        let (open, stopped, removed, unloaded, unlinked, notes) = Default::default();
        Self {
            logic,
            open,
            stopped,
            removed,
            unloaded,
            unlinked,
            has_unknown_name: false,
            overflow: None,
            notes,
        }
    }

    pub(super) fn open(&self) -> impl Iterator<Item = &PendingChange> {
        self.open.values().flatten()
    }

    pub(super) fn open_on(&self, unit: &str) -> &[PendingChange] {
        self.open.get(unit).map_or(&[], Vec::as_slice)
    }

    /// The strongest remedy that any pending change of a unit needs.
    pub(super) fn remedy(&self, unit: &str) -> Remedy {
        let changes = self.open_on(unit).iter().chain(self.unloaded.get(unit));
        changes.filter(|it| it.is_stale()).map(|it| it.needs).max().unwrap_or_default()
    }

    /// Records a change that a unit must load, unless the unit is stopped.
    pub(super) fn mark_stale(&mut self, mut change: PendingChange) {
        let UnitCondition { unit, since, when, .. } = change.condition.clone();
        self.has_unknown_name |= unit.contains('{');
        if change.needs == Remedy::DaemonReload {
            let unloaded = self.unloaded.entry(unit.clone()).or_insert_with(|| change.clone());
            unloaded.condition.when = self.logic.or(unloaded.condition.when, when);
            change.needs = Remedy::Restart;
        }
        if self.open_on(&unit).len() >= MAX_CONDITIONS {
            self.overflow.get_or_insert(since);
            return;
        }
        let is_removed =
            if change.handler.is_none() { guard_of(&self.removed, &unit) } else { Guard::NEVER };
        let is_down = self.logic.or(guard_of(&self.stopped, &unit), is_removed);
        change.condition.when = self.logic.without(when, is_down);
        // The notified handler is better evidence than the written path, so it replaces that.
        if let Some(open) = self.open.get_mut(&unit).filter(|_| change.handler.is_some()) {
            let is_by_path =
                |it: &PendingChange| it.handler.is_none() && it.condition.since == since;
            clear(open, change.condition.when, self.logic, &|it| is_by_path(it) && it.is_stale());
        }
        self.add(change);
    }

    /// Records a change that may need a reload. `kind` says why that is uncertain.
    pub(super) fn suspect(&mut self, unit: &Arc<str>, id: EventId, when: Guard, kind: DoubtKind) {
        self.mark_stale(PendingChange::stale(unit, id, when, Remedy::Reload).doubted(kind, id));
    }

    pub(super) fn mask(&mut self, unit: &Arc<str>, since: EventId, when: Guard) {
        self.unlinked.remove(unit);
        let mut mask = PendingChange::stale(unit, since, when, Remedy::Restart);
        mask.condition.state = UnitState::Masked;
        self.add(mask);
    }

    fn add(&mut self, open: PendingChange) {
        let UnitCondition { unit, state, when, .. } = open.condition.clone();
        if !when.is_never() {
            let is_new = !open.from_earlier_run && open.for_rules(self.logic).is_some();
            self.note(&unit, state, if is_new { when } else { Guard::NEVER });
            self.open.entry(unit).or_default().push(open);
        }
    }

    /// A start renews a unit only if it was not running.
    pub(super) fn start(&mut self, unit: &Arc<str>, when: Guard, id: EventId) {
        // Removing a package stops its unit, so this start is fresh. A notified restart stays
        // pending, because the removed package may not be the one that runs.
        let after_removal = self.logic.and(when, guard_of(&self.removed, unit));
        self.clear_on(unit, after_removal, |it| it.is_stale() && it.handler.is_none());
        self.replace_process(unit, self.logic.and(when, guard_of(&self.stopped, unit)), id);
        self.note_running(unit, when);
    }

    pub(super) fn restart(&mut self, unit: &Arc<str>, when: Guard, id: EventId) {
        self.replace_process(unit, when, id);
        self.note_running(unit, when);
    }

    /// A start or a restart of the containers that a Compose project has.
    pub(super) fn keeping_containers(
        &mut self,
        unit: &Arc<str>,
        id: EventId,
        act: impl FnOnce(&mut Self),
    ) {
        let open = self.open.entry(unit.clone()).or_default();
        let kept: Vec<_> = open.extract_if(.., |it| it.needs_up).collect();
        act(self);
        self.notes.retain(|it| kept.is_empty() || it.0 != *unit);
        let kept = kept.into_iter().map(|it| PendingChange { despite: Some(id), ..it });
        self.open.entry(unit.clone()).or_default().extend(kept);
    }

    /// A reload keeps the process, and so its program, its environment and its unit file.
    pub(super) fn reload(&mut self, unit: &Arc<str>, when: Guard, id: EventId) {
        self.replace_process(unit, self.logic.and(when, guard_of(&self.stopped, unit)), id);
        self.clear_on(unit, when, |it| it.is_stale() && it.needs == Remedy::Reload);
        let uncertainty = Uncertainty { kind: DoubtKind::OnlyReloaded, event: id, when };
        for change in self.open.get_mut(unit).into_iter().flatten() {
            match change.reload_may_do {
                true => change.doubt(uncertainty, self.logic),
                false if self.logic.implies(change.condition.when, when) => {
                    change.despite.get_or_insert(id);
                }
                false => {}
            }
        }
        self.doubt_namesakes(unit, when, id);
        self.note_running(unit, when);
    }

    pub(super) fn stop(&mut self, unit: &Arc<str>, when: Guard, id: EventId) {
        self.stopped.insert(unit.clone(), self.logic.or(guard_of(&self.stopped, unit), when));
        self.clear_on(unit, when, PendingChange::is_stale);
        if !flushline_trace::pattern::is_wholly_templated(unit) {
            self.doubt_namesakes(unit, when, id);
        }
        self.note(unit, UnitState::Stopped, when);
    }

    pub(super) fn remove_package_of(&mut self, unit: &Arc<str>, when: Guard) {
        self.clear_on(unit, when, PendingChange::is_stale);
        self.removed.insert(unit.clone(), self.logic.or(guard_of(&self.removed, unit), when));
    }

    /// A mask is a link in the place of the unit's file, so writing that file removes it.
    pub(super) fn replace_mask(&mut self, unit: &Arc<str>, when: Guard) {
        if self.open_on(unit).iter().any(|it| !it.is_stale()) {
            self.unlinked.insert(unit.clone(), self.logic.or(guard_of(&self.unlinked, unit), when));
        }
    }

    /// The system and each user have a systemd of their own.
    pub(super) fn daemon_reload(&mut self, when: Guard, is_for_user: bool) {
        let is_reloaded = |unit: &str| is_user_unit(unit) == is_for_user;
        self.unloaded.retain(|unit, write| {
            if is_reloaded(unit) {
                write.condition.when = self.logic.without(write.condition.when, when);
            }
            !write.condition.when.is_never()
        });
        for (unit, unlinked) in self.unlinked.clone().into_iter().filter(|_| !is_for_user) {
            self.clear_on(&unit, self.logic.and(when, unlinked), |it| !it.is_stale());
        }
        // systemd itself runs a timer, so there is no process to restart.
        self.clear(when, |it| {
            let unit = &it.condition.unit;
            it.is_stale() && is_reloaded(unit) && plain_name(unit).ends_with(".timer")
        });
    }

    /// The scripts of a package reload systemd, and most restart the package's own units.
    pub(super) fn install(&mut self, when: Guard, id: EventId, owns: impl Fn(&str) -> bool) {
        let uncertainty = Uncertainty { kind: DoubtKind::PackageScripts, event: id, when };
        for (_, removed) in self.removed.iter_mut().filter(|it| owns(it.0)) {
            *removed = self.logic.without(*removed, when);
        }
        self.unloaded.values_mut().for_each(|write| write.doubt(uncertainty, self.logic));
        self.doubt(uncertainty, |it| owns(&it.condition.unit));
    }

    pub(super) fn reboot(&mut self, when: Guard) {
        let stale = self.open.values().flatten().filter(|it| it.is_stale());
        self.notes.extend(stale.map(|it| (it.condition.unit.clone(), UnitState::Running, when)));
        [false, true].into_iter().for_each(|is_for_user| self.daemon_reload(when, is_for_user));
        self.clear(when, PendingChange::is_stale);
    }

    /// The new process has all changes, but systemd starts it from the unit file that it last read.
    fn replace_process(&mut self, unit: &Arc<str>, when: Guard, id: EventId) {
        if when.is_never() {
            return;
        }
        self.clear_on(unit, when, PendingChange::is_stale);
        self.doubt_namesakes(unit, when, id);
        if let Some(mut write) = self.unloaded.get(unit).cloned() {
            write.condition.when = self.logic.and(write.condition.when, when);
            let open = PendingChange { needs: Remedy::Restart, despite: Some(id), ..write };
            if !open.condition.when.is_never() {
                self.open.entry(unit.clone()).or_default().push(open);
            }
        }
    }

    /// A partly unknown name may refer to other units, so their pending changes become doubts.
    fn doubt_namesakes(&mut self, unit: &str, when: Guard, id: EventId) {
        if !self.has_unknown_name && !unit.contains('{') {
            return;
        }
        let uncertainty = Uncertainty { kind: DoubtKind::UnknownUnit, event: id, when };
        let namesakes = self.open.iter_mut().filter(|it| **it.0 != *unit && may_equal(it.0, unit));
        namesakes.flat_map(|it| it.1).for_each(|it| it.doubt(uncertainty, self.logic));
    }

    fn note_running(&mut self, unit: &Arc<str>, when: Guard) {
        let logic = self.logic;
        for down in [&mut self.stopped, &mut self.removed] {
            down.entry(unit.clone()).and_modify(|it| *it = logic.without(*it, when));
        }
        let pending = self.open_on(unit).iter().map(|it| it.when_certain(logic));
        let healthy = pending.fold(when, |healthy, it| logic.without(healthy, it));
        self.note(unit, UnitState::Running, healthy);
    }

    fn note(&mut self, unit: &Arc<str>, state: UnitState, when: Guard) {
        self.notes.extend((!when.is_never()).then(|| (unit.clone(), state, when)));
    }

    pub(super) fn doubt(
        &mut self,
        uncertainty: Uncertainty,
        is_meant: impl Fn(&PendingChange) -> bool,
    ) {
        let meant = self.open.values_mut().flatten().filter(|it| is_meant(it));
        meant.for_each(|it| it.doubt(uncertainty, self.logic));
    }

    /// Turns the changes without a handler into doubts, because an unread task or handler may be
    /// their restart.
    pub(super) fn doubt_unnotified(&mut self) {
        let unnotified = self.open.values_mut().flatten().filter(|it| it.handler.is_none());
        for change in unnotified.filter(|it| it.uncertainty.is_none() && !it.from_earlier_run) {
            let (kind, event) = (DoubtKind::MissingTasks, change.condition.since);
            change.doubt(Uncertainty { kind, event, when: Guard::ALWAYS }, self.logic);
        }
    }

    pub(super) fn clear_on(
        &mut self,
        unit: &str,
        when: Guard,
        is_meant: impl Fn(&PendingChange) -> bool,
    ) {
        if let Some(open) = self.open.get_mut(unit) {
            clear(open, when, self.logic, &is_meant);
        }
    }

    pub(super) fn clear(&mut self, when: Guard, is_meant: impl Fn(&PendingChange) -> bool) {
        self.open.values_mut().for_each(|open| clear(open, when, self.logic, &is_meant));
    }
}

fn guard_of(units: &BTreeMap<Arc<str>, Guard>, unit: &str) -> Guard {
    units.get(unit).copied().unwrap_or(Guard::NEVER)
}

/// Clears the entries that `is_meant` selects, where `when` holds. If the remaining guard is too
/// large, the change becomes a doubt.
fn clear(
    open: &mut Vec<PendingChange>,
    when: Guard,
    logic: &Logic,
    is_meant: &dyn Fn(&PendingChange) -> bool,
) {
    if when.is_never() {
        return;
    }
    open.retain_mut(|entry| {
        if !is_meant(entry) {
            return true;
        }
        let (overflows, before) = (logic.overflows(), entry.condition.when);
        if logic.implies(before, when) {
            return false;
        }
        if !logic.compatible(before, when) {
            return true;
        }
        if logic.height(when) <= MAX_CLEARING_HEIGHT {
            entry.condition.when = logic.without(before, when);
            if logic.overflows() == overflows && !logic.is_unwieldy(entry.condition.when) {
                return !entry.condition.when.is_never();
            }
        }
        entry.condition.when = Guard::ALWAYS;
        *entry = entry.clone().doubted(DoubtKind::TooComplex, entry.condition.since);
        entry.is_stale()
    });
}
