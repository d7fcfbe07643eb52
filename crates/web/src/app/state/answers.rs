//! Takes in what the workers answer, and decides which run and finding are shown.

use std::rc::Rc;

use flushline_trace::{Error, Finding};
use flushline_web::{Request, Response, Traced, is_large};

use super::{Analysis, Job, Replay, Run, State};

impl State {
    /// An answer to any other job is about text that has changed since, or a finding that is no
    /// longer wanted.
    pub(super) fn accept(&mut self, job: &Rc<Job>, answer: Result<Response, String>) {
        let crash =
            |why| Error::new(format!("flushline crashed, through no fault of yours: {why}"));
        let answer = answer.map_err(crash);
        if let Some(replay) = self.replay.take_if(|replay| Rc::ptr_eq(&replay.job, job)) {
            return self.accept_replay(&replay, answer);
        }
        if !self.is_current(job) {
            return;
        }
        if answer.as_ref().map_or(true, Response::is_last) {
            self.job = None;
        }
        match (answer, &job.request) {
            (Ok(Response::Unpacked(files)), _) => self.accept_paste(files),
            (Err(error), Request::Unpack(_)) => self.accept_paste(Err(error)),
            (Ok(Response::Traced(menu, traced)), Request::Analyse(files, _)) => {
                self.menu = Rc::new(menu);
                match *traced {
                    Ok(traced) => self.hold(Analysis::new(files.clone(), traced)),
                    Err(error) => self.refuse_run(error),
                }
            }
            (Ok(Response::Checked(checked)), _) => self.revise(|it| it.add_check(*checked)),
            (Err(error), _) if self.is_stale && self.held.is_none() => self.refuse_run(error),
            (Err(error), _) => self.revise(|it| it.give_up(error)),
            (Ok(_), _) => {}
        }
    }

    pub(super) fn is_current(&self, job: &Rc<Job>) -> bool {
        self.job.as_ref().is_some_and(|current| Rc::ptr_eq(current, job))
    }

    /// A small run waits for its findings, so that one headline does not flash before another.
    fn hold(&mut self, analysis: Analysis) {
        let can_wait = !is_large(analysis.plain.trace());
        self.held = Some(analysis);
        if !can_wait {
            self.release();
        }
    }

    pub(super) fn release(&mut self) {
        let Some(analysis) = self.held.take() else { return };
        (self.is_stale, self.has_chosen, self.replay) = (false, false, None);
        self.run = Some(Ok(analysis.plain_run()));
        self.analysis = Some(analysis);
        self.follow_answer();
        self.open_lead();
    }

    fn revise(&mut self, change: impl FnOnce(&mut Analysis)) {
        let Some(analysis) = self.held.as_mut().or(self.analysis.as_mut()) else { return };
        change(analysis);
        if self.held.is_some() {
            self.release();
        } else if !self.has_chosen {
            self.open_lead();
        }
    }

    fn open_lead(&mut self) {
        let lead = self.analysis.as_ref().and_then(Analysis::lead);
        let shown = self.run().and_then(Run::finding);
        if let Some(lead) = lead.filter(|lead| Some(*lead) != shown).cloned() {
            self.open_finding(lead);
        }
    }

    pub(super) fn open_finding(&mut self, finding: Finding) {
        let Some(analysis) = &self.analysis else { return };
        self.replay = None;
        match analysis.run_of(&finding) {
            Ok(run) => {
                self.run = Some(Ok(run));
                self.follow_answer();
            }
            Err(setup) => {
                let request = Request::Replay(analysis.files.clone(), *setup);
                self.replay = Some(Replay { job: Rc::new(Job { request, typed: false }), finding });
            }
        }
    }

    fn accept_replay(&mut self, replay: &Replay, answer: Result<Response, Error>) {
        let (Some(analysis), Request::Replay(_, setup)) = (&mut self.analysis, &replay.job.request)
        else {
            return;
        };
        let trace = match answer {
            Ok(Response::Replayed(trace)) => *trace,
            Ok(_) => return,
            Err(error) => Err(error),
        };
        match trace {
            Ok(trace) => {
                analysis.add_witness(Traced { setup: setup.clone(), trace });
                self.open_finding(replay.finding.clone());
            }
            Err(error) => analysis.failure = Some(error),
        }
    }

    fn refuse_run(&mut self, error: Error) {
        (self.is_stale, self.analysis, self.replay) = (false, None, None);
        self.run = Some(Err(error));
        self.follow_answer();
    }

    fn follow_answer(&mut self) {
        if self.source_follows {
            self.show_answer();
        }
    }
}
