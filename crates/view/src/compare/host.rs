//! Compares the two runs as one host sees them.

use flushline_trace::{FateKind, Handler};

use super::absence::Lacking;
use super::milestones::Milestones;
use super::order::{self, SharedRun};
use super::pairing::Pairing;
use super::run::{Due, IndexedRun, Notified, Placed};
use super::{Change, ChangeKind, HandlerPair, Ordered, Runs, condition};

/// Every change on `host`, with the index of its handler in `handlers`. `Change::hosts` is empty.
pub(super) fn changes<'a>(
    (before, after): (&IndexedRun<'a>, &IndexedRun<'a>),
    handlers: &[HandlerPair<'_, 'a>],
    host: &str,
    ordered: Ordered,
) -> Vec<(usize, Change)> {
    let milestones = Milestones::new(before.steps(host), after.steps(host));
    let view = HostView { before, after, host, milestones };
    let mut changes = Vec::new();
    let mut shared_runs = Vec::new();
    for (handler, pair) in handlers.iter().enumerate() {
        let (old, new) = (dues(pair.0, host), dues(pair.1, host));
        for turns in view.pair_turns(old, new) {
            let (Some(before), Some(after)) = turns else {
                changes.extend(view.lone_turn(turns, old, new).map(|change| (handler, change)));
                continue;
            };
            let kinds = view.differences(before, after);
            let runs = [before, after].iter().filter(|due| due.is_run()).count();
            let is_skipped = [before, after].iter().any(|due| due.fate == FateKind::Skipped);
            if runs == 2 || (runs == 1 && is_skipped && ordered == Ordered::Rows) {
                let is_suspect =
                    runs == 1 || kinds.iter().any(|kind| matches!(kind, ChangeKind::Flush(_)));
                shared_runs.push(SharedRun { handler, before, after, is_suspect });
            }
            changes.extend(kinds.into_iter().map(|kind| (handler, view.change(kind, turns))));
        }
    }
    for (run, passed) in order::moved(shared_runs) {
        let turns = (Some(run.before), Some(run.after));
        changes.push((run.handler, view.change(ChangeKind::Order(passed), turns)));
    }
    changes
}

fn dues<'r, 'a>(handler: Option<&'r Notified<'a>>, host: &str) -> &'r [Due<'a>] {
    handler.map_or(&[], |handler| handler.dues(host))
}

type TurnPair<'r, 'a> = (Option<&'r Due<'a>>, Option<&'r Due<'a>>);

struct HostView<'r, 'a> {
    before: &'r IndexedRun<'a>,
    after: &'r IndexedRun<'a>,
    host: &'r str,
    milestones: Milestones<'a>,
}

impl<'a> HostView<'_, 'a> {
    /// Pairs the turns that did not move first, so that an added turn does not shift the others.
    fn pair_turns<'d>(&self, old: &'d [Due<'a>], new: &'d [Due<'a>]) -> Vec<TurnPair<'d, 'a>> {
        let old: Vec<_> = old.iter().map(|it| (it, self.milestones.ahead_of_old(it.end))).collect();
        let new: Vec<_> = new.iter().map(|it| (it, self.milestones.ahead_of_new(it.end))).collect();
        let pairs = Pairing::new(&old, &new)
            .by(|(due, ahead)| (due.end.play, ahead, due.fate, due.flush.map(|it| &it.event.name)))
            .by(|(due, ahead)| (due.end.play, ahead, due.fate))
            .by(|(due, _)| (due.end.play, due.fate))
            .by(|(due, ahead)| (due.end.play, ahead))
            .by(|(due, _)| due.end.play)
            .by(|(due, _)| (due.fate, &due.notifiers[0].event.name))
            .by(|(due, _)| &due.notifiers[0].event.name)
            .into_pairs();
        pairs.into_iter().map(|(old, new)| (old.map(|it| it.0), new.map(|it| it.0))).collect()
    }

    fn differences(&self, before: &Due, after: &Due) -> Vec<ChangeKind> {
        let mut kinds = Vec::new();
        if before.fate != after.fate {
            kinds.push(ChangeKind::Fate);
        } else if after.fate != FateKind::Skipped {
            kinds.extend(condition::change(before.guard.as_ref(), after.guard.as_ref()));
        }
        if before.is_run() || after.is_run() {
            kinds.extend(self.is_displaced(before, after).then_some(ChangeKind::Definition));
            kinds
                .extend(before.flush.zip(after.flush).and_then(|it| self.flush_change(it.0, it.1)));
        }
        kinds
    }

    /// Whether another definition replaced the handler. A trace lists only notified handlers, so
    /// this assumes that both definitions exist if both runs read the role's handler file.
    fn is_displaced(&self, before: &Due, after: &Due) -> bool {
        let is_role_read_by = |run: &IndexedRun, handler: &Handler| {
            handler.role.is_some() && run.timeline.trace().files.contains(&handler.at.file)
        };
        before.handler.zip(after.handler).is_some_and(|(old, new)| {
            (old.role != new.role && old.at.file != new.at.file)
                && (is_role_read_by(self.after, old) || is_role_read_by(self.before, new))
        })
    }

    fn flush_change(&self, before: Placed, after: Placed) -> Option<ChangeKind> {
        let (old, new) = (before.event, after.event);
        let is_same_step = match (before.is_implicit(), after.is_implicit()) {
            (true, true) => old.name == new.name,
            // A task may have been renamed, or put in another file.
            (false, false) => old.name == new.name || old.at.file == new.at.file,
            _ => false,
        };
        let passed = self.milestones.passed(before, after);
        let stays = is_same_step && before.play == after.play && passed.is_empty();
        (!stays).then_some(ChangeKind::Flush(passed))
    }

    /// The change for a turn that one side lacks. `old` and `new` are all the handler's turns.
    fn lone_turn(&self, turns: TurnPair, old: &[Due<'a>], new: &[Due<'a>]) -> Option<Change> {
        let count = |dues: &[Due]| dues.iter().filter(|due| due.is_run()).count();
        let runs = Runs { runs_before: count(old), runs_after: count(new) };
        let (due, having, run, dues, kind) = match turns {
            (Some(due), _) if new.is_empty() => {
                (due, self.before, self.after, new, ChangeKind::NoLongerNotified)
            }
            (Some(due), _) => (due, self.before, self.after, new, ChangeKind::FewerTurns(runs)),
            (_, due) if old.is_empty() => {
                (due?, self.after, self.before, old, ChangeKind::NewlyNotified)
            }
            (_, due) => (due?, self.after, self.before, old, ChangeKind::MoreTurns(runs)),
        };
        let lacking = Lacking { run, host: self.host, dues };
        if lacking.is_cut_short(due, having) {
            return Some(self.change(ChangeKind::Unreached, turns));
        }
        Some(Change { absent_because: lacking.reasons(due, having), ..self.change(kind, turns) })
    }

    fn change(&self, kind: ChangeKind, (before, after): TurnPair) -> Change {
        Change {
            kind,
            hosts: Vec::new(),
            before: before.map(|due| self.before.turn(due)),
            after: after.map(|due| self.after.turn(due)),
            absent_because: Vec::new(),
        }
    }
}
