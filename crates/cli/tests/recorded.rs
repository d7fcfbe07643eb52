//! Holds the command to what real Ansible did with each case in `tests/ansible`, on every release.
#![cfg(test)]

#[path = "support/records.rs"]
mod records;
mod support;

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

/// A case that comes to agree moves to `tests/ansible`, and leaves `docs/reference/simulation.md`.
#[test]
fn each_known_departure_is_of_a_release_before_2_16() {
    for case in Case::all("../../tests/departures") {
        let differences = check(&case);
        let is_old = |it: &String| **it < *format!("{} on 2.16", case.name);
        assert!(!differences.is_empty() && differences.iter().all(is_old), "{differences:?}");
    }
}

/// The first difference for each span of releases.
fn check(case: &Case) -> Vec<String> {
    let arguments = case.argument_lines().next().unwrap();
    let first_difference = |(span, record): (&str, &str)| {
        releases(span).find_map(|release| {
            let about = format!("{} on {release}", case.name);
            let output =
                case.trace(&format!("--format json --ansible-version {release} {arguments}"));
            match serde_json::from_slice(&output.stdout) {
                Ok(trace) => records::difference(&about, record, &trace),
                Err(_) => Some(format!("{about}\n{}", String::from_utf8_lossy(&output.stderr))),
            }
        })
    };
    records::of(case).into_iter().filter_map(first_difference).collect()
}

fn releases(span: &str) -> impl Iterator<Item = String> {
    let minors: Vec<u8> =
        span.split('-').map(|it| it.rsplit('.').next().unwrap().parse().unwrap()).collect();
    (minors[0]..=*minors.last().unwrap()).map(|minor| format!("2.{minor}"))
}
