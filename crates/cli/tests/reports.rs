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
fn a_finding_that_no_redacted_run_shows_keeps_only_its_place() {
    let project = Project::new("");
    let contracts = "contracts:
- {why: It is unmatched., step: {name: Absent}, then: {name: Configure}}
- {why: It is broken., step: {name: Configure}, then: {name: restart app}}";
    fs::write(project.0.path().join("ci.yml"), contracts).unwrap();
    let Printed { output, errors, .. } = project.run("check --config ci.yml --format html", "");
    assert!(output.contains("The details are withheld") && !output.contains("Absent"), "{errors}");
    assert!(errors.contains("ci.yml:2: broken-contract has no redacted run"), "{errors}");
    assert_eq!(errors.matches("has no redacted run").count(), 1, "{errors}");
    let whole = project.run("check --config ci.yml --format html --no-redact", "");
    assert!(whole.output.contains("Absent") && whole.errors.is_empty());
}

#[test]
fn what_cannot_be_read_is_named_and_its_reason_stays_behind() {
    let project = Project::new("");
    fs::write(project.0.path().join("site.yml"), "- hosts: all\n  tasks: a: b").unwrap();
    let Printed { status, output, errors } = project.run("check site.yml --format html", "");
    assert_eq!(status, 2);
    assert!(output.contains("site.yml:2") && !output.contains("invalid YAML"));
    assert!(errors.starts_with("warning: site.yml:2: ") && errors.contains("YAML"), "{errors}");
    let whole = project.run("check site.yml --format html --no-redact", "");
    assert!(whole.output.contains("invalid YAML"));
}

#[test]
fn hosts_and_comments_stay_behind_unless_redaction_is_off() {
    let project = Project::new("");
    for call in REPORTS {
        let Printed { output, errors, .. } = project.run(call, SITE);
        assert_eq!(errors, "", "{call}");
        let sent = format!("{output}{:?}", playground_link(&output));
        assert!(output.contains("restart app"), "{call}");
        assert!(!sent.contains("db7") && !sent.contains("ask Kim"), "{call}");

        let output = project.run(&format!("{call} --no-redact"), SITE).output;
        assert!(output.contains("db7.corp.test"), "{call}");
        assert!(format!("{:?}", playground_link(&output)).contains("ask Kim"), "{call}");
    }
}

#[test]
fn what_cannot_stay_behind_gets_one_warning() {
    let project = Project::new("");
    let playbook =
        PLAYBOOK.replace("end_play", "end_play\n      when: inventory_hostname[2] == '7'");
    fs::write(project.0.path().join("site.yml"), playbook).unwrap();
    for call in REPORTS {
        let Printed { output, errors, .. } = project.run(call, "");
        assert!(output.contains("db7"), "{call}");
        assert!(errors.starts_with("warning: "), "{call}: {errors}");
        assert_eq!(errors.matches("a host's name or address goes out").count(), 1, "{errors}");
    }
}

#[test]
fn many_warnings_of_one_kind_are_counted() {
    let project = Project::new("");
    let task = "    - {command: x, when: inventory_hostname == 'db7.corp.test'}\n";
    let end = format!(
        "{}    - {{meta: end_play, when: \"inventory_hostname[2] == '7'\"}}",
        task.repeat(15)
    );
    let playbook = PLAYBOOK.replace("    - meta: end_play", &end);
    fs::write(project.0.path().join("site.yml"), playbook).unwrap();
    let all = project.run(&format!("{} --all", REPORTS[0]), "").errors;
    let errors = project.run(REPORTS[0], "").errors;
    assert_eq!([&all, &errors].map(|it| it.matches("site.yml:").count()), [15, 10], "{errors}");
    assert!(errors.contains("and at 5 more, which --all lists"), "{errors}");
}
