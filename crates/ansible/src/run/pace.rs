//! Hosts that fall out of step after an implicit flush.
//!
//! A host skips that flush if no handler is due on any host, but Ansible rechecks this until the
//! host runs its next task. If the flush leaves a handler due on another host, the first host is
//! back before the flush, which the play has passed. It then waits until the others finish the
//! play.

use super::batch::{Batch, Takers, Upcoming};
use crate::compile::Node;
use crate::release::Switch;

/// Whether a host keeps up with the others after an implicit flush.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    InStep,
    /// It passed the flush because no handler was due.
    HasSkippedFlush,
    /// A handler then became due on another host, so it waits until the others finish the play.
    LeftBehind,
}

impl Batch<'_, '_> {
    fn is_any_handler_due(&self) -> bool {
        self.members.iter().any(|member| member.ledger.has_certain_mark())
    }

    pub(super) fn note_skipped_flush(&mut self, takers: &Takers) {
        let may_pass = self.has(Switch::IdleFlushIsNoStep)
            && !self.play_hosts.is_free
            && !self.is_any_handler_due();
        for (index, _) in takers {
            let member = &mut self.members[*index];
            let passes = may_pass && member.ledger.is_idle();
            member.pace = if passes { Pace::HasSkippedFlush } else { Pace::InStep };
        }
    }

    /// Removes the steps of the hosts that have to wait.
    pub(super) fn leave_behind(&mut self, upcoming: &mut Vec<(usize, Upcoming)>) {
        if upcoming.iter().all(|it| self.members[it.0].pace == Pace::InStep) {
            return;
        }
        if upcoming.iter().all(|it| self.members[it.0].pace == Pace::LeftBehind) {
            return self.members.iter_mut().for_each(|member| member.pace = Pace::InStep);
        }
        let is_task = |it: &Upcoming| matches!(it.node, Node::Task(_)) && !it.cursor.is_flushing();
        upcoming.retain(|it| self.members[it.0].pace != Pace::LeftBehind);
        if Upcoming::first(upcoming).is_some_and(is_task) {
            let goes_on = upcoming.iter().any(|it| self.members[it.0].pace == Pace::InStep);
            let pace =
                if goes_on && self.is_any_handler_due() { Pace::LeftBehind } else { Pace::InStep };
            let passers = self.members.iter_mut().filter(|it| it.pace == Pace::HasSkippedFlush);
            passers.for_each(|member| member.pace = pace);
        }
        upcoming.retain(|it| self.members[it.0].pace != Pace::LeftBehind);
    }
}
