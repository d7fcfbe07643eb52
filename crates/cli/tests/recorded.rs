//! Holds the command to what real Ansible did with each case in `tests/ansible`, on every release.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use flushline::{EventKind, Outcome, Trace};
use flushline_source::bundle::Bundle;

#[test]
fn every_recorded_case_agrees_on_every_recorded_release() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ansible");
    let only = std::env::var("CASE").unwrap_or_default();
    let mut cases: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.retain(|case| case.file_name().unwrap().to_string_lossy().contains(&only));
    cases.sort();
    assert!(!cases.is_empty(), "no case is named like '{only}'");

    let share = cases.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let differences: Vec<String> = std::thread::scope(|scope| {
        let check_all =
            |cases: &[PathBuf]| cases.iter().flat_map(|case| check(case)).collect::<Vec<_>>();
        let workers: Vec<_> =
            cases.chunks(share).map(|cases| scope.spawn(move || check_all(cases))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The first difference for each span of releases.
fn check(case: &Path) -> Vec<String> {
    let (name, text) =
        (case.file_stem().unwrap().to_string_lossy(), fs::read_to_string(case).unwrap());
    let bundle = Bundle::parse(&text).unwrap();
    let args =
        shlex::split(bundle.preamble.lines().find_map(|line| line.strip_prefix("args: ")).unwrap())
            .unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("recorded").join(&*name);
    let _ = fs::remove_dir_all(&folder);
    let (records, files): (Vec<_>, Vec<_>) =
        bundle.files.iter().partition(|file| file.0.starts_with("expected/"));
    assert!(!records.is_empty(), "{name} has not been recorded");
    for &(path, text) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
    }
    let first_difference = |&&(span, record): &&(&str, &str)| {
        let expected: Vec<&str> =
            record.lines().map(|line| line.split("  # ").next().unwrap()).collect();
        releases(span).find_map(|release| {
            let actual = results(&folder, &release, &args);
            let [left, right] = [expected.join("\n"), actual.join("\n")];
            (left != right).then(|| {
                format!("{name} on {release}\n-- Ansible\n{left}\n-- flushline\n{right}\n")
            })
        })
    };
    records.iter().filter_map(first_difference).collect()
}

fn releases(span: &str) -> impl Iterator<Item = String> {
    let minors: Vec<u8> =
        span.split('-').map(|it| it.rsplit('.').next().unwrap().parse().unwrap()).collect();
    (minors[0]..=*minors.last().unwrap()).map(|minor| format!("2.{minor}"))
}

/// Each host's results in order, and then the outcome. A result that is undecided matches no record.
fn results(folder: &Path, release: &str, args: &[String]) -> Vec<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
    command.args(["trace", "--format", "json", "--ansible-version", release]).args(args);
    let output = command.current_dir(folder).env_remove("HOME").output().unwrap();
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
