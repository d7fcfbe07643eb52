//! Baselines, SARIF and completions, as a repository that changes meets them.
#![cfg(test)]

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SITE: &str = "- hosts: all
  tasks: [import_tasks: tasks.yml]
  handlers: [{name: restart app, command: x}]
";
const LOOK: &str = "- {name: 'Look [here](x) {0}', stat: {path: /a}, notify: restart app}\n";
/// As the first release with baselines wrote it. It is never to be changed.
const FORMAT_1: &str = r#"{"format": 1, "findings": [
  {"file":"deploy/tasks.yml","rule":"notify-never-fires","name":"restart app","task":"fbe12d56","severity":"warning"}
]}
"#;

struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let repository = Self(TempDir::new().unwrap());
        for (path, text) in
            [(".git/HEAD", ""), ("deploy/site.yml", SITE), ("deploy/tasks.yml", LOOK)]
        {
            repository.write(path, text);
        }
        repository
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, folder: &str, arguments: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(arguments.split(' ')).current_dir(self.0.path().join(folder));
        let output = command.env_remove("FLUSHLINE_SITE").output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    }

    fn json(&self, folder: &str, arguments: &str) -> Value {
        serde_json::from_str(&self.run(folder, arguments).1).unwrap()
    }

    /// The lines of the findings that the baseline does not hold.
    fn news(&self) -> Vec<u64> {
        let report = self.json("deploy", "check --baseline ../known.json --format json");
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["line"].as_u64().unwrap())
            .collect()
    }
}

#[test]
fn a_baseline_is_written_as_format_1_has_it() {
    let repository = Repository::new();
    assert_eq!(repository.run("", "check").0, 1);
    assert_eq!(repository.run("deploy", "check --write-baseline ../known.json").0, 0);
    let written = fs::read_to_string(repository.0.path().join("known.json")).unwrap();
    assert_eq!(written, FORMAT_1.replace(r#""severity""#, r#""body":"5eeeebfc","severity""#));
    assert_eq!(repository.run("", "check --baseline known.json").0, 0);
}

#[test]
fn a_baseline_follows_its_findings_and_covers_no_others() {
    let repository = Repository::new();
    repository.write("known.json", FORMAT_1);
    let other = "- {name: Another, stat: {path: /b}, notify: restart app}\n";
    for (tasks, news) in [
        (format!("# Moved down.\n\n{LOOK}").replace('\n', "\r\n"), &[][..]),
        (other.to_owned(), &[1]),
        (format!("{other}{LOOK}"), &[1]),
        (format!("{LOOK}{other}"), &[2]),
    ] {
        repository.write("deploy/tasks.yml", &tasks);
        assert_eq!(repository.news(), news, "{tasks}");
    }
    repository.write("deploy/tasks.yml", "");
    repository.write("deploy/moved.yml", LOOK);
    repository.write("deploy/site.yml", &SITE.replace("tasks.yml", "moved.yml"));
    assert_eq!(repository.news(), [0; 0]);
    repository.write("deploy/flushline.yml", "rules: {notify-never-fires: error}");
    assert_eq!(repository.news(), [1]);
}

#[test]
fn an_entry_follows_its_task_through_an_edit_and_never_passes_to_a_neighbour() {
    let task = |name: &str, path: &str, notify: &str| {
        format!("- {name}stat: {{path: {path}}}\n  notify: [{notify}]\n")
    };
    let (known, renamed) = ("name: Look\n  ", "name: Inspect\n  ");
    for (before, after, news) in [
        (task(known, "/a", "restart app"), task(renamed, "/a", "restart app"), &[][..]),
        (task(known, "/a", "restart app"), task(known, "/b", "restart app"), &[]),
        (task(known, "/a", "restart app"), task(renamed, "/b", "restart app"), &[1]),
        (
            task(known, "/a", "restart app") + &task(known, "/b", ""),
            task(known, "/a", "") + &task(known, "/b", "restart app"),
            &[4],
        ),
        (
            task(known, "/a", "restart app"),
            task(known, "/a", "") + &task(renamed, "/a", "restart app"),
            &[4],
        ),
    ] {
        let repository = Repository::new();
        repository.write("deploy/tasks.yml", &before);
        assert_eq!(repository.run("deploy", "check --write-baseline ../known.json").0, 0);
        repository.write("deploy/tasks.yml", &after);
        assert_eq!(repository.news(), news, "{after}");
    }
}

#[test]
fn sarif_has_the_chain_and_a_fingerprint_that_outlasts_a_move() {
    let repository = Repository::new();
    let result =
        |folder| repository.json(folder, "check --format sarif")["runs"][0]["results"][0].take();
    let first = result("deploy");
    insta::assert_snapshot!(format!("{first:#}"));
    repository.write("deploy/tasks.yml", &format!("# Moved down.\n{LOOK}"));
    let moved = result("");
    assert_ne!(moved["locations"], first["locations"]);
    assert_eq!(moved["partialFingerprints"], first["partialFingerprints"]);
}

#[test]
fn each_shell_can_complete_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let (status, script) = Repository::new().run("", &format!("completions {shell}"));
        assert!(status == 0 && script.contains("write-baseline"), "{shell}");
    }
}
