//! `--entry`, which picks what to run in a bundle. A case cannot hold a bundle, as it is one.
#![cfg(test)]

use std::io::Write;
use std::process::{Command, Output, Stdio};

const BUNDLE: &str = "\
-- hosts --
n1
-- site.yml --
- {hosts: all, gather_facts: false, roles: [app]}
-- ops/drain.yml --
- {hosts: all, gather_facts: false, tasks: [{name: Drain, command: drain}]}
-- roles/app/tasks/main.yml --
- {name: Install, command: install}
";

fn trace(flags: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
    command.args(["trace", "-", "--format", "json"]).args(flags);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(BUNDLE.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn it_runs_what_it_names_with_the_inventory_of_the_bundle() {
    for (flags, task, is_generated) in [
        (&[][..], "Install", false),
        (&["--entry", "ops/drain.yml"], "Drain", false),
        (&["--entry", "./ops/drain.yml"], "Drain", false),
        (&["--entry", "roles/app"], "Install", true),
    ] {
        let trace: flushline::Trace = serde_json::from_slice(&trace(flags).stdout).unwrap();
        let tasks = trace.events.iter().filter(|it| it.kind == flushline::EventKind::Task);
        let tasks: Vec<_> = tasks.map(|it| (it.host.as_deref(), &*it.name)).collect();
        assert_eq!(tasks, [(Some("n1"), task)], "{flags:?}");
        assert_eq!(trace.generated.is_some(), is_generated, "{flags:?}");
    }
}

/// The working folder has that file, but a bundle is a whole project.
#[test]
fn a_file_that_the_bundle_lacks_is_a_wrong_call() {
    let output = trace(&["--entry", "Cargo.toml"]);
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(error.contains("Cargo.toml") && output.stdout.is_empty(), "{error}");
}
