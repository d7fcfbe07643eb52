//! Whether a change that restarts nothing deserves a warning, or only a hint.

use flushline_host::paths::{defines, is_backup, is_drop_in, is_key, may_be_loaded};
use flushline_source::path;
use flushline_source::words::among;
use flushline_trace::EffectKind::Deletes;
use flushline_trace::detail::{Content, Usage};
use flushline_trace::units::Evidence;

use super::SilentChange;
use crate::Run;
use crate::names::is_wholly_templated;
use crate::run::EventRef;

/// In a mounted folder, these are a server's own settings. Other files may be read at each use.
const SERVER_SETTINGS: &str = ".cfg .cnf .conf .hcl .ini .properties .toml .yaml .yml";
/// A task that edits a restored file follows the restore within this many steps.
const MAX_STEPS_SINCE_RESTORE: usize = 20;
/// A daemon-reload applies the settings that start like this to a running unit.
const RESOURCE_SETTINGS: [&str; 6] = ["CPU", "IO", "ManagedOOM", "Memory", "Restart", "Tasks"];

impl<'a> SilentChange<'a> {
    pub(crate) fn is_worth_a_warning(self, run: &Run<'a>) -> bool {
        !(self.is_guess(run)
            || self.is_minor(run)
            || self.asks_for_a_manual_restart(run)
            || self.removes_a_leftover(run)
            || self.is_likely_undone(run))
    }

    /// Whether the task replaces a file that a later task of its role changes again, and that task
    /// notifies. The later task then changes too, unless the new file already has what it wants.
    fn is_likely_undone(self, run: &Run<'a>) -> bool {
        let Self { task, reader, .. } = self;
        let has_unknown_text =
            task.contents().all(|it| it.text.as_deref().is_none_or(is_wholly_unknown));
        let source = |step: EventRef<'a>| step.contents().find_map(|it| it.source_name.as_ref());
        let undoes_it = |later: EventRef<'a>| {
            later.role == task.role
                && if later.is_edit() { has_unknown_text } else { source(later) != source(task) }
                && later.step.paths().any(|it| it.starts_with(&*reader.path))
                && run.logic.compatible(later.step.happens, task.step.happens)
                && run.renewed_by(later).any(|unit| *unit == reader.unit)
        };
        reader.change != Deletes && !task.is_edit() && run.active_after(task).any(undoes_it)
    }

    /// A handler that only prints a message usually tells the operator what to restart.
    fn asks_for_a_manual_restart(self, run: &Run<'a>) -> bool {
        run.sent_by(self.task).any(|it| run.only_prints(it))
    }

    /// Whether the evidence that the unit reads the file is weak.
    fn is_guess(self, run: &Run<'a>) -> bool {
        let Self { task, reader, .. } = self;
        let name = path::file_name(&reader.path);
        let looks_unloaded = !may_be_loaded(&reader.path) && !reader.unit.contains(name);
        match reader.evidence {
            // Services keep their state and their clients' files in their folders too.
            Evidence::RoleFolder => {
                looks_unloaded || (is_wholly_templated(name) && !reader.unit.contains(name))
            }
            Evidence::Convention if self.may_be_for_other_hosts(run) => true,
            Evidence::Convention | Evidence::Sibling(_) => {
                looks_unloaded && !is_wholly_templated(name)
            }
            Evidence::InMountedFolder(_) => !among(path::extension(name), SERVER_SETTINGS),
            // The two tasks are for different kinds of host.
            Evidence::Named(_, id)
                if !run.logic.compatible(run.event_ref(id).step.happens, task.step.happens) =>
            {
                true
            }
            // An unknown name in the settings matches every key in that folder.
            Evidence::Named(Usage::Setting, id) if is_key(name) && !name.contains("{{") => {
                let mut references = run.event_ref(id).contents().flat_map(|it| &it.references);
                !references.any(|it| reader.path.starts_with(&*it.path) || it.path.ends_with(name))
            }
            // A role that points the unit at its own settings deletes the packaged ones to tidy up.
            Evidence::Daemon if reader.change == Deletes => {
                let writers = self
                    .others_of_role(run)
                    .filter(|it| it.step.paths().any(|file| defines(file, &reader.unit)));
                let mut references =
                    writers.flat_map(EventRef::contents).flat_map(|it| &it.references);
                references.any(|it| it.usage == Usage::Setting)
            }
            _ => false,
        }
    }

    /// Whether only other plays act on the unit. A stand-in host is in every play, but the real hosts
    /// of this play may not have that unit.
    fn may_be_for_other_hosts(self, run: &Run<'a>) -> bool {
        let Self { task, reader, .. } = self;
        let earlier = run.before(task).take_while(|it| run.play_of(it.id) == run.play_of(task.id));
        let acts_on_unit = |it: EventRef<'a>| {
            let of_handlers = it.step.handler_effects.iter().map(|it| &it.1);
            let mut effects = it.step.host_effects.iter().chain(of_handlers);
            effects.any(|it| it.target.as_ref() == Some(&reader.unit))
        };
        run.trace.stand_in && !earlier.chain(run.after(task)).any(acts_on_unit)
    }

    /// Whether the author probably wants no restart. The role restores the file from a backup, edits a
    /// unit file in place, only limits a unit's resources, or changes a unit whose program has ended.
    fn is_minor(self, run: &Run<'a>) -> bool {
        let Self { task, reader, .. } = self;
        let nearby = run.before(task).take(MAX_STEPS_SINCE_RESTORE);
        let same_file = nearby.take_while(|it| it.role == task.role).chain([task]);
        let same_file = same_file.filter(|it| it.step.paths().any(|file| *file == reader.path));
        let mut sources = same_file.flat_map(EventRef::contents).flat_map(|it| &it.source_name);
        let is_minor_for_unit = match reader.evidence {
            Evidence::UnitFile => {
                task.module.as_deref() == Some("replace")
                    || task.content_of(&reader.path).is_some_and(|it| {
                        has_ended(it) || (is_drop_in(&reader.path) && only_limits_resources(it))
                    })
            }
            Evidence::Named(Usage::Program, id) => {
                let runs_it =
                    |unit: &&Content| unit.references.iter().any(|it| it.path == reader.path);
                run.event_ref(id).contents().find(runs_it).is_some_and(has_ended)
            }
            // A container runs its start script anew at each start.
            Evidence::Named(Usage::Mount, _) => {
                task.contents().flat_map(|it| &it.source_name).any(|it| it.ends_with(".sh"))
            }
            _ => false,
        };
        is_minor_for_unit || sources.any(|it| is_backup(it))
    }

    /// Whether the task removes a file or a line that the project does not manage otherwise. Most
    /// hosts lost it long ago. The retired items of a list, and a package's default site, are managed.
    fn removes_a_leftover(self, run: &Run<'a>) -> bool {
        let Self { task, reader, .. } = self;
        let takes_lines_out = task.module.as_deref() == Some("lineinfile")
            && task.contents().all(|it| it.text.is_none());
        if reader.change != Deletes && !takes_lines_out {
            return false;
        }
        let is_alternative = |other: EventRef<'a>| {
            !run.logic.compatible(other.step.happens, task.step.happens)
                && other.step.paths().any(|it| *it == reader.path)
        };
        !task.traits().is_some_and(|it| it.has_computed_loop)
            && !path::file_name(&reader.path).contains("default")
            && !self.others_of_role(run).any(is_alternative)
    }

    fn others_of_role(self, run: &Run<'a>) -> impl Iterator<Item = EventRef<'a>> {
        let others = run.before(self.task).chain(run.after(self.task));
        others.filter(move |it| it.role == self.task.role)
    }
}

/// Whether a unit's program has ended, and has nothing to undo when the unit stops.
fn has_ended(unit: &Content) -> bool {
    unit.text.as_deref().is_some_and(|it| it.contains("Type=oneshot") && !it.contains("ExecStop="))
}

fn only_limits_resources(drop_in: &Content) -> bool {
    let lines = drop_in.text.iter().flat_map(|it| it.lines()).map(str::trim);
    let mut settings =
        lines.filter(|it| !it.is_empty() && !it.starts_with(['#', ';', '['])).peekable();
    settings.peek().is_some()
        && settings.all(|line| RESOURCE_SETTINGS.iter().any(|it| line.starts_with(it)))
}

fn is_wholly_unknown(text: &str) -> bool {
    is_wholly_templated(text.trim())
}
