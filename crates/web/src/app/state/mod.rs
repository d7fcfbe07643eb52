//! Everything that the page shows, and the one function that changes it.

mod analysis;
mod answers;
mod compare;
mod fix;
mod scenario;
mod share;
#[cfg(test)]
mod tests;
mod workspace;

use flushline_trace::Terms;
use std::rc::Rc;
use std::sync::Arc;

use flushline_source::MemoryFiles;
use flushline_trace::{Error, Finding, Location, Trace};
use flushline_view::compare::Comparison;
use flushline_view::plan::PlanSummary;
use flushline_view::{
    Ending, Headline, Move, Prose, Remark, Setup, Span, StepId, Stepper, Story, Timeline, Tone,
};
use flushline_web::{Menu, Request, Response, Retry, is_large};

use crate::project::{Kind, Project};
pub(crate) use analysis::{Account, Analysis, Progress};
pub(crate) use compare::{Baseline, CompareAction};
pub(crate) use fix::Remedy;
use scenario::Bookmark;
pub(crate) use scenario::ScenarioAction;
pub(crate) use share::{ShareAction, Sharing};
pub(crate) use workspace::{Folder, PlacedPaste, Workspace, WorkspaceAction};

/// Only a large project waits for a pause in the typing. A small one is analysed fast enough.
const TYPING_PAUSE_MS: u32 = 200;
const MAX_SMALL_PROJECT_FILES: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub mode: Mode,
    pub workspace: Workspace,
    /// An embed's text, until a worker has made files of it.
    unread_text: Option<Rc<str>>,
    /// The main job, until its last answer arrives.
    pub job: Option<Rc<Job>>,
    pub replay: Option<Replay>,
    pub fix_job: Option<Rc<Job>>,
    pub menu: Rc<Menu>,
    /// Absent until the current project's first answer.
    pub run: Option<Result<ShownRun, Error>>,
    /// What `run` is taken from.
    pub analysis: Option<Analysis>,
    /// The next analysis, while it waits for its findings.
    pub held: Option<Analysis>,
    /// Whether `run` is older than the files or the choices.
    pub is_stale: bool,
    /// Why the newest files or choices gave no run, so that `run` is the last good one.
    pub setback: Option<Error>,
    /// The error that the latest crash of a worker was shown as.
    last_crash: Option<Error>,
    pub baseline: Option<Rc<Baseline>>,
    /// The run that was shown before the project's first edit.
    pub unedited: Option<Rc<Baseline>>,
    /// The version of the files that the what-ifs' line numbers refer to.
    anchors: Option<Rc<MemoryFiles>>,
    bookmark: Bookmark,
    /// Whether typing caused the latest analysis.
    is_typing: bool,
    /// Whether the user has picked a step or a finding. Later findings then leave it selected.
    has_chosen: bool,
    pub source: Source,
    /// Whether the editor goes to the line that a new headline blames.
    source_follows: bool,
    pub pane: Pane,
    /// The text that the dialog for a log opens with, while it is open.
    pub log_dialog: Option<Rc<str>>,
    pub sharing: Option<Sharing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Page,
    Embed { is_editable: bool },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Job {
    pub request: Request,
    /// How long it waits, in case another takes its place.
    pub pause_ms: u32,
}

/// A run that is being simulated, and is shown when it is ready.
#[derive(Clone, Debug)]
pub(crate) struct Replay {
    pub job: Rc<Job>,
    /// The finding whose witness it is. `None` for the other side of a comparison.
    pub finding: Option<Finding>,
}

#[derive(Clone, Debug)]
pub(crate) struct ShownRun {
    pub timeline: Rc<Timeline>,
    pub stepper: Stepper,
    pub setup: Rc<Setup>,
    /// How it differs from the plain run.
    pub departures: Rc<[Remark]>,
    /// Present only for the plain run.
    pub account: Option<Rc<Account>>,
    /// The run that it is compared with, while a comparison is shown.
    pub baseline: Option<Rc<Timeline>>,
    pub comparison: Option<Rc<Comparison>>,
    /// The failure that a what-if has just caused. It is the headline until a handler is chosen.
    new_failure: Option<StepId>,
}

/// What the editor shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Source {
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

/// Which pane is shown on a screen that is too narrow for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    Timeline,
    Files,
}

#[derive(Debug)]
pub(crate) enum Action {
    Workspace(WorkspaceAction),
    Scenario(ScenarioAction),
    Compare(CompareAction),
    Share(ShareAction),
    /// Analyses again, after a crash.
    Restart,
    ShowFile(Arc<str>),
    ShowLine(Location),
    ShowPane(Pane),
    ShowLogDialog(bool),
    Step(Move),
    /// Shows the finding with this index.
    ChooseFinding(usize),
    ShowPlainRun,
    /// Shows this job's run, though its findings have not come.
    StopWaiting(Rc<Job>),
    /// A worker's answer to a job, or why it crashed.
    Answer(Rc<Job>, Result<Response, String>),
}

impl State {
    pub(crate) fn new() -> Self {
        Self::with(Mode::Page, Project::examples())
    }

    /// Shows one project, or why there is none. With a `text`, the project's files come from it.
    pub(crate) fn embedded(
        project: Result<Project, Error>,
        text: Option<&str>,
        is_editable: bool,
    ) -> Self {
        let with = |project| Self::with(Mode::Embed { is_editable }, vec![project]);
        match project {
            Ok(project) => {
                let mut state = Self { unread_text: text.map(Rc::from), ..with(project) };
                state.analyse(false);
                state
            }
            Err(error) => {
                let empty = with(Project::new(String::new(), Kind::Link, MemoryFiles::default()));
                Self { job: None, is_stale: false, run: Some(Err(error)), ..empty }
            }
        }
    }

    fn with(mode: Mode, projects: Vec<Project>) -> Self {
        let mut state = Self {
            mode,
            workspace: Workspace::new(projects),
            unread_text: None,
            job: None,
            replay: None,
            fix_job: None,
            menu: Rc::default(),
            run: None,
            analysis: None,
            held: None,
            is_stale: true,
            setback: None,
            last_crash: None,
            baseline: None,
            unedited: None,
            anchors: None,
            bookmark: Bookmark::default(),
            is_typing: false,
            has_chosen: false,
            source: Source::default(),
            source_follows: true,
            pane: Pane::Timeline,
            log_dialog: None,
            sharing: None,
        };
        state.start_afresh();
        state
    }

    pub(crate) fn project(&self) -> &Project {
        self.workspace.project()
    }

    pub(crate) fn run(&self) -> Option<&ShownRun> {
        self.run.as_ref()?.as_ref().ok()
    }

    /// The run that is shown, unless it is older than the files or the choices.
    pub(crate) fn current_run(&self) -> Option<&ShownRun> {
        self.run().filter(|_| !self.is_stale && self.setback.is_none())
    }

    pub(crate) fn trace(&self) -> Option<&Trace> {
        Some(self.run()?.timeline.trace())
    }

    pub(crate) fn is_salt(&self) -> bool {
        self.project().choices.is_salt(&self.menu)
    }

    pub(crate) fn terms(&self) -> Terms {
        self.trace().map_or(Terms::ANSIBLE, |trace| trace.terms())
    }

    pub(crate) fn name_release(&self, version: &str) -> String {
        format!("{} {version}", self.trace().map_or("Release", |trace| &trace.engine.name))
    }

    /// The run's headline. It has a tick only if the check has ended and left nothing unchecked.
    pub(crate) fn headline(&self) -> Option<Headline> {
        let mut headline = self.run()?.headline();
        // An earlier "no change" must not stand over files that could not be planned.
        if self.setback.is_some() && self.project().deployed.is_some() {
            let title = "There is no plan for these files".into();
            let detail = "What the edit changes is not known until the error is mended.".into();
            return Some(Headline {
                tone: Tone::Stopped,
                undecided: false,
                title,
                detail,
                at: None,
            });
        }
        if self.run()?.plan().is_some() {
            return Some(headline);
        }
        let has_tick = matches!(headline.tone, Tone::Handler(Ending::Ran | Ending::RanElsewhere));
        if has_tick && (self.setback.is_some() || !self.analysis.as_ref()?.is_fully_checked()) {
            headline.tone = Tone::NothingNotified;
        }
        if let Some(name) = self.missing_handler_in_focus() {
            let rest = Span::Plain(" is notified, and its handler is not in these files".into());
            headline.title = Prose(vec![Span::Name(name.to_string()), rest]);
            (headline.tone, headline.detail) = (Tone::NothingNotified, Prose::default());
        }
        Some(headline)
    }

    /// The handler that the headline is about, if the page asks for it. Its absence is no error.
    fn missing_handler_in_focus(&self) -> Option<&Arc<str>> {
        let run = self.run().filter(|run| run.finding().is_none() && run.comparison.is_none())?;
        let lane = run.timeline.lane(run.stepper.story()?.lane);
        let is_asked = self.mode == Mode::Page && run.retry().is_none();
        self.missing_handler_names().into_iter().find(|name| is_asked && **name == lane.name)
    }

    /// The plan that is shown, unless an error has kept it from following the files.
    pub(crate) fn plan(&self) -> Option<&PlanSummary> {
        self.run()?.plan().filter(|_| self.setback.is_none())
    }

    pub(crate) fn story(&self) -> Option<&Story> {
        self.run()?.stepper.story()
    }

    pub(crate) fn findings(&self) -> &[Finding] {
        self.analysis.as_ref().map_or(&[], |analysis| &analysis.report.findings)
    }

    /// Whether another run is about to take the place of the one shown.
    pub(crate) fn is_busy(&self) -> bool {
        self.is_stale || self.replay.is_some()
    }

    /// A file of the project, or the playbook that was generated for it.
    pub(crate) fn text(&self, path: &str) -> Option<&Arc<str>> {
        let generated = || self.trace().filter(|trace| *trace.entry == *path)?.generated.as_ref();
        self.project().files.get(path).or_else(generated)
    }

    /// The line that stopped the run or the analysis, and why.
    pub(crate) fn fault(&self) -> Option<(&Location, &str)> {
        match self.error() {
            Some(error) => Some((error.at.as_ref()?, &error.text)),
            None => self.trace()?.error.as_ref().map(|note| (&note.at, &*note.text)),
        }
    }

    pub(crate) fn apply(&mut self, action: impl Into<Action>) {
        match action.into() {
            Action::Workspace(action) => self.change_workspace(action),
            Action::Scenario(action) => self.change_scenario(action),
            Action::Compare(action) => self.change_comparison(action),
            Action::Share(action) => self.change_sharing(action),
            Action::Restart => self.analyse(false),
            Action::ShowFile(path) => {
                self.source = Source { file: Some(path), line: None };
                self.source_follows = false;
            }
            Action::ShowLine(at) => {
                self.show(Some(at));
                self.source_follows = false;
                self.pane = Pane::Files;
            }
            Action::ShowPane(pane) => self.pane = pane,
            Action::ShowLogDialog(open) => {
                let log = self.project().choices.log.clone().unwrap_or_default();
                self.log_dialog = open.then_some(log);
            }
            Action::Step(to) => self.step(to),
            Action::ChooseFinding(index) => self.choose_finding(index),
            Action::ShowPlainRun => self.show_plain_run(),
            Action::StopWaiting(job) if self.is_current(&job) => self.release(),
            Action::StopWaiting(_) => {}
            Action::Answer(job, answer) => self.accept(&job, answer),
        }
        if self.mode == Mode::Page {
            self.seek_fix();
        }
    }

    fn start_afresh(&mut self) {
        self.run = None;
        (self.analysis, self.sharing) = (None, None);
        (self.setback, self.baseline, self.unedited, self.anchors) = (None, None, None, None);
        self.menu = Rc::default();
        self.source = Source::default();
        self.pane = Pane::Timeline;
        self.analyse(false);
    }

    fn analyse(&mut self, typed: bool) {
        if let Some(text) = self.unread_text.clone() {
            return self.start(Request::Unpack(text), false);
        }
        self.follow_edits();
        self.keep_unedited();
        let project = self.project();
        let (choices, plan) = (Box::new(project.choices_in_force()), project.plan_input());
        self.start(Request::Analyse(project.files.clone(), choices, plan), typed);
        self.source_follows = !typed;
        let chosen = self.run().and_then(ShownRun::finding).filter(|_| typed).cloned();
        self.bookmark = Bookmark {
            finding: chosen.filter(|_| self.has_chosen),
            arrival: self.project().as_arrived().cloned(),
            ..Bookmark::default()
        };
    }

    fn start(&mut self, request: Request, typed: bool) {
        let is_slow = self.project().files.len() > MAX_SMALL_PROJECT_FILES
            || self.trace().is_some_and(is_large);
        let pause_ms = if typed && is_slow { TYPING_PAUSE_MS } else { 0 };
        self.job = Some(Rc::new(Job { request, pause_ms }));
        (self.is_stale, self.is_typing, self.held, self.replay) = (true, typed, None, None);
    }

    /// Lets the next answer open on its own headline, whatever was selected or compared before.
    fn forget_selection(&mut self) {
        (self.baseline, self.unedited, self.bookmark) = (None, None, Bookmark::default());
    }

    fn choose_finding(&mut self, index: usize) {
        let Some(finding) = self.findings().get(index).cloned() else { return };
        self.note_choice();
        self.source_follows = true;
        self.open_finding(finding);
    }

    fn show_plain_run(&mut self) {
        let Some(analysis) = &self.analysis else { return };
        let run = analysis.plain_run();
        self.note_choice();
        self.source_follows = true;
        self.present(run);
    }

    fn note_choice(&mut self) {
        self.has_chosen = true;
        // The run that is loading still needs the bookmark.
        if !self.is_stale {
            self.bookmark = Bookmark::default();
        }
    }

    /// Opens the line that the headline blames, or else any file.
    fn show_answer(&mut self) {
        let blamed = |run: &ShownRun| {
            let at = match run.plan() {
                Some(_) => run.stepper.places().next().map(|(_, at)| at.clone()),
                None => run.stepper.headline(&run.timeline).at,
            };
            at.filter(|_| run.new_failure.is_none() && run.retry().is_none())
                .or(run.selected_line())
        };
        let blamed = self.run().and_then(blamed);
        self.show(blamed.or_else(|| Some(self.fault()?.0.clone())));
        if self.source.file.is_none() {
            let files = &self.project().files;
            let entry = self.menu.entry.as_deref().filter(|entry| files.get(entry).is_some());
            self.source.file = entry.or_else(|| Some(files.iter().next()?.0)).map(Arc::from);
        }
    }

    fn step(&mut self, to: Move) {
        let Some(Ok(run)) = &mut self.run else { return };
        run.stepper.apply(&run.timeline, to);
        run.new_failure.take_if(|_| matches!(to, Move::Focus(_)));
        let line = run.selected_line();
        self.note_choice();
        self.replay.take_if(|replay| replay.finding.is_some());
        match to {
            Move::Focus(_) | Move::Item(_) => self.show_answer(),
            _ => self.show(line),
        }
    }

    fn show(&mut self, at: Option<Location>) {
        if let Some(at) = at.filter(|at| self.text(&at.file).is_some()) {
            self.source = Source { file: Some(at.file), line: Some(at.line) };
        }
    }
}

impl ShownRun {
    pub(crate) fn finding(&self) -> Option<&Finding> {
        Some(&self.stepper.evidence()?.finding)
    }

    /// The headline of the comparison, the retry, a new failure, the finding, the handler or the
    /// run.
    pub(crate) fn headline(&self) -> Headline {
        let is_general = self.stepper.chain().is_empty() && self.finding().is_none();
        let all_clear = || self.timeline.all_clear(&self.setup.scenario).filter(|_| is_general);
        let comparison = self.comparison.as_ref().map(|comparison| comparison.headline());
        let retry = || self.retry().map(|it| self.timeline.retry_headline(&it.verdict, &it.debts));
        let failure = || self.new_failure.map(|step| self.timeline.failure_headline(step));
        let general = comparison.or_else(retry).or_else(failure).or_else(all_clear);
        general.unwrap_or_else(|| self.stepper.headline(&self.timeline))
    }

    pub(crate) fn plan(&self) -> Option<&PlanSummary> {
        self.timeline.plan()
    }

    /// Whether it is the run that the choices ask for, and not the witness of a finding.
    pub(crate) fn is_plain(&self) -> bool {
        self.account.is_some()
    }

    /// The retry's results, if this is a second run.
    pub(crate) fn retry(&self) -> Option<&Retry> {
        self.account.as_ref()?.retry.as_ref()
    }

    pub(crate) fn selected_step(&self) -> Option<StepId> {
        self.stepper.selected()?.step()
    }

    pub(crate) fn selected_line(&self) -> Option<Location> {
        Some(self.timeline.step(self.selected_step()?).at.clone())
    }
}
