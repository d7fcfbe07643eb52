//! Decides whether two runs show that a fault is fixed.
//!
//! A finding also disappears when the run no longer gets to the fault: a task fails earlier, tags
//! leave it out, or nothing changes. None of those is a fix.

use std::collections::HashSet;

use flushline_trace::{Event, EventKind, Finding, Location, Severity, Status};

use super::Edited;
use crate::path::NotificationPath;
use crate::{Ending, Lane, LaneId, Timeline};

pub(super) struct Proof<'a> {
    pub before: &'a Timeline,
    pub after: &'a Timeline,
    pub edited: Edited,
}

impl Proof<'_> {
    /// Whether the later run proves a fix for a finding that the later check does not report.
    pub(super) fn fixes(&self, finding: &Finding) -> bool {
        let fate = self.before.path_behind(finding).map(|(lane, it)| (lane, it.ending));
        if let Some((lane, ending)) = fate.filter(|(_, ending)| !ending.has_run()) {
            return self.runs_well(lane, ending);
        }
        let is_involved =
            |at: &Location| finding.at == *at || finding.because.iter().any(|it| it.at == *at);
        if self.before.trace().error.as_ref().is_some_and(|abort| is_involved(&abort.at)) {
            let gets_further = work_done(self.after).count() > work_done(self.before).count();
            return self.after.trace().error.is_none() && gets_further;
        }
        // No fate changes, so only the check can prove the fix. With another scenario, the check
        // may just have stopped reaching the fault.
        if self.edited == Edited::Scenario {
            return false;
        }
        let involved: Vec<_> = work_done(self.before).filter(|it| is_involved(&it.at)).collect();
        let still_works = match involved.is_empty() {
            true => self.starts_to_run(finding),
            false => {
                self.repeats(involved.into_iter().filter(|it| !self.is_skipped_as_intended(it)))
            }
        };
        (still_works && fate.is_none_or(|(lane, ending)| self.runs_well(lane, ending)))
            || self.is_cleanup(finding)
    }

    /// Whether a Salt command that ran although nothing else changed is skipped in the later run.
    /// That is the purpose of replacing `watch` with `onchanges`.
    fn is_skipped_as_intended(&self, command: &Event) -> bool {
        let is_same = |event: &Event| identity(event) == identity(command);
        let mut later = self.after.trace().events.iter();
        command.function.as_deref().is_some_and(|function| function.starts_with("cmd."))
            && work_done(self.before).all(|it| it.status == Some(Status::Ok) || is_same(it))
            && self.after.first_failure().is_none()
            && later.any(|it| is_same(it) && it.status == Some(Status::Skipped))
    }

    /// Whether a hint is fixed by removing what did no work, such as an unused handler or one that
    /// only notifies others. The later run must still do everything else.
    fn is_cleanup(&self, finding: &Finding) -> bool {
        let events = &self.before.trace().events;
        let notifies = events.iter().any(|it| it.kind == EventKind::Notify && it.at == finding.at);
        let is_relay =
            |it: &Event| notifies && it.kind == EventKind::Handler && it.at == finding.at;
        finding.severity == Severity::Hint
            && finding.by_default
            && self.repeats(work_done(self.before).filter(|it| !is_relay(it)))
    }

    /// Whether the handler is notified and succeeds on each host on which it had this `ending` in
    /// the earlier run. `lane` belongs to the earlier run.
    pub(super) fn runs_well(&self, lane: LaneId, ending: Ending) -> bool {
        let lane = self.before.lane(lane);
        lane.paths.iter().filter(|old| old.ending == ending).all(|old| {
            let is_as_sure =
                |new: &NotificationPath| new.sent_if.is_none() || old.sent_if.is_some();
            let runs =
                |new: &NotificationPath| new.ending.has_run() && new.decided && is_as_sure(new);
            let is_missed = |new: &NotificationPath| {
                new.ending.is_fault() || (new.ending == ending && !ending.has_run())
            };
            let now = self.successors(lane, old);
            now.iter().copied().any(runs) && !now.into_iter().any(is_missed)
        })
    }

    /// The notifications of the later run that take the place of `old`, on its host.
    fn successors(&self, lane: &Lane, old: &NotificationPath) -> Vec<&NotificationPath> {
        let Some(notify) = self.before.event(Some(old.notify)) else { return Vec::new() };
        let host = self.after.hosts.of(notify);
        let on_host = |id| self.after.lane(id).paths.iter().filter(|it| Some(it.host) == host);
        match self.after.lane_of(&lane.name, lane.at.as_ref()) {
            Some(namesake) => on_host(namesake).collect(),
            // A misspelt name has no lane once it is corrected. Its task notifies another name.
            None if old.ending == Ending::Unmatched => {
                let task = self.task_that_sends(notify).map(identity);
                let lanes =
                    self.after.notified_lanes().filter(|(_, it)| !self.was_notified_by(notify, it));
                let paths = lanes.flat_map(|(id, _)| on_host(id));
                paths.filter(|it| notifier(self.after, it).map(identity) == task).collect()
            }
            None => Vec::new(),
        }
    }

    /// The task that sends `notify`. If the notification aborts the earlier run, the task has no
    /// result there, so this returns the host's next task in the later run.
    fn task_that_sends(&self, notify: &Event) -> Option<&Event> {
        self.before.event(notify.source).or_else(|| {
            let is_own = |event: &&Event| event.kind.is_result() && event.host == notify.host;
            let done = self.before.trace().events.iter().filter(is_own).count();
            let later = || self.after.trace().events.iter().filter(is_own);
            let next = later().nth(done).filter(|task| task.at.file == notify.at.file);
            next.or_else(|| later().find(|task| task.at == notify.at))
        })
    }

    /// Whether the task that sends `notify` already notified this lane's handler in the earlier run.
    fn was_notified_by(&self, notify: &Event, later: &Lane) -> bool {
        let earlier = self.before.lane_of(&later.name, later.at.as_ref());
        let mut paths = earlier.into_iter().flat_map(|id| &self.before.lane(id).paths);
        paths.any(|it| notifier(self.before, it).is_some_and(|task| task.at == notify.at))
    }

    /// Whether the later run repeats all this work of the earlier run, with the same changes.
    fn repeats<'e>(&self, work: impl IntoIterator<Item = &'e Event>) -> bool {
        let done: HashSet<_> =
            work_done(self.after).map(|it| (identity(it), &it.host, it.status)).collect();
        work.into_iter().all(|old| {
            let ends_as = |status| done.contains(&(identity(old), &old.host, status));
            ends_as(old.status) || ends_as(Some(Status::Changed))
        })
    }

    /// Whether the finding's handler was not notified in the earlier run and runs in the later one.
    fn starts_to_run(&self, finding: &Finding) -> bool {
        let runs = |lane| self.after.lane(lane).worst().ending.has_run();
        self.before.lane_of(&finding.name, None).is_none()
            && self.after.lane_of(&finding.name, None).is_some_and(runs)
    }
}

/// The task or handler that sent a notification.
fn notifier<'a>(run: &'a Timeline, path: &NotificationPath) -> Option<&'a Event> {
    run.event(run.event(Some(path.notify))?.source)
}

/// Identifies a task without its line number.
fn identity(task: &Event) -> (Option<&str>, &str, Option<&str>) {
    (task.role.as_deref(), &task.name, task.id.as_deref())
}

/// The results that are neither skips nor failures.
fn work_done(run: &Timeline) -> impl Iterator<Item = &Event> {
    let went_well = |event: &&Event| matches!(event.status, Some(Status::Ok | Status::Changed));
    run.trace().events.iter().filter(|event| event.kind.is_result()).filter(went_well)
}
