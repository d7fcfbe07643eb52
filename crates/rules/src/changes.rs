//! A change of a service's file that triggers no restart. Several rules report kinds of it.

mod level;

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::daemons::{is_same_unit, runs_as_child};
use flushline_host::paths::{has_version, is_key, is_service};
use flushline_host::references::is_compose_file;
use flushline_host::units::renewed_units;
use flushline_source::{Location, Note};
use flushline_trace::EffectKind::{Deletes, Reboots, Reloads, Removes, Starts, Stops, Writes};
use flushline_trace::detail::{Detail, Usage};
use flushline_trace::units::{Doubt, DoubtKind, Evidence, Reader, Remedy};
use flushline_trace::{Assumption, GapKind, GuardedEffect, RunMode, Severity, Status, TaskOutcome};
use itertools::{Either, Itertools};

use crate::effects::RENEWS;
use crate::names::{is_wholly_templated, may_equal};
use crate::run::EventRef;
use crate::{Candidate, Rule, Run};

#[derive(Clone, Copy)]
pub(crate) struct SilentChange<'a> {
    pub(crate) task: EventRef<'a>,
    pub(crate) reader: &'a Reader,
    /// When the task changes the file, and nothing restarts the unit regardless.
    pub(crate) when: Guard,
}

/// The assumptions under which the task at `at` is the only one that changes.
pub(crate) fn only_change_at(at: &Location) -> Vec<Assumption> {
    vec![no_change(), Assumption::at(at, TaskOutcome::Changed)]
}

/// The assumption that no task finds anything to change.
pub(crate) fn no_change() -> Assumption {
    Assumption { target: "*".into(), outcome: TaskOutcome::Ok }
}

/// Whether two names may be those of one unit, under some platform's name or with an unknown part.
fn may_be_same(one: &str, other: &str) -> bool {
    is_same_unit(one, other) || may_equal(one, other)
}

/// Whether an action on the unit is of a kind that can make it load the file.
pub(crate) fn can_apply(action: &GuardedEffect, reader: &Reader) -> bool {
    match action.detail {
        Detail::Compose { is_up, .. } if is_compose_file(&reader.path) => is_up,
        _ => action.kind != Reloads || reader.needs == Remedy::Reload,
    }
}

impl<'a> Run<'a> {
    pub(crate) fn silent_changes(self) -> impl Iterator<Item = SilentChange<'a>> {
        let tasks = self.events().filter(move |it| it.is_task() && self.is_in_focus(&it.at));
        let readers = tasks.flat_map(|task| task.step.readers.iter().map(move |it| (task, it)));
        let silent =
            readers.filter(move |it| self.can_outdate(it.0, it.1) && !self.may_trigger(it.0, it.1));
        silent.map(move |(task, reader)| {
            let is_made_good =
                self.logic.or(self.renewed_anyway(task, reader), self.written_again(task, reader));
            let when =
                self.logic.without(reader.when, self.logic.or(is_made_good, self.fails_soon(task)));
            SilentChange { task, reader, when }
        })
    }

    /// Whether the task can change the file on a later run, while the service is running.
    fn can_outdate(self, task: EventRef<'a>, reader: &Reader) -> bool {
        let (solver, happens) = (&self.solver, task.step.happens);
        // A `notify` on such a task would restart the service in every run.
        let is_constant = task.traits().is_some_and(|it| it.always_changes)
            && !solver.depends_on_results(happens, &self.logic);
        let leaves_nothing_old = reader.only_creates || reader.is_clean_up || is_constant;
        is_service(&reader.unit)
            && !is_wholly_templated(&reader.unit)
            && !leaves_nothing_old
            && !solver.needs_stopped_service(happens, &self.logic)
            && !self.is_for_first_install(task, &reader.unit)
            && !self.changes_with_its_unit_file(reader)
            && !self.enables_notifying_file(task, reader)
    }

    /// Whether the unit file has the program's version in its path, and notifies a restart. A new
    /// program then changes that file too.
    fn changes_with_its_unit_file(self, reader: &Reader) -> bool {
        let Evidence::Named(Usage::Program, id) = reader.evidence else { return false };
        let unit_file = self.event_ref(id);
        let mut references = unit_file.contents().flat_map(|it| &it.references);
        references.any(|it| it.path.starts_with(&*reader.path) && has_version(&it.path))
            && self.renewed_by(unit_file).any(|unit| *unit == reader.unit)
    }

    /// Whether the task links `sites-enabled/X` to a `sites-available/X` whose task notifies. Such a
    /// link changes only when that file is new.
    fn enables_notifying_file(self, task: EventRef<'a>, reader: &Reader) -> bool {
        let Some((stem, name)) = reader.path.split_once("-enabled/") else { return false };
        let available = format!("{stem}-available/{name}");
        let is_its_writer = |other: &EventRef<'a>| {
            other.step.happens == task.step.happens
                && other.step.paths().any(|it| **it == available)
        };
        let mut writers = self.before(task).filter(is_its_writer);
        reader.change == Writes
            && task.module.as_deref() == Some("file")
            && writers.any(|it| self.renewed_by(it).any(|unit| may_be_same(unit, &reader.unit)))
    }

    /// Whether the task runs only while some file is missing, and the unit's start does not.
    fn is_for_first_install(self, task: EventRef<'a>, unit: &str) -> bool {
        let needs_it = |guard| self.solver.needs_missing_file(guard, &self.logic);
        let starts = self.after(task).filter(|it| it.is_task()).flat_map(|it| it.doing(&[Starts]));
        needs_it(task.step.happens) && !starts.filter(|it| **it.0 == *unit).any(|it| needs_it(it.1))
    }

    /// When another task decides what the file has in the end. It writes a deleted file again, or it
    /// writes the whole file under another condition and notifies.
    fn written_again(self, task: EventRef<'a>, reader: &Reader) -> Guard {
        let is_at_path = |path: &Arc<str>| {
            path.strip_prefix(&*reader.path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let writes_it =
            |other: &EventRef<'_>| other.role == task.role && other.step.paths().any(is_at_path);
        // A task that only takes lines out makes room for a later task, which changes with it.
        let only_removes = task.is_edit() && task.contents().all(|it| it.text.is_none());
        let decides = |other: &EventRef<'a>| {
            reader.change == Deletes
                || (only_removes && other.id > task.id && self.renewed_by(*other).next().is_some())
                || (matches!(other.module.as_deref(), Some("copy" | "template"))
                    && other.step.happens != task.step.happens
                    && self.renewed_by(*other).next().is_some())
        };
        let others = match reader.change {
            Writes => Either::Left(self.active_before(task).chain(self.active_after(task))),
            _ => Either::Right(self.after(task)),
        };
        let others = others.filter(writes_it).filter(decides);
        self.logic.any(others.map(|it| it.step.happens))
    }

    /// Whether a change of the task has the unit restarted, or sets off something unknown.
    fn may_trigger(self, task: EventRef<'a>, reader: &Reader) -> bool {
        let is_read = |name| {
            let mut readers = self.after(task).filter_map(|it| it.traits());
            readers.any(|it| it.mentions.contains(name))
        };
        let gated = task.step.hints.iter().flat_map(|it| &it.gated_restarts);
        let notified = self.sent_by(task).chain([task]).flat_map(|it| &it.step.handler_effects);
        let is_on_unit = |it: &&GuardedEffect| {
            it.target.as_ref().is_some_and(|unit| may_be_same(unit, &reader.unit))
        };
        let on_unit = notified.chain(gated).map(|it| &it.1).filter(is_on_unit).collect_vec();
        let enough = on_unit.iter().copied().filter(|it| can_apply(it, reader));
        enough.clone().any(GuardedEffect::is_compose_up)
            || renewed_units(enough).next().is_some()
            || self.sent_by(task).any(|it| self.is_opaque(it))
            || task.traits().and_then(|it| it.registers.as_ref()).is_some_and(is_read)
    }

    /// When the run stops the unit or removes its package before the task, or restarts it afterwards whatever has changed.
    fn renewed_anyway(self, task: EventRef<'a>, reader: &Reader) -> Guard {
        let (logic, unit) = (&self.logic, &*reader.unit);
        let acts = |step: EventRef<'a>, kinds| {
            step.doing(kinds).any(|it| may_be_same(it.0, unit) || runs_as_child(it.0, unit))
        };
        // In `when: forced or config is changed`, the role's caller may have set `forced`.
        let is_forced = |it: &EventRef<'_>| {
            self.mode == RunMode::Explore && it.step.happens == task.step.happens
        };
        let is_bare = |it: &EventRef<'_>| {
            it.is_task() && (it.traits().is_some_and(|it| !it.tests_for_change) || is_forced(it))
        };
        let restarts = self.active_after(task).filter(is_bare).filter(|it| {
            let is_constant = it.traits().is_some_and(|it| it.always_changes);
            let mut actions = it.step.host_effects.iter();
            acts(*it, RENEWS)
                || (is_compose_file(&reader.path) && actions.any(GuardedEffect::is_compose_up))
                || !self.when_doing(*it, Reboots).is_never()
                || (is_constant && self.renewed_by(*it).any(|it| may_be_same(it, unit)))
        });
        let earlier = self.active_before(task).take_while(|it| it.role == task.role);
        let stops = earlier.filter(is_bare).filter(|it| {
            acts(*it, &[Stops])
                || it.doing(&[Removes]).any(|it| it.0.split('.').next() == Some(unit))
        });
        let when_it_helps = |step: EventRef<'a>| {
            let when = logic.within(step.step.happens, task.step.happens);
            // A switch or a platform is the author's choice. So is a stop before a new program, which
            // usually depends on whether the service exists.
            let is_choice = !self.solver.depends_on_results(when, logic) && step.id > task.id;
            let is_for_upgrade = step.id < task.id && reader.needs > Remedy::Reload;
            // A replay only has to show what the exploration has found.
            let is_trusted = (is_choice || is_for_upgrade) && self.mode == RunMode::Explore;
            if is_trusted && !when.is_never() { Guard::ALWAYS } else { step.step.happens }
        };
        logic.any(stops.chain(restarts).map(when_it_helps))
    }

    /// When a later task of the same file fails the host. The run is then not green, and that failure
    /// is the fault to fix first.
    fn fails_soon(self, task: EventRef<'a>) -> Guard {
        let later = self.active_after(task).take_while(|it| it.at.file == task.at.file);
        let gaps = self
            .trace
            .gaps
            .iter()
            .filter(|it| it.kind == GapKind::Failure && it.at.file == task.at.file);
        let named_by_gaps = gaps.filter_map(|gap| self.after(task).find(|it| it.at == gap.at));
        let failed = later.filter(|it| it.status == Some(Status::Failed)).chain(named_by_gaps);
        let unrescued = failed.filter(|it| it.traits().is_some_and(|it| !it.is_rescued));
        self.logic.any(unrescued.map(|it| it.step.reached))
    }

    /// When the run ends with the unit stale because of this step.
    pub(crate) fn left_stale_by(self, step: EventRef<'a>, unit: &str) -> Guard {
        let own = self.left_stale.iter().filter(|it| it.since == step.id && *it.unit == *unit);
        self.logic.any(own.map(|it| it.when))
    }
}

impl Candidate {
    /// Makes the witness a run in which only `task` changes, unless this run shows the fault already.
    /// `is_shown` is when it does.
    pub(crate) fn shown_by_change_of(
        mut self,
        task: EventRef<'_>,
        is_shown: Guard,
        run: &Run<'_>,
    ) -> Self {
        if task.traits().is_some_and(|it| it.is_assumed) {
            self.when = run.logic.and(self.when, is_shown);
            self.premise = self.when;
        }
        let needs_isolation = !run.logic.implies(self.when, is_shown);
        self.on_host_of(&task).assuming(needs_isolation.then(|| only_change_at(&task.at)))
    }
}

impl<'a> SilentChange<'a> {
    /// A candidate whose witness is a run in which only this task changes.
    pub(crate) fn candidate(self, rule: &Rule, level: Severity, run: &Run<'a>) -> Candidate {
        let Self { task, reader, when } = self;
        let is_doubted =
            |it: &Doubt| it.kind == DoubtKind::NeverRestarted && it.event == Some(task.id);
        let is_left = match reader.is_managed {
            true => run.left_stale_by(task, &reader.unit),
            false => run.trace.services.doubts.iter().any(is_doubted).into(),
        };
        let candidate = Candidate::new(rule, level, &reader.unit, &task.at, when)
            .shown_by_change_of(task, is_left, run);
        // Several edits of one file have one cause, and so have a key and its certificates.
        match task.is_edit() {
            false if is_key(&reader.path) => candidate
                .caused_by(format!("{} {}", task.at.file, reader.unit))
                .also_seen_as(self.note("and leaves it stale too")),
            true => candidate
                .caused_by(format!(
                    "{} {}",
                    task.at.file,
                    task.step.paths().next().unwrap_or(&reader.path)
                ))
                .also_seen_as(task.at.note(format!("'{}' edits the file too", task.name))),
            false => candidate,
        }
    }

    /// The note "'TASK' writes PATH", with the given end.
    pub(crate) fn note(self, end: &str) -> Note {
        let verb = if self.reader.change == Writes { "writes" } else { "deletes" };
        self.task.at.note(format!("'{}' {verb} {}, {end}", self.task.name, self.reader.path))
    }

    /// A task of the same role whose result is in the condition of a restart of the unit, and the
    /// line of that condition's task.
    pub(crate) fn gate(self, run: &Run<'a>) -> Option<(EventRef<'a>, &'a Location)> {
        let near = run
            .active_before(self.task)
            .chain(run.active_after(self.task))
            .filter(|it| it.role == self.task.role);
        near.into_iter().find_map(|other| {
            let mut gated = other.step.hints.iter().flat_map(|it| &it.gated_restarts);
            let restart = gated.find(|it| it.1.target.as_ref() == Some(&self.reader.unit))?;
            // A restart that comes before the change could not cover it.
            let is_later =
                run.after(self.task).any(|it| it.at == restart.0 && it.handler.is_none());
            is_later.then_some((other, &restart.0))
        })
    }

    /// Whether the task notifies a restart of a unit that is neither started nor configured by any
    /// task of the run. Returns the handler's line and that unit.
    pub(crate) fn misdirection(self, run: &Run<'a>) -> Option<(&'a Location, &'a Arc<str>)> {
        let meant = run.sent_by(self.task).flat_map(|it| &it.step.handler_effects);
        let mut restarts = meant.filter(|it| RENEWS.contains(&it.1.kind));
        let (at, unit) = restarts.find_map(|it| Some((&it.0, it.1.target.as_ref()?)))?;
        let is_set_up = |step: EventRef<'a>| {
            let mut readers = step.step.readers.iter();
            step.is_task()
                && (step.step.host_effects.iter().any(|it| it.target.as_ref() == Some(unit))
                    || readers.any(|it| it.unit == *unit && it.evidence.is_independent_of_notify()))
        };
        let mut steps = run.before(self.task).chain([self.task]).chain(run.after(self.task));
        let is_other = self.reader.is_managed && *unit != self.reader.unit;
        (is_other && !steps.any(is_set_up)).then_some((at, unit))
    }
}
