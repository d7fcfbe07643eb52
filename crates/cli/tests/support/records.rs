//! Compares a trace with what the recorder saw real Ansible do.

use flushline::{Event, EventKind, Outcome, Trace};

use crate::support::Case;

/// Each record, after the releases or runs that it is of.
pub(crate) fn of(case: &Case) -> Vec<(&str, &str)> {
    let files = case.bundle().files.into_iter();
    let records: Vec<_> =
        files.filter_map(|(path, text)| Some((path.strip_prefix("expected/")?, text))).collect();
    assert!(!records.is_empty(), "{} has not been recorded", case.name);
    records
}

#[allow(dead_code, reason = "a plan has more lines than a trace")]
pub(crate) fn difference(about: &str, record: &str, trace: &Trace) -> Option<String> {
    difference_in(about, record, &results(&trace.events, trace.outcome))
}

pub(crate) fn difference_in(about: &str, record: &str, lines: &[String]) -> Option<String> {
    let expected: Vec<&str> = record.lines().map(without_name).collect();
    let (theirs, ours) = (expected.join("\n"), lines.join("\n"));
    (theirs != ours).then(|| format!("{about}\n-- Ansible\n{theirs}\n-- flushline\n{ours}\n"))
}

/// A result ends with its task's name, but the same characters in a file's text are part of it.
fn without_name(line: &str) -> &str {
    if line.split(' ').nth(1) == Some("file") { line } else { line.split("  # ").next().unwrap() }
}

/// Each host's results in order, and then the outcome. A result that is undecided matches no record.
pub(crate) fn results(events: &[Event], outcome: Outcome) -> Vec<String> {
    let mut events: Vec<_> = events.iter().collect();
    events.sort_by_key(|event| &event.host);
    let lines = events.iter().filter_map(|event| {
        let kind = match event.kind {
            EventKind::Task => "task",
            EventKind::Handler => "handler",
            _ => return None,
        };
        let guard = event.guard.as_ref().map(|guard| format!(" if {guard}")).unwrap_or_default();
        Some(format!(
            "{} {kind} {} {}{guard}",
            event.host.as_ref()?,
            event.status?.as_str(),
            event.at
        ))
    });
    let outcome = if outcome == Outcome::Completed { "completed" } else { "aborted" };
    lines.chain([outcome.to_owned()]).collect()
}
