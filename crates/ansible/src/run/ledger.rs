//! One host's notifications in one batch, each followed from its source to its fate.

use flushline_trace::Reason;
use std::collections::BTreeMap;

use flushline_guard::{Guard, Logic};
use flushline_jinja::Value;
use flushline_trace::{EventId, Fate, FateKind, HandlerId};

use super::recorder::Recorder;
use crate::compile::CopyId;

#[derive(Default)]
pub(super) struct Ledger {
    /// Whether a handler counts as always due when its guard is too complex. Its notifications keep
    /// their own guards, and the replay removes any false positive that results.
    may_round_up: bool,
    sent: Vec<Sent>,
    /// Notifications that are matched to handlers at the next flush.
    texts: Vec<(Value, Mark)>,
    marks: BTreeMap<CopyId, Vec<Mark>>,
    /// Marks that were taken away without their handler running.
    dropped: Vec<(CopyId, Mark, Cause)>,
    /// The ways in which the host may have left the play without failing.
    pub(super) exits: Vec<(Guard, Cause)>,
    /// The flush that the host is in, or was in last.
    pub(super) flush: Option<EventId>,
}

/// A notification that is still pending where the guard holds.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    sent: usize,
    pub(super) guard: Guard,
}

/// Why a notification is lost.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cause {
    pub(super) event: Option<EventId>,
    pub(super) reason: Reason,
}

struct Sent {
    event: EventId,
    guard: Guard,
    by_handler: bool,
    /// Each fate with its guard, which `close` later turns into the text of its `if`.
    fates: Vec<(Fate, Guard)>,
}

impl Mark {
    pub(super) fn under(self, guard: Guard, logic: &Logic) -> Self {
        Self { guard: logic.and(self.guard, guard), ..self }
    }
}

impl Ledger {
    pub(super) fn new(may_round_up: bool) -> Self {
        Self { may_round_up, ..Self::default() }
    }

    pub(super) fn open(&mut self, event: EventId, guard: Guard, by_handler: bool) -> Mark {
        self.sent.push(Sent { event, guard, by_handler, fates: Vec::new() });
        Mark { sent: self.sent.len() - 1, guard }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.texts.is_empty() && self.marks.values().all(Vec::is_empty)
    }

    pub(super) fn has_marks(&self, copy: CopyId) -> bool {
        self.marks.contains_key(&copy)
    }

    pub(super) fn has_certain_mark(&self) -> bool {
        self.marks.values().flatten().any(|mark| mark.guard.is_always())
    }

    pub(super) fn keep_text(&mut self, text: Value, mark: Mark) {
        self.texts.push((text, mark));
    }

    /// Removes and returns the pending texts where `guard` holds. The rest stay pending.
    pub(super) fn take_texts(&mut self, guard: Guard, logic: &Logic) -> Vec<(Value, Mark)> {
        let taken = self.texts.iter().map(|it| (it.0.clone(), it.1.under(guard, logic))).collect();
        self.texts.iter_mut().for_each(|(_, mark)| *mark = mark.under(logic.not(guard), logic));
        self.texts.retain(|(_, mark)| !mark.guard.is_never());
        taken
    }

    pub(super) fn mark(&mut self, copy: CopyId, mark: Mark) {
        if !mark.guard.is_never() {
            self.marks.entry(copy).or_default().push(mark);
        }
    }

    pub(super) fn due(&self, copy: CopyId, logic: &Logic) -> Guard {
        self.marks.get(&copy).into_iter().flatten().fold(Guard::NEVER, |due, mark| {
            let due = logic.or(due, mark.guard);
            if self.may_round_up && logic.is_unwieldy(due) { Guard::ALWAYS } else { due }
        })
    }

    /// The event of the earliest pending notification of a copy.
    pub(super) fn due_since(&self, copy: CopyId) -> Option<EventId> {
        Some(self.sent[self.marks.get(&copy)?.first()?.sent].event)
    }

    /// Removes and returns a copy's marks where `guard` holds. The rest stay pending.
    pub(super) fn take(&mut self, copy: CopyId, guard: Guard, logic: &Logic) -> Vec<Mark> {
        // Each mark implies that the handler is due, and combining the two would be slow.
        let takes_all = guard == self.due(copy, logic);
        let marks = self.marks.remove(&copy).unwrap_or_default();
        if takes_all {
            return marks;
        }
        marks.iter().for_each(|mark| self.mark(copy, mark.under(logic.not(guard), logic)));
        let taken = marks.into_iter().map(|mark| mark.under(guard, logic));
        taken.filter(|mark| !mark.guard.is_never()).collect()
    }

    pub(super) fn drop_marks(&mut self, copy: CopyId, guard: Guard, cause: &Cause, logic: &Logic) {
        let marks = self.take(copy, guard, logic);
        self.dropped.extend(marks.into_iter().map(|mark| (copy, mark, cause.clone())));
    }

    pub(super) fn settle(
        &mut self,
        mark: Mark,
        kind: FateKind,
        handler: Option<HandlerId>,
        event: Option<EventId>,
    ) {
        let flush = self.flush.filter(|_| !matches!(kind, FateKind::Lost | FateKind::Unmatched));
        if !mark.guard.is_never() {
            let fate = Fate { fate: kind, handler, flush, event, guard: None };
            self.sent[mark.sent].fates.push((fate, mark.guard));
        }
    }

    /// Removes and returns the lost marks. `fallback` is their cause if the host did not exit.
    pub(super) fn take_losses(
        &mut self,
        fallback: Option<Cause>,
        logic: &Logic,
    ) -> Vec<(CopyId, Mark, Cause)> {
        let mut losses = std::mem::take(&mut self.dropped);
        for (copy, marks) in std::mem::take(&mut self.marks) {
            for mut mark in marks {
                for (exit, cause) in &self.exits {
                    losses.push((copy, mark.under(*exit, logic), cause.clone()));
                    mark = mark.under(logic.not(*exit), logic);
                }
                let reason = match self.sent[mark.sent].by_handler {
                    true => Reason::NotifiedTooLate,
                    false => Reason::NoFlush,
                };
                losses.push((
                    copy,
                    mark,
                    fallback.clone().unwrap_or(Cause { event: None, reason }),
                ));
            }
        }
        losses.retain(|loss| !logic.decide(loss.1.guard).is_never());
        losses
    }

    /// Writes each notification's fates into its event.
    pub(super) fn close(self, recorder: &mut Recorder, logic: &Logic) {
        for Sent { event, guard: sent, fates, .. } in self.sent {
            let mut merged: Vec<(Fate, Guard)> = Vec::new();
            for (fate, guard) in fates {
                match merged.iter_mut().find(|known| known.0 == fate) {
                    Some(known) => known.1 = logic.or(known.1, guard),
                    None => merged.push((fate, guard)),
                }
            }
            recorder.trace.events[event.0].fates.reserve_exact(merged.len());
            for (fate, guard) in merged {
                let relative = logic.decide(logic.within(guard, sent));
                if !relative.is_never() {
                    let fate = Fate { guard: recorder.describe(relative, logic), ..fate };
                    recorder.trace.events[event.0].fates.push(fate);
                    recorder.step_of(event).fates.push(logic.decide(guard));
                }
            }
        }
    }
}
