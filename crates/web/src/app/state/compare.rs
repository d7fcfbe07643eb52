//! The pinned baseline, and the run that is shown beside it.

use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_trace::{Report, Severity};
use flushline_view::compare::{Comparison, Edited, Version};
use flushline_view::{Move, Revision, Setup, Timeline};

use super::scenario::revise;
use super::{Action, Analysis, ScenarioAction, ShownRun, State, WorkspaceAction};

#[derive(Debug)]
pub(crate) enum CompareAction {
    /// Makes the run that is shown the baseline.
    Pin,
    /// Pins the run, and switches to another release.
    WithRelease(String),
    WithUnedited,
    /// Pins the run, and applies the fix for its finding.
    ApplyFix,
    UndoFix,
    /// Returns from a finding to the comparison.
    Show,
    Stop,
}

impl From<CompareAction> for Action {
    fn from(action: CompareAction) -> Self {
        Self::Compare(action)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    /// The words after "the run", such as "before your edits".
    pub label: &'static str,
    pub timeline: Rc<Timeline>,
    pub setup: Rc<Setup>,
    pub files: Rc<MemoryFiles>,
    asked: Rc<Setup>,
    /// Whether `setup` is a witness. The other side then gets the same overrides.
    is_witness: bool,
    report: Rc<Report>,
    checked: Option<Severity>,
    /// The files as the fix left them, if it was pinned for one.
    fixed: Option<Rc<MemoryFiles>>,
    /// Whether it was pinned to try another release. Stopping then returns to its own release.
    is_release_trial: bool,
}

impl Baseline {
    fn new(label: &'static str, analysis: &Analysis, run: &ShownRun) -> Self {
        Self {
            label,
            timeline: run.timeline.clone(),
            setup: run.setup.clone(),
            files: analysis.files.clone(),
            asked: analysis.asked.clone(),
            is_witness: !run.is_plain(),
            report: analysis.report.clone(),
            checked: analysis.checked,
            fixed: None,
            is_release_trial: false,
        }
    }

    pub(super) fn forget_witness(&mut self) {
        self.is_witness = false;
    }

    /// Takes over later findings, if the baseline was pinned while its check was running.
    fn catch_up(&mut self, analysis: &Analysis) {
        if Rc::ptr_eq(&self.asked, &analysis.asked) {
            (self.report, self.checked) = (analysis.report.clone(), analysis.checked);
        }
    }

    /// The paths whose text differs in `now`.
    pub(crate) fn edited<'a>(&'a self, now: &'a MemoryFiles) -> impl Iterator<Item = &'a str> {
        let changed = now.iter().filter(|(path, text)| self.files.get(path) != Some(text));
        let deleted = self.files.iter().filter(|(path, _)| now.get(path).is_none());
        changed.chain(deleted).map(|(path, _)| path)
    }

    /// The setup to compare the baseline with. `None` means the plain run.
    fn counterpart(&self, analysis: &Analysis) -> Option<Setup> {
        let depart = |revision: Revision<'_>| {
            let (witness, asked) = (self.setup.following(revision), self.asked.following(revision));
            analysis.asked.departing_like(&witness, &asked)
        };
        self.is_witness.then(|| revise(&self.files, &analysis.files, depart))
    }

    fn compare(&self, analysis: &Analysis, run: &Timeline) -> Comparison {
        let before = Version { run: &self.timeline, report: &self.report, checked: self.checked };
        let after = Version { run, report: &analysis.report, checked: analysis.checked };
        let asked = revise(&self.files, &analysis.files, |revision| self.asked.following(revision));
        let edited = if asked == *analysis.asked { Edited::Files } else { Edited::Scenario };
        Comparison::new(before, after, edited)
    }
}

impl State {
    /// Whether a fix was the last edit, so that taking it back loses nothing else.
    pub(crate) fn can_undo_fix(&self) -> bool {
        let fixed = self.baseline.as_ref().and_then(|baseline| baseline.fixed.as_ref());
        fixed.is_some_and(|fixed| Rc::ptr_eq(fixed, &self.project().files))
    }

    pub(super) fn keep_unedited(&mut self) {
        let is_edited = |analysis: &Analysis| !Rc::ptr_eq(&analysis.files, &self.project().files);
        if self.unedited.is_none() && self.analysis.as_ref().is_some_and(is_edited) {
            self.unedited = self.pinned("before your edits").map(Rc::new);
        }
    }

    pub(super) fn change_comparison(&mut self, action: CompareAction) {
        self.note_choice();
        match action {
            CompareAction::Pin => {
                self.baseline = self.pinned("that you pinned").map(Rc::new);
                self.open_comparison();
            }
            CompareAction::WithRelease(release) => {
                let pinned = self.pinned("on the other release");
                self.baseline = pinned.map(|it| Rc::new(Baseline { is_release_trial: true, ..it }));
                self.change_scenario(ScenarioAction::Release(Some(release)));
            }
            CompareAction::WithUnedited => {
                self.baseline = self.unedited.clone();
                self.open_comparison();
            }
            CompareAction::ApplyFix => self.apply_fix(),
            CompareAction::UndoFix => self.undo_fix(),
            CompareAction::Show => self.open_comparison(),
            CompareAction::Stop => {
                let trial = self.baseline.take().filter(|it| it.is_release_trial);
                (self.has_chosen, self.source_follows) = (false, true);
                self.open_answer();
                if let Some(baseline) = trial {
                    let asked = &baseline.asked.scenario;
                    let release = asked.ansible_version.clone().or(asked.salt_version.clone());
                    self.workspace.project_mut().choices.release = release;
                    self.analyse(false);
                }
            }
        }
    }

    fn pinned(&self, label: &'static str) -> Option<Baseline> {
        Some(Baseline::new(label, self.analysis.as_ref()?, self.run()?))
    }

    fn apply_fix(&mut self) {
        let (Some(Ok(Some(remedy))), Some(mut baseline)) =
            (self.remedy().cloned(), self.pinned("before the fix"))
        else {
            return;
        };
        for file in &remedy.patch.0 {
            self.apply(WorkspaceAction::Edit(file.path.clone(), file.text.clone()));
        }
        baseline.fixed = Some(self.project().files.clone());
        self.baseline = Some(Rc::new(baseline));
        self.analyse(false);
        self.show(remedy.patch.hunks().first().map(|hunk| hunk.at.clone()));
        self.source_follows = false;
    }

    fn undo_fix(&mut self) {
        let Some(baseline) = self.baseline.clone().filter(|_| self.can_undo_fix()) else { return };
        self.baseline = None;
        let now = self.project().files.clone();
        for path in baseline.edited(&now) {
            let text = baseline.files.get(path).map(ToString::to_string).unwrap_or_default();
            self.apply(WorkspaceAction::Edit(path.into(), text));
        }
        self.analyse(false);
    }

    pub(super) fn open_comparison(&mut self) {
        let (Some(baseline), Some(analysis)) = (&self.baseline, &self.analysis) else { return };
        let mut run = match baseline.counterpart(analysis) {
            None => analysis.plain_run(),
            Some(setup) => match analysis.run_in(&setup, None) {
                Some(run) => run,
                None => return self.start_replay(setup, None),
            },
        };
        let comparison = baseline.compare(analysis, &run.timeline);
        if let Some(lane) = comparison.shifts.iter().find_map(|shift| shift.lane) {
            run.stepper.apply(&run.timeline, Move::Focus(lane));
        }
        (run.baseline, run.comparison) = (Some(baseline.timeline.clone()), Some(comparison.into()));
        self.present(run);
    }

    /// Recomputes the comparison without changing the selection.
    pub(super) fn recount(&mut self) {
        let (Some(baseline), Some(analysis)) = (&mut self.baseline, &self.analysis) else { return };
        Rc::make_mut(baseline).catch_up(analysis);
        if let Some(Ok(ShownRun { timeline, comparison: Some(comparison), .. })) = &mut self.run {
            *comparison = Rc::new(baseline.compare(analysis, timeline));
        }
    }
}
