//! What `flushline plan` prints where real Ansible cannot be the judge, and how it finds the old
//! revision in git.
#![cfg(test)]

#[path = "support/revisions.rs"]
mod revisions;
#[path = "support/sandbox.rs"]
mod sandbox;
mod support;

use std::fs;

use sandbox::Sandbox;
use serde_json::Value;
use support::Case;

#[test]
fn output_is_as_in_the_snapshots() {
    for case in Case::all("tests/plan") {
        revisions::unpack(&case);
        let mut transcript = case.bundle().preamble.to_owned();
        for arguments in case.argument_lines() {
            let mut command = case.command(&format!("plan --against ../old {arguments}"));
            let output = command.current_dir(case.folder.join("new")).output().unwrap();
            let printed = match serde_json::from_slice::<Value>(&output.stdout) {
                Ok(json) => format!("{:#}\n", without_the_run(json)),
                Err(_) => String::from_utf8(output.stdout).unwrap(),
            };
            let (errors, status) =
                (String::from_utf8(output.stderr).unwrap(), output.status.code().unwrap());
            transcript +=
                &format!("\n$ flushline plan {arguments}\n{printed}{errors}[status {status}]\n");
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(format!("plan-{}", case.name), transcript);
        });
    }
}

/// The recorded cases check the events.
fn without_the_run(mut json: Value) -> Value {
    let fields = json.as_object_mut().unwrap();
    fields.retain(|name, _| !["events", "handlers", "origins", "runs"].contains(&name.as_str()));
    json
}

const PROJECT: &str = "\
-- .gitignore --
/roles/galaxy/
-- site.yml --
- hosts: all
  roles: [galaxy]
  tasks:
    - {name: Install, copy: {src: app.bin, dest: /usr/local/bin/app}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
-- roles/galaxy/tasks/main.yml --
- {name: Write, copy: {content: installed, dest: /etc/galaxy}}
";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.0.path().join("app.bin"), b"\0\0\0\0\xff one").unwrap();
    sandbox.write("", PROJECT).commit();
    sandbox
}

/// The exit status, and all that is printed.
fn plan(sandbox: &Sandbox, arguments: &str) -> (i32, String) {
    let mut command =
        sandbox.command(env!("CARGO_BIN_EXE_flushline"), "", &format!("plan {arguments}"));
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn a_role_that_git_ignores_is_the_same_in_both_revisions() {
    let (status, text) = plan(&repository(), "site.yml");
    assert_eq!(
        (status, text.lines().last().unwrap()),
        (0, "✓  The edit changes nothing."),
        "{text}"
    );
}

#[test]
fn a_binary_is_compared_by_its_bytes() {
    let sandbox = repository();
    fs::write(sandbox.0.path().join("app.bin"), b"\0\0\0\0\xff two").unwrap();
    let (status, text) = plan(&sandbox, "");
    assert_eq!(
        (status, text.lines().last().unwrap()),
        (0, "✓  app restarts. 1 file changes."),
        "{text}"
    );
}

#[test]
fn a_missing_revision_is_an_error() {
    let (status, text) = plan(&repository(), "site.yml --against v9");
    assert_eq!(
        (status, &*text),
        (2, "error: 'v9' is not a folder, and this repository has no such revision\n")
    );
}

#[test]
fn line_endings_that_git_converts_are_no_edit() {
    let sandbox = Sandbox::new();
    sandbox.write("", "-- .gitattributes --\n*.bin text eol=crlf\n").write("", PROJECT);
    fs::write(sandbox.0.path().join("app.bin"), "one\r\n").unwrap();
    let (status, text) = plan(sandbox.commit(), "site.yml");
    assert_eq!(
        (status, text.lines().last().unwrap()),
        (0, "✓  The edit changes nothing."),
        "{text}"
    );
}

#[test]
fn a_playbook_above_the_working_folder_finds_its_files() {
    let sandbox = repository();
    sandbox.write("", "-- app.bin --\ntwo\n-- below/README --\n");
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_flushline"), "below", "plan ../site.yml");
    let text = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert_eq!(text.lines().last(), Some("✓  app restarts. 1 file changes."), "{text}");
}

#[test]
fn another_version_of_an_installed_role_is_a_gap() {
    let sandbox = Sandbox::new();
    sandbox.write("", "-- app.bin --\n-- requirements.yml --\n- {src: galaxy, version: 1}\n");
    sandbox
        .write("", PROJECT)
        .commit()
        .write("", "-- requirements.yml --\n- {src: galaxy, version: 2}\n");
    let (status, text) = plan(&sandbox, "");
    assert!(status == 3 && text.contains("these requirements are edited"), "{text}");
}
