//! What the handlers of one host were notified of, and whether they did their work.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_source::Location;

use super::conditions::picks_hosts;
use flushline_trace::{EffectKind, EventId, EventKind, Fate, FateKind, Step, Trace};

pub(super) struct Handlers<'a> {
    trace: &'a Trace,
    steps: &'a [Step],
    deliveries: Vec<Delivery<'a>>,
    /// Maps the result of a handler, or of a task that it includes, to the handler's result.
    heads: BTreeMap<EventId, EventId>,
    /// Maps a handler's result to the changes that notified it.
    senders: BTreeMap<EventId, Vec<EventId>>,
    notifiers: BTreeSet<EventId>,
    /// The changes whose handlers are known to restart, reload or stop a unit.
    followed: BTreeSet<EventId>,
    /// For each change, when one of its handlers runs and restarts, or may restart, a unit.
    served: BTreeMap<EventId, Guard>,
}

/// One fate of one notification.
#[derive(Clone, Copy)]
pub(super) struct Delivery<'a> {
    pub(super) sender: EventId,
    pub(super) notification: EventId,
    pub(super) fate: &'a Fate,
    pub(super) when: Guard,
}

impl<'a> Handlers<'a> {
    pub(super) fn of(trace: &'a Trace, steps: &'a [Step], ids: &[EventId], logic: &Logic) -> Self {
        let (deliveries, heads, senders, notifiers, followed, served) = Default::default();
        let mut this =
            Self { trace, steps, deliveries, heads, senders, notifiers, followed, served };
        // For each handler result: whether it is known to act on a unit, and whether it may.
        let mut work = BTreeMap::<EventId, (bool, bool)>::new();
        let mut latest: Option<EventId> = None;
        for &id in ids {
            let (event, step) = (&trace.events[id.0], &steps[id.0]);
            if let (EventKind::Notify, Some(sender)) = (event.kind, event.source) {
                this.add_notification(id, sender);
                continue;
            }
            let is_included = |head: &EventId| {
                event.handler.is_some() && trace.events[head.0].handler == event.handler
            };
            let own = this.senders.contains_key(&id).then_some(id);
            if let Some(head) = own.or(latest.filter(is_included)) {
                latest = Some(head);
                this.heads.insert(id, head);
                let work = work.entry(head).or_default();
                work.0 |= step.host_effects.iter().any(|effect| effect.kind.renews());
                work.1 |= step.opaque_call().is_some();
            }
        }
        for delivery in this.deliveries.iter().filter(|it| it.fate.fate == FateKind::Ran) {
            let work = delivery.fate.event.and_then(|head| work.get(&head));
            let (renews, may_renew) = work.copied().unwrap_or_default();
            this.followed.extend(renews.then_some(delivery.sender));
            if renews || may_renew {
                let served = this.served.entry(delivery.sender).or_insert(Guard::NEVER);
                *served = logic.or(*served, delivery.when);
            }
        }
        this
    }

    fn add_notification(&mut self, notification: EventId, sender: EventId) {
        let (event, step) = (&self.trace.events[notification.0], &self.steps[notification.0]);
        self.notifiers.insert(sender);
        self.followed
            .extend(step.handler_effects.iter().any(|it| it.1.kind.renews()).then_some(sender));
        for (fate, &when) in event.fates.iter().zip(&step.fates) {
            self.deliveries.push(Delivery { sender, notification, fate, when });
            if let (FateKind::Ran, Some(result)) = (fate.fate, fate.event) {
                self.senders.entry(result).or_default().push(sender);
            }
        }
    }

    /// The changes that notified the handler which this result belongs to.
    pub(super) fn senders_of(&self, result: EventId) -> &[EventId] {
        self.heads.get(&result).and_then(|head| self.senders.get(head)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn notifies(&self, change: EventId) -> bool {
        self.notifiers.contains(&change)
    }

    pub(super) fn is_followed(&self, change: EventId) -> bool {
        self.followed.contains(&change)
    }

    /// Whether a handler of this name is sure to run.
    pub(super) fn surely_runs(&self, name: &str) -> bool {
        self.deliveries.iter().any(|it| {
            it.fate.fate == FateKind::Ran && it.when.is_always() && **self.name_of(it) == *name
        })
    }

    pub(super) fn name_of(&self, delivery: &Delivery<'_>) -> &'a Arc<str> {
        let handler = delivery.fate.handler.map(|id| &self.trace.handlers[id.0].name);
        handler.unwrap_or(&self.trace.events[delivery.notification.0].name)
    }

    fn place_of(&self, delivery: &Delivery<'_>) -> Option<&'a Location> {
        delivery.fate.handler.map(|id| &self.trace.handlers[id.0].at)
    }

    /// The notifications whose handler does not succeed, then or later. Handlers that are known to
    /// restart a unit are skipped, because the unit's state already shows the outcome.
    pub(super) fn missed(&self, logic: &Logic) -> Vec<Delivery<'a>> {
        use FateKind::{Failed, Lost, Ran, Skipped, Unmatched};
        let mut later_runs = BTreeMap::<_, Guard>::new();
        let mut missed = Vec::new();
        let first_miss = self.deliveries.iter().position(|it| it.fate.fate != Ran);
        for delivery in self.deliveries[first_miss.unwrap_or(self.deliveries.len())..].iter().rev()
        {
            let place = self.place_of(delivery);
            let ran = later_runs.entry(place).or_insert(Guard::NEVER);
            if delivery.fate.fate == Ran {
                *ran = logic.or(*ran, delivery.when);
            }
            if !matches!(delivery.fate.fate, Skipped | Failed | Lost | Unmatched) {
                continue;
            }
            let result =
                delivery.fate.event.map(|id| (&self.trace.events[id.0], &self.steps[id.0]));
            let is_for_others = delivery.fate.fate == Skipped
                && result.is_some_and(|(event, step)| picks_hosts(event, step, self.trace));
            let meant = self.steps[delivery.notification.0].handler_effects.iter();
            let mut own = meant.filter(|it| Some(&it.0) == place).map(|it| it.1.kind).peekable();
            let is_dry =
                self.steps[delivery.sender.0].hints.as_ref().is_some_and(|it| it.is_dry_run);
            let excused = match is_for_others {
                _ if is_dry => Guard::ALWAYS,
                // A host without systemd needs no daemon-reload.
                true if own.peek().is_some() && own.all(|it| it == EffectKind::DaemonReload) => {
                    Guard::ALWAYS
                }
                true => self.served.get(&delivery.sender).copied().unwrap_or(Guard::NEVER),
                false => own.any(EffectKind::renews).into(),
            };
            let when = logic.decide(logic.without(logic.without(delivery.when, excused), *ran));
            missed.extend((!when.is_never()).then_some(Delivery { when, ..*delivery }));
        }
        missed.reverse();
        missed
    }
}
