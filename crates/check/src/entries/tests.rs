use flushline_rules::Sources as _;
use flushline_source::MemoryFiles;

use super::*;

const PLAY: &str = "- hosts: all\n  tasks: []\n";
const TASKS: &str = "- debug: {msg: hello}\n";

fn project(files: &[(&str, &str)]) -> MemoryFiles {
    files.iter().copied().collect()
}

fn discover_in(files: &MemoryFiles, paths: &[&str]) -> Result<Discovery, Error> {
    let paths: Vec<String> = paths.iter().map(ToString::to_string).collect();
    discover(files, &paths, &Config::load(files, &paths, None)?)
}

/// The entries and the roles, separated by `|`.
fn runs(files: &MemoryFiles, paths: &[&str]) -> String {
    let found = discover_in(files, paths).unwrap();
    format!("{} | {}", found.entries.join(" "), found.roles.join(" ")).trim().to_owned()
}

fn importing(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("- import_playbook: {name}\n")).collect()
}

#[test]
fn playbooks_are_told_by_what_they_hold() {
    let files = project(&[
        ("bare", "#!/usr/bin/env ansible-playbook\n- hosts: all\n"),
        ("broken.yml", "- name: a\n  hosts: all\n tasks: [\n"),
        ("conflict.yml", "<<<<<<< HEAD\n- hosts: all\n=======\n"),
        ("values.yml", "tls:\n- hosts: [example.org]\n"),
        ("flow.play", "--- [{hosts: all, roles: []}]"),
        ("indented.yaml", "\u{feff}%YAML 1.1\r\n---\r\n  - name: a\r\n    hosts: all\r\n"),
        ("json.json", "[\n {\"hosts\": \"all\", \"tasks\": []}\n]"),
        ("site.yml.sample", PLAY),
        ("site.yml.j2", PLAY),
        ("site.yml~", PLAY),
        ("README.md", PLAY),
        ("NOTES", "- add hosts: later: maybe\n"),
        ("ingress.yml", "- hosts: [example.org]\n  secretName: tls\n"),
        ("inventory.yml", "all:\n  hosts:\n    - a\n"),
        (".github/ci.yml", PLAY),
        ("env/pyvenv.cfg", ""),
        ("env/share/a.yml", PLAY),
    ]);
    assert_eq!(
        runs(&files, &[]),
        "site.yml.sample bare broken.yml conflict.yml flow.play indented.yaml json.json |"
    );
}

#[test]
fn tests_come_last_and_roles_may_nest() {
    let files = project(&[
        ("tests/a.yml", PLAY),
        ("tests/only-repeats.yml", &importing(["../site.yml"])),
        ("tests/roles/probe/tasks/main.yml", TASKS),
        ("ops/deep/b.yml", PLAY),
        ("site.yml", PLAY),
        ("roles/net/tasks/main.yml", TASKS),
        ("roles/net/files/shipped.yml", PLAY),
        ("roles/net/calico/tasks/main.yml", TASKS),
        ("roles/net/molecule/default/converge.yml", PLAY),
        ("roles/files/handlers/main.yml", TASKS),
    ]);
    assert_eq!(
        runs(&files, &[]),
        "site.yml ops/deep/b.yml tests/a.yml roles/net/molecule/default/converge.yml \
         | roles/files roles/net roles/net/calico tests/roles/probe"
    );
    assert_eq!(
        runs(&files, &["./roles/net/"]),
        "roles/net roles/net/molecule/default/converge.yml | roles/net/calico"
    );
}

#[test]
fn a_part_of_a_role_stands_for_the_role_unless_it_can_run() {
    let files = project(&[
        ("tasks/main.yml", TASKS),
        ("tasks/more.yml", TASKS),
        ("handlers/main.yml", TASKS),
        ("defaults/main.yml", "a: 1"),
    ]);
    assert_eq!(runs(&files, &[]), "| .");
    assert_eq!(runs(&files, &["handlers/main.yml", "defaults/main.yml", "tasks"]), ". |");
    assert_eq!(runs(&files, &["/project/tasks/more.yml"]), "tasks/more.yml |");
}

#[test]
fn loose_tasks_run_only_where_nothing_else_does() {
    let loose = [("bits/a.yml", TASKS), ("bits/handlers.yml", TASKS)];
    assert_eq!(runs(&project(&loose), &[]), "bits/a.yml |");
    let files = project(&[loose[0], loose[1], ("site.yml", PLAY)]);
    assert_eq!(runs(&files, &[]), "site.yml |");
    assert_eq!(runs(&files, &["bits"]), "bits/a.yml |");
}

#[test]
fn an_imported_playbook_runs_on_its_own_only_for_a_reason() {
    let files = project(&[
        ("site.yml", &importing(["plays/a.yml", "my.own.c"])),
        ("galaxy.yml", "{namespace: my, name: own}"),
        ("playbooks/c.yml", PLAY),
        ("plays/a.yml", PLAY),
        ("plays/b.yml", PLAY),
        ("migrate.yml", "- import_playbook: site.yml\n  vars: {action: migrate}"),
        ("refused.yml", &importing(["plays/b.yml", "gone.yml"])),
        ("x.yml", &importing(["y.yml"])),
        ("y.yml", &importing(["x.yml"])),
    ]);
    assert_eq!(runs(&files, &[]), "site.yml migrate.yml refused.yml x.yml plays/b.yml |");
    assert_eq!(runs(&files, &["site.yml", "plays/a.yml"]), "site.yml plays/a.yml |");
}

#[test]
fn a_long_list_of_imports_is_run_piece_by_piece() {
    let services = |numbers: std::ops::Range<u32>| numbers.map(|it| format!("s{it}.yml"));
    let mut files: MemoryFiles = services(0..24).map(|name| (name, PLAY)).collect();
    files.insert("few.yml", importing(services(0..3)));
    files.insert("many.yml", importing(services(2..24)));
    files.insert("site.yml", importing(["few.yml", "many.yml"]));
    let rest = services(3..24).collect::<Vec<_>>().join(" ");
    assert_eq!(runs(&files, &[]), format!("few.yml {rest} |"));
    files.insert("site.yml", importing(["few.yml", "many.yml"]) + "  when: wanted\n");
    assert_eq!(runs(&files, &[]), "site.yml |");
}

#[test]
fn ignored_and_excluded_files_are_left_out() {
    let files = project(&[
        (".gitignore", "local*\nroles/*\n!roles/own\n"),
        ("flushline.yml", "exclude: [./old, '*.draft.yml']"),
        ("local.yml", PLAY),
        ("a.draft.yml", PLAY),
        ("old/site.yml", PLAY),
        ("ops/.gitignore", "!local-kept.yml\n/b.yml"),
        ("ops/b.yml", PLAY),
        ("ops/local.yml", PLAY),
        ("ops/local-kept.yml", PLAY),
        ("roles/own/tasks/main.yml", TASKS),
        ("roles/own/handler/main.yml", TASKS),
        ("roles/own/defaults/main.yml", "a: 1"),
        ("roles/theirs/tasks/main.yml", TASKS),
    ]);
    assert_eq!(runs(&files, &[]), "ops/local-kept.yml | roles/own");
    assert_eq!(runs(&files, &["ops"]), "ops/local-kept.yml |");
    assert_eq!(runs(&files, &["local.yml", "roles/theirs", "old"]), "local.yml | roles/theirs");
    assert_eq!(
        discover_in(&files, &["ops"]).unwrap().sources.list(&files),
        ["ops/local-kept.yml", "roles/own/handler/main.yml", "roles/own/tasks/main.yml"]
    );
    let error = discover_in(&files, &["old"]).err().unwrap();
    assert_eq!(error.text, "the settings exclude every playbook and role in 'old'");
}

/// A project in which `latin.yml` is not UTF-8.
struct WithLatin(MemoryFiles);

impl Files for WithLatin {
    fn read(&self, file: &str) -> Result<std::sync::Arc<str>, ReadError> {
        if file == "latin.yml" {
            flushline_source::decode(b"\xE9").map(Into::into)
        } else {
            self.0.read(file)
        }
    }

    fn kind(&self, place: &str) -> Option<FileKind> {
        self.0.kind(place)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.0.list(folder)
    }
}

#[test]
fn a_file_that_gives_no_text_is_not_passed_over_in_silence() {
    let find = |files| discover(&WithLatin(project(files)), &[], &Config::default());
    let gaps = find(&[("latin.yml", ""), ("site.yml", PLAY)]).unwrap().gaps;
    assert_eq!(gaps.iter().map(|gap| &*gap.at.file).collect::<Vec<_>>(), ["latin.yml"]);
    assert!(find(&[("latin.yml", "")]).err().unwrap().text.contains("not UTF-8"));
}
