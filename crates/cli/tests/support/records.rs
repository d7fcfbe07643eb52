//! Compares a trace with what the recorder saw real Ansible do.

use flushline::{EventKind, Outcome, Trace};

use crate::support::Case;

/// Each record, after the releases or runs that it is of.
pub(crate) fn of(case: &Case) -> Vec<(&str, &str)> {
    let files = case.bundle().files.into_iter();
    let records: Vec<_> =
        files.filter_map(|(path, text)| Some((path.strip_prefix("expected/")?, text))).collect();
    assert!(!records.is_empty(), "{} has not been recorded", case.name);
    records
}

pub(crate) fn difference(about: &str, record: &str, trace: &Trace) -> Option<String> {
    let expected: Vec<&str> =
        record.lines().map(|line| line.split("  # ").next().unwrap()).collect();
    let (theirs, ours) = (expected.join("\n"), results(trace).join("\n"));
    (theirs != ours).then(|| format!("{about}\n-- Ansible\n{theirs}\n-- flushline\n{ours}\n"))
}

/// Each host's results in order, and then the outcome. A result that is undecided matches no record.
fn results(trace: &Trace) -> Vec<String> {
    let mut events: Vec<_> = trace.events.iter().collect();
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
    let outcome = if trace.outcome == Outcome::Completed { "completed" } else { "aborted" };
    lines.chain([outcome.to_owned()]).collect()
}
