//! The state of the Share dialog: the request, and the worker's result.

use std::rc::Rc;

use flushline::share::{self, Scope};
use flushline_trace::Error;
use flushline_view::link::{CUT_DOWN, StepMark};
use flushline_web::sharing::{ShareRequest, ShareResult};
use flushline_web::{Request, Response};

use super::{Action, Job, Progress, State};

#[derive(Clone, Debug)]
pub(crate) struct Sharing {
    /// The request from when the dialog opened, even if the page has changed since.
    pub request: Rc<ShareRequest>,
    pub job: Option<Rc<Job>>,
    /// `None` while the worker is busy, so that an outdated result cannot be copied.
    pub share_result: Option<Result<Rc<ShareResult>, Error>>,
}

#[derive(Debug)]
pub(crate) enum ShareAction {
    /// Opens the dialog, given the site's address.
    Open(String),
    Scope(Scope),
    Redact(bool),
    ReplaceNames(bool),
    Retry,
    Close,
}

impl From<ShareAction> for Action {
    fn from(action: ShareAction) -> Self {
        Self::Share(action)
    }
}

impl State {
    /// Whether the run that is shown is up to date. An outdated run cannot be shared.
    pub(crate) fn can_share(&self) -> bool {
        self.run().is_some() && !self.is_busy() && self.setback.is_none()
    }

    /// The notices for a link that is cut down, or does not open on what its sender selected.
    pub(crate) fn link_notices(&self) -> Vec<&'static str> {
        let Some(arrival) = self.project().as_arrived() else { return Vec::new() };
        let (selection, finding) = (&arrival.selection, arrival.finding(self.findings()));
        let is_checked = !self.is_stale
            && self.analysis.as_ref().is_some_and(|it| it.progress == Progress::Done);
        let run = self.run().filter(|run| is_checked && run.finding() == finding);
        let lacks_step = run
            .zip(selection.step.as_ref())
            .is_some_and(|(run, it)| it.find(&run.timeline).is_none());
        let notices = [
            (arrival.is_cut_down, CUT_DOWN),
            (
                selection.is_damaged,
                "The end of this link is cut off or damaged. Its files have arrived whole, but ask the sender whether it opens on the right finding and step.",
            ),
            (
                is_checked && selection.finding.is_some() && finding.is_none(),
                "The finding that this link names is not among the findings, so the link has opened on something else.",
            ),
            (
                lacks_step,
                "The step that this link names is not in the run, so the link has opened on another.",
            ),
        ];
        notices.into_iter().filter(|it| it.0).map(|it| it.1).collect()
    }

    pub(super) fn change_sharing(&mut self, action: ShareAction) {
        let mut request = self.sharing.take().map(|it| Rc::unwrap_or_clone(it.request));
        match (action, &mut request) {
            (ShareAction::Open(site), _) => request = self.request(site),
            (ShareAction::Scope(scope), Some(request)) => request.options.scope = scope,
            (ShareAction::Redact(is_on), Some(request)) => request.options.redact = is_on,
            (ShareAction::ReplaceNames(is_on), Some(request)) => {
                request.options.replace_names = is_on
            }
            (ShareAction::Retry, _) => {}
            _ => request = None,
        }
        self.sharing = request.map(|request| {
            let message = Request::Share(self.project().files.clone(), Box::new(request.clone()));
            let job = Some(Rc::new(Job { request: message, pause_ms: 0 }));
            Sharing { request: Rc::new(request), job, share_result: None }
        });
    }

    fn request(&self, site: String) -> Option<ShareRequest> {
        let (run, analysis) =
            self.run().zip(self.analysis.as_ref()).filter(|_| self.can_share())?;
        // A second run is shared as its first run, so that whoever opens it gets the same verdict.
        let again = run.retry().is_some();
        let setup = if run.finding().is_some() || again { &analysis.asked } else { &run.setup };
        let has_log = matches!(analysis.account.log, Some(Ok(_)));
        let log = self.project().choices.log.clone().filter(|_| again && has_log);
        let mut request = share::Request::new(&setup.entry, setup.scenario.clone());
        request.again = again;
        if let Some(finding) = run.finding() {
            (request.finding, request.scope) = (Some(finding.clone()), Scope::Finding);
        }
        let step = run.selected_step().map(|step| StepMark::new(&run.timeline, step));
        let story = run.stepper.story().filter(|_| run.stepper.item().is_none());
        let handler = story.map(|it| run.timeline.lane(it.lane).name.to_string());
        let is_comparing = run.comparison.is_some();
        let plan = run.plan().and_then(|_| self.project().plan_input());
        Some(ShareRequest { options: request, log, plan, step, handler, is_comparing, site })
    }
}

impl Sharing {
    pub(super) fn awaits(&self, job: &Rc<Job>) -> bool {
        self.job.as_ref().is_some_and(|own| Rc::ptr_eq(own, job))
    }

    pub(super) fn accept(&mut self, answer: Result<Response, String>) {
        self.job = None;
        self.share_result = match answer {
            Ok(Response::Shared(share_result)) => Some(share_result.map(Rc::new)),
            Ok(_) => None,
            Err(why) => Some(Err(Error::new(why))),
        };
    }
}
