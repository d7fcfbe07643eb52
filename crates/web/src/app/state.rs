//! Everything that the page shows, and the one function that changes it.

use std::rc::Rc;
use std::sync::Arc;

use flushline_trace::{Error, Location, Trace};
use flushline_view::{Move, Stepper, Story, Timeline};
use flushline_web::{Choices, Inventory, Menu, Request, Response};

use crate::project::{Kind, Project};

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub projects: Vec<Project>,
    /// An index into `projects`.
    pub current: usize,
    /// What the worker is to answer next.
    pub job: Option<Rc<Job>>,
    pub menu: Rc<Menu>,
    /// Absent until the current project's first answer.
    pub run: Option<Result<Run, Error>>,
    pub source: Source,
    pub pane: Pane,
    pub paste: Paste,
    pub folder: Folder,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Job {
    pub request: Request,
    /// Whether typing caused it. Then it waits for a pause, and leaves the editor where it is.
    pub typed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub timeline: Rc<Timeline>,
    pub stepper: Stepper,
}

/// What the editor shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Source {
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

/// Which pane has the room, on a screen too narrow for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    Timeline,
    Files,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Paste {
    pub open: bool,
    pub error: Option<Error>,
}

/// How opening a folder is going.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Idle,
    Reading,
    Refused(String),
}

#[derive(Debug)]
pub(crate) enum Action {
    ChooseProject(usize),
    ChooseEntry(String),
    ChooseInventory(Inventory),
    ChooseRelease(Option<String>),
    ShowPaste(bool),
    SubmitPaste(String),
    ReadFolder,
    FolderRead(Result<Project, String>),
    Edit(Arc<str>, String),
    ShowFile(Arc<str>),
    ShowLine(Location),
    ShowPane(Pane),
    Step(Move),
    /// The worker's answer to a job, or why it crashed.
    Answer(Rc<Job>, Result<Response, String>),
}

impl State {
    pub(crate) fn new() -> Self {
        let mut state = Self {
            projects: Project::examples(),
            current: 0,
            job: None,
            menu: Rc::default(),
            run: None,
            source: Source::default(),
            pane: Pane::Timeline,
            paste: Paste::default(),
            folder: Folder::Idle,
        };
        state.open(0);
        state
    }

    pub(crate) fn project(&self) -> &Project {
        &self.projects[self.current]
    }

    pub(crate) fn run(&self) -> Option<&Run> {
        self.run.as_ref()?.as_ref().ok()
    }

    pub(crate) fn trace(&self) -> Option<&Trace> {
        Some(self.run()?.timeline.trace())
    }

    pub(crate) fn story(&self) -> Option<&Story> {
        self.run()?.stepper.story()
    }

    /// A file of the project, or the playbook that was generated for it.
    pub(crate) fn text(&self, path: &str) -> Option<&Arc<str>> {
        let generated = || self.trace().filter(|trace| *trace.entry == *path)?.generated.as_ref();
        self.project().files.get(path).or_else(generated)
    }

    /// The line that stopped the run or the analysis, and why.
    pub(crate) fn fault(&self) -> Option<(&Location, &str)> {
        match self.run.as_ref()? {
            Ok(run) => run.timeline.trace().error.as_ref().map(|note| (&note.at, &*note.text)),
            Err(error) => Some((error.at.as_ref()?, &error.text)),
        }
    }

    pub(crate) fn apply(&mut self, action: Action) {
        match action {
            Action::ChooseProject(index) if index < self.projects.len() => self.open(index),
            Action::ChooseProject(_) => {}
            Action::ChooseEntry(path) => self.choose(|it| it.entry = Some(path)),
            Action::ChooseInventory(inventory) => self.choose(|it| it.inventory = Some(inventory)),
            Action::ChooseRelease(release) => self.choose(|it| it.release = release),
            Action::ShowPaste(open) => self.paste = Paste { open, error: None },
            Action::SubmitPaste(text) => {
                self.job = Some(Rc::new(Job { request: Request::Unpack(text), typed: false }));
            }
            Action::ReadFolder => self.folder = Folder::Reading,
            Action::FolderRead(Ok(project)) => self.add(project),
            Action::FolderRead(Err(why)) => self.folder = Folder::Refused(why),
            Action::Edit(path, text) => self.edit(&path, text),
            Action::ShowFile(path) => self.source = Source { file: Some(path), line: None },
            Action::ShowLine(at) => {
                self.show(Some(at));
                self.pane = Pane::Files;
            }
            Action::ShowPane(pane) => self.pane = pane,
            Action::Step(to) => self.step(to),
            Action::Answer(job, answer) => {
                // An answer to an earlier job is about text that has changed since.
                if self.job.take_if(|current| Rc::ptr_eq(current, &job)).is_some() {
                    self.accept(&job, answer);
                }
            }
        }
    }

    fn add(&mut self, project: Project) {
        self.projects.push(project);
        self.open(self.projects.len() - 1);
    }

    fn open(&mut self, index: usize) {
        self.current = index;
        self.run = None;
        self.menu = Rc::default();
        self.source = Source::default();
        self.pane = Pane::Timeline;
        self.folder = Folder::Idle;
        self.analyse(false);
    }

    fn choose(&mut self, change: impl FnOnce(&mut Choices)) {
        change(&mut self.projects[self.current].choices);
        self.analyse(false);
    }

    fn edit(&mut self, path: &str, text: String) {
        let project = &mut self.projects[self.current];
        Rc::make_mut(&mut project.files).insert(path, text);
        project.edited = true;
        // A half-typed playbook may not look like one, and another must not take its place.
        project.choices.entry = project.choices.entry.take().or_else(|| self.menu.entry.clone());
        self.source.line = None;
        self.analyse(true);
    }

    fn analyse(&mut self, typed: bool) {
        let project = self.project();
        let request = Request::Trace(project.files.clone(), project.choices.clone());
        self.job = Some(Rc::new(Job { request, typed }));
    }

    fn accept(&mut self, job: &Job, answer: Result<Response, String>) {
        let crash =
            |why| Error::new(format!("flushline crashed, through no fault of yours: {why}"));
        let trace = match (answer, &job.request) {
            (Ok(Response::Unpacked(Ok(files))), _) => {
                let number = 1 + self.projects.iter().filter(|it| it.kind == Kind::Paste).count();
                self.paste = Paste::default();
                return self.add(Project::new(format!("Paste {number}"), Kind::Paste, files));
            }
            (Ok(Response::Unpacked(Err(error))), _) => return self.refuse_paste(error),
            (Err(why), Request::Unpack(_)) => return self.refuse_paste(crash(why)),
            (Err(why), Request::Trace(..)) => Err(crash(why)),
            (Ok(Response::Traced(menu, trace)), _) => {
                self.menu = Rc::new(menu);
                *trace
            }
        };
        self.run = Some(trace.map(|trace| {
            let timeline = Timeline::new(trace);
            Run { stepper: Stepper::new(&timeline), timeline: Rc::new(timeline) }
        }));
        if !job.typed {
            self.show_answer();
        }
    }

    fn refuse_paste(&mut self, error: Error) {
        self.paste = Paste { open: true, error: Some(error) };
        // The paste may have taken the place of a job that was still under way.
        self.analyse(self.run.is_some());
    }

    /// Opens the line that the headline blames, or failing that any file.
    fn show_answer(&mut self) {
        let blamed = self.run().and_then(|run| {
            let lane = run.stepper.story().map(|story| story.lane);
            run.timeline.headline(lane).at.or_else(|| run.selected_line())
        });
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
        let line = run.selected_line();
        match to {
            Move::Focus(_) => self.show_answer(),
            _ => self.show(line),
        }
    }

    fn show(&mut self, at: Option<Location>) {
        if let Some(at) = at.filter(|at| self.text(&at.file).is_some()) {
            self.source = Source { file: Some(at.file), line: Some(at.line) };
        }
    }
}

impl Run {
    pub(crate) fn selected_line(&self) -> Option<Location> {
        Some(self.timeline.step(self.stepper.selected()?.step()?).at.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(state: &mut State, answer: Result<Response, String>) {
        state.apply(Action::Answer(state.job.clone().unwrap(), answer));
    }

    #[test]
    fn edits_outlive_a_crash_and_a_visit_to_another_project() {
        let mut state = State::new();
        state.apply(Action::Edit("site.yml".into(), "mine".into()));
        answer(&mut state, Err("out of memory".into()));
        assert!(state.run.clone().unwrap().unwrap_err().text.ends_with("out of memory"));
        state.apply(Action::ChooseProject(1));
        state.apply(Action::ChooseProject(0));
        assert_eq!(&**state.text("site.yml").unwrap(), "mine");
    }

    #[test]
    fn an_answer_about_older_text_is_dropped() {
        let mut state = State::new();
        let old = state.job.clone().unwrap();
        state.apply(Action::Edit("site.yml".into(), "newer".into()));
        state.apply(Action::Answer(old, Err("late".into())));
        assert!(state.run.is_none() && state.job.is_some());
    }

    #[test]
    fn a_refused_paste_stays_open_and_the_project_is_still_analysed() {
        let mut state = State::new();
        state.apply(Action::SubmitPaste("?".into()));
        answer(&mut state, Ok(Response::Unpacked(Err(Error::new("no tasks")))));
        assert_eq!(state.paste, Paste { open: true, error: Some(Error::new("no tasks")) });
        assert!(matches!(state.job.unwrap().request, Request::Trace(..)));
    }
}
