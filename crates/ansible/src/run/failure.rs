//! What one host's failure means for that host and for the others.

use flushline_trace::{EventId, Reason, Status};

use super::batch::Batch;
use super::ledger::Cause;
use super::step::Turn;
use crate::release::Switch;

impl Batch<'_, '_> {
    pub(super) fn reachable(&self) -> Vec<usize> {
        (0..self.members.len()).filter(|index| !self.members[*index].is_unreachable).collect()
    }

    /// Fails a member at its current position.
    pub(super) fn fail(&mut self, index: usize, cause: Cause) {
        let flush_fails_outermost = self.has(Switch::HandlerFailsOutermostBlock);
        let member = &mut self.members[index];
        if !member.cursor.can_be_rescued() {
            self.stage.roster.out.insert(member.host);
        }
        if !member.cursor.counts_as_failed() {
            member.failure = Some(cause);
        }
        member.cursor.fail(flush_fails_outermost);
    }

    /// A failed host is listed as such at once only if it has no rescue or always left to run.
    pub(super) fn list_if_finished(&mut self, index: usize) {
        let skips_flushes =
            self.has(Switch::IdleFlushIsNoStep) && self.members[index].ledger.is_idle();
        let member = &mut self.members[index];
        if member.cursor.counts_as_failed()
            && !member.has_step_left(skips_flushes, &self.run.world.logic)
        {
            member.is_listed_as_failed = true;
        }
    }

    pub(super) fn lose_contact(&mut self, index: usize, event: EventId) {
        let member = &mut self.members[index];
        member.is_unreachable = true;
        member.failure = Some(Cause { event: Some(event), reason: Reason::HostUnreachable });
        self.stage.roster.out.insert(member.host);
    }

    /// Applies `any_errors_fatal`, after every host has finished the task.
    pub(super) fn spread_failure(&mut self, turns: &[Turn], reachable: &[usize]) {
        let fails_each = self.has(Switch::FatalFailsEachHost);
        let has_failed = |turn: &&Turn| {
            turn.status == Status::Failed
                && (fails_each || self.members[turn.member].cursor.counts_as_failed())
        };
        let failed: Vec<usize> = turns.iter().filter(has_failed).map(|turn| turn.member).collect();
        let is_culprit =
            |it: &&Turn| failed.contains(&it.member) || it.status == Status::Unreachable;
        let Some(culprit) = turns.iter().find(is_culprit) else { return };
        let host = self.members[culprit.member].name.clone();
        let reason = Reason::AnyErrorsFatal { host, status: culprit.status };
        let cause = Cause { event: Some(culprit.event), reason };
        if !fails_each {
            return self.break_play(reachable, &cause);
        }
        for index in reachable.iter().filter(|index| !failed.contains(index)) {
            self.members[*index].is_listed_as_failed = true;
            self.fail(*index, cause.clone());
        }
    }

    /// Lists as failed each member whose next step is not in a rescue or an always.
    pub(super) fn break_play(&mut self, reachable: &[usize], cause: &Cause) {
        for index in reachable {
            let member = &mut self.members[*index];
            let upcoming = member.upcoming(&self.run.world.logic);
            if !upcoming.is_some_and(|it| it.cursor.is_in_rescue_or_always()) {
                member.is_listed_as_failed = true;
                self.ending.is_broken = true;
                if !member.cursor.counts_as_failed() && !member.is_unreachable {
                    member.failure = Some(cause.clone());
                }
            }
        }
    }

    /// Applies `max_fail_percentage` after a step, except to hosts that failed in that step.
    pub(super) fn apply_fail_percentage(&mut self, turns: &[Turn]) {
        let Some(allowed) =
            self.play_hosts.max_fail_percentage.filter(|_| !self.play_hosts.is_free)
        else {
            return;
        };
        let listed = || self.members.iter().filter(|member| member.is_listed_as_failed);
        let (failed, size) =
            (self.headcount(|it| it.is_listed_as_failed), self.headcount(|_| true));
        if failed as f64 / size as f64 <= allowed / 100.0 {
            return;
        }
        let event = listed().filter_map(|member| member.failure.as_ref()?.event).max();
        let reason = Reason::MaxFailPercentage { failed, hosts: size };
        let has_just_failed = |index: &usize| {
            turns.iter().any(|it| it.member == *index && it.status == Status::Failed)
        };
        for index in self.reachable().into_iter().filter(|it| !has_just_failed(it)) {
            if !std::mem::replace(&mut self.members[index].is_listed_as_failed, true) {
                self.fail(index, Cause { event, reason: reason.clone() });
            }
        }
        self.ending.is_broken = true;
    }
}
