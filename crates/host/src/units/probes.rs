//! Finds the unit that a health check is about, and the state in which an effect finds its unit.

use std::sync::Arc;

use flushline_trace::detail::Detail;
use flushline_trace::units::UnitCondition;
use flushline_trace::{EffectKind, Event, EventId, GuardedEffect, Status};
use itertools::Itertools;

use super::host::{Host, Observed};
use crate::catalogue::Module;
use crate::daemons::Daemon;

/// A health check in another file belongs to a start that is at most this many steps earlier.
const MAX_STEPS_TO_PROBE: u32 = 8;

impl Host<'_> {
    pub(super) fn observe(
        &self,
        id: EventId,
        (index, effect): (usize, &GuardedEffect),
        observed: &mut Observed,
    ) {
        let only_reads = self.trace.events[id.0].status != Some(Status::Changed);
        let probed = match (&effect.detail, &effect.target) {
            (Detail::Login, Some(server)) => self.unit_of_server(server),
            (_, None) if effect.kind == EffectKind::Probes && only_reads => {
                self.probed(id, &effect.detail)
            }
            _ => None,
        };
        let unit = probed.as_ref().or(effect.target.as_ref()).filter(|_| effect.kind.is_on_unit());
        let met = unit.map_or(&[][..], |unit| self.states.open_on(unit)).iter();
        // The rules need stale units only for health checks, and a unit may have thousands of changes.
        let met = met.filter(|it| effect.kind == EffectKind::Probes || !it.is_stale());
        let met = met.filter_map(|it| it.for_rules(self.logic));
        let met =
            met.filter(|it| !matches!(effect.detail, Detail::Login) || self.affects_logins(it));
        observed.unit_states.extend(met.map(|it| {
            (effect.kind, UnitCondition { when: self.logic.and(it.when, effect.when), ..it })
        }));
        observed.probed.extend(probed.map(|unit| (index, unit)));
    }

    /// The unit that a server has on this host. Of several, it is one with a pending change.
    fn unit_of_server(&self, usual: &str) -> Option<Arc<str>> {
        let server = Daemon::of_unit(usual)?;
        let units = self.known.daemons().filter(|it| it.1.name == server.name).map(|it| it.0);
        units.min_by_key(|unit| self.states.open_on(unit).is_empty()).cloned()
    }

    fn affects_logins(&self, change: &UnitCondition) -> bool {
        let Some(server) = self.known.daemon_of(&change.unit) else { return false };
        self.steps[change.since.0].host_effects.iter().any(|write| {
            let text = write.content().and_then(|it| it.text.as_deref());
            write.target.as_ref().is_some_and(|file| server.affects_logins(file, text))
        })
    }

    /// Guesses which unit a health check is about. Among those that the role has started, it is the
    /// one in the step's path or name, or the one with that port, or else the last. Failing that, a
    /// port or URL check is about the only unit that its own task file has made stale.
    fn probed(&self, id: EventId, detail: &Detail) -> Option<Arc<str>> {
        let events = &self.trace.events;
        let probe = &events[id.0];
        let started = self.started.get(&probe.role).map_or(&[][..], Vec::as_slice);
        let named_in = |text: &str| {
            let text = text.to_lowercase();
            started.iter().filter(|it| text.contains(&*it.0)).max_by_key(|it| it.0.len())
        };
        let listens =
            |unit: &str, port| self.known.daemon_of(unit).is_some_and(|it| it.listens_on(port));
        let by_detail = match detail {
            Detail::Path(path) => named_in(path),
            Detail::Port(port) => started.iter().rfind(|it| listens(&it.0, port)),
            _ => None,
        };
        let is_near = |start: &Event| {
            start.at.file == probe.at.file || probe.step - start.step <= MAX_STEPS_TO_PROBE
        };
        let last = started.last().filter(|it| is_near(&events[it.1.0]));
        let found = by_detail.or_else(|| named_in(&probe.name)).or(last);
        found.map(|it| it.0.clone()).or_else(|| self.only_stale_unit_near(probe))
    }

    fn only_stale_unit_near(&self, probe: &Event) -> Option<Arc<str>> {
        let is_command = probe.module.as_deref().is_some_and(|it| Module::named(it).is_command());
        let notified = self.states.open().filter(|it| !is_command && it.handler.is_some());
        let near = notified
            .filter_map(|it| it.for_rules(self.logic))
            .filter(|it| self.trace.events[it.since.0].at.file == probe.at.file);
        near.map(|it| it.unit).dedup().exactly_one().ok()
    }
}
