//! `--format svg` and `--format html`, and the links that a site address adds.
#![cfg(test)]

use std::fs;
use std::process::Command;

use flushline::share::Link;
use tempfile::TempDir;

const SITE: &str = "https://docs.example/flushline";
const RULE_PAGE: &str = "https://docs.example/flushline/rules/lost-notification/";
const REPORTS: [&str; 3] = [
    "trace site.yml -i db7.corp.test, --format svg",
    "trace site.yml -i db7.corp.test, --format html",
    "check site.yml -i db7.corp.test, --format html",
];
const PLAYBOOK: &str = "
- hosts: all
  tasks:
    - name: Configure  # ask Kim before you touch this
      command: configure
      notify: restart app
    - meta: end_play
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
";

struct Project(TempDir);

struct Printed {
    status: i32,
    output: String,
    errors: String,
}

impl Project {
    fn new(settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("site.yml"), PLAYBOOK).unwrap();
        fs::write(folder.path().join("flushline.yml"), settings).unwrap();
        Self(folder)
    }

    fn run(&self, call: &str, site: &str) -> Printed {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(call.split(' ')).current_dir(&self.0).env("FLUSHLINE_SITE", site);
        let ended = command.env_remove("HOME").output().unwrap();
        let [output, errors] =
            [ended.stdout, ended.stderr].map(|it| String::from_utf8(it).unwrap());
        Printed { status: ended.status.code().unwrap(), output, errors }
    }
}

fn playground_link(report: &str) -> Link {
    let address = &report[report.find(&format!("{SITE}/#")).expect("a link")..];
    Link::read(&address[..address.find('"').unwrap()].replace("&amp;", "&")).unwrap()
}

#[test]
fn a_report_has_the_status_of_its_command_and_no_address_unless_one_is_set() {
    let project = Project::new("");
    for call in REPORTS {
        let Printed { status, output, .. } = project.run(call, "");
        assert_eq!(status, i32::from(call.starts_with("check")), "{call}");
        assert!(output.starts_with(if call.ends_with("svg") { "<svg" } else { "<!doctype html>" }));
        assert!(output.contains("meta: end_play") && !output.contains("href=\"http"), "{call}");
    }
}

#[test]
fn a_report_links_to_the_playground_with_its_finding() {
    let project = Project::new("");
    for call in REPORTS {
        let output = project.run(call, SITE).output;
        let link = playground_link(&output);
        assert!(link.files.get("site.yml").unwrap().contains("end_play"));
        let rule = link.selection.finding.map(|it| it.rule);
        assert_eq!(rule.as_deref(), call.starts_with("check").then_some("lost-notification"));
        assert_eq!(output.contains(RULE_PAGE), rule.is_some());
    }
}

#[test]
fn findings_and_explanations_link_to_the_page_of_the_rule() {
    for call in ["check", "explain lost-notification"] {
        let set = Project::new(&format!("site: {SITE}"));
        assert!(set.run(call, "").output.contains(RULE_PAGE), "{call}");
        assert!(
            set.run(call, "http://other.test").output.contains("http://other.test/rules/lost-")
        );
        assert!(!Project::new("").run(call, "").output.contains("://"), "{call}");
        let Printed { status, errors, .. } = set.run(call, "docs.example");
        assert_eq!(status, 2);
        assert!(errors.starts_with("error: FLUSHLINE_SITE must be an address"), "{errors}");
    }
}

#[test]
fn a_mistake_in_the_settings_does_not_hide_the_list_of_rules() {
    let project = Project::new("rules: {lost: off}");
    assert_eq!(project.run("check", "").status, 2);
    assert!(project.run("explain", "").output.contains("lost-notification"));
}

#[test]
fn a_finding_of_other_settings_is_shown_and_masked() {
    let project = Project::new("");
    let contracts = "contracts:
- {why: It is for Contoso., step: {name: Absent}, then: {name: Configure}}
- {why: It is broken., step: {name: Configure}, then: {name: restart app}}";
    fs::write(project.0.path().join("ci.yml"), contracts).unwrap();
    let Printed { output, errors, .. } = project.run("check --config ci.yml --format html", "");
    assert!(output.contains("ci.yml:2") && output.contains("It is broken"), "{errors}");
    assert!(!output.contains("Contoso"));
    assert!(
        project
            .run("check --config ci.yml --format html --no-redact", "")
            .output
            .contains("Contoso")
    );
}

#[test]
fn what_cannot_be_read_is_named_with_its_reason() {
    let project = Project::new("");
    fs::write(project.0.path().join("site.yml"), "- hosts: all\n  tasks: swordfish: b").unwrap();
    let output = project.run("check site.yml --format html", "").output;
    assert!(output.contains("site.yml:2") && output.contains("invalid YAML"));
    assert!(!output.contains("swordfish"));
}

#[test]
fn hosts_and_comments_stay_behind_unless_redaction_is_off() {
    let project = Project::new("");
    for call in REPORTS {
        let Printed { output, errors, .. } = project.run(call, SITE);
        assert!(
            errors.starts_with("note: the names of tasks") && errors.lines().count() == 1,
            "{errors}"
        );
        let sent = format!("{output}{:?}", playground_link(&output));
        assert!(output.contains("restart app") && output.contains("Configure"), "{call}");
        assert!(!sent.contains("db7") && !sent.contains("ask Kim"), "{call}");

        let output = project.run(&format!("{call} --no-redact"), SITE).output;
        assert!(output.contains("db7.corp.test"), "{call}");
        assert!(format!("{:?}", playground_link(&output)).contains("ask Kim"), "{call}");
    }
}

/// No copy can keep the run, because a stand-in names no file.
#[test]
fn a_report_has_the_real_run_even_if_no_link_can() {
    let project = Project::new("");
    let step = "- include_tasks: \"{{ inventory_hostname[:2] }}.yml\"";
    let playbook = "\n".repeat(120) + &PLAYBOOK.replace("- meta: end_play", step);
    fs::write(project.0.path().join("site.yml"), playbook).unwrap();
    fs::write(project.0.path().join("db.yml"), "- meta: end_play").unwrap();
    for call in REPORTS {
        let Printed { output, errors, .. } = project.run(call, SITE);
        assert!(output.contains("site.yml:124") && output.contains("meta: end_play"), "{call}");
        assert!(!output.contains("db7") && !output.contains(&format!("{SITE}/#")), "{call}");
        assert!(
            errors.contains("has no link") && errors.contains("depends on the exact text"),
            "{errors}"
        );
    }
}

#[test]
fn a_second_run_keeps_its_verdict_in_a_report_and_in_its_link() {
    let project = Project::new("");
    let call = "trace site.yml -i db7, --again";
    let json: serde_json::Value =
        serde_json::from_str(&project.run(&format!("{call} --format json"), "").output).unwrap();
    let verdict = json["again"]["verdict"].as_str().unwrap().trim_end_matches('.');
    let report = project.run(&format!("{call} --format html"), SITE).output;
    assert!(
        report.contains(&format!("<h2>{verdict}</h2>")) && report.contains("--again"),
        "{verdict}"
    );
    let link = playground_link(&report).fragment().unwrap();
    assert!(project.run(&format!("trace #{link} --format json"), "").output.contains(verdict));
}
