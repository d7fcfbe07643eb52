//! What a repository that is not trusted cannot do: bring in files from outside it, have files
//! there written, or give orders to a terminal or a CI runner.
#![cfg(test)]
#![cfg(unix)]

use std::fs;
use std::process::{Command, Output, Stdio};

use flushline::share::Link;
use flushline_source::bundle::Bundle;
use flushline_view::steers_the_terminal;
use tempfile::TempDir;

const SECRET: &str = "zebra";
const REFUSAL: &str = "is outside the project";

/// Each file here would put the word into a name, a finding or an error.
const OUTSIDE: &str = "\
-- outside/vars.yml --
word: zebra
-- outside/word.txt --
zebra
-- outside/tasks.yml --
- {name: zebra, command: x, notify: zebra}
-- outside/play.yml --
- {hosts: all, name: zebra, tasks: [{command: x, notify: zebra}]}
-- outside/hosts --
zebra
-- outside/group_vars/all/zebra.yml --
word: zebra
-- outside/roles/r/tasks/main.yml --
- {name: zebra, command: x, notify: zebra}
-- outside/ansible_collections/n/c/roles/r/tasks/main.yml --
- {name: zebra, command: x, notify: zebra}
-- outside/b.sls --
zebra: {test.nop: [{require: [zebra2]}]}
-- outside/flushline.yml --
zebra: 1
-- repo/.git/word.txt --
zebra
";

const READER: &str = "{name: '{{ word }}', command: x, notify: '{{ word }}'}";

struct Folder(TempDir);

impl Folder {
    /// A header `-- a -> b --` makes a link, and `ROOT` stands for the folder.
    fn with(bundle: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        let bundle = bundle.replace("ROOT", folder.0.path().to_str().unwrap());
        for (name, text) in Bundle::parse(&bundle).unwrap().files {
            folder.add(name, text);
        }
        folder
    }

    fn add(&self, name: &str, text: &str) {
        let (name, target) = name.split_once(" -> ").map_or((name, None), |it| (it.0, Some(it.1)));
        let place = self.0.path().join(name);
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        match target {
            Some(target) => std::os::unix::fs::symlink(target, place).unwrap(),
            None => fs::write(place, text).unwrap(),
        }
    }

    fn command(&self, from: &str, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path().join(from));
        command.env("HOME", self.0.path().join("home")).env_remove("VIRTUAL_ENV");
        command.env("FLUSHLINE_SITE", "https://example.org/").env("TOKEN", SECRET);
        command
    }

    fn prints(&self, from: &str, arguments: &str) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(from, arguments).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(matches!(status.code(), Some(0..=3)), "{arguments}: {stderr}");
        [stdout, stderr]
    }

    /// All that it prints, and all that its link holds.
    fn says(&self, from: &str, arguments: &str) -> String {
        let [stdout, stderr] = self.prints(from, arguments);
        let link = arguments.starts_with("share").then(|| Link::read(&stdout).ok()).flatten();
        format!("{stdout}{stderr}{}", link.map(|it| format!("{:?}", it.files)).unwrap_or_default())
    }

    fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.org"])
            .args(arguments.split(' '));
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(self.0.path().join("repo"));
        assert!(git.output().unwrap().status.success(), "git {arguments}");
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn play(body: &str) -> String {
    format!("-- repo/site.yml --\n- {{hosts: all, {body}}}\n")
}

/// The files of a repository, and what to run in it.
fn ways_out() -> Vec<(String, &'static str)> {
    let reading = |more: &str| play(&format!("{more} tasks: [{READER}]"));
    let looking = |call: &str| reading(&format!("vars: {{word: \"{{{{ lookup({call}) }}}}\"}},"));
    let settings = |line: &str| format!("-- repo/ansible.cfg --\n[defaults]\n{line}\n");
    let link = |from: &str, to: &str| format!("-- repo/{from} -> ROOT/outside/{to} --\n");
    let of_ansible = [
        reading("vars_files: [../outside/vars.yml],"),
        reading("vars_files: [ROOT/outside/vars.yml],"),
        reading("vars_files: [v.yml],") + &link("v.yml", "vars.yml"),
        reading("pre_tasks: [{include_vars: {dir: ../outside/group_vars}}],"),
        reading("") + &link("group_vars", "group_vars"),
        looking("'file', 'w'") + &link("files/w", "word.txt"),
        looking("'template', 'w/word.txt'") + &link("templates/w", ""),
        looking("'fileglob', 'w/*'") + &link("files/w", "group_vars/all"),
        looking("'file', '.git/word.txt'"),
        play("tasks: [{include_tasks: ../outside/tasks.yml}]"),
        play("tasks: [{import_tasks: t/tasks.yml}]") + &link("t", ""),
        "-- repo/site.yml --\n- import_playbook: ../outside/play.yml\n".into(),
        link("site.yml", "play.yml"),
        play("roles: [../outside/roles/r]"),
        play("roles: [r]") + &link("roles/r", "roles/r"),
        play("roles: [r]") + &settings("roles_path = ../outside/roles"),
        play("roles: [n.c.r]") + &settings("collections_path = ROOT/outside"),
        play("tasks: [{command: x}]") + &settings("inventory = ../outside/hosts"),
    ];
    let mut ways: Vec<_> = of_ansible.into_iter().map(|it| (it, "site.yml")).collect();
    ways.extend([
        (play("tasks: [{command: x}]") + &link("hosts", "hosts"), "site.yml -i hosts"),
        (reading("") + &link("v.yml", "vars.yml"), "site.yml -e @v.yml"),
        (format!("-- repo/a.sls --\ninclude: [b]\n{}", link("b.sls", "b.sls")), "a.sls"),
        (format!("-- repo/a.sls --\n{{% include 'd/b.sls' %}}\n{}", link("d", "")), "a.sls"),
    ]);
    ways
}

#[test]
fn no_output_carries_a_file_from_outside() {
    for (files, run) in ways_out() {
        let folder = Folder::with(&format!("{OUTSIDE}{files}"));
        let trusting =
            folder.says("repo", &format!("trace {run} --all --no-redact --trust .. --trust .git"));
        assert!(trusting.contains(SECRET), "this is no way out:\n{files}{trusting}");
        for command in [
            "trace --all --no-redact",
            "trace --format html --no-redact",
            "trace --format svg --no-redact",
            "check --format html --no-redact",
            "check --format sarif",
            "share --no-redact",
        ] {
            let said = folder.says("repo", &format!("{command} {run}"));
            assert!(!said.contains(SECRET), "{command}\n{files}{said}");
        }
        let said = folder.says("repo", &format!("trace {run}"));
        assert!(said.contains(REFUSAL) || files.contains("lookup"), "{files}{said}");
    }
}

#[test]
fn a_repository_gains_nothing_from_where_it_is_run() {
    let files = play(&format!("vars_files: [../outside/vars.yml], tasks: [{READER}]"));
    let folder = Folder::with(&format!("{OUTSIDE}{files}-- elsewhere/a --\n"));
    for (from, entry) in [("", "repo/site.yml"), ("elsewhere", "../repo/site.yml")] {
        let said = folder.says(from, &format!("trace --all {entry}"));
        assert!(said.contains(REFUSAL) && !said.contains(SECRET), "{said}");
    }
}

#[test]
fn a_home_in_git_is_not_the_project() {
    let folder = Folder::with(&format!(
        "-- home/.git/HEAD --\n-- home/v.yml --\nword: zebra\n\
         -- home/a/site.yml --\n- {{hosts: all, vars_files: [../v.yml], tasks: [{READER}]}}\n"
    ));
    assert!(folder.says("home/a", "trace --all site.yml").contains(REFUSAL));
}

#[test]
fn settings_logs_and_the_environment_stay_outside_too() {
    let folder = Folder::with(&format!(
        "{OUTSIDE}{}-- repo/flushline.yml -> ../outside/flushline.yml --\n\
         -- repo/log -> ../outside/word.txt --\n\
         -- repo/ansible.cfg --\n[defaults]\nroles_path = $TOKEN\n",
        play("roles: [r]")
    ));
    for arguments in ["check", "trace site.yml --from-log log"] {
        let said = folder.says("repo", arguments);
        assert!(said.contains(REFUSAL) && !said.contains(SECRET), "{said}");
    }
    assert!(!folder.says("repo", "trace site.yml --format json").contains(SECRET));
}

#[test]
fn a_revision_has_the_same_bounds() {
    let site = play("tasks: [{import_tasks: t.yml}], handlers: [{name: zebra, command: x}]");
    let folder =
        Folder::with(&format!("{OUTSIDE}{site}-- repo/t.yml -> ../outside/tasks.yml --\n"));
    ["init -q", "add .", "commit -qm a"].into_iter().for_each(|it| folder.git(it));
    folder.add("repo/site.yml", "- hosts: all\n");
    let diff = "diff site.yml --against HEAD";
    assert!(folder.says("repo", &format!("{diff} --trust ..")).contains(SECRET));
    let said = folder.says("repo", diff);
    assert!(said.contains(REFUSAL) && !said.contains(SECRET), "{said}");
}

#[test]
fn usual_layouts_are_read() {
    let role = "/r/tasks/main.yml --\n- {name: zebra, command: x}\n";
    let site =
        |role: &str| format!("-- repo/playbooks/site.yml --\n- {{hosts: all, roles: [{role}]}}\n");
    let beside = format!("{}-- repo/roles{role}", site("../roles/r"));
    let plain = play("tasks: [{name: '{{ word }}', command: x}]");
    for (files, from, run) in [
        (format!("{beside}-- repo/.git/HEAD --\n"), "repo/playbooks", "site.yml"),
        (beside.clone(), "repo/playbooks", "site.yml"),
        (beside.clone(), "repo", "playbooks/site.yml"),
        (format!("{beside}-- other/.git/HEAD --\n"), "other", "../repo/playbooks/site.yml"),
        (format!("{}-- repo/all{role}-- repo/roles -> all --\n", site("r")), "repo", "playbooks/site.yml"),
        (format!("{}-- home/.ansible/roles{role}", site("r")), "repo", "playbooks/site.yml"),
        (
            format!("{}-- src{role}-- home/.ansible/roles/r -> ROOT/src/r --\n", site("r")),
            "repo",
            "playbooks/site.yml",
        ),
        (format!("{OUTSIDE}{plain}"), "repo", "site.yml -e @../outside/vars.yml"),
        (format!("{OUTSIDE}{plain}-- outside/h --\nh\n"), "repo", "site.yml -i ../outside/h"),
        (
            "-- srv/top.sls --\n-- srv/b.sls --\nzebra: test.nop\n-- srv/a/x.sls --\ninclude: [b]\n".into(),
            "srv/a",
            "x.sls",
        ),
    ] {
        let said = Folder::with(&files).says(from, &format!("trace --all --no-redact {run}"));
        assert!(said.contains(SECRET) && !said.contains(REFUSAL), "{files}{said}");
    }
}

#[test]
fn nothing_outside_is_written() {
    const TASKS: &str = "- command:\n    cmd: x\n    notify: restart nginx\n";
    const INSTALLED: &str = "home/.ansible/roles/r/tasks/main.yml";
    let site = play("roles: [r], handlers: [{name: restart nginx, command: y}]");
    let folder = Folder::with(&format!(
        "{site}-- repo/.git/HEAD --\n-- {INSTALLED} --\n{TASKS}\
         -- repo/roles/r -> ROOT/home/.ansible/roles/r --\n-- repo/known.json -> ../known.json --\n"
    ));
    for arguments in ["check --fix", "check --fix site.yml roles/r", "check --fix --trust .."] {
        assert!(folder.says("repo", arguments).contains("lies outside"), "{arguments}");
        assert_eq!(folder.text(INSTALLED), TASKS);
    }
    assert!(folder.says("repo", "check --write-baseline known.json").contains("link out of"));
    assert!(!folder.0.path().join("known.json").exists());
}

/// As YAML spells it between double quotes.
const ORDERS: &str =
    r"a\e[2J\r\x9b\x7f\u202e\u200f\n::error::b\n  ::add-mask::c ##[error]d ##vso[e]";

fn assert_harmless(said: &str, arguments: &str) {
    let is_own = |line: &str| arguments.contains("github") && line.contains("title=flushline");
    for line in said.split('\n') {
        let is_order = line.trim_start().starts_with("::") && !is_own(line);
        let is_code = line.contains(|it| it != '\t' && steers_the_terminal(it));
        assert!(
            !is_order && !is_code && !line.contains("##[") && !line.contains("##vso["),
            "{arguments}: {line:?}"
        );
    }
}

#[test]
fn no_output_gives_orders() {
    let name = "::error::\x1b[2J\u{9b}\u{202e}\n::x::##[error]";
    let folder = Folder::with(&format!(
        r#"-- repo/site.yml --
- name: "{ORDERS}"
  hosts: all
  vars: {{v: "{ORDERS}"}}
  tasks:
    - {{name: "{ORDERS}", command: x, notify: ["{ORDERS}", "::h::"], when: "v and ansible_x"}}
    - {{include_tasks: "{ORDERS}", when: ansible_y}}
    - {{name: "::error::x", command: x, notify: "{ORDERS}x"}} # ::a::{}
  handlers: [{{name: "{ORDERS}", command: y, when: false}}, {{name: "::h::", command: y}}]
-- repo/hosts.yml --
all: {{hosts: {{"::error::\e\u202e": }}}}
-- repo/a.sls --
"{ORDERS}": {{service.running: [{{watch: [{{file: "{ORDERS}"}}]}}]}}
-- repo/bad.yml --
- {{hosts: all, "{ORDERS}": 1}}
-- repo/ci.yml --
"{ORDERS}": 1
-- repo/log --
PLAY [{name}] ***
TASK [::error::\x1b[2J] ***
changed: [::error::{}]
-- old/site.yml --
- hosts: all
"#,
        '\u{202e}', '\u{1b}'
    ));
    folder.add(&format!("repo/{name}.yml"), "- {hosts: all, tasks: [{command: x, notify: h}]}\n");
    let formats = |command: &str, formats: &str| {
        formats.split(' ').map(|it| format!("{command} --format {it}")).collect::<Vec<_>>()
    };
    let mut calls = [
        "trace bad.yml",
        "trace site.yml --from-log log",
        "trace site.yml --again",
        "check --config ci.yml",
        "check --show-fixes --level hint --all",
        "share site.yml",
        "share site.yml --bundle",
        "share site.yml --bundle --no-redact",
        "share site.yml --bundle --finding 1",
    ]
    .map(String::from)
    .to_vec();
    calls.extend([
        format!("trace '{name}'"),
        format!("check '--{name}'"),
        format!("explain '{name}'"),
    ]);
    calls.extend(formats("trace site.yml -i hosts.yml --all --no-redact", "text json svg html"));
    calls.extend(formats("trace a.sls --all --no-redact", "text json svg html"));
    calls.extend(formats("check --no-redact", "text json sarif github html"));
    calls.extend(formats("diff site.yml --against ../old", "text json"));
    for arguments in calls {
        assert_harmless(&folder.prints("repo", &arguments).concat(), &arguments);
    }
    let json = folder.says("repo", "trace site.yml --format json");
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(
        json.to_string().contains("\u{202e}\u{200f}\\n::error::b\\n  ::add-mask::c ##[error]d")
    );
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let folder = Folder::with(&play("tasks: [{command: x, notify: h}]"));
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for (arguments, status) in [
        ("trace site.yml", 0),
        ("trace site.yml --format json", 0),
        ("trace site.yml --format html", 0),
        ("check", 1),
        ("check --format sarif", 1),
        ("diff site.yml --against-version 2.14", 0),
        ("share site.yml", 0),
        ("explain", 0),
        ("completions bash", 0),
        ("--help", 0),
        ("trace missing.yml", 2),
        ("trace --no-such-flag", 2),
    ] {
        let mut command = folder.command("repo", arguments);
        let ended = command.stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments}");
    }
}
