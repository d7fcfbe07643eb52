//! The lines to look for in real Ansible output, to see whether a fault has happened.

use flushline_trace::{Event, EventKind, Status};

use crate::prose::{code, prose};
use crate::{Ending, Prose, Stepper, Story, Timeline};

/// The only engine whose output is known here.
const ENGINE: &str = "ansible-core";
/// Only the last steps of a longer chain are printed.
const MAX_STEPS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printout {
    /// Each is part of a line that the default callback prints, with the result that it reports.
    pub lines: Vec<(Option<Status>, String)>,
    /// A sentence about a line whose absence shows the fault.
    pub missing: Option<Prose>,
}

impl Timeline {
    /// The printout for the finding or the handler in focus, on one affected host.
    pub fn printout(&self, stepper: &Stepper) -> Printout {
        let mut printout = Printout::default();
        if self.trace().engine.name != ENGINE {
            return printout;
        }
        let story = stepper.story();
        let notify = story.and_then(|story| self.event(Some(story.notify)));
        let result = story.and_then(|story| self.event(story.result));
        let mut events: Vec<&Event> =
            notify.and_then(|it| self.event(it.source)).into_iter().collect();
        events.extend(result.and_then(|it| self.event(it.source)).into_iter().chain(result));
        if !story.is_some_and(|story| story.ending.is_fault()) {
            let is_here = |event: &&Event| match notify {
                Some(notify) => event.host == notify.host,
                None => event.status != Some(Status::Skipped),
            };
            let steps = stepper.chain().iter().filter_map(|link| link.step);
            events.extend(steps.filter_map(|step| self.results(step).find(is_here)));
        }
        events.retain(|it| matches!(it.kind, EventKind::Task | EventKind::Handler));
        events.sort_by_key(|it| it.step);
        events.dedup_by_key(|it| it.step);
        for event in &events[events.len().saturating_sub(MAX_STEPS)..] {
            let banner = if event.handler.is_some() { "RUNNING HANDLER" } else { "TASK" };
            printout.lines.push((None, format!("{banner} [{}]", full_name(event))));
            printout.lines.extend(event.status.map(|it| (Some(it), self.result_line(event, it))));
        }
        if let Some((story, notify)) = story.zip(notify) {
            self.conclude(&mut printout, story, notify, result);
        }
        printout
    }

    fn conclude(&self, out: &mut Printout, story: &Story, notify: &Event, result: Option<&Event>) {
        match (story.ending, result) {
            (Ending::Unmatched, _) => {
                // Ansible stops before it prints the task's result.
                out.lines.pop();
                let text = format!("The requested handler '{}' was not found", notify.name);
                out.lines.push((Some(Status::Failed), text));
            }
            (Ending::Lost, Some(loss)) => {
                let banner = code(&format!("RUNNING HANDLER [{}]", full_name(loss)));
                let host = self.real_host(loss).unwrap_or("that host");
                out.missing = Some(prose!["After that, no ", banner, format!(" names {host}.")]);
            }
            _ => {}
        }
    }

    fn result_line(&self, event: &Event, status: Status) -> String {
        let host = self.real_host(event).unwrap_or("…");
        match status {
            Status::Ok => format!("ok: [{host}]"),
            Status::Changed => format!("changed: [{host}]"),
            Status::Skipped => format!("skipping: [{host}]"),
            Status::Failed | Status::Ignored => format!("fatal: [{host}]: FAILED!"),
            Status::Unreachable => format!("fatal: [{host}]: UNREACHABLE!"),
        }
    }

    fn real_host<'e>(&self, event: &'e Event) -> Option<&'e str> {
        event.host.as_deref().filter(|_| !self.trace().has_one_stand_in())
    }
}

fn full_name(event: &Event) -> String {
    match &event.role {
        Some(role) => format!("{role} : {}", event.name),
        None => event.name.to_string(),
    }
}
