//! Queries about the effects of steps, for the rules about services.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::catalogue::{Effects, Module};
use flushline_host::units::renewed_units;
use flushline_trace::detail::Content;
use flushline_trace::units::Unrun;
use flushline_trace::{EffectKind, EventKind, FateKind, GuardedEffect};

use crate::run::{Delivery, EventRef, Run};

impl<'a> EventRef<'a> {
    /// Its effects of these kinds that have a target.
    pub(crate) fn doing(
        self,
        kinds: &'a [EffectKind],
    ) -> impl Iterator<Item = (&'a Arc<str>, Guard)> {
        targets(self.step.host_effects.iter(), kinds)
    }

    /// What its writes put into their files.
    pub(crate) fn contents(self) -> impl Iterator<Item = &'a Content> {
        let effects = self.step.host_effects.iter().chain(&self.step.effects_if_changed);
        effects.filter_map(GuardedEffect::content)
    }

    pub(crate) fn content_of(self, file: &str) -> Option<&'a Content> {
        let effects = self.step.host_effects.iter().chain(&self.step.effects_if_changed);
        effects.filter(|it| it.target.as_deref() == Some(file)).find_map(GuardedEffect::content)
    }

    /// Whether it changes a part of a file, as `lineinfile` does.
    pub(crate) fn is_edit(self) -> bool {
        self.module.as_deref().is_some_and(|it| Module::named(it).effects == Effects::Edit)
    }

    pub(crate) fn is_task(self) -> bool {
        self.kind == EventKind::Task
    }
}

pub(crate) fn targets<'a>(
    host_effects: impl Iterator<Item = &'a GuardedEffect>,
    kinds: &'a [EffectKind],
) -> impl Iterator<Item = (&'a Arc<str>, Guard)> {
    host_effects
        .filter(|effect| kinds.contains(&effect.kind))
        .filter_map(|effect| Some((effect.target.as_ref()?, effect.when)))
}

pub(crate) const RENEWS: &[EffectKind] = &[EffectKind::Restarts, EffectKind::Reloads];
pub(crate) const BRINGS_UP: &[EffectKind] = &[EffectKind::Starts, EffectKind::Restarts];

impl<'a> Run<'a> {
    /// When a step has an effect of this kind.
    pub(crate) fn when_doing(self, step: EventRef<'a>, kind: EffectKind) -> Guard {
        let effects = step.step.host_effects.iter().filter(|effect| effect.kind == kind);
        self.logic.any(effects.map(|effect| effect.when))
    }

    /// When a step reloads systemd. The step's own `when` is trusted to be true whenever a reload
    /// is needed, unless it tests whether a task changed, because that may be the wrong task.
    pub(crate) fn when_reloading(self, step: EventRef<'a>) -> Guard {
        let done = self.logic.or(
            self.when_doing(step, EffectKind::DaemonReload),
            self.when_doing(step, EffectKind::Reboots),
        );
        let reads = step.step.skip_reads;
        let is_authors_call = step.skipped_by.is_some() && (!reads.change || reads.service_manager);
        if done.is_never() || !is_authors_call {
            return done;
        }
        let inherited = step.as_handler().into_iter().flat_map(|it| &it.inherited).map(|it| it.1);
        self.logic.without(step.step.reached, self.logic.any(inherited))
    }

    /// The notifications that a task sends.
    pub(crate) fn sent_by(self, task: EventRef<'a>) -> impl Iterator<Item = EventRef<'a>> {
        self.after(task)
            .take_while(move |it| it.source == Some(task.id) && it.kind == EventKind::Notify)
    }

    /// The units that a task's notifications are meant to restart or reload.
    pub(crate) fn renewed_by(self, task: EventRef<'a>) -> impl Iterator<Item = &'a Arc<str>> {
        let steps = self.sent_by(task).chain([task]);
        steps.flat_map(|it| renewed_units(it.step.handler_effects.iter().map(|meant| &meant.1)))
    }

    /// What the handlers of a step's play would do on its host, whether they are notified or not.
    pub(crate) fn handlers_at(self, step: EventRef<'a>) -> impl Iterator<Item = &'a Unrun> {
        let hints = self.active_after(step).last().unwrap_or(step).step.hints.iter();
        hints.flat_map(|it| &it.unrun).filter(|it| it.notified_as.is_some())
    }

    /// The deliveries of a notification whose handler runs only after `step`, in the same play.
    pub(crate) fn pending_at(
        self,
        notification: EventRef<'a>,
        step: EventRef<'a>,
    ) -> impl Iterator<Item = Delivery<'a>> {
        self.deliveries_of(notification).filter(move |it| {
            it.fate.fate == FateKind::Ran && it.flush.is_some_and(|flush| flush.id > step.id)
        })
    }
}
