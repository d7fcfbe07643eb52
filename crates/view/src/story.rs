//! The chain of causes behind one handler's fate.

use crate::hosts::list_names;
use std::sync::Arc;

use flushline_trace::{Event, EventId, EventKind, Location, ValueRead};

use crate::explain::{values, when};
use crate::path::NotificationPath;
use crate::prose::{code, name, prose, sentence, stress};
use crate::timeline::statement;
use crate::{Ending, LaneId, Remark, StepId, Timeline};

/// How a notification came to its fate.
#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    pub lane: LaneId,
    pub ending: Ending,
    /// From cause to effect.
    pub links: Vec<Remark>,
    pub cause: Option<Cause>,
    /// The step at which the fate is settled.
    pub end: StepId,
    /// The values that the false condition read.
    pub values: Vec<ValueRead>,
    pub(crate) notify: EventId,
    pub(crate) result: Option<EventId>,
}

/// A condition that was written for something else and that a handler inherits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub condition: Arc<str>,
    pub at: Location,
    /// The step of the statement that passed it down, if the run has one.
    pub step: Option<StepId>,
}

impl Timeline {
    pub(crate) fn story(&self, lane: LaneId) -> Story {
        let worst = self.lane(lane).worst();
        let story = self.story_of(lane, &worst.example);
        match worst.ending {
            Ending::NotNotified => Story { links: self.why_not_notified(worst), ..story },
            _ => story,
        }
    }

    pub(crate) fn story_of(&self, lane: LaneId, path: &NotificationPath) -> Story {
        let result = self.event(path.result);
        let cause = self.cause(path);
        let links = [
            cause.as_ref().zip(result).and_then(|(cause, result)| self.cause_link(cause, result)),
            self.notify_link(path),
            path.flush.map(|flush| self.flush_link(flush)),
            result.and_then(|result| self.loss_link(result)),
            Some(self.end_link(path, result)),
        ];
        let is_skip = matches!(path.ending, Ending::Skipped | Ending::SkippedInherited);
        Story {
            lane,
            ending: path.ending,
            links: links.into_iter().flatten().collect(),
            cause,
            end: path.stop,
            values: result.filter(|_| is_skip).map(values).unwrap_or_default().to_vec(),
            notify: path.notify,
            result: path.result,
        }
    }

    pub(crate) fn cause(&self, path: &NotificationPath) -> Option<Cause> {
        let result = self.event(path.result)?;
        let skip = result.skipped_by.as_ref()?;
        let origin = self.inherited_from(result)?;
        if path.ending != Ending::SkippedInherited {
            return None;
        }
        // Handlers belong to a play, so the same line in another play is not the cause.
        let play = self.step(path.stop).play;
        let steps = self.step_ids().skip(play.0).take_while(|id| self.step(*id).play == play);
        let step = steps
            .filter(|id| self.step(*id).at == origin.at)
            .min_by_key(|id| (*id > path.stop, id.0.abs_diff(path.stop.0)));
        Some(Cause { condition: skip.condition.clone(), at: skip.at.clone(), step })
    }

    fn cause_link(&self, cause: &Cause, handler: &Event) -> Option<Remark> {
        let origin = self.inherited_from(handler)?;
        let text = prose![
            code(&statement(origin)),
            " loads a copy of the handler and passes ",
            when(&cause.condition),
            " down to it."
        ];
        Some(Remark::new(text).at(&cause.at).at(&origin.at).on(cause.step))
    }

    fn notify_link(&self, path: &NotificationPath) -> Option<Remark> {
        let notify = self.event(Some(path.notify))?;
        let task = self.event(notify.source)?;
        let handler = self.event(path.result).map(|result| &result.name);
        let receiver =
            if handler == Some(&notify.name) { "it".into() } else { prose![code(&notify.name)] };
        let text = prose![
            name(task.id.as_ref().unwrap_or(&task.name)),
            match &notify.requisite {
                Some(requisite) =>
                    prose![" changes, and triggers ", receiver, " through ", code(requisite)],
                None => prose![" changes and notifies ", receiver],
            },
            path.sent_if.as_deref().map(|guard| prose![", if ", code(guard)]),
            "."
        ];
        Some(Remark::new(text).at(&task.at).on(Some(path.sent)))
    }

    fn flush_link(&self, id: StepId) -> Remark {
        let flush = self.step(id);
        let text = if flush.implicit {
            prose!["The flush at the ", name(&flush.title), " picks it up."]
        } else {
            prose![code("meta: flush_handlers"), " picks it up."]
        };
        Remark::new(text).at(&flush.at).on(Some(id))
    }

    fn loss_link(&self, loss: &Event) -> Option<Remark> {
        let cause = self.event(loss.source).filter(|_| loss.kind == EventKind::Lost)?;
        let what = match cause.kind {
            EventKind::Meta => " cuts the play short",
            _ => " fails",
        };
        let host = self.hosts.on(&self.hosts.of(cause).into_iter().collect());
        let text = match &cause.id {
            Some(id) => prose![name(id), what, host, "."],
            None => prose![name(&cause.name), what, host, " before a flush can run it."],
        };
        Some(Remark::new(text).at(&cause.at).on(self.step_of(loss.source)))
    }

    fn end_link(&self, path: &NotificationPath, result: Option<&Event>) -> Remark {
        let reason = result.and_then(|result| result.reason.as_deref()).map(sentence);
        let reason = reason.map(|reason| format!(" {reason}"));
        let skip = result.and_then(|result| result.skipped_by.as_ref());
        let text = match (path.ending, skip) {
            (Ending::NotNotified, _) => {
                prose![stress(&format!("It is not {}.", self.trace().terms().notified))]
            }
            (Ending::Ran, _) => {
                let delegates = result.map(|it| &it.delegates).filter(|it| !it.is_empty());
                prose![
                    stress("It runs."),
                    delegates.map(|it| format!(" It is delegated to {}.", list_names(it)))
                ]
            }
            (Ending::RanElsewhere, _) => prose![stress("It runs once, on another host.")],
            (Ending::Pending, _) => {
                prose![stress("It is still pending"), " when the simulation stops at a limit."]
            }
            (Ending::SkippedInherited, _) => prose![
                stress("The condition is false, so it is skipped."),
                " The notification is used up and no error is raised."
            ],
            (Ending::Skipped, Some(skip)) => {
                prose![stress("It is skipped"), " by its own ", when(&skip.condition), "."]
            }
            (Ending::Skipped, None) => prose![stress("It is skipped."), reason],
            (Ending::Failed, _) => prose![stress("It runs and fails."), reason],
            (Ending::Lost, _) if result.is_some_and(|loss| loss.id.is_some()) => {
                prose![stress("It does not react."), reason]
            }
            (Ending::Lost, _) if result.is_some_and(|loss| loss.source.is_some()) => {
                prose![
                    stress("The notification is lost"),
                    format!(" when the {} ends.", self.trace().terms().play)
                ]
            }
            (Ending::Lost, _) => prose![stress("The notification is lost."), reason],
            (Ending::Unmatched, _) => prose![stress("No handler has that name or listens for it.")],
        };
        let guard = path.only_if.as_deref().map(|it| prose![" This happens if ", code(it), "."]);
        let step = self.step_of(path.result).unwrap_or(path.stop);
        let link = Remark::new(prose![text, guard]).on(Some(step));
        match result {
            Some(result) => link.at(&result.at),
            None => link,
        }
    }
}
