//! A plan in a report and in a link: `plan --format svg|html`, `share --against` and `plan LINK`.
#![cfg(test)]

use std::fs;
use std::process::Command;

use flushline::share::Link;
use tempfile::TempDir;

const SITE: &str = "https://docs.example/flushline";
const PLAYBOOK: &str = "
- hosts: all
  vars: {client: CLIENT, restarts: true}
  tasks:
    - name: Configure ledger
      copy: {content: 'client = {{ client }}', dest: /etc/nginx/nginx.conf}
      notify: restart nginx
    - {name: Place the logo, copy: {src: logo.png, dest: /srv/logo.png}}
  handlers:
    - {name: restart nginx, service: {name: nginx, state: restarted}, when: restarts | bool}
";

/// The folders `old` and `new`. Commands run in `new`.
struct Revisions(TempDir);

impl Revisions {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        for (side, client) in [("old", "Contoso"), ("new", "Fabrikam")] {
            let side = folder.path().join(side);
            fs::create_dir(&side).unwrap();
            fs::write(side.join("site.yml"), PLAYBOOK.replace("CLIENT", client)).unwrap();
            fs::write(side.join("logo.png"), [0x89, 0xFF, 0, 1]).unwrap();
        }
        Self(folder)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(path), content).unwrap();
    }

    /// The exit status, the output and the errors.
    fn run(&self, call: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(call.split(' ')).current_dir(self.0.path().join("new"));
        let ended = command.env("FLUSHLINE_SITE", SITE).env_remove("HOME").output().unwrap();
        let [output, errors] =
            [ended.stdout, ended.stderr].map(|it| String::from_utf8(it).unwrap());
        (ended.status.code().unwrap(), output, errors)
    }
}

#[test]
fn a_report_has_the_status_of_the_text_and_is_redacted() {
    let revisions = Revisions::new();
    for (flags, status) in [("", 0), (" -e restarts=false", 1)] {
        let call = format!("plan site.yml -i db7.corp.test, --against ../old{flags}");
        assert_eq!(revisions.run(&call).0, status);
        for format in ["svg", "html"] {
            let run = |more| revisions.run(&format!("{call} --format {format}{more}"));
            let (code, report, errors) = run("");
            assert_eq!(code, status, "{errors}");
            assert!(report.contains("Configure ledger") && report.contains("client = Word"));
            assert!(["Contoso", "Fabrikam", "db7", "../old"].iter().all(|it| !report.contains(it)));
            let address = report.split('"').find(|it| it.starts_with(SITE)).expect("a link");
            assert!(Link::read(address).unwrap().deployed.is_some());
            assert!(!run(" --replace-names").1.contains("ledger"));
            assert!(run(" --no-redact").1.contains("client = Contoso"));
        }
    }
}

#[test]
fn a_report_of_several_entries_shows_the_worst_and_says_so() {
    let revisions = Revisions::new();
    let stale = PLAYBOOK.replace("restarts: true", "restarts: false");
    revisions.write("old/worse.yml", stale.replace("CLIENT", "Contoso"));
    revisions.write("new/worse.yml", stale.replace("CLIENT", "Fabrikam"));
    let (status, report, errors) = revisions.run("plan --against ../old --format svg");
    assert!(status == 1 && report.contains("is left stale"), "{errors}");
    assert!(errors.contains("the report shows worse.yml, and leaves out 1 other plan"));

    let (status, report, errors) = revisions.run("plan --against . --format svg");
    assert!(status == 0 && report.contains("The edit changes nothing"), "{errors}");
}

#[test]
fn a_link_plans_as_the_project_does() {
    let revisions = Revisions::new();
    revisions.write("new/logo.png", [0x89, 0xFF, 0, 2]);
    for flags in ["", " --no-redact"] {
        let call = format!("share site.yml --against ../old --set restarts=false{flags}");
        let (status, link, errors) = revisions.run(&call);
        assert!(status == 0 && errors.contains("the plan of site.yml"), "{errors}");
        let (status, plan, _) = revisions.run(&format!("plan {}", link.trim()));
        assert!(status == 1 && plan.contains("nginx is left stale"), "{plan}");
        assert!(plan.contains("2 files change"), "{plan}");
        assert_eq!(plan.contains("Contoso"), !flags.is_empty());

        let again = revisions.run(&format!("share {}", link.trim())).1;
        assert!(Link::read(&again).unwrap().deployed.is_some());
        assert!(revisions.run(&format!("trace {}", link.trim())).2.contains("`flushline plan`"));
    }
}

#[test]
fn what_cannot_be_done_is_a_wrong_call() {
    let revisions = Revisions::new();
    let plain = revisions.run("share site.yml").1;
    let plan = revisions.run("share site.yml --against ../old").1;
    revisions.write("old/site.yml", "- hosts: [");
    for (call, message) in [
        (format!("plan {}", plain.trim()), "this link has no deployed revision"),
        (format!("plan {} --against ../old", plan.trim()), "a link is the same in every revision"),
        (format!("share {} --bundle", plan.trim()), "a bundle holds only one revision"),
        ("share site.yml --against ../old --finding 1".into(), "cannot be used with"),
        ("share site.yml --against ../old".into(), "old revision"),
        ("plan site.yml --against ../old --format html".into(), "old revision"),
        ("plan site.yml --against ../old --replace-names".into(), "needs --format svg"),
    ] {
        let (status, output, errors) = revisions.run(&call);
        assert!(status == 2 && output.is_empty() && errors.contains(message), "{call}: {errors}");
    }
}
