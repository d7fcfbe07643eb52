//! `flushline share` on disk, and what `trace` and `check` make of its output.
#![cfg(test)]

use std::fs;
use std::process::{Command, Stdio};

use flushline::check::{RULES, Report};
use flushline::share::Link;
use flushline_source::bundle::Bundle;
use tempfile::TempDir;

const TWO_FINDINGS: &str = "\
-- project/site.yml --
- hosts: all
  roles: [app]
  tasks:
    - {name: Quiet, command: /bin/sync, changed_when: false, notify: restart app}
    - {name: Slip, copy: {content: swordfish, dest: /etc/a}, notify: restart ap}
-- project/roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
";

struct Project(TempDir);

struct Answer {
    status: i32,
    out: String,
    err: String,
}

impl Project {
    fn new(text: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        Bundle::parse(text)
            .unwrap()
            .files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        project
    }

    fn write(&self, path: &str, text: &str) {
        let file = self.0.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path().join("project"));
        command.env_remove("HOME").env_remove("FLUSHLINE_SITE").stdin(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> Answer {
        answer(&mut self.command(line))
    }

    fn piping(&self, text: &str, line: &str) -> Answer {
        self.write("input", text);
        answer(self.command(line).stdin(fs::File::open(self.0.path().join("input")).unwrap()))
    }
}

fn answer(command: &mut Command) -> Answer {
    let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    Answer {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn rules_in(answer: &Answer) -> Vec<String> {
    let report: Report = serde_json::from_str(&answer.out).expect(&answer.err);
    report.findings.into_iter().map(|it| it.rule).collect()
}

#[test]
fn findings_have_the_numbers_of_check_and_a_link_is_an_entry() {
    let project = Project::new(TWO_FINDINGS);
    let rules = rules_in(&project.run("check site.yml -i alpha7, --level hint --format json"));
    assert!(rules.len() >= 2);
    for (number, rule) in (1..).zip(&rules) {
        let Answer { status, out, err } =
            project.run(&format!("share site.yml -i alpha7, --finding {number}"));
        assert_eq!((status, out.lines().count()), (0, 1), "{err}");
        assert!(out.starts_with("#v1.") && err.contains("no site is set"), "{out}{err}");
        assert_eq!(&Link::read(&out).unwrap().selection.finding.unwrap().rule, rule);
        assert!(
            rules_in(&project.run(&format!("check '{}' --level hint --format json", out.trim())))
                .contains(rule)
        );
        let opened = project.piping(&out, "trace -");
        assert!(
            opened.status == 0 && opened.err.contains("cut down to one finding"),
            "{}",
            opened.err
        );
    }
    let Answer { status, out, err } = project.run("share site.yml --finding 9");
    assert_eq!((status, &*out), (2, ""));
    assert!(err.starts_with("error: there is no finding 9"), "{err}");
}

#[test]
fn what_stays_behind_is_told_on_standard_error() {
    let project = Project::new(TWO_FINDINGS);
    let Answer { out, err, .. } =
        project.run("share site.yml -i alpha7, --base-url https://a.example");
    assert_eq!(
        err,
        "shared: the run of site.yml, in 2 files\n\
         note: the names of tasks, handlers, roles, variables, groups, tags and YAML files go out; \
         --replace-names replaces them too\n\
         left behind: 2 words\n"
    );
    assert!(!format!("{:?}", Link::read(&out).unwrap()).contains("swordfish"));
    assert!(project.run("share site.yml --no-redact --bundle").out.contains("swordfish"));
    let cut = project.run(&format!("trace '{}'", &out[..out.len() / 2]));
    assert!(cut.status == 2 && cut.err.starts_with("error: the link is cut short"), "{}", cut.err);
}

#[test]
fn the_site_comes_from_the_flag_the_environment_or_the_settings() {
    let project = Project::new(TWO_FINDINGS);
    project.write("project/flushline.yml", "site: https://file.example\n");
    let with_variable =
        |line| answer(project.command(line).env("FLUSHLINE_SITE", "https://env.example"));
    assert!(project.run("share site.yml").out.starts_with("https://file.example/#v1."));
    assert!(with_variable("share site.yml").out.starts_with("https://env.example/#v1."));
    assert!(
        with_variable("share site.yml --base-url https://flag.example/a")
            .out
            .starts_with("https://flag.example/a/#v1.")
    );
    assert!(
        project
            .run("share site.yml --base-url nowhere")
            .err
            .starts_with("error: --base-url must be")
    );
}

#[test]
fn a_bundle_is_replayed_by_the_commands_in_it() {
    let project = Project::new(&RULES[0].failing.replace("\n-- ", "\n-- project/"));
    let bundle = project.run("share site.yml -i web1, --finding 1 --bundle").out;
    let mut lines = bundle.lines().filter_map(|it| it.strip_prefix("    flushline "));
    let [trace, check] = [lines.next().unwrap(), lines.next().unwrap()];
    let trace = project.piping(&bundle, &format!("{trace} --format json")).out;
    assert!(trace.contains(r#""fate":"skipped""#), "{trace}");
    assert_eq!(
        rules_in(&project.piping(&bundle, &format!("{check} --format json"))),
        [RULES[0].name]
    );
}

#[test]
fn a_long_link_has_a_warning() {
    for (tasks, limit) in
        [(150, "chats cut those over 2000"), (3_000, "few programs carry over 32000")]
    {
        let name = |it: u64| it.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3);
        let names: String = (1..=tasks).map(|it| format!("{} ", name(it))).collect();
        let project =
            Project::new(&format!("-- project/site.yml --\n- {{name: {names}, hosts: all}}\n"));
        let Answer { status, err, .. } = project.run("share site.yml --no-redact");
        assert!(status == 0 && err.contains(limit), "{err}");
    }
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_working_folder_goes_out_and_links_inside_it_are_copied() {
    let project = Project::new(
        "\
-- project/site.yml --
- hosts: all
  vars_files: [../above.yml, linked.yml]
  roles: [near, far]
-- project/vendor/near/tasks/main.yml --
- {name: Near, copy: {src: a, dest: /etc/a}, notify: nobody}
-- project/roles/README --
-- above.yml --
word: OUTSIDE
-- hosts --
OUTSIDE
-- far/tasks/main.yml --
- {name: OUTSIDE, ping: }
",
    );
    for (target, link) in [
        ("../above.yml", "linked.yml"),
        ("../../far", "roles/far"),
        ("../vendor/near", "roles/near"),
    ] {
        std::os::unix::fs::symlink(target, project.0.path().join("project").join(link)).unwrap();
    }
    for flags in ["", "--no-redact", "--finding 1", "--finding 1 --no-redact"] {
        let Answer { out, err, .. } = project.run(&format!("share site.yml --bundle {flags}"));
        assert!(out.contains("name: Near") && !out.contains("OUTSIDE"), "{flags}: {out}{err}");
        assert!(flags.contains("--finding") || err.contains("outside the working folder"), "{err}");
    }
    for line in ["share ../far", "share site.yml -i ../hosts", "share site.yml -e @linked.yml"] {
        let Answer { status, out, err } = project.run(line);
        assert!(
            status == 2 && out.is_empty() && err.contains("lies outside the working folder"),
            "{err}"
        );
    }
}
