//! One side of a comparison, indexed by handler, host and play.

use std::collections::HashMap;
use std::sync::Arc;

use flushline_trace::{Event, EventId, EventKind, Fate, FateKind, Formula, Handler, Status};

use super::pairing::Pairing;
use super::{Flush, Landmark, Reason, Turn};
use crate::Timeline;

pub(super) struct IndexedRun<'a> {
    pub timeline: &'a Timeline,
    pub plays: Vec<Play<'a>>,
    /// In the order of their first notification.
    pub handlers: Vec<Notified<'a>>,
    /// Whether a host fails in the last play that started, which may have ended the run.
    pub ends_in_failure: bool,
    /// Each host's results and losses, in order.
    steps: HashMap<&'a str, Vec<Placed<'a>>>,
}

/// Identifies a play. Paired plays have the same key in both runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PlayKey(usize);

/// A play with all its batches.
pub(super) struct Play<'a> {
    pub key: PlayKey,
    start: EventId,
    event: &'a Event,
    tasks: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub id: EventId,
    pub play: PlayKey,
    pub event: &'a Event,
}

/// All the copies of a handler that share a role and a name.
pub(super) struct Notified<'a> {
    pub name: &'a Arc<str>,
    /// `None` if no handler matches the name.
    pub handler: Option<&'a Handler>,
    pub first_notified: EventId,
    dues: HashMap<&'a str, Vec<Due<'a>>>,
}

/// What a [`Turn`] is made from.
pub(super) struct Due<'a> {
    pub fate: FateKind,
    pub guard: Option<Formula>,
    pub handler: Option<&'a Handler>,
    pub flush: Option<Placed<'a>>,
    /// The handler's result or its loss, or else the notification that found no handler.
    pub end: Placed<'a>,
    /// Never empty. The report names the first one.
    pub notifiers: Vec<Placed<'a>>,
    play: &'a Event,
}

impl<'a> IndexedRun<'a> {
    /// Indexes both runs, with their plays paired.
    pub(super) fn pair(before: &'a Timeline, after: &'a Timeline) -> (Self, Self) {
        let (mut old, new) = (plays(before), plays(after));
        // Many plays are named only after their hosts, so their tasks identify them better.
        let partners = Pairing::new(&old, &new)
            .by(|play| (&play.event.name, &play.tasks))
            .by(|play| (&play.event.name, play.tasks.first()))
            .by(|play| &play.tasks)
            .by(|play| &play.event.name)
            .by_position()
            .into_partners();
        for (place, (play, partner)) in old.iter_mut().zip(partners).enumerate() {
            play.key = PlayKey(partner.unwrap_or(new.len() + place));
        }
        (Self::new(before, old), Self::new(after, new))
    }

    fn new(timeline: &'a Timeline, plays: Vec<Play<'a>>) -> Self {
        let mut run = Self {
            timeline,
            plays,
            handlers: Vec::new(),
            ends_in_failure: false,
            steps: HashMap::new(),
        };
        let mut places = HashMap::new();
        for id in (0..timeline.trace().events.len()).map(EventId) {
            let Some(step) = run.placed(Some(id)) else { continue };
            let Some(host) = step.event.host.as_deref() else { continue };
            if step.event.kind != EventKind::Notify {
                run.steps.entry(host).or_default().push(step);
            }
            for fate in &step.event.fates {
                let Some(due) = run.due(step, fate) else { continue };
                let notified = run.notified(step, &due);
                let place = *places.entry((notified.role(), notified.name)).or_insert_with(|| {
                    run.handlers.push(notified);
                    run.handlers.len() - 1
                });
                run.handlers[place].add(host, due);
            }
        }
        run.ends_in_failure = run.fails_in_last_play();
        run
    }

    pub(super) fn steps(&self, host: &str) -> &[Placed<'a>] {
        self.steps.get(host).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has_abridged_guard(&self) -> bool {
        let mut dues = self.handlers.iter().flat_map(|handler| handler.dues.values().flatten());
        dues.any(|due| due.guard.as_ref().is_some_and(|it| !it.is_complete()))
    }

    pub(super) fn place_of(&self, play: PlayKey) -> Option<usize> {
        self.plays.iter().position(|it| it.key == play)
    }

    fn play_at(&self, id: EventId) -> Option<&Play<'a>> {
        self.plays[..self.plays.partition_point(|play| play.start <= id)].last()
    }

    fn placed(&self, id: Option<EventId>) -> Option<Placed<'a>> {
        Some(Placed { id: id?, play: self.play_at(id?)?.key, event: self.timeline.event(id)? })
    }

    fn notified(&self, notify: Placed<'a>, due: &Due<'a>) -> Notified<'a> {
        // A name that matches no handler in one play may match one in another play.
        let namesake =
            || self.timeline.trace().handlers.iter().find(|it| it.name == notify.event.name);
        let handler = due.handler.or_else(namesake);
        let name = handler.map_or(&notify.event.name, |handler| &handler.name);
        Notified { name, handler, first_notified: notify.id, dues: HashMap::new() }
    }

    fn due(&self, notify: Placed<'a>, fate: &Fate) -> Option<Due<'a>> {
        let end = self.placed(fate.event).unwrap_or(notify);
        // An undecided skip is the complement of an undecided run, and not a turn of its own.
        if fate.fate == FateKind::Skipped && end.event.status != Some(Status::Skipped) {
            return None;
        }
        let has_own_result = fate.event.is_some() && end.event.host == notify.event.host;
        let formula = |text: &Option<Arc<str>>| Some(self.timeline.trace().formula(text.as_ref()?));
        let guard = match (formula(&notify.event.guard), formula(&fate.guard)) {
            _ if has_own_result => formula(&end.event.guard),
            (Some(sent), Some(ends_so)) => Some(Formula::All(vec![sent, ends_so])),
            (sent, ends_so) => sent.or(ends_so),
        };
        Some(Due {
            fate: fate.fate,
            guard,
            handler: fate.handler.and_then(|id| self.timeline.trace().handlers.get(id.0)),
            flush: self.placed(fate.flush),
            end,
            notifiers: vec![self.placed(notify.event.source)?],
            play: self.play_at(notify.id)?.event,
        })
    }

    pub(super) fn turn(&self, due: &Due) -> Turn {
        let reasons = match due.fate {
            FateKind::Unmatched | FateKind::RanElsewhere => Vec::new(),
            FateKind::Failed => {
                let reasons = self.timeline.reasons(due.end.event, false).into_iter();
                reasons.map(|remark| remark.at(&due.end.event.at)).collect()
            }
            fate => self.timeline.reasons(due.end.event, fate == FateKind::Skipped),
        };
        Turn {
            fate: due.fate,
            guard: due.guard.as_ref().map(|it| it.to_string().into()),
            handler: due.handler.map(|handler| Landmark {
                name: handler.name.clone(),
                role: handler.role.clone(),
                at: handler.at.clone(),
            }),
            play: due.play.into(),
            notifier: due.notifiers[0].event.into(),
            flush: due.flush.map(|it| Flush { step: it.event.into(), implicit: it.is_implicit() }),
            reasons: reasons.into_iter().map(Reason::from).collect(),
        }
    }
}

impl Placed<'_> {
    pub(super) fn is_implicit(&self) -> bool {
        self.event.module.is_none()
    }

    fn is_certain(&self) -> bool {
        self.event.guard.is_none() && self.event.changed_if.is_none()
    }
}

impl<'a> Notified<'a> {
    pub(super) fn role(&self) -> Option<&'a Arc<str>> {
        self.handler?.role.as_ref()
    }

    pub(super) fn dues(&self, host: &str) -> &[Due<'a>] {
        self.dues.get(host).map_or(&[], Vec::as_slice)
    }

    /// Notifications that end in the same event are one turn.
    fn add(&mut self, host: &'a str, due: Due<'a>) {
        let dues = self.dues.entry(host).or_default();
        let place = dues.partition_point(|known| known.end.id < due.end.id);
        let Some(known) = dues.get_mut(place).filter(|known| known.end.id == due.end.id) else {
            return dues.insert(place, due);
        };
        known.guard = match (known.guard.take(), due.guard) {
            (Some(Formula::Any(mut parts)), Some(other)) => {
                parts.extend((!parts.contains(&other)).then_some(other));
                Some(Formula::Any(parts))
            }
            (Some(one), Some(other)) if one != other => Some(Formula::Any(vec![one, other])),
            (one, other) => one.and(other),
        };
        known.notifiers.extend(due.notifiers);
        known.notifiers.sort_by_key(|notifier| !notifier.is_certain());
    }
}

impl Due<'_> {
    /// Whether the handler runs on this host, even if it fails.
    pub(super) fn is_run(&self) -> bool {
        matches!(self.fate, FateKind::Ran | FateKind::Failed)
    }
}

fn plays(timeline: &Timeline) -> Vec<Play<'_>> {
    let mut plays: Vec<Play> = Vec::new();
    for step in timeline.steps() {
        let start = EventId(step.events.start);
        let event = &timeline.trace().events[start.0];
        match (step.kind, plays.last_mut()) {
            (EventKind::Play, Some(play)) if play.event.at == event.at => {}
            (EventKind::Play, _) => {
                plays.push(Play { key: PlayKey(plays.len()), start, event, tasks: Vec::new() });
            }
            (EventKind::Task, Some(play)) => play.tasks.push(&event.name),
            _ => {}
        }
    }
    plays
}
