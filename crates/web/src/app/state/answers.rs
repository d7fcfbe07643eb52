//! Handles the workers' answers, and decides which run and finding are shown.

use std::rc::Rc;

use flushline_trace::{Error, Finding};
use flushline_view::{Detail, Move, Setup};
use flushline_web::{Request, Response, is_large};

use super::{Analysis, Job, Progress, Replay, ShownRun, State};

impl State {
    /// Whether the error is a worker crash, so that a retry may succeed.
    pub(crate) fn is_crash(&self, error: &Error) -> bool {
        self.last_crash.as_ref() == Some(error)
    }

    /// Handles an answer. Answers to jobs that have been replaced are ignored.
    pub(super) fn accept(&mut self, job: &Rc<Job>, answer: Result<Response, String>) {
        if let Some(sharing) = self.sharing.as_mut().filter(|it| it.awaits(job)) {
            return sharing.accept(answer);
        }
        let answer = answer.map_err(|why| {
            let crash = Error::new(format!("flushline crashed, through no fault of yours: {why}"));
            self.last_crash.insert(crash).clone()
        });
        if self.fix_job.take_if(|sought| Rc::ptr_eq(sought, job)).is_some() {
            return self.accept_fix(answer);
        }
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
            (Ok(Response::Unpacked(Ok(files))), _) => {
                let project = self.workspace.project_mut();
                project.files = Rc::new(files);
                project.original = project.files.clone();
                self.unread_text = None;
                self.start_afresh();
            }
            (Ok(Response::Unpacked(Err(error))), _) => self.refuse_run(error),
            (Ok(Response::Pasted(result)), Request::Paste(request)) => {
                self.accept_paste(request, *result)
            }
            (Ok(Response::IsLog), Request::Paste(request)) => self.divert_paste(&request.text),
            (Err(error), Request::Paste(request)) => self.accept_paste(request, Err(error)),
            (Ok(Response::Traced(menu, traced)), Request::Analyse(files, ..)) => {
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

    /// Holds a small run back until its findings arrive, so that the headline does not flicker.
    fn hold(&mut self, analysis: Analysis) {
        let is_edited = |last: &Analysis| last.files != analysis.files || self.setback.is_some();
        if let Some(abort) = analysis.plain.trace().error.as_ref().filter(|_| analysis.is_malformed)
            && self.last_good().is_some_and(is_edited)
        {
            return self.refuse_run(abort.clone().into());
        }
        // No finding takes the headline of a plan.
        let can_wait = !is_large(analysis.plain.trace()) && analysis.plain.plan().is_none();
        self.held = Some(analysis);
        if !can_wait {
            self.release();
        }
    }

    pub(super) fn release(&mut self) {
        let Some(analysis) = self.held.take() else { return };
        (self.is_stale, self.has_chosen, self.setback) = (false, false, None);
        self.analysis = Some(analysis);
        self.open_answer();
    }

    fn revise(&mut self, change: impl FnOnce(&mut Analysis)) {
        // A check of text that cannot be loaded must not change the last good run.
        let shown = self.analysis.as_mut().filter(|_| self.setback.is_none());
        let Some(analysis) = self.held.as_mut().or(shown) else { return };
        change(analysis);
        if self.held.is_some() {
            self.release();
        } else if self.baseline.is_some() {
            self.recount();
        } else if !self.has_chosen {
            self.open_lead();
        }
    }

    /// Opens the comparison, or what a what-if has changed, or the worst finding.
    pub(super) fn open_answer(&mut self) {
        if self.baseline.is_some() {
            return self.open_comparison();
        }
        let Some(mut run) = self.analysis.as_ref().map(Analysis::plain_run) else { return };
        let earlier = self.bookmark.earlier.as_ref().filter(|_| run.plan().is_none());
        self.has_chosen = earlier.is_some_and(|it| run.open_on_difference(&it.0));
        self.present(run);
        if !self.has_chosen {
            self.open_lead();
        }
    }

    fn open_lead(&mut self) {
        let Some(analysis) = &self.analysis else { return };
        let resumed = self.bookmark.finding.as_ref().and_then(|old| {
            let namesakes = analysis.report.findings.iter().filter(|it| it.name == old.name);
            let alike = namesakes.filter(|it| it.rule == old.rule && it.at.file == old.at.file);
            alike.min_by_key(|it| it.at.line.abs_diff(old.at.line))
        });
        let is_in_plain_run = |it: &Finding| analysis.is_plain(&analysis.witness(it));
        let lead = match (&self.bookmark.earlier, &self.bookmark.arrival) {
            // Another witness could undo the what-if that the user has just added.
            (Some(_), _) => resumed.filter(|it| is_in_plain_run(it)),
            _ if self.bookmark.keeps_plain_run => resumed
                .filter(|it| is_in_plain_run(it))
                .or_else(|| analysis.lead_among(is_in_plain_run)),
            (_, Some(arrival)) if arrival.asks_for_a_finding() => {
                let is_gone = analysis.progress == Progress::Done;
                arrival.finding(&analysis.report.findings).or(analysis.lead().filter(|_| is_gone))
            }
            // A step without a finding belongs to the plain run.
            (_, Some(arrival)) if arrival.selection.step.is_some() => None,
            _ => resumed.or_else(|| analysis.lead()),
        };
        self.has_chosen |= resumed.is_some();
        let shown = self.run().and_then(ShownRun::finding);
        if let Some(lead) = lead.filter(|lead| Some(*lead) != shown).cloned() {
            self.open_finding(lead);
        }
    }

    pub(super) fn open_finding(&mut self, finding: Finding) {
        let Some(analysis) = &self.analysis else { return };
        let setup = analysis.witness(&finding);
        match analysis.run_in(&setup, Some(&finding)) {
            Some(run) => self.present(run),
            None => self.start_replay(setup, Some(finding)),
        }
    }

    pub(super) fn present(&mut self, mut run: ShownRun) {
        if let Some((earlier, Some(step))) = &self.bookmark.earlier {
            run.select_like(earlier, *step);
        }
        if let Some((detail, host)) = &self.bookmark.view {
            run.restore_view(*detail, host.as_ref());
        }
        let arrival = self.bookmark.arrival.as_ref();
        let arrival = arrival.filter(|it| it.finding(self.findings()) == run.finding());
        let handler = arrival.and_then(|it| it.selection.handler.as_deref());
        if let Some((lane, _)) = run.timeline.lanes().find(|it| Some(&*it.1.name) == handler) {
            run.stepper.apply(&run.timeline, Move::Focus(lane));
        }
        if let Some(step) = arrival.and_then(|it| it.selection.step.as_ref()?.find(&run.timeline)) {
            let is_elsewhere = run.selected_step() != Some(step) && handler.is_none();
            if let Some((item, _)) = run.timeline.items_of_step(step).find(|_| is_elsewhere) {
                run.stepper.apply(&run.timeline, Move::Item(item));
            }
            run.stepper.apply(&run.timeline, Move::To(step));
            // A flush with nothing pending has a row only when every step is shown.
            if run.selected_step() != Some(step) {
                run.stepper.apply(&run.timeline, Move::Show(Detail::All));
                run.stepper.apply(&run.timeline, Move::To(step));
            }
        }
        (self.run, self.replay) = (Some(Ok(run)), None);
        self.follow_answer();
    }

    pub(super) fn start_replay(&mut self, setup: Setup, finding: Option<Finding>) {
        let Some(analysis) = &self.analysis else { return };
        let request = Request::Replay(analysis.files.clone(), setup);
        self.replay = Some(Replay { job: Rc::new(Job { request, pause_ms: 0 }), finding });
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
        match trace.map(|trace| analysis.add_witness(setup.clone(), trace)) {
            Ok(()) => match replay.finding.clone() {
                Some(finding) => self.open_finding(finding),
                None => self.open_comparison(),
            },
            Err(error) => {
                analysis.failure = Some(error);
                // What is shown may still be the baseline's own run.
                if replay.finding.is_none() {
                    self.show_plain_run();
                }
            }
        }
    }

    fn last_good(&self) -> Option<&Analysis> {
        self.analysis.as_ref().filter(|analysis| !analysis.is_malformed)
    }

    fn refuse_run(&mut self, error: Error) {
        (self.is_stale, self.replay) = (false, None);
        if self.last_good().is_some() {
            self.setback = Some(error);
            return;
        }
        (self.run, self.analysis) = (Some(Err(error)), None);
        self.follow_answer();
    }

    fn follow_answer(&mut self) {
        if self.source_follows {
            self.show_answer();
        }
    }
}
