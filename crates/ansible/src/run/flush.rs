//! Flushes, and the running of each handler that is due.

use flushline_trace::Reason;

use flushline_guard::Guard;
use flushline_trace::{Event, EventId, EventKind, FateKind, Status};

use super::batch::{Batch, Takers};
use super::ledger::{Cause, Ledger, Mark};
use super::step::Turn;
use crate::compile::{CopyId, Task};
use crate::release::Switch;
use crate::syntax::{Action, Setting};
use crate::world::Stop;

impl Batch<'_, '_> {
    fn record_flush(&mut self, name: &str, takers: &Takers) -> Vec<(usize, Guard, EventId)> {
        let (recorder, logic) = (&mut self.run.recorder, &self.run.world.logic);
        recorder.next_step();
        let recorded = takers.iter().map(|&(index, guard)| {
            let at = self.stage.play.at.clone();
            let mut event = Event::new(EventKind::Flush, recorder.step, name.into(), at);
            event.status = Some(Status::Ok);
            (index, guard, recorder.record(event, &self.members[index].name, guard, logic))
        });
        recorded.collect()
    }

    pub(super) fn implicit_flush(&mut self, name: &str, takers: &Takers) -> Result<(), Stop> {
        self.note_skipped_flush(takers);
        let flushing = self.record_flush(name, takers);
        let ignores = self.stage.play.keywords.get(Setting::IgnoreErrors);
        self.flush(&flushing, !ignores.is_some_and(|it| it.is_truthy().unwrap_or(true)))
    }

    /// The flush after the last section, which reaches hosts that have left the play too.
    pub(super) fn final_flush(&mut self) -> Result<(), Stop> {
        self.members.iter_mut().for_each(|member| member.unwind(&self.run.world.logic));
        let all = Vec::from_iter(0..self.members.len());
        let flushed = all.iter().copied().filter(|it| self.is_flushed(*it));
        let everyone: Vec<_> = flushed.map(|it| (it, Guard::ALWAYS)).collect();
        for (index, _, event) in self.record_flush("end of the play", &everyone) {
            self.members[index].ledger.flush = Some(event);
        }
        self.flush_together(&all, Guard::ALWAYS)
    }

    /// Flushes for these members, each of which has the flush's event.
    pub(super) fn flush(
        &mut self,
        flushing: &[(usize, Guard, EventId)],
        heeds_errors: bool,
    ) -> Result<(), Stop> {
        let Some(&(first, _, event)) = flushing.first() else { return Ok(()) };
        if self.has(Switch::FlushIsPerHost) {
            let handlers = self.stage.handlers.as_block();
            let resumes = self.has(Switch::FlushResumesAfterFailure);
            for &(index, guard, event) in flushing {
                self.resolve_texts(index, guard)?;
                self.members[index].ledger.flush = Some(event);
                self.members[index].cursor.start_flush(handlers.clone(), guard, resumes);
            }
            return Ok(());
        }
        let reachable = self.reachable();
        let guard = self.run.world.logic.any(flushing.iter().map(|taker| taker.1));
        let affected: Vec<usize> = match self.play_hosts.is_free {
            true => flushing.iter().map(|taker| taker.0).collect(),
            false => (0..self.members.len()).collect(),
        };
        for index in &affected {
            let own = flushing.iter().find(|taker| taker.0 == *index);
            self.members[*index].ledger.flush = Some(own.map_or(event, |taker| taker.2));
        }
        self.flush_together(&affected, guard)?;
        // The flush is a task that runs once, so its failure on the first host is fatal.
        let first = &self.members[first];
        if heeds_errors && first.cursor.counts_as_failed() && !self.play_hosts.is_free {
            let reason = Reason::FlushFailed { host: first.name.clone() };
            let event = first.failure.as_ref().and_then(|it| it.event);
            self.break_play(&reachable, &Cause { event, reason });
        }
        Ok(())
    }

    /// Whether a flush that is not per host runs this member's handlers.
    pub(super) fn is_flushed(&self, index: usize) -> bool {
        self.play.forces_handlers || !self.members[index].cursor.counts_as_failed()
    }

    /// A flush before 2.14. Each handler runs for all affected hosts, in order of notification.
    fn flush_together(&mut self, affected: &[usize], guard: Guard) -> Result<(), Stop> {
        for (copy, listed) in self.stage.handlers.places().collect::<Vec<_>>() {
            let guard = self.run.world.logic.and(guard, listed);
            if let Some(fault) = &self.stage.handlers.copy(copy).fault {
                return Err(fault.clone().into());
            }
            let mut takers = Vec::new();
            for &index in affected {
                let (is_flushed, logic) = (self.is_flushed(index), &self.run.world.logic);
                let member = &mut self.members[index];
                let due = logic.decide(logic.and(guard, member.ledger.due(copy, logic)));
                match (due, &member.failure) {
                    (Guard::NEVER, _) => {}
                    (due, Some(cause)) if !is_flushed => {
                        member.ledger.drop_marks(copy, due, cause, logic)
                    }
                    (due, _) => takers.push((index, due)),
                }
            }
            takers.sort_by_key(|taker| self.members[taker.0].ledger.due_since(copy));
            if !takers.is_empty() {
                self.handler(copy, &takers)?;
            }
        }
        Ok(())
    }

    /// Runs a copy for the members on which it is due, and settles their marks.
    pub(super) fn handler(&mut self, copy: CopyId, takers: &Takers) -> Result<(), Stop> {
        for (guard, task) in self.stage.handlers.copy(copy).placements(&self.run.world.logic) {
            let narrowed =
                takers.iter().map(|taker| (taker.0, self.run.world.logic.and(taker.1, guard)));
            let takers: Vec<_> = narrowed.filter(|taker| !taker.1.is_never()).collect();
            if !takers.is_empty() {
                self.handler_task(copy, &task, &takers)?;
            }
        }
        Ok(())
    }

    pub(super) fn task_or_meta(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        takers: &Takers,
    ) -> Result<Vec<Turn>, Stop> {
        match task.syntax.action {
            Action::Meta => self.meta(task, handler, takers),
            _ => self.task(task, handler, takers),
        }
    }

    fn handler_task(&mut self, copy: CopyId, task: &Task, takers: &Takers) -> Result<(), Stop> {
        let take = |member: &mut super::batch::Member, guard| {
            member.ledger.take(copy, guard, &self.run.world.logic)
        };
        let marks: Vec<Vec<Mark>> =
            takers.iter().map(|&(index, guard)| take(&mut self.members[index], guard)).collect();
        let turns = self.task_or_meta(task, Some(copy), takers);
        let handler = Some(self.run.recorder.handler(self.stage.handlers.copy(copy)));
        let (world, logic) = (&self.run.world, &self.run.world.logic);
        let taken = turns.as_deref().unwrap_or_default();
        // A mark gets the fate `kind` where the handler ran, and is skipped everywhere else.
        let settle = |ledger: &mut Ledger, mark: Mark, kind, &Turn { ran, event, .. }| {
            ledger.settle(mark.under(ran, logic), kind, handler, Some(event));
            let skipped = mark.under(logic.not(ran), logic);
            ledger.settle(skipped, FateKind::Skipped, handler, Some(event));
        };
        for (&(index, guard), marks) in takers.iter().zip(marks) {
            let ledger = &mut self.members[index].ledger;
            if !world.has(Switch::MarkClearedBeforeRun) {
                let cause = Cause { event: None, reason: Reason::NotifiesItself };
                ledger.drop_marks(copy, guard, &cause, logic);
            }
            let turn = taken.iter().find(|turn| turn.member == index);
            for mark in marks {
                let Some(turn) = turn else {
                    ledger.mark(copy, mark);
                    continue;
                };
                let went_well = matches!(turn.status, Status::Ok | Status::Changed);
                let kind = if went_well { FateKind::Ran } else { FateKind::Failed };
                match turn.ran == guard {
                    true => ledger.settle(mark, kind, handler, Some(turn.event)),
                    false => settle(ledger, mark, kind, turn),
                }
            }
        }
        // A `run_once` handler clears the marks of all other hosts, even those outside this flush.
        let repeats = world.has(Switch::RunOnceHandlerRepeats);
        if let Some(once) = taken.first().filter(|turn| turn.is_for_all && !repeats) {
            let guard = takers.first().map_or(Guard::NEVER, |taker| taker.1);
            for (_, member) in self.members.iter_mut().enumerate().filter(|it| it.0 != once.member)
            {
                for mark in member.ledger.take(copy, guard, logic) {
                    settle(&mut member.ledger, mark, FateKind::RanElsewhere, once);
                }
            }
        }
        turns.map(drop)
    }
}
