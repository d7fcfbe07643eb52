//! What the inspector says and offers, checked against the engine, a shell and `git apply`.
#![cfg(test)]

use flushline::check::{Edit, Fix, RULES, Request, Severity};
use flushline::{Location, MemoryFiles, Scenario, TaskOutcome};
use flushline_view::patch::Patch;
use flushline_view::{Move, Revision, StepId, Stepper, Timeline, WhatIf};

const PLAY: &str = "- hosts: all
  vars: {managed: true, flavour: lean}
  tasks:
    - name: Write
      copy: {content: x, dest: /etc/nginx/nginx.conf}
      when:
        - managed | bool
        - flavour != 'none'
      notify: reload nginx
    - name: Tune
      command: tune
      when: ansible_os_family == 'Debian' and ansible_memtotal_mb > 512
    - {name: Extras, command: extras, when: flavour == wanted, vars: {wanted: 'a \"b\", c'}}
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
";

fn project(playbook: &str) -> MemoryFiles {
    [("site.yml", playbook)].into_iter().collect()
}

fn run(playbook: &str, what_ifs: &[WhatIf]) -> Timeline {
    let mut scenario = Scenario::default();
    scenario.inventories.push("web1,web2".into());
    what_ifs.iter().for_each(|what_if| what_if.apply(&mut scenario));
    Timeline::new(flushline::trace(&project(playbook), "site.yml", &scenario).unwrap())
}

fn step(run: &Timeline, title: &str) -> StepId {
    StepId(run.steps().iter().position(|step| &*step.title == title).unwrap())
}

fn outcome(run: &Timeline, title: &str) -> String {
    let outcomes = run.outcomes(step(run, title));
    outcomes.iter().map(|it| &*it.summary).collect::<Vec<_>>().join("; ")
}

fn ending(title: &str, hosts: &[&str], outcome: TaskOutcome) -> WhatIf {
    let plain = run(PLAY, &[]);
    let hosts = hosts.iter().map(ToString::to_string).collect();
    WhatIf::outcome(&plain, step(&plain, title), hosts, outcome)
}

#[test]
fn each_offer_has_the_effect_that_it_promises() {
    let plain = run(PLAY, &[]);
    let offers = |title| plain.offers(step(&plain, title));
    let variables = offers("Write").variables;
    let found: Vec<_> = variables.iter().map(|it| (&*it.name, it.flipped)).collect();
    assert_eq!(found, [("managed", Some(false)), ("flavour", None)]);
    let flipped = run(PLAY, &[WhatIf::value("managed", "false")]);
    assert_eq!(outcome(&flipped, "Write"), "Skipped on both hosts");

    let conditions = offers("Tune").undecided;
    assert_eq!(conditions.len(), 2);
    let given: Vec<_> = conditions.iter().map(|it| WhatIf::deciding(it, true)).collect();
    assert_eq!(outcome(&run(PLAY, &given), "Tune"), "Changed on both hosts");
    for condition in conditions {
        let denied = run(PLAY, &[WhatIf::deciding(&condition, false)]);
        assert_eq!(outcome(&denied, "Tune"), "Skipped on both hosts");
    }

    assert!(offers("Extras").hosts.is_empty());
    let awkward = run(PLAY, &[WhatIf::value("flavour", r#"a "b", c"#)]);
    assert_eq!(outcome(&awkward, "Extras"), "Changed on both hosts");
}

#[test]
fn a_new_what_if_takes_over_only_what_it_speaks_of() {
    let mut list = Vec::new();
    for what_if in [
        WhatIf::given("a == 1", false),
        ending("Write", &["web1", "web2"], TaskOutcome::Failed),
        ending("Write", &["web2"], TaskOutcome::Ok),
        WhatIf::given("a == 1", true),
    ] {
        what_if.join(&mut list);
    }
    let labels: Vec<_> = list.iter().map(|it| it.label(None).to_string()).collect();
    assert_eq!(labels, ["Write fails on web1", "Write does not change on web2", "`a == 1` holds"]);
}

#[test]
fn the_what_if_of_a_deleted_task_does_not_pass_to_the_next() {
    let (start, end) = (PLAY.find("    - name: Write").unwrap(), PLAY.find("    - name: Tune"));
    let edited = PLAY.replace(&PLAY[start..end.unwrap()], "");
    let mut what_if = ending("Write", &[], TaskOutcome::Failed);
    what_if.follow(Revision { old: &|_| Some(PLAY.into()), new: &|_| Some((*edited).into()) });
    let warnings = run(&edited, std::slice::from_ref(&what_if)).trace().unused_arguments.clone();
    assert!(what_if.has_argument(&warnings[0].argument));
    assert!(!ending("Tune", &[], TaskOutcome::Failed).has_argument(&warnings[0].argument));
    assert_eq!(outcome(&run(PLAY, &[what_if]), "Write"), "Failed on both hosts");
}

#[test]
fn a_loss_is_told_by_the_failure_the_missing_banner_and_the_stale_service() {
    let what_ifs =
        [WhatIf::given("ansible_os_family == 'Debian' and ansible_memtotal_mb > 512", true)];
    let failure = ending("Tune", &["web2"], TaskOutcome::Unreachable);
    let lost = run(PLAY, &[&what_ifs[..], &[failure]].concat());
    let mut stepper = Stepper::new(&lost);
    stepper.apply(&lost, Move::Focus(lost.news_since(&run(PLAY, &what_ifs)).unwrap()));
    let printout = lost.printout(&stepper);
    let lines: Vec<_> = printout.lines.iter().map(|line| &*line.1).collect();
    assert_eq!(
        lines,
        ["TASK [Write]", "changed: [web2]", "TASK [Tune]", "fatal: [web2]: UNREACHABLE!"]
    );
    let missing = "After that, no `RUNNING HANDLER [reload nginx]` names web2.";
    assert_eq!(printout.missing.unwrap().to_string(), missing);
    let stale = lost.services().unwrap().remarks();
    assert_eq!(stale[0].text.to_string(), "nginx is left stale on web2 by “Write”.");
}

#[cfg(unix)]
fn assert_git_applies(fix: &Fix, files: &MemoryFiles) {
    let patch = Patch::new(fix, &|path| files.get(path).cloned()).unwrap();
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("patched");
    for file in &patch.0 {
        let path = folder.join(&*file.path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, &**files.get(&file.path).unwrap()).unwrap();
    }
    std::fs::write(folder.join("fix.patch"), patch.to_string()).unwrap();
    let mut git = std::process::Command::new("git");
    git.env("GIT_CEILING_DIRECTORIES", env!("CARGO_TARGET_TMPDIR")).current_dir(&folder);
    assert!(git.args(["apply", "--whitespace=nowarn", "fix.patch"]).status().unwrap().success());
    for file in &patch.0 {
        assert_eq!(std::fs::read_to_string(folder.join(&*file.path)).unwrap(), file.text);
    }
}

#[test]
fn git_makes_of_a_patch_what_applying_the_fix_does() {
    let mut request = Request::default();
    (request.level, request.fixes) = (Severity::Hint, true);
    let mut tried = 0;
    for files in RULES.iter().map(|rule| flushline::unpack(rule.failing).unwrap()) {
        let findings = flushline::check(&files, &request).unwrap().findings;
        for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
            assert_git_applies(fix, &files);
            tried += 1;
        }
    }
    assert!(tried > 3);

    let edit = |line, removed, text: &str| Edit {
        at: Location::new("a b.yml", line),
        removed,
        lines: text.lines().map(Into::into).collect(),
    };
    let edits = vec![edit(1, 0, "top"), edit(2, 1, ""), edit(13, 0, "end")];
    for text in ["1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12", &"\u{feff}x\r\n".repeat(12)] {
        let fix = Fix::new("", edits.clone());
        assert_git_applies(&fix, &[("a b.yml", text)].into_iter().collect());
    }
}
