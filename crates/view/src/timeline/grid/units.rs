//! The steps at which a service's state changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_trace::units::{UnitChange, UnitState};
use flushline_trace::{EffectKind, Event};
use itertools::Itertools;
use strum::Display;

use crate::hosts::HostSet;
use crate::{StepId, Timeline, count};

/// What one step does to one service, on the hosts that agree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitNote {
    pub step: StepId,
    pub unit: Arc<str>,
    pub news: UnitNews,
    pub undecided: bool,
    /// "web3" or "2 hosts", unless it holds for every host of the play or batch.
    pub hosts: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "lowercase")]
pub enum UnitNews {
    Started,
    Reloaded,
    Restarted,
    Stale,
    Stopped,
    Masked,
}

impl UnitNote {
    /// A line lists up to this many notes, and shows a [`tally`](Self::tally) for more.
    pub const MAX_TOLD: usize = 3;

    /// "nginx stale", "nginx restarted? on web1".
    pub fn label(&self) -> String {
        let doubt = if self.undecided { "?" } else { "" };
        format!("{} {}{doubt}{}", self.unit, self.news, self.on())
    }

    pub(super) fn sentence(&self) -> String {
        let verb = match (self.news, self.undecided) {
            (UnitNews::Stale, false) => "becomes",
            (UnitNews::Stale, true) => "may become",
            (_, false) => "is",
            (_, true) => "may be",
        };
        format!("Service {} {verb} {}{}", self.unit, self.news, self.on())
    }

    /// "Changes the state of 4 services".
    pub fn tally(notes: &[Self]) -> String {
        let units = notes.iter().map(|note| &note.unit).sorted().dedup().collect_vec();
        format!("Changes the state of {}", count(units.len(), "service"))
    }

    fn on(&self) -> String {
        self.hosts.as_ref().map(|hosts| format!(" on {hosts}")).unwrap_or_default()
    }
}

/// The notes in run order. There is no note for making a stale service stale, for starting a
/// running one, or for the states between removing a package and the next successful start.
pub(super) fn notes(timeline: &Timeline) -> Vec<UnitNote> {
    let mut states = BTreeMap::new();
    let mut notes: BTreeMap<_, HostSet> = BTreeMap::new();
    // For each host and unit, the notes since the removal of its package masked it.
    let mut since_removal: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for step in timeline.step_ids() {
        for event in timeline.results(step).filter(|event| !event.units.is_empty()) {
            let Some(host) = timeline.hosts.of(event) else { continue };
            let is_sure = |change: &UnitChange| event.guard.is_none() && change.guard.is_none();
            for change in &event.units {
                let Some(news) = news(event, change) else { continue };
                // A task's file and its notification may each make the service stale.
                let mut alike = event.units.iter();
                let sure = alike
                    .any(|it| (&it.unit, it.state) == (&change.unit, change.state) && is_sure(it));
                let known =
                    states.entry((host, &change.unit)).or_insert((UnitState::Running, true));
                let is_known = known.0 == change.state && (known.1 || !sure);
                if !is_known {
                    *known = (change.state, sure);
                }
                if is_known && !matches!(news, UnitNews::Restarted | UnitNews::Reloaded) {
                    continue;
                }
                let (note, unit) = ((step, &change.unit, news, !sure), (host, &change.unit));
                notes.entry(note).or_default().insert(host);
                let removes = || event.effects.iter().any(|it| it.effect == EffectKind::Removes);
                match news {
                    UnitNews::Masked if removes() => _ = since_removal.insert(unit, vec![note]),
                    UnitNews::Stale => _ = since_removal.entry(unit).and_modify(|it| it.push(note)),
                    _ => {
                        let passed = since_removal
                            .remove(&unit)
                            .filter(|_| news == UnitNews::Started && sure);
                        for note in passed.into_iter().flatten() {
                            notes.entry(note).or_default().remove(&host);
                        }
                    }
                }
            }
        }
    }
    let note = |((step, unit, news, undecided), hosts): ((_, &Arc<str>, _, _), _)| UnitNote {
        step,
        unit: unit.clone(),
        news,
        undecided,
        hosts: timeline.tag(step, &hosts),
    };
    notes.into_iter().filter(|(_, hosts)| !hosts.is_empty()).map(note).collect()
}

fn news(event: &Event, change: &UnitChange) -> Option<UnitNews> {
    let does = |kind| {
        let mut effects = event.effects.iter().filter(|it| it.effect == kind);
        effects.any(|it| it.target.as_ref().is_none_or(|unit| *unit == change.unit))
    };
    Some(match change.state {
        UnitState::Running if does(EffectKind::Restarts) || does(EffectKind::Reboots) => {
            UnitNews::Restarted
        }
        UnitState::Running if does(EffectKind::Reloads) => UnitNews::Reloaded,
        UnitState::Running => UnitNews::Started,
        UnitState::Stale => UnitNews::Stale,
        UnitState::Stopped => UnitNews::Stopped,
        UnitState::Masked => UnitNews::Masked,
        _ => return None,
    })
}
