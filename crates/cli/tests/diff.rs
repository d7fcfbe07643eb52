//! `flushline diff` on real folders and git repositories.
#![cfg(test)]

#[path = "support/sandbox.rs"]
mod sandbox;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use sandbox::Sandbox;

const PROJECT: &str = "\
-- site.yml --
- hosts: all
  roles: [app]
-- roles/app/tasks/main.yml --
- {name: Write config, command: write, notify: restart app}
-- roles/app/handlers/main.yml --
- {name: restart app, command: restart}
";
const EDIT: &str = "\
-- roles/app/handlers/main.yml --
- {name: restart app, command: restart, when: false}
";
const CHANGE: &str = "ran → skipped";

impl Sandbox {
    /// A repository in which the project in `folder` is committed, and then edited.
    fn edited_repository(folder: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write(folder, PROJECT).commit().write(folder, EDIT);
        sandbox
    }

    /// What is printed on success, or else the complaint about a wrong call.
    fn pipe(&self, folder: &str, arguments: &str, input: &str) -> Result<String, String> {
        let mut command = self.command(env!("CARGO_BIN_EXE_flushline"), folder, arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        process.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = process.wait_with_output().unwrap();
        match output.status.code() {
            Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
            Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
            _ => panic!("{output:?}"),
        }
    }

    fn diff(&self, folder: &str, arguments: &str) -> Result<String, String> {
        self.pipe(folder, &format!("diff {arguments}"), "")
    }

    fn path(&self, path: &str) -> String {
        fs::canonicalize(self.0.path()).unwrap().join(path).to_str().unwrap().to_owned()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "'{part}' is not in:\n{text}");
}

#[test]
fn a_revision_is_read_without_touching_the_work_tree() {
    let sandbox = Sandbox::edited_repository("");
    let status = sandbox.git("status --porcelain");
    let text = sandbox.diff("", "site.yml --against HEAD --ansible-version 2.19").unwrap();
    let id = sandbox.git("rev-parse HEAD");
    insta::assert_snapshot!(text.replace(&id[..9], "ID"), @r"
    before  site.yml in revision HEAD (ID), on ansible-core 2.19, as asked
    after   site.yml in the working folder, on ansible-core 2.19, as asked
    no inventory, so one host stands in for all

    restart app  roles/app/handlers/main.yml:1
      ran → skipped
        play    all  site.yml:1
        after   `when: false` is false.  roles/app/handlers/main.yml:1

    1 of 1 notified handler changed.
    The files differ, and diff takes every task to change. To see what this edit restarts or leaves stale, run `flushline plan`.
    ");
    assert_eq!(sandbox.git("status --porcelain"), status);
}

#[test]
fn json_is_one_document() {
    let text = Sandbox::edited_repository("").diff("", "site.yml --against HEAD --format json");
    let json: serde_json::Value = serde_json::from_str(&text.unwrap()).unwrap();
    assert_eq!(json["format"], 1);
    assert_eq!(json["handlers"][0]["changes"][0]["after"]["fate"], "skipped");
}

#[test]
fn paths_are_taken_from_the_working_folder() {
    let sandbox = Sandbox::edited_repository("ops/déploy it");
    sandbox.write("ops/other", "-- notes --\n");
    let absolute = format!("'{}'", sandbox.path("ops/déploy it/site.yml"));
    for (folder, entry) in [
        ("ops/déploy it", "site.yml"),
        ("ops/déploy it", "roles/app"),
        ("ops/déploy it", &absolute),
        ("ops/other", "'../déploy it/site.yml'"),
    ] {
        assert_has(&sandbox.diff(folder, &format!("{entry} --against HEAD")).unwrap(), CHANGE);
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_inside_the_revision() {
    let sandbox = Sandbox::new();
    sandbox.write("shared", PROJECT).write("live", "-- site.yml --\n- {hosts: all, roles: [app]}");
    let link = |target: &str, at| std::os::unix::fs::symlink(target, sandbox.path(at)).unwrap();
    link(&sandbox.path("shared"), "current");
    link("../current/roles", "live/roles");
    link("loop.yml", "live/loop.yml");
    sandbox.commit().write("shared", EDIT);
    assert_has(&sandbox.diff("live", "site.yml --against HEAD").unwrap(), CHANGE);

    fs::remove_file(sandbox.path("live/loop.yml")).unwrap();
    sandbox.write("live", "-- loop.yml --\n- hosts: all");
    assert_has(&sandbox.diff("live", "loop.yml --against HEAD").unwrap_err(), "loop.yml → loop");
}

#[test]
fn roles_outside_the_repository_come_from_disk() {
    let (outside, sandbox) = (Sandbox::new(), Sandbox::new());
    let roles = outside.write("", PROJECT).path("roles");
    let config = format!("-- ansible.cfg --\n[defaults]\nroles_path = {roles}");
    sandbox.write("", &config).write("", "-- site.yml --\n- {hosts: all, roles: [app]}").commit();
    let text = sandbox.diff("", &format!("site.yml --against HEAD --trust {roles}")).unwrap();
    assert!(text.ends_with("\nNo change in the fate or order of 1 notified handler.\n"), "{text}");
}

#[test]
fn an_untracked_inventory_serves_both_sides() {
    let sandbox = Sandbox::edited_repository("");
    sandbox.write("private", "-- hosts --\nweb[1:2]\n");
    let text = sandbox.diff("", "site.yml -i private/hosts --against HEAD").unwrap();
    assert_has(&text, "ran → skipped on both hosts");
    assert_has(&text, "private is not in revision HEAD");
}

#[test]
fn a_folder_wins_over_a_revision() {
    let sandbox = Sandbox::edited_repository("");
    sandbox.git("tag old");
    sandbox.write("old", PROJECT).write("old", EDIT);
    assert_has(&sandbox.diff("", "site.yml --against old").unwrap(), "No change");
    assert_has(&sandbox.diff("", "site.yml --against tags/old").unwrap(), CHANGE);
}

#[test]
fn a_folder_needs_no_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("old", PROJECT).write("new", PROJECT).write("new", EDIT);
    for entry in ["site.yml", &sandbox.path("new/site.yml")] {
        assert_has(&sandbox.diff("new", &format!("'{entry}' --against ../old")).unwrap(), CHANGE);
    }
}

#[test]
fn a_bundle_is_read_from_each_side() {
    let sandbox = Sandbox::new();
    let bundle = sandbox.path("case.txt");
    fs::write(&bundle, PROJECT).unwrap();
    sandbox.commit();
    fs::write(&bundle, PROJECT.replace("restart}", "restart, when: false}")).unwrap();
    assert_has(&sandbox.diff("", "case.txt --against HEAD").unwrap(), CHANGE);
}

#[test]
fn standard_input_serves_both_sides() {
    let sandbox = Sandbox::edited_repository("");
    let text = sandbox.pipe("", "diff - --against HEAD", "- {hosts: all, roles: [app]}");
    assert_has(&text.unwrap(), CHANGE);
    assert_has(&sandbox.pipe("", "diff - --against HEAD", PROJECT).unwrap_err(), "piped bundle");
    let text = sandbox.pipe("", "diff - --against-version 2.14 --ansible-version 2.19", PROJECT);
    insta::assert_snapshot!(text.unwrap(), @r"
    before  site.yml in the working folder, on ansible-core 2.14, as asked
    after   site.yml in the working folder, on ansible-core 2.19, as asked
    no inventory, so one host stands in for all

    No change in the fate or order of 1 notified handler.
    ");
}

#[test]
fn wrong_calls_are_explained() {
    let sandbox = Sandbox::edited_repository("");
    sandbox.write("", "-- new.yml --\n- hosts: all");
    for (arguments, complaint) in [
        ("site.yml", "--against <REV|DIR>"),
        ("site.yml --against HEAD --against-version 2.14", "cannot be used with"),
        ("site.yml --against ''", "a value is required"),
        ("site.yml --against v9", "'v9' is not a folder, and this repository has no such revision"),
        ("site.yml --against HEAD..HEAD", "no such revision"),
        ("site.yml --against ^HEAD", "no such revision"),
        ("site.yml --against=--all", "a revision cannot start with '-'"),
        ("site.yml --against-version 1.9", "ansible-core 1.9 is not supported"),
        ("new.yml --against HEAD", "in revision HEAD"),
        ("none.yml --against HEAD", "in the working folder: 'none.yml' does not exist"),
    ] {
        assert_has(&sandbox.diff("", arguments).unwrap_err(), complaint);
    }
    let complaint = Sandbox::new().write("", PROJECT).diff("", "site.yml --against HEAD");
    assert_has(&complaint.unwrap_err(), "not a git repository");
}

#[test]
fn an_edit_that_changes_no_fate_points_to_plan() {
    let sandbox = Sandbox::new();
    sandbox.write("", PROJECT).commit();
    assert!(!sandbox.diff("", "site.yml --against HEAD").unwrap().contains("flushline plan"));
    sandbox.write("", "-- roles/app/defaults/main.yml --\nport: 81\n");
    assert_has(&sandbox.diff("", "site.yml --against HEAD").unwrap(), "run `flushline plan`");
}
