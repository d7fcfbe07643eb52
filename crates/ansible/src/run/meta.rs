//! The `meta` actions.

use flushline_guard::Guard;
use flushline_jinja::python;
use flushline_trace::{EventKind, Gap, GapKind, Reason, Status};

use super::batch::{Batch, Takers};
use super::ledger::Cause;
use super::oracle::StepVisit;
use super::step::Turn;
use crate::classes::ResultDigest;
use crate::compile::{CopyId, Task};
use crate::names::META_ACTIONS;
use crate::release::Switch;
use crate::syntax::suggestion;
use crate::task::{Executor, StepGuards};
use crate::world::Stop;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meta {
    Nothing,
    Flush,
    EndHost,
    EndRole,
    EndBatch,
    EndPlay,
    ClearFacts,
    ClearHostErrors,
}

impl Batch<'_, '_> {
    pub(super) fn meta(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        takers: &Takers,
    ) -> Result<Vec<Turn>, Stop> {
        self.begin(task, takers)?;
        let at = &task.syntax.at;
        let word = task.syntax.target().map(python::str).unwrap_or_default();
        let meta = match self.meta_action(task, &word, handler.is_some()) {
            Ok(meta) => meta,
            Err(why) if takers.iter().any(|taker| taker.1.is_always()) => {
                return Err(at.note(why).into());
            }
            Err(why) => {
                self.run.world.gaps.add(Gap::new(GapKind::InvalidFile, at.note(why)));
                Meta::Nothing
            }
        };
        let is_for_all =
            !matches!(meta, Meta::Nothing | Meta::Flush | Meta::EndHost | Meta::EndRole);
        let has_condition =
            meta != Meta::Nothing && (meta != Meta::Flush || self.has(Switch::FlushHonoursWhen));
        takers.first().filter(|_| is_for_all).into_iter().for_each(|it| self.single_out(it.0));
        let mut turns = Vec::new();
        for &(member, guard) in takers.iter().take(if is_for_all { 1 } else { usize::MAX }) {
            self.use_premises_of(Some(member));
            let seen = self.observe(task, handler, (member, guard));
            let executor = self.executor(task, (member, guard), handler.is_some());
            let name = executor.name_for_class();
            let condition = if has_condition {
                executor.for_class(Executor::condition, ResultDigest::condition).own
            } else {
                Ok((guard, None))
            };
            let (ran, skip) = condition.map_err(|error| at.note(error.to_string()))?;
            let (taker, is_handler) = ((member, guard), handler.is_some());
            let visit = StepVisit { task, name: &name, taker, is_handler };
            let StepGuards { reached: guard, ran } =
                self.consult_on_meta(visit, ran, skip.as_ref());
            if guard.is_never() {
                continue;
            }
            let skip = skip.filter(|_| ran != guard);
            let status = if ran.is_never() { Status::Skipped } else { Status::Ok };
            let kind = if meta == Meta::Flush { EventKind::Flush } else { EventKind::Meta };
            let recorder = &mut self.run.recorder;
            let mut event = recorder.about_task(kind, task, name);
            event.status = Some(status);
            event.handler = handler.map(|copy| recorder.handler(self.stage.handlers.copy(copy)));
            let shown = if ran.is_never() { guard } else { ran };
            let event =
                recorder.record(event, &self.members[member].name, shown, &self.run.world.logic);
            recorder.note_skip(event, skip.as_ref());
            self.annotate(event, seen, guard, ran);
            turns.push(Turn { member, status, ran, is_for_all, event });
        }
        self.use_premises_of(None);
        let acting = turns.iter().filter(|turn| !turn.ran.is_never());
        if meta == Meta::Flush {
            let flushing: Vec<_> = acting.map(|turn| (turn.member, turn.ran, turn.event)).collect();
            let is_fatal =
                |first: &(usize, Guard)| self.executor(task, *first, false).fails_all_hosts(true);
            self.flush(&flushing, takers.first().is_some_and(is_fatal))?;
        } else {
            acting.for_each(|turn| self.act(meta, turn, &word));
        }
        Ok(turns)
    }

    fn meta_action(&self, task: &Task, word: &str, is_handler: bool) -> Result<Meta, String> {
        let world = &self.run.world;
        let needs = |switch, meta| {
            if world.has(switch) {
                return Ok(meta);
            }
            let why = format!("ansible-core {} has no meta action '{word}'", world.release);
            world.versions.report(task.syntax.at.note(&why), Some(switch), false);
            Err(why)
        };
        if is_handler && !world.has(Switch::MetaHandlers) {
            let why = "this release sends a meta handler to the host as if it were a module";
            world.gaps.add(Gap::new(GapKind::Unsupported, task.syntax.at.note(why)));
            return Ok(Meta::Nothing);
        }
        match word {
            "flush_handlers" if is_handler => Err(format!("{word} cannot be a handler")),
            "noop" | "refresh_inventory" | "reset_connection" => Ok(Meta::Nothing),
            "flush_handlers" => Ok(Meta::Flush),
            "end_host" => Ok(Meta::EndHost),
            "end_play" => Ok(Meta::EndPlay),
            "end_role" => needs(Switch::EndRole, Meta::EndRole),
            "end_batch" => needs(Switch::EndBatch, Meta::EndBatch),
            "clear_facts" => Ok(Meta::ClearFacts),
            "clear_host_errors" => Ok(Meta::ClearHostErrors),
            _ => Err(format!(
                "there is no meta action '{word}'{}",
                suggestion(word, &[META_ACTIONS])
            )),
        }
    }

    fn act(&mut self, meta: Meta, turn: &Turn, word: &str) {
        let logic = &self.run.world.logic;
        let reason = Reason::PlayEnded { action: word.to_owned() };
        let cause = Cause { event: Some(turn.event), reason };
        match meta {
            Meta::Nothing | Meta::Flush => {}
            Meta::EndHost => self.end(turn.member, turn.ran, cause),
            Meta::EndRole => {
                let member = &mut self.members[turn.member];
                member.leaving_role = logic.or(member.leaving_role, turn.ran);
            }
            Meta::EndBatch | Meta::EndPlay => {
                if meta == Meta::EndPlay && self.has(Switch::EndBatch) {
                    self.ending.play_ended = logic.or(self.ending.play_ended, turn.ran);
                }
                self.reachable()
                    .into_iter()
                    .for_each(|member| self.end(member, turn.ran, cause.clone()));
            }
            Meta::ClearFacts => {
                for member in &self.members {
                    self.run.world.facts.entry(member.host).or_default().clear_gathered();
                }
            }
            // Failures have no guards, so an undecided `clear_host_errors` cannot clear them.
            Meta::ClearHostErrors if turn.ran.is_always() => {
                for member in &mut self.members {
                    (member.is_unreachable, member.is_listed_as_failed) = (false, false);
                    member.cursor.clear_failures();
                }
            }
            Meta::ClearHostErrors => {}
        }
    }

    fn end(&mut self, index: usize, guard: Guard, cause: Cause) {
        let forgives = self.has(Switch::EndInRescueForgives);
        let member = &mut self.members[index];
        if !member.cursor.counts_as_failed() {
            member.ledger.exits.push((guard, cause));
        }
        member.live = self.run.world.logic.without(member.live, guard);
        if member.live.is_never() {
            member.cursor.end(forgives);
            self.stage.roster.out.insert(member.host);
        }
    }
}
