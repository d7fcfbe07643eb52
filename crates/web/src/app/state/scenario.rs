//! Applies changes to the scenario, and decides what is selected afterwards.

use std::rc::Rc;
use std::sync::Arc;

use flushline_source::MemoryFiles;
use flushline_trace::{Error, Finding, Scenario};
use flushline_view::grid::HostId;
use flushline_view::plan::plan_flags;
use flushline_view::{Detail, Move, Revision, StepId, Timeline, WhatIf};
use flushline_web::Inventory;

use super::{Action, ShownRun, State, WorkspaceAction};
use crate::project::Arrival;

#[derive(Debug)]
pub(crate) enum ScenarioAction {
    Entry(String),
    /// With `None`, the project's own inventory is used.
    Inventory(Option<Inventory>),
    Release(Option<String>),
    /// As typed: with commas between the tags, and blank for no restriction.
    Restrict {
        tags: String,
        skip_tags: String,
        limit: String,
    },
    /// As typed: the pillar, the grains, the roster, the pillar's root and the tree's.
    SaltInputs([String; 5]),
    CheckMode(bool),
    ForceHandlers(bool),
    NothingChanges(bool),
    /// Adds to the run that is shown, which may be a witness.
    Suppose(WhatIf),
    /// Sets a variable that the plain run needs. The run then opens as a new one does.
    Supply(WhatIf),
    /// Removes the what-if with this index.
    Withdraw(usize),
    /// Makes the witness that is shown the plain run.
    Adopt,
    /// Drops the flags of a link that have no control on the page.
    DropRest,
    /// In a plan: what the deployed revision was run with, if not the entry.
    DeployedWith(Option<String>),
    /// In a plan: adds an extra variable to the new run alone.
    Set(String),
    /// Removes the variable of the new run that has this index.
    Unset(usize),
    Again(bool),
    Log(Option<Rc<str>>),
}

impl From<ScenarioAction> for Action {
    fn from(action: ScenarioAction) -> Self {
        Self::Scenario(action)
    }
}

/// What the next run opens on, in place of its worst finding.
#[derive(Clone, Debug, Default)]
pub(super) struct Bookmark {
    /// The finding that the user was reading or fixing, if the check still reports it.
    pub finding: Option<Finding>,
    /// The run to which a what-if was added, and its selected step.
    pub earlier: Option<(Rc<Timeline>, Option<StepId>)>,
    pub arrival: Option<Rc<Arrival>>,
    /// Whether the user was changing the plain run, so that no other run may take its place.
    pub keeps_plain_run: bool,
    /// The rows and the host that were shown before the scenario changed.
    pub view: Option<(Detail, Option<Arc<str>>)>,
}

impl State {
    /// The `trace` or `plan` command for the run that is shown, or else for the requested run.
    pub(crate) fn trace_command(&self) -> Option<Vec<String>> {
        let choices = self.project().choices_in_force();
        if let Some(witness) = self.current_run().filter(|run| !run.is_plain()) {
            return Some(witness.setup.command("trace"));
        }
        let (verb, flags) = match self.project().deployed {
            Some(_) => ("plan", plan_flags(choices.deployed_with.as_deref(), &choices.set)),
            None => ("trace", choices.further_flags()),
        };
        Some([choices.setup(&self.menu)?.command(verb), flags].concat())
    }

    /// Why there is no run of the files and the choices as they are now.
    pub(crate) fn error(&self) -> Option<&Error> {
        self.setback.as_ref().or_else(|| self.run.as_ref()?.as_ref().err())
    }

    /// The engine's error or warning about a what-if.
    pub(crate) fn mismatch_to(&self, what_if: &WhatIf) -> Option<&String> {
        let error = self.error().and_then(|it| Some((it.argument.as_ref()?, &it.text)));
        let unused = self.analysis.iter().flat_map(|it| &it.plain.trace().unused_arguments);
        let mut messages = error.into_iter().chain(unused.map(|it| (&it.argument, &it.text)));
        messages.find(|(argument, _)| what_if.has_argument(argument)).map(|(_, text)| text)
    }

    pub(super) fn change_scenario(&mut self, action: ScenarioAction) {
        let is_what_if = matches!(action, ScenarioAction::Suppose(_) | ScenarioAction::Adopt);
        let is_same_run = !matches!(action, ScenarioAction::Entry(_) | ScenarioAction::Supply(_));
        if is_what_if || matches!(action, ScenarioAction::Again(true)) {
            self.adopt_witness();
        }
        let choices = &mut self.workspace.project_mut().choices;
        match action {
            ScenarioAction::Entry(path) => {
                let was_salt = choices.is_salt(&self.menu);
                (choices.entry, choices.deployed_with) = (Some(path), None);
                if was_salt != choices.is_salt(&self.menu) {
                    (choices.release, choices.log, choices.again) = (None, None, false);
                }
            }
            ScenarioAction::SaltInputs(typed) => {
                let given = typed.map(|it| Some(it.trim().to_owned()).filter(|it| !it.is_empty()));
                let Scenario { pillar, grains, roster, pillar_root, salt_root, .. } =
                    &mut choices.rest;
                [*pillar, *grains, *roster, *pillar_root, *salt_root] = given;
            }
            ScenarioAction::Inventory(inventory) => choices.inventory = inventory,
            ScenarioAction::Release(release) => choices.release = release,
            ScenarioAction::Restrict { tags, skip_tags, limit } => {
                (choices.tags, choices.skip_tags) = (words(&tags), words(&skip_tags));
                choices.limit = Some(limit.trim().to_owned()).filter(|it| !it.is_empty());
            }
            ScenarioAction::CheckMode(is_on) => choices.check_mode = is_on,
            ScenarioAction::ForceHandlers(is_on) => choices.force_handlers = is_on,
            ScenarioAction::NothingChanges(is_on) => choices.nothing_changes = is_on,
            ScenarioAction::Suppose(what_if) | ScenarioAction::Supply(what_if) => {
                what_if.join(&mut choices.what_ifs)
            }
            ScenarioAction::Withdraw(index) if index < choices.what_ifs.len() => {
                choices.what_ifs.remove(index);
            }
            ScenarioAction::DropRest => choices.rest = Scenario::default(),
            ScenarioAction::DeployedWith(entry) => choices.deployed_with = entry,
            ScenarioAction::Set(variable) => choices.set.push(variable),
            ScenarioAction::Unset(index) if index < choices.set.len() => {
                _ = choices.set.remove(index)
            }
            ScenarioAction::Again(is_on) => choices.again = is_on,
            ScenarioAction::Log(log) => {
                // "Nothing changes" would override every result in the log.
                choices.nothing_changes &= log.is_none();
                (choices.log, self.log_dialog) = (log, None);
            }
            ScenarioAction::Withdraw(_) | ScenarioAction::Unset(_) | ScenarioAction::Adopt => {}
        }
        self.analyse(false);
        if let Some(run) = self.run().filter(|_| is_same_run) {
            self.bookmark = Bookmark {
                finding: run.finding().filter(|_| is_what_if || self.has_chosen).cloned(),
                earlier: is_what_if.then(|| (run.timeline.clone(), run.selected_step())),
                arrival: None,
                keeps_plain_run: run.is_plain(),
                view: Some(run.view()).filter(|_| !is_what_if),
            };
        }
    }

    /// Moves a pasted log from the paste dialog to the log dialog.
    pub(super) fn divert_paste(&mut self, log: &str) {
        self.apply(WorkspaceAction::ShowPaste(false));
        self.log_dialog = Some(log.into());
        // The paste may have cancelled a running job.
        self.analyse(false);
    }

    fn adopt_witness(&mut self) {
        let (Some(Ok(run)), Some(analysis)) = (&self.run, &self.analysis) else { return };
        // The run that is loading already includes the witness, or something newer.
        if run.is_plain() || self.is_stale || self.setback.is_some() {
            return;
        }
        let choices = &mut self.workspace.project_mut().choices;
        choices.adopt((&run.setup, &run.timeline), (&analysis.asked, &analysis.plain));
        // The plain run is then a plan, which says nothing of a fix for a first deploy.
        self.baseline.take_if(|_| self.workspace.project().deployed.is_some());
        if let Some(baseline) = &mut self.baseline {
            Rc::make_mut(baseline).forget_witness();
        }
    }

    /// Moves each what-if to its task's new line after an edit.
    pub(super) fn follow_edits(&mut self) {
        let project = self.workspace.project_mut();
        if let Some(old) = self.anchors.replace(project.files.clone()) {
            revise(&old, &project.files, |revision| {
                project.choices.what_ifs.iter_mut().for_each(|it| it.follow(revision));
            });
        }
    }
}

impl ShownRun {
    fn view(&self) -> (Detail, Option<Arc<str>>) {
        let host = self.stepper.host().and_then(|host| self.timeline.trace().hosts.get(host.0));
        (self.stepper.detail(), host.cloned())
    }

    /// Shows the rows and the host of an earlier run, as far as this run has them.
    pub(super) fn restore_view(&mut self, detail: Detail, host: Option<&Arc<str>>) {
        let (selected, stepper) = (self.selected_step(), &mut self.stepper);
        let is_offered =
            matches!(detail, Detail::All | Detail::Handlers) || stepper.narrowest() == Some(detail);
        if is_offered && detail != stepper.detail() {
            stepper.apply(&self.timeline, Move::Show(detail));
            selected.into_iter().for_each(|step| stepper.apply(&self.timeline, Move::To(step)));
        }
        if let Some(index) = self.timeline.trace().hosts.iter().position(|it| Some(it) == host) {
            stepper.apply(&self.timeline, Move::Pick(Some(HostId(index))));
        }
    }

    /// Focuses on what differs from `earlier`, and returns whether anything does. A newly missed
    /// handler comes first, then a new failure, and then any other change of fate.
    pub(super) fn open_on_difference(&mut self, earlier: &Timeline) -> bool {
        let failure = self.timeline.failure_since(earlier);
        let other_news = || self.timeline.news_since(earlier).filter(|_| failure.is_none());
        match (self.timeline.missed_since(earlier).or_else(other_news), failure) {
            (Some(lane), _) => self.stepper.apply(&self.timeline, Move::Focus(lane)),
            (None, Some(step)) => {
                self.stepper.apply(&self.timeline, Move::To(step));
                self.new_failure = Some(step);
            }
            (None, None) => return false,
        }
        true
    }

    /// Selects the task that the headline blames, because a handler that nothing notifies has no
    /// row.
    pub(super) fn select_blamed(&mut self) {
        let Some(at) = self.headline().at else { return };
        if let Some(index) = self.timeline.steps().iter().position(|step| step.at == at) {
            self.stepper.apply(&self.timeline, Move::To(StepId(index)));
        }
    }

    /// Selects the step that matches a step of another run: the same turn of the same line.
    pub(super) fn select_like(&mut self, other: &Timeline, step: StepId) {
        let theirs = other.step(step);
        let alike = |run: &Timeline| -> Vec<usize> {
            let steps = run.steps().iter().enumerate();
            let steps = steps.filter(|(_, it)| it.at == theirs.at && it.kind == theirs.kind);
            steps.map(|it| it.0).collect()
        };
        let (rank, ours) = (alike(other).partition_point(|it| *it < step.0), alike(&self.timeline));
        if let Some(index) = ours.get(rank).or(ours.last()) {
            self.stepper.apply(&self.timeline, Move::To(StepId(*index)));
        }
    }
}

pub(super) fn revise<T>(
    old: &MemoryFiles,
    new: &MemoryFiles,
    work: impl FnOnce(Revision<'_>) -> T,
) -> T {
    work(Revision { old: &|path| old.get(path).cloned(), new: &|path| new.get(path).cloned() })
}

fn words(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
