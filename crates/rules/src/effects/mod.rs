//! The rules about what steps do to services. They read only effects, and so serve every engine.

pub(crate) mod early_flush;
pub(crate) mod handler_order;
pub(crate) mod masked_unit;
pub(crate) mod missing_daemon_reload;
pub(crate) mod missing_notify;
pub(crate) mod use_before_flush;

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_trace::{Deed, EffectKind, EventKind, FateKind};

use crate::run::{Delivery, Moment, Run};

impl<'a> Moment<'a> {
    /// Its effects of these kinds that have a target.
    fn doing(self, kinds: &'a [EffectKind]) -> impl Iterator<Item = (&'a Arc<str>, Guard)> {
        targets(self.behind.deeds.iter(), kinds)
    }

    fn is_task(self) -> bool {
        self.kind == EventKind::Task
    }
}

fn targets<'a>(
    deeds: impl Iterator<Item = &'a Deed>,
    kinds: &'a [EffectKind],
) -> impl Iterator<Item = (&'a Arc<str>, Guard)> {
    deeds
        .filter(|deed| kinds.contains(&deed.kind))
        .filter_map(|deed| Some((deed.target.as_ref()?, deed.when)))
}

const RENEWS: &[EffectKind] = &[EffectKind::Restarts, EffectKind::Reloads];
const BRINGS_UP: &[EffectKind] = &[EffectKind::Starts, EffectKind::Restarts];

impl<'a> Run<'a> {
    /// When a step has an effect of this kind.
    fn when_doing(self, step: Moment<'a>, kind: EffectKind) -> Guard {
        self.logic
            .any(step.behind.deeds.iter().filter(|deed| deed.kind == kind).map(|deed| deed.when))
    }

    /// When a step reloads systemd. Its own condition is taken to say when one is needed, unless it is about some task's
    /// change, which may be the wrong task's.
    fn when_reloading(self, step: Moment<'a>) -> Guard {
        let done = self.logic.or(
            self.when_doing(step, EffectKind::DaemonReload),
            self.when_doing(step, EffectKind::Reboots),
        );
        let is_authors_call = step.skipped_by.as_ref().is_some_and(|it| {
            !it.condition.contains("changed") || it.condition.contains("service_mgr")
        });
        if done.is_never() || !is_authors_call {
            return done;
        }
        let inherited = step.as_handler().into_iter().flat_map(|it| &it.inherited).map(|it| it.1);
        self.logic.without(step.behind.reached, self.logic.any(inherited))
    }

    /// The notifications that a task sends.
    fn sent_by(self, task: Moment<'a>) -> impl Iterator<Item = Moment<'a>> {
        self.after(task)
            .take_while(move |it| it.source == Some(task.id) && it.kind == EventKind::Notify)
    }

    /// The units that a task's notifications are meant to restart or reload.
    fn renewed_by(self, task: Moment<'a>) -> impl Iterator<Item = &'a Arc<str>> {
        let meant = self
            .sent_by(task)
            .chain([task])
            .flat_map(|it| it.behind.meant.iter().map(|meant| &meant.1));
        targets(meant, RENEWS).map(|it| it.0)
    }

    /// The fates of a notification that come only after `step`, in the same play.
    fn pending_at(
        self,
        notification: Moment<'a>,
        step: Moment<'a>,
    ) -> impl Iterator<Item = Delivery<'a>> {
        self.deliveries_of(notification).filter(move |it| {
            it.fate.fate == FateKind::Ran && it.flush.is_some_and(|flush| flush.id > step.id)
        })
    }
}
