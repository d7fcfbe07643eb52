//! The fix for the finding that is shown. Trying one takes several checks, so it is a separate job.

use std::rc::Rc;

use flushline_trace::{Error, Finding, Fix, Trace};
use flushline_view::compare::Standing;
use flushline_view::patch::Patch;
use flushline_view::{Setup, Timeline};
use flushline_web::{Request, Response};

use super::{Job, ShownRun, State};

/// Long enough that no search for a fix starts between two keystrokes.
const TYPING_PAUSE_MS: u32 = 300;

/// A fix that has been replayed and seen to work.
#[derive(Debug)]
pub(crate) struct Remedy {
    pub title: String,
    pub patch: Patch,
    /// Why it is only a suggestion: it guesses the intent, or changes more than the fault.
    pub needs_review: Option<String>,
    /// The handler's fate without and with the fix, if they differ.
    pub fates: Option<(Standing, Standing)>,
}

pub(super) type FixResult = Result<Option<Rc<Remedy>>, Error>;

impl State {
    /// The result of the search for a fix, or `None` while it is running.
    pub(crate) fn remedy(&self) -> Option<&FixResult> {
        let (finding, analysis) = (self.fixable()?, self.analysis.as_ref()?);
        analysis.remedies.iter().find(|it| it.0 == *finding).map(|it| &it.1)
    }

    /// The finding that is shown, unless its lines are those of older text.
    pub(crate) fn fixable(&self) -> Option<&Finding> {
        self.current_run()?.finding()
    }

    pub(super) fn seek_fix(&mut self) {
        let wanted = self.fixable().filter(|_| self.remedy().is_none());
        let Some((finding, analysis)) = wanted.zip(self.analysis.as_ref()) else {
            self.fix_job = None;
            return;
        };
        let sought = self.fix_job.as_ref().map(|job| &job.request);
        if !matches!(sought, Some(Request::Fix(.., sought)) if **sought == *finding) {
            let (files, plain) = (analysis.files.clone(), Setup::clone(&analysis.asked));
            let request = Request::Fix(files, plain, Box::new(finding.clone()));
            let pause_ms = if self.is_typing { TYPING_PAUSE_MS } else { 0 };
            self.fix_job = Some(Rc::new(Job { request, pause_ms }));
        }
    }

    pub(super) fn accept_fix(&mut self, answer: Result<Response, Error>) {
        let tried = answer.and_then(|response| match response {
            Response::Fixed(tried) => *tried,
            _ => Ok(None),
        });
        let Some(finding) = self.fixable().cloned() else { return };
        let sought = tried.map(|tried| self.remedy_from(self.run()?, tried?).map(Rc::new));
        if let Some(analysis) = &mut self.analysis {
            analysis.remedies.push((finding, sought));
        }
    }

    fn remedy_from(&self, run: &ShownRun, (fix, trace): (Fix, Trace)) -> Option<Remedy> {
        let patch = Patch::new(&fix, &|path| self.project().files.get(path).cloned())?;
        let fixed = Timeline::new(trace);
        let fates = run.stepper.story().and_then(|story| {
            let lane = run.timeline.lane(story.lane);
            // A misspelt name has no lane after the fix, so the lane that changed is used.
            let now = fixed.lane_of(&lane.name, lane.at.as_ref());
            let now = now.or_else(|| fixed.news_since(&run.timeline))?;
            Some((run.timeline.standing(Some(story.lane)), fixed.standing(Some(now))))
        });
        let Fix { title, needs_review, .. } = fix;
        Some(Remedy { title, patch, needs_review, fates: fates.filter(|it| it.0 != it.1) })
    }
}
