//! Milestones are the tasks that a host runs on both sides. They locate a flush in its play, even
//! if names and line numbers have changed.

use std::collections::HashMap;

use flushline_trace::{EventId, EventKind, Status};

use super::Passed;
use super::run::{Placed, PlayKey};

pub(super) struct Milestones<'a> {
    /// For each play, its tasks before and after, in the later order.
    plays: HashMap<PlayKey, Vec<(EventId, Placed<'a>)>>,
}

impl<'a> Milestones<'a> {
    pub(super) fn new(before: &[Placed<'a>], after: &[Placed<'a>]) -> Self {
        let mut namesakes: HashMap<_, [Vec<Placed>; 2]> = HashMap::new();
        for (side, steps) in [before, after].into_iter().enumerate() {
            for task in steps.iter().filter(|step| is_done_task(step)) {
                let key = (task.play, &task.event.role, &task.event.name);
                namesakes.entry(key).or_default()[side].push(*task);
            }
        }
        let mut plays: HashMap<_, Vec<_>> = HashMap::new();
        // If one of several tasks with the same name was added or removed, we cannot know which.
        for [old, new] in namesakes.into_values().filter(|[old, new]| old.len() == new.len()) {
            for (old, new) in old.into_iter().zip(new) {
                plays.entry(new.play).or_default().push((old.id, new));
            }
        }
        plays.values_mut().for_each(|tasks| tasks.sort_by_key(|task| task.1.id));
        Self { plays }
    }

    fn of(&self, play: PlayKey) -> &[(EventId, Placed<'a>)] {
        self.plays.get(&play).map_or(&[], Vec::as_slice)
    }

    /// How many milestones come before a step of the earlier run, in its play.
    pub(super) fn ahead_of_old(&self, step: Placed) -> usize {
        self.of(step.play).iter().filter(|(old, _)| *old < step.id).count()
    }

    pub(super) fn ahead_of_new(&self, step: Placed) -> usize {
        self.of(step.play).partition_point(|(_, new)| new.id < step.id)
    }

    /// The milestones that a step has passed by moving from `from` to `to` within one play.
    pub(super) fn passed(&self, from: Placed, to: Placed) -> Passed {
        let tasks = if from.play == to.play { self.of(to.play) } else { &[] };
        passed(from.id, to.id, tasks.iter().copied())
    }
}

/// The steps that were before `from` and are after `to`, or the reverse. `others` gives each step's
/// position in the earlier and in the later run.
pub(super) fn passed<'a>(
    from: EventId,
    to: EventId,
    others: impl Iterator<Item = (EventId, Placed<'a>)>,
) -> Passed {
    let mut passed = Passed::default();
    for (old, new) in others {
        match (old < from, new.id < to) {
            (true, false) => passed.now_precedes.push(new.event.into()),
            (false, true) => passed.now_follows.push(new.event.into()),
            _ => {}
        }
    }
    passed
}

fn is_done_task(step: &Placed) -> bool {
    let event = step.event;
    event.kind == EventKind::Task
        && event.handler.is_none()
        && event.status != Some(Status::Skipped)
}
