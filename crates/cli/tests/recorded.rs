//! Holds the command to what real Ansible did with each case in `tests/ansible`, on every release.
#![cfg(test)]

mod support;

use flushline::{EventKind, Outcome, Trace};
use support::Case;

#[test]
fn every_recorded_case_agrees_on_every_recorded_release() {
    let cases = Case::all("../../tests/ansible");
    let share = cases.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let differences: Vec<String> = std::thread::scope(|scope| {
        let check_all = |cases: &[Case]| cases.iter().flat_map(check).collect::<Vec<_>>();
        let workers: Vec<_> =
            cases.chunks(share.max(1)).map(|cases| scope.spawn(move || check_all(cases))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The first difference for each span of releases.
fn check(case: &Case) -> Vec<String> {
    let mut records = case.bundle().files;
    records.retain(|file| file.0.starts_with("expected/"));
    assert!(!records.is_empty(), "{} has not been recorded", case.name);
    let first_difference = |(span, record): (&str, &str)| {
        let expected: Vec<&str> =
            record.lines().map(|line| line.split("  # ").next().unwrap()).collect();
        releases(span).find_map(|release| {
            let (name, theirs, ours) =
                (&case.name, expected.join("\n"), results(case, &release).join("\n"));
            (theirs != ours).then(|| {
                format!("{name} on {release}\n-- Ansible\n{theirs}\n-- flushline\n{ours}\n")
            })
        })
    };
    records.into_iter().filter_map(first_difference).collect()
}

fn releases(span: &str) -> impl Iterator<Item = String> {
    let minors: Vec<u8> =
        span.split('-').map(|it| it.rsplit('.').next().unwrap().parse().unwrap()).collect();
    (minors[0]..=*minors.last().unwrap()).map(|minor| format!("2.{minor}"))
}

/// Each host's results in order, and then the outcome. A result that is undecided matches no record.
fn results(case: &Case, release: &str) -> Vec<String> {
    let arguments = case.argument_lines().next().unwrap();
    let output = case.trace(&format!("--format json --ansible-version {release} {arguments}"));
    let Ok(mut trace) = serde_json::from_slice::<Trace>(&output.stdout) else {
        return vec![String::from_utf8_lossy(&output.stderr).into_owned()];
    };
    trace.events.sort_by_key(|event| event.host.clone());
    let lines = trace.events.iter().filter_map(|event| {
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
