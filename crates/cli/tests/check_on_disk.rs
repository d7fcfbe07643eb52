//! `flushline check` and `explain` with what a bundle cannot hold: links, bytes, modes and pipes.
#![cfg(test)]
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use flushline::check::RULES;
use serde_json::Value;
use tempfile::TempDir;

const PLAY: &str = "- hosts: all\n  roles: [app]\n";
const TASKS: &str = "# größe\n- command: write\n  notify: restrat app\n";
const FIXABLE: &str = "# größe\n- command:\n    cmd: write\n    notify: restart app\n";
const FIXED: &str = "# größe\n- command:\n    cmd: write\n  notify: restart app\n";
const HANDLERS: &str = "- {name: restart app, command: restart}\n";
const TASKS_FILE: &str = "repo/roles/app/tasks/main.yml";

/// A temporary folder with a project in `repo`, which has one fault.
struct Sandbox(TempDir);

struct Answer {
    status: i32,
    text: String,
}

impl Answer {
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{}", self.text))
    }

    fn replay(&self, index: usize) -> String {
        let words: Vec<String> =
            serde_json::from_value(self.json()["findings"][index]["replay"].clone()).unwrap();
        format!("trace {}", shlex::try_join(words.iter().map(String::as_str)).unwrap())
    }
}

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("repo/.git/HEAD", "").write("repo/site.yml", PLAY).write(TASKS_FILE, TASKS);
        sandbox.write("repo/roles/app/handlers/main.yml", HANDLERS);
        sandbox
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
        self
    }

    fn link(&self, path: &str, target: &str) -> &Self {
        symlink(target, self.path(path)).unwrap();
        self
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn run(&self, folder: &str, arguments: &str) -> Answer {
        self.pipe(folder, arguments, "")
    }

    fn pipe(&self, folder: &str, arguments: &str, input: &str) -> Answer {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path(folder)).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Answer { status: output.status.code().unwrap(), text }
    }
}

#[test]
fn a_project_is_the_same_from_any_folder_and_through_any_link() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/plays/more.yml", PLAY).write("repo/blob", [0; 64]);
    sandbox.write("repo/.gitignore", "local.yml").write("repo/plays/local.yml", PLAY);
    sandbox
        .write("repo/flushline.yml", "exclude: [plays/old.yml]")
        .write("repo/plays/old.yml", PLAY);
    sandbox.write("neighbour/site.yml", PLAY).link("repo/up", "..").link("alias", "repo");
    sandbox.link("repo/again", ".").link("repo/plays/top", "..").link("repo/twin.yml", "site.yml");
    sandbox.link("repo/plays/dead", "nowhere").link("repo/self", "self");
    let absolute = sandbox.path("alias").display().to_string();
    let calls = [
        ("repo", "", 2),
        ("", "repo", 2),
        ("away", "../alias", 2),
        ("away", &absolute, 2),
        ("repo/plays", "more.yml", 1),
    ];
    for (folder, path, entries) in calls {
        let answer = sandbox.run(folder, &format!("check {path} --format json"));
        let report = answer.json();
        assert_eq!(report["read"]["entries"], entries, "{folder} {path}");
        assert_eq!(report["gaps"], serde_json::json!([]), "{folder} {path}");
        assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{folder} {path}");
        assert!(sandbox.run(folder, &answer.replay(0)).text.contains("ABORTED"));
    }
}

#[test]
fn a_replay_names_a_bundle_or_a_pipe_as_it_was_typed() {
    let sandbox = Sandbox::new();
    let faulty = "- hosts: all\n  tasks: [{command: a, notify: nobody}]\n  handlers: [ping: {}]\n";
    let bundle =
        format!("-- site.yml --\n- hosts: all\n-- other.yml --\n{faulty}-- hosts --\nweb1\n");
    sandbox.write("repo/all.txt", &bundle);
    for (path, input) in [("all.txt", ""), ("-", &*bundle), ("-", faulty), ("-", PLAY)] {
        let answer = sandbox.pipe("repo", &format!("check {path} --format json"), input);
        assert_eq!(answer.json()["findings"][0]["replay"][0], path);
        let replayed = sandbox.pipe("repo", &answer.replay(0), input);
        assert!(replayed.text.contains("no such handler"), "{}", replayed.text);
    }
    let refused = sandbox.run("repo", "check all.txt --fix");
    assert_eq!((refused.status, sandbox.text("repo/all.txt")), (2, bundle));
}

#[test]
fn a_fix_keeps_the_encoding_and_the_mode() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let sandbox = Sandbox::new();
        let file = sandbox.write(TASKS_FILE, encode(FIXABLE)).path(TASKS_FILE);
        fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
        let answer = sandbox.run("repo", "check --fix");
        assert_eq!(
            (answer.status, fs::read(&file).unwrap()),
            (0, encode(FIXED)),
            "{}",
            answer.text
        );
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o750);
        assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn a_fix_goes_through_a_link_only_within_what_was_named() {
    let sandbox = Sandbox::new();
    fs::remove_file(sandbox.path(TASKS_FILE)).unwrap();
    sandbox.write("shared/tasks.yml", FIXABLE).link(TASKS_FILE, "../../../../shared/tasks.yml");
    let answer = sandbox.run("repo", "check --fix --trust ../shared");
    assert!(answer.text.contains("lies outside the working folder"), "{}", answer.text);
    assert_eq!((answer.status, &*sandbox.text("shared/tasks.yml")), (1, FIXABLE));

    assert_eq!(sandbox.run("", "check repo shared --fix").status, 0);
    assert_eq!(sandbox.text("shared/tasks.yml"), FIXED);
    assert!(sandbox.path(TASKS_FILE).is_symlink());
}

#[test]
fn a_file_that_is_read_only_or_has_another_name_is_left() {
    let (locked, linked) = (Sandbox::new(), Sandbox::new());
    locked.write(TASKS_FILE, FIXABLE);
    linked.write(TASKS_FILE, FIXABLE);
    fs::set_permissions(locked.path(TASKS_FILE), Permissions::from_mode(0o444)).unwrap();
    fs::hard_link(linked.path(TASKS_FILE), linked.path("twin")).unwrap();
    for (sandbox, reason) in [(locked, "is read-only"), (linked, "has hard links")] {
        let answer = sandbox.run("repo", "check --fix --format json");
        assert!(answer.json()["repairs"][0]["left_because"].as_str().unwrap().contains(reason));
        assert_eq!((answer.status, &*sandbox.text(TASKS_FILE)), (1, FIXABLE));
    }
}

/// A limit on the size of files makes the kernel kill the process at its first write.
#[test]
#[cfg(target_os = "linux")]
fn a_run_that_is_killed_while_it_writes_leaves_the_folder_as_it_was() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(TASKS_FILE, FIXABLE).path(TASKS_FILE);
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "ulimit -c 0; ulimit -f 0; exec \"$0\" check --fix",
        env!("CARGO_BIN_EXE_flushline"),
    ]);
    let output = command.current_dir(sandbox.path("repo")).output().unwrap();
    assert!(!output.status.success(), "{output:?}");
    assert_eq!(sandbox.text(TASKS_FILE), FIXABLE);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn every_rule_is_listed_and_explained() {
    let sandbox = Sandbox::new();
    let list = sandbox.run("", "explain").text;
    assert!(!RULES.is_empty());
    for rule in RULES {
        assert!(list.contains(&format!("{} ({}", rule.name, rule.levels[0])));
        let page = sandbox.run("", &format!("explain {}", rule.name)).text;
        let (failing, fixed) = page.split_once("FIXED EXAMPLE").unwrap();
        assert!(failing.contains("-- ") && fixed.contains("-- "), "{page}");
    }
    let slip = sandbox.run("", "explain unknown_handlers");
    assert_eq!(slip.status, 2);
    assert!(slip.text.contains("did you mean 'unknown-handler'?"));
}
