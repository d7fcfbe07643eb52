//! Holds `--from-log` to the logs that real Ansible wrote for the cases in `tests/logs`.
#![cfg(test)]

#[path = "support/records.rs"]
mod records;
mod support;
#[path = "support/transcript.rs"]
mod transcript;

use std::io::Write;
use std::process::{Output, Stdio};
use std::sync::LazyLock;

use flushline::Trace;
use flushline::log::LogReport;
use serde::Deserialize;
use support::Case;

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| Case::all("../../tests/logs"));

#[derive(Deserialize)]
struct Answer {
    #[serde(flatten)]
    trace: Trace,
    log: LogReport,
    replay: Vec<String>,
}

/// A run of real Ansible, with the record that a callback made of it, apart from what it printed.
struct Run {
    case: &'static Case,
    name: &'static str,
    record: &'static str,
}

impl Run {
    fn all() -> impl Iterator<Item = Self> {
        CASES.iter().flat_map(|case| {
            records::of(case).into_iter().flat_map(move |(names, record)| {
                names.split(',').map(move |name| Self { case, name, record })
            })
        })
    }

    /// The assumptions made the real run go as it did, and only its log may tell of them.
    fn read(&self, more: &str) -> Answer {
        let arguments = self.case.argument_lines().next().unwrap();
        let arguments = arguments.split(" --assume ").next().unwrap();
        let name = self.name;
        answer(
            &self.case.trace(&format!("{arguments} --format json --from-log logs/{name} {more}")),
        )
    }

    /// A replay is one run, so it may read fewer files than the runs that led to it.
    fn assert_replays(&self, replay: &[String], trace: &Trace) {
        let flags = shlex::try_join(replay.iter().map(String::as_str)).unwrap();
        let mut again: Trace = answer(&self.case.trace(&format!("site.yml --format json {flags}")));
        again.files.extend(trace.files.iter().cloned());
        again.files.sort();
        again.files.dedup();
        assert!(again == *trace, "{} on {}: {flags}", self.case.name, self.name);
    }
}

fn answer<T: for<'a> Deserialize<'a>>(output: &Output) -> T {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn each_log_gives_the_results_that_were_recorded_and_no_conflict() {
    let mut faults = Vec::new();
    for run in Run::all() {
        let release = run.name.split('+').next().unwrap();
        let Answer { trace, log, .. } = run.read(&format!("--ansible-version {release}"));
        let about = format!("{} on {}", run.case.name, run.name);
        faults.extend(records::difference(&about, run.record, &trace));
        if log.conflicts() > 0 || log.matched != log.results {
            faults.push(format!("{about}: {log:#?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_log_fits_with_no_release_given_and_its_replay_gives_the_same_trace() {
    for run in Run::all() {
        let about = format!("{} on {}", run.case.name, run.name);
        let Answer { trace, log, replay } = run.read("");
        assert_eq!(log.conflicts(), 0, "{about}: {log:#?}");
        run.assert_replays(&replay, &trace);
    }
}

#[test]
fn the_replay_of_a_second_run_gives_the_same_trace() {
    for run in Run::all().filter(|run| !run.name.contains('+')) {
        let Answer { trace, replay, .. } = run.read("--again");
        run.assert_replays(&replay, &trace);
    }
}

#[test]
fn the_wording_is_as_in_the_snapshots() {
    for case in CASES.iter() {
        let shown = case.bundle().preamble.lines().filter_map(|line| line.strip_prefix("show: "));
        let transcript: String = shown.map(|arguments| transcript::of(case, arguments)).collect();
        if !transcript.is_empty() {
            insta::with_settings!({ omit_expression => true }, {
                insta::assert_snapshot!(case.name.clone(), transcript);
            });
        }
    }
}

#[test]
fn a_log_may_be_piped_in_cut_at_either_end_repeated_or_in_utf_16() {
    let Some(case) = CASES.iter().find(|case| case.name == "lost-notification") else { return };
    let log = case.bundle().files.iter().find(|file| file.0 == "logs/2.22").unwrap().1;
    let (start, end) = log.split_at(log.find("TASK [Migrate]").unwrap());
    let windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let inputs = [
        ("its start", start.into()),
        ("its end", end.into()),
        ("twice", log.repeat(2).into()),
        ("UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()),
    ];
    let transcript = inputs.map(|(label, input)| {
        let mut command = case.command("trace site.yml -i hosts --from-log -");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&input).unwrap();
        let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        format!("# {label}\n{}\n", &printed[printed.find("HANDLERS").unwrap()..])
    });
    insta::with_settings!({ omit_expression => true }, {
        insta::assert_snapshot!("piped", transcript.concat());
    });
}
