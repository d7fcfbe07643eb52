//! Explains the handlers that a task names but that nothing notifies.

use flushline_trace::{EngineKind, Event, EventId, Notifier, NotifierCause, Unnotified};
use itertools::Itertools;

use crate::explain::when;
use crate::hosts::HostSet;
use crate::path::NotificationPath;
use crate::prose::{code, name, prose, quoted, sentence};
use crate::timeline::describe;
use crate::{Ending, Lane, LaneId, Prose, Remark, StepId, Timeline, Verdict, count};

/// A run shows this many such handlers without being asked. Large runs have dozens.
pub(crate) const MAX_SHOWN: usize = 4;
const MAX_NOTIFIERS: usize = 4;

impl Timeline {
    /// The verdict for one entry of the trace's list, on the hosts that are shown.
    pub(crate) fn unnotified_verdict(&self, index: usize) -> Option<Verdict> {
        let entry = &self.trace().unnotified[index];
        let hosts = entry.hosts.iter().filter(|it| self.shows_host(it));
        let hosts: HostSet = hosts.filter_map(|it| self.hosts.named(it)).collect();
        let step = self.step_numbered(entry.notifiers.iter().min_by_key(|it| it.cause)?.step)?;
        let example = NotificationPath {
            host: *hosts.first()?,
            notify: EventId(self.step(step).events.start),
            sent: step,
            sent_if: None,
            flush: None,
            stop: step,
            first_stop: step,
            result: None,
            ending: Ending::NotNotified,
            only_if: None,
            decided: true,
        };
        Some(Verdict {
            ending: Ending::NotNotified,
            decided: true,
            sent: true,
            hosts,
            example,
            unnotified: Some(index),
        })
    }

    pub(crate) fn step_numbered(&self, number: u32) -> Option<StepId> {
        self.steps().binary_search_by_key(&number, |step| step.number).ok().map(StepId)
    }

    /// The lanes with hosts on which the handler is not notified, the most surprising cause first.
    pub fn unnotified_lanes(&self) -> Vec<LaneId> {
        let cause = |verdict: &Verdict| {
            self.trace().unnotified[verdict.unnotified?].notifiers.iter().map(|it| it.cause).min()
        };
        let causes = self
            .lanes()
            .filter_map(|(id, lane)| Some((lane.verdicts().iter().filter_map(cause).min()?, id)));
        causes.sorted().map(|it| it.1).collect()
    }

    /// Those of [`Self::unnotified_lanes`] that are shown without being asked for.
    pub fn notable_unnotified_lanes(&self) -> Vec<LaneId> {
        self.unnotified_lanes().into_iter().take(MAX_SHOWN).collect()
    }

    /// One sentence for each task that names the handler. Any other verdict has none.
    pub fn why_not_notified(&self, verdict: &Verdict) -> Vec<Remark> {
        let Some(entry) = verdict.unnotified.map(|index| &self.trace().unnotified[index]) else {
            return Vec::new();
        };
        let notifiers = entry.notifiers.iter().sorted_by_key(|it| it.cause).take(MAX_NOTIFIERS);
        let mut remarks = notifiers.map(|it| self.why_silent(it, entry)).collect_vec();
        if let more @ 1.. = entry.notifiers.len().saturating_sub(MAX_NOTIFIERS) {
            let others = count(more, &format!("more {}", self.trace().terms().task));
            remarks.push(Remark::new(
                format!(
                    "It is also named by {others}, with no {}.",
                    self.trace().terms().notification
                )
                .into(),
            ));
        }
        remarks
    }

    fn why_silent(&self, notifier: &Notifier, entry: &Unnotified) -> Remark {
        let step = self.step_numbered(notifier.step).filter(|_| notifier.cause.has_result());
        let is_its_result = |it: &&Event| {
            it.at == notifier.at && it.host.as_ref().is_some_and(|host| entry.hosts.contains(host))
        };
        let result = step.and_then(|step| self.results(step).find(is_its_result));
        let is_salt = self.trace().engine_kind() == EngineKind::Salt;
        let what: Prose = match notifier.cause {
            NotifierCause::Ok if is_salt => " reports no changes.".into(),
            NotifierCause::Ok => {
                prose![" is ", code("ok"), ", and only a task that reports a change notifies."]
            }
            NotifierCause::Skipped => self.why_skipped(result),
            NotifierCause::Failed if is_salt => " fails.".into(),
            NotifierCause::Failed => " fails, and a task that fails notifies nothing.".into(),
            NotifierCause::Ignored => prose![
                " fails. ",
                code("ignore_errors"),
                " lets the host go on, but a task that fails notifies nothing."
            ],
            NotifierCause::Unreachable => " cannot reach the host.".into(),
            NotifierCause::RunOnce => {
                prose![" has ", code("run_once"), ", so only the first host of the batch takes it."]
            }
            NotifierCause::LeftOutByTags => " is left out by the tags.".into(),
            NotifierCause::ChangedAsListener => {
                " changes only as a listener, and a listener cannot trigger another state.".into()
            }
            _ => " is never reached.".into(),
        };
        let because = notifier.because.as_ref().map(|it| format!(" {}", sentence(&it.text)));
        let remark =
            Remark::new(prose![quoted(&notifier.name), what, because]).at(&notifier.at).on(step);
        let inherited =
            result.and_then(|it| it.skipped_by.as_ref()).filter(|it| it.inherited_from.is_some());
        inherited.iter().fold(remark, |remark, skip| remark.at(&skip.at))
    }

    fn why_skipped(&self, result: Option<&Event>) -> Prose {
        let origin = result.and_then(|it| self.inherited_from(it));
        let origin = origin.map(|it| prose![" It inherits that from ", describe(it), "."]);
        match result.map(|it| (&it.skipped_by, &it.reason)) {
            Some((Some(skip), _)) => {
                prose![" is skipped, because ", when(&skip.condition), " is false.", origin]
            }
            Some((None, Some(reason))) => format!(" is skipped: {reason}.").into(),
            _ => " is skipped.".into(),
        }
    }

    /// "X is not notified on web2. Y is `ok`, and …", once for each group of hosts.
    pub fn unnotified_remarks(&self, lane: &Lane) -> Vec<Remark> {
        let remark = |verdict: &Verdict| {
            let why = self.why_not_notified(verdict).into_iter().next()?;
            let on = self.hosts.on(&verdict.hosts);
            Some(Remark {
                text: prose![
                    name(&lane.name),
                    " is not ",
                    self.trace().terms().notified,
                    on,
                    ". ",
                    why.text
                ],
                ..why
            })
        };
        lane.verdicts().iter().filter_map(remark).collect()
    }

    /// The remark about the most surprising such handler.
    pub(crate) fn first_unnotified(&self) -> Option<Remark> {
        self.unnotified_remarks(self.lane(*self.unnotified_lanes().first()?)).into_iter().next()
    }

    /// The engine's rules behind what may surprise in the run.
    pub fn explanations(&self) -> Vec<Remark> {
        let all = self.trace().explanations.iter();
        all.map(|it| Remark::new(crate::prose::with_code(&sentence(&it.text))).at(&it.at)).collect()
    }
}
