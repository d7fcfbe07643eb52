//! Holds the command to what real Salt did with each case in `tests/salt`, on every release.
#![cfg(test)]

mod support;

use flushline::{Event, EventKind, Outcome, Trace};
use support::Case;

#[test]
fn every_recorded_case_agrees_on_every_release() {
    let mut differences = Vec::new();
    for case in Case::all("../../tests/salt") {
        for release in flushline::salt::versions() {
            let is_record = |path: &str| path.starts_with("expected/") && path.contains(&release);
            let record = case.bundle().files.into_iter().find(|file| is_record(file.0));
            let record = record.unwrap_or_else(|| panic!("{} lacks {release}", case.name)).1;
            let theirs: Vec<&str> =
                record.lines().map(|it| it.split("  # ").next().unwrap()).collect();
            let (name, theirs, ours) = (&case.name, theirs.join("\n"), results(&case, &release));
            if theirs != ours {
                differences.push(format!(
                    "{name} on {release}\n-- Salt\n{theirs}\n-- flushline\n{ours}\n"
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The results in order, and then the outcome. A result that is undecided matches no record.
fn results(case: &Case, release: &str) -> String {
    let arguments = case.argument_lines().next().unwrap();
    let output = case.trace(&format!("--format json --salt-version {release} {arguments}"));
    let Ok(trace) = serde_json::from_slice::<Trace>(&output.stdout) else {
        return String::from_utf8_lossy(&output.stderr).into_owned();
    };
    let outcome = if trace.outcome == Outcome::Completed { "completed" } else { "aborted" };
    trace.events.iter().filter_map(line).collect::<String>() + outcome
}

fn line(event: &Event) -> Option<String> {
    let kind = match event.kind {
        EventKind::Task => "task",
        EventKind::Handler => "handler",
        _ => return None,
    };
    let (status, function, id) =
        (event.status?.as_str(), event.function.as_ref()?, event.id.as_ref()?);
    let name = if event.name == *id { String::new() } else { format!(" name={}", event.name) };
    let guard = event.guard.as_ref().map(|guard| format!(" if {guard}")).unwrap_or_default();
    Some(format!("{kind} {status} {function} {id}{name}{guard}\n"))
}
