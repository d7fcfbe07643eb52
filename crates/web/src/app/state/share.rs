//! The Share dialog: what is to go out, and the parcel that a worker has made of it.

use std::rc::Rc;

use flushline::share::{self, Scope};
use flushline_trace::Error;
use flushline_view::link::StepMark;
use flushline_web::sharing::{Parcel, Wish};
use flushline_web::{Request, Response};

use super::{Action, Job, State};

#[derive(Clone, Debug)]
pub(crate) struct Sharing {
    /// As the dialog was opened with, whatever the page has come to show since.
    pub wish: Rc<Wish>,
    pub job: Option<Rc<Job>>,
    /// Absent while it is being made, so that nothing can be copied which was not asked for.
    pub parcel: Option<Result<Rc<Parcel>, Error>>,
}

#[derive(Debug)]
pub(crate) enum ShareAction {
    /// With the site's address.
    Open(String),
    Scope(Scope),
    Redact(bool),
    Retry,
    Close,
}

impl From<ShareAction> for Action {
    fn from(action: ShareAction) -> Self {
        Self::Share(action)
    }
}

impl State {
    /// A run of older text would not be what the sender means.
    pub(crate) fn can_share(&self) -> bool {
        self.run().is_some() && !self.is_busy() && self.setback.is_none()
    }

    pub(super) fn change_sharing(&mut self, action: ShareAction) {
        let mut wish = self.sharing.take().map(|it| Rc::unwrap_or_clone(it.wish));
        match (action, &mut wish) {
            (ShareAction::Open(site), _) => wish = self.wish(site),
            (ShareAction::Scope(scope), Some(wish)) => wish.request.scope = scope,
            (ShareAction::Redact(is_on), Some(wish)) => wish.request.redact = is_on,
            (ShareAction::Retry, _) => {}
            _ => wish = None,
        }
        self.sharing = wish.map(|wish| {
            let request = Request::Share(self.project().files.clone(), Box::new(wish.clone()));
            let job = Some(Rc::new(Job { request, pause_ms: 0 }));
            Sharing { wish: Rc::new(wish), job, parcel: None }
        });
    }

    fn wish(&self, site: String) -> Option<Wish> {
        let (run, analysis) =
            self.run().zip(self.analysis.as_ref()).filter(|_| self.can_share())?;
        let setup = if run.finding().is_some() { &analysis.asked } else { &run.setup };
        let mut request = share::Request::new(&setup.entry, setup.scenario.clone());
        if let Some(finding) = run.finding() {
            (request.finding, request.scope) = (Some(finding.clone()), Scope::Finding);
        }
        let step = run.selected_step().map(|step| StepMark::new(&run.timeline, step));
        Some(Wish { request, step, site })
    }
}

impl Sharing {
    pub(super) fn awaits(&self, job: &Rc<Job>) -> bool {
        self.job.as_ref().is_some_and(|own| Rc::ptr_eq(own, job))
    }

    pub(super) fn accept(&mut self, answer: Result<Response, String>) {
        self.job = None;
        self.parcel = match answer {
            Ok(Response::Shared(parcel)) => Some(parcel.map(Rc::new)),
            Ok(_) => None,
            Err(why) => Some(Err(Error::new(why))),
        };
    }
}
