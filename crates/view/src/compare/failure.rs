//! Finds the failures that no `rescue` handles. They can end a run that counts as completed.

use flushline_trace::EventKind;

use super::run::{IndexedRun, Placed};
use super::{Failure, Landmark};
use crate::timeline::is_failure;

impl<'a> IndexedRun<'a> {
    /// The host's last failure, unless it is rescued. A rescued host runs another task, and then
    /// the flush that ends its section.
    pub(super) fn fatal_step(&self, host: &str) -> Option<Placed<'a>> {
        let steps = self.steps(host);
        let place = steps.iter().rposition(|step| is_failure(step.event))?;
        let mut later = steps[place + 1..].iter();
        let goes_on = later.any(|step| step.event.kind == EventKind::Task)
            && later.any(|step| step.event.kind == EventKind::Flush && step.is_implicit());
        (!goes_on).then_some(steps[place])
    }

    pub(super) fn fails_in_last_play(&self) -> bool {
        let last_play = self.plays.last().map(|play| play.key);
        let hosts = self.timeline.trace().hosts.iter();
        hosts.filter_map(|host| self.fatal_step(host)).any(|step| Some(step.play) == last_play)
    }

    pub(super) fn failures(&self) -> Vec<Failure> {
        let mut failures: Vec<Failure> = Vec::new();
        for host in &self.timeline.trace().hosts {
            let Some(Placed { event, .. }) = self.fatal_step(host) else { continue };
            let (step, reason) = (Landmark::from(event), event.reason.clone());
            match failures.iter_mut().find(|known| known.step == step && known.reason == reason) {
                Some(known) => known.hosts.push(host.clone()),
                None => failures.push(Failure { step, hosts: vec![host.clone()], reason }),
            }
        }
        failures
    }
}
