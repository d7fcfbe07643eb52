//! Compares the plan of a project with that of its copy, ignoring moved lines and stand-ins.

use std::collections::BTreeSet;

use flushline_trace::plan::{Changes, Plan};
use flushline_trace::{EventId, Location};

use crate::outcome::{self, Departure};
use crate::settle::{OTHER_COURSE, OTHER_RESULT};
use crate::tree::RenderedProject;

/// Where and how the plan of the copy differs from the real one, if it does.
pub(super) fn departure<'a>(
    real: &'a Plan,
    copy: &'a Plan,
    rendered: &RenderedProject,
) -> Option<(Option<&'a Location>, &'static str)> {
    match outcome::departure(&real.trace, &copy.trace, rendered) {
        Some(Departure::Course(at)) => return Some((at, OTHER_COURSE)),
        Some(Departure::Result { real, .. }) => return Some((Some(&real.at), OTHER_RESULT)),
        None => {}
    }
    let [ours, theirs] = [real, copy].map(|plan| claims(&plan.changes));
    let at = |claim: &Claim| Some(&real.trace.events.get(claim.event)?.at);
    let counts =
        |plan: &Plan| (plan.verdict(), plan.changes.unmanaged.len(), plan.changes.doubts.len());
    match ours.symmetric_difference(&theirs).next() {
        Some(claim) => Some((at(claim), "its plan would say something else about this step")),
        None => (counts(real) != counts(copy)).then_some((None, "its plan would differ")),
    }
}

/// One thing that a plan says, without any word of the project.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    event: usize,
    subject: Subject,
    is_certain: bool,
    is_in_every_run: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Caused,
    Service { action: u8, hosts: usize, at_once: usize },
    File { action: u8 },
    Task,
    Failure,
}

fn claims(changes: &Changes) -> BTreeSet<Claim> {
    let claim = |subject, event: EventId, guard: &Option<_>, is_in_every_run| Claim {
        event: event.0,
        subject,
        is_certain: guard.is_none(),
        is_in_every_run,
    };
    let caused = changes.caused.iter().map(|it| claim(Subject::Caused, *it, &None, false));
    let services = changes.services.iter().map(|it| {
        let (action, hosts, at_once) = (it.action as u8, it.hosts.len(), it.at_once);
        claim(Subject::Service { action, hosts, at_once }, it.event, &it.guard, it.every_run)
    });
    let files = changes.files.iter().flat_map(|it| {
        let subject = || Subject::File { action: it.action as u8 };
        it.events.iter().map(move |event| claim(subject(), *event, &it.guard, it.every_run))
    });
    let tasks =
        changes.tasks.iter().map(|it| claim(Subject::Task, it.event, &it.guard, it.every_run));
    let failures = changes
        .failures
        .iter()
        .map(|it| claim(Subject::Failure, it.event, &it.guard, it.every_run));
    caused.chain(services).chain(files).chain(tasks).chain(failures).collect()
}
