//! Explains why one run lacks a turn that the other has, by looking up the notifying task.

use std::cmp::Ordering;

use flushline_trace::{EventKind, Outcome, Status};

use super::Reason;
use super::run::{Due, IndexedRun, Placed};
use crate::Remark;
use crate::prose::{name, prose};

/// The run that lacks a turn, as one host sees it.
pub(super) struct Lacking<'r, 'a> {
    pub run: &'r IndexedRun<'a>,
    pub host: &'r str,
    /// The turns that the handler has in this run.
    pub dues: &'r [Due<'a>],
}

impl<'a> Lacking<'_, 'a> {
    /// Whether the whole run ends early, before it comes to the notifier of `due`.
    pub(super) fn is_cut_short(&self, due: &Due, having: &IndexedRun) -> bool {
        let is_aborted = self.run.timeline.trace().outcome == Outcome::Aborted;
        let last_play = self.run.plays.iter().rev().find_map(|play| having.place_of(play.key));
        match having.place_of(due.end.play).cmp(&last_play) {
            Ordering::Less => false,
            Ordering::Equal => is_aborted && self.counterpart(due.notifiers[0], having).is_none(),
            Ordering::Greater => is_aborted || self.run.ends_in_failure,
        }
    }

    pub(super) fn reasons(&self, due: &Due, having: &IndexedRun) -> Vec<Reason> {
        let notifier = due.notifiers[0];
        let step = self.counterpart(notifier, having);
        let remarks = match step.or_else(|| self.skipped_include(notifier, having)) {
            Some(step) => self.explain_no_notify(step),
            None => vec![self.explain_missing(notifier)],
        };
        remarks.into_iter().map(Reason::from).collect()
    }

    /// The step of this run that matches a step of `having`. Steps with the same name match in
    /// order.
    fn counterpart(&self, step: Placed, having: &IndexedRun) -> Option<Placed<'a>> {
        let is_namesake = |other: &Placed| {
            other.play == step.play
                && (&other.event.role, &other.event.name) == (&step.event.role, &step.event.name)
        };
        let earlier = having.steps(self.host).iter().take_while(|other| other.id < step.id);
        let nth = earlier.filter(|other| is_namesake(other)).count();
        self.run.steps(self.host).iter().copied().filter(is_namesake).nth(nth)
    }

    /// The include that brings `step` into the other run, if this one skips it.
    fn skipped_include(&self, step: Placed, having: &IndexedRun) -> Option<Placed<'a>> {
        let earlier = || having.steps(self.host).iter().rev().skip_while(|it| it.id > step.id);
        let origins = having.timeline.trace().chain(step.event.via);
        origins
            .filter_map(|origin| earlier().find(|it| it.event.at == origin.at))
            .filter_map(|include| self.counterpart(*include, having))
            .find(|include| include.event.status == Some(Status::Skipped))
    }

    fn explain_no_notify(&self, step: Placed) -> Vec<Remark> {
        let event = step.event;
        let say = |what: &str| Remark::new(prose![name(&event.name), what]).at(&event.at);
        match self.dues.iter().find(|due| due.notifiers.iter().any(|it| it.id == step.id)) {
            Some(due) if due.notifiers.len() > 1 => {
                return vec![say(" notifies it too, but several notifications share one turn.")];
            }
            Some(_) => return vec![say(" notifies it too, but with another outcome.")],
            None => {}
        }
        let what = match event.status {
            _ if event.kind == EventKind::Lost => " is lost.",
            Some(Status::Skipped) => " is skipped.",
            Some(Status::Failed | Status::Ignored) => " fails.",
            Some(Status::Unreachable) => " cannot reach the host.",
            Some(Status::Ok) | None => return vec![say(" reports no change.")],
            Some(Status::Changed) => return vec![say(" changes, but does not notify it.")],
        };
        let mut remarks = vec![say(what)];
        remarks.extend(self.run.timeline.reasons(event, event.status == Some(Status::Skipped)));
        remarks
    }

    fn explain_missing(&self, notifier: Placed) -> Remark {
        let place = |play| self.run.place_of(play);
        let missing = name(&notifier.event.name);
        match self.run.fatal_step(self.host) {
            _ if self.run.steps(self.host).is_empty() => {
                Remark::new("The host is not in the run.".into())
            }
            Some(fatal) if place(fatal.play) <= place(notifier.play) => {
                let text = prose![
                    missing,
                    " does not run. The host fails at ",
                    name(&fatal.event.name),
                    "."
                ];
                Remark::new(text).at(&fatal.event.at)
            }
            _ if place(notifier.play).is_none() => {
                Remark::new("The play is not in the run.".into())
            }
            _ => Remark::new(prose![missing, " does not run in this play."]),
        }
    }
}
