//! Findings as the page opens on them: in the replay of the witness, with its departures in words.

use flushline::check::{Config, Finding, RULES, Request, Severity};
use flushline::{MemoryFiles, Scenario, Trace};
use flushline_view::{Detail, Move, Setup, Stepper, Timeline};

use crate::OPENING_EXAMPLE;
use crate::drawing::grid;

struct Checked {
    files: MemoryFiles,
    plain: Setup,
    plain_run: Trace,
    findings: Vec<Finding>,
}

impl Checked {
    fn new(bundle: &str, scenario: Scenario) -> Self {
        let files = flushline::unpack(bundle).unwrap();
        let entry = entry_of(bundle, &files);
        let mut request = Request::default();
        request.paths.push(entry.clone());
        request.scenario = scenario.clone();
        request.level = Severity::Hint;
        request.config = Config::load(&files, &[], None).unwrap();
        let findings = flushline::check(&files, &request).unwrap().findings;
        let plain_run = flushline::trace(&files, &entry, &scenario).unwrap();
        Self { files, plain: Setup { entry, scenario }, plain_run, findings }
    }

    fn open(&self, rule: &str) -> (Timeline, Stepper, Vec<String>) {
        let finding = self.findings.iter().find(|it| it.rule == rule).expect(rule);
        let setup = self.plain.witness(&self.plain_run, finding);
        let trace = flushline::trace(&self.files, &setup.entry, &setup.scenario).unwrap();
        let timeline = Timeline::new(trace);
        let departures = timeline.departures(&setup, &self.plain, &self.plain_run);
        assert_eq!(departures.is_empty(), setup == self.plain, "{setup:?}");
        let stepper = Stepper::on_finding(&timeline, finding);
        (timeline, stepper, departures.iter().map(|it| it.text.to_string()).collect())
    }
}

/// The SLS file on the `args:` line, or else the likeliest playbook or role.
pub(crate) fn entry_of(bundle: &str, files: &MemoryFiles) -> String {
    let named = bundle.lines().find_map(|line| line.strip_prefix("args: ")?.split(' ').next());
    let named = named.filter(|it| flushline::salt::is_entry(it));
    named.map_or_else(|| flushline::survey(files).entries[0].path.clone(), str::to_owned)
}

/// The hosts and assumptions on the `args:` line of a rule's example.
pub(crate) fn scenario_of(example: &str) -> Scenario {
    let line = example.lines().find_map(|line| line.strip_prefix("args: ")).unwrap();
    let words: Vec<_> = line.split(' ').collect();
    let mut scenario = Scenario::default();
    for pair in words.windows(2) {
        match pair[0] {
            "-i" => scenario.inventories.push(pair[1].to_owned()),
            "--assume" => scenario.assumptions.push(pair[1].parse().unwrap()),
            _ => {}
        }
    }
    scenario
}

/// A rule's own words are left out, since its tests hold them.
#[test]
fn each_rule_opens_on_the_step_that_shows_it() {
    let page = |rule: &&flushline::check::Rule| {
        let checked = Checked::new(rule.failing, scenario_of(rule.failing));
        let (timeline, stepper, departures) = checked.open(rule.name);
        let departures: String = departures.iter().map(|it| format!("If {it}\n")).collect();
        let why = stepper.headline(&timeline).detail;
        format!("==== {}\n{departures}{why}\n{}\n", rule.name, grid(&timeline, &stepper))
    };
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("findings", RULES.iter().map(page).collect::<String>());
    });
}

#[test]
fn a_link_to_a_handler_does_not_mark_the_end_of_the_play() {
    let bundle = "- hosts: all
  tasks:
    - {command: x, notify: reload nginx}
    - {command: x, notify: reload ngnix}
  handlers:
    - {name: reload nginx, command: x}";
    let (_, stepper, _) = Checked::new(bundle, Scenario::default()).open("unknown-handler");
    let marked: Vec<_> = stepper.chain().iter().map(|link| link.step.is_some()).collect();
    assert_eq!(marked, [true, false]);
}

#[test]
fn a_link_marks_no_step_of_another_play() {
    let bundle = "- hosts: all
  tasks: [{command: x, notify: reload}]
  handlers:
    - {name: reload, command: x}
- hosts: all
  tasks:
    - {command: x, notify: reload}";
    let (_, stepper, _) = Checked::new(bundle, Scenario::default()).open("unknown-handler");
    let marked: Vec<_> = stepper.chain().iter().map(|link| link.step.is_some()).collect();
    assert_eq!(marked, [true, false]);
}

#[test]
fn overrides_and_givens_are_put_into_words() {
    let bundle = "-- site.yml --
- {hosts: all, roles: [app]}
-- roles/app/defaults/main.yml --
tls: false
flavour: lean
-- roles/app/tasks/main.yml --
- command: x
  when: [tls, flavour == 'full', ansible_os_family == 'Debian']
  notify: nobody";
    let (.., mut departures) = Checked::new(bundle, Scenario::default()).open("unknown-handler");
    departures.sort();
    let expected = [
        "`ansible_os_family == 'Debian'` holds",
        "`flavour` is set to `full`",
        "`tls` is set to `true`",
    ];
    assert_eq!(departures, expected);
}

#[test]
fn an_assumption_is_told_by_the_name_of_its_task() {
    let checked = Checked::new(OPENING_EXAMPLE, Scenario::default());
    let mut setup = checked.plain.clone();
    let assumptions = ["roles/metrics/tasks/main.yml:11@web=failed", "gone.yml:1=ok"];
    setup.scenario.assumptions.extend(assumptions.map(|it| it.parse().unwrap()));
    let timeline = Timeline::new(checked.plain_run.clone());
    let departures = timeline.departures(&setup, &checked.plain, &checked.plain_run);
    let departures: Vec<_> = departures.iter().map(|it| it.text.to_string()).collect();
    assert_eq!(departures, ["Register node fails on web", "`gone.yml:1` passes with no change"]);
}

#[test]
fn naming_the_release_that_runs_anyway_is_no_departure() {
    let bundle = "-- site.yml --
- {hosts: all, tasks: [{include: a.yml}]}
-- a.yml --
- {command: x, notify: nobody}";
    let checked = Checked::new(bundle, Scenario::default());
    assert!(checked.findings[0].scenario.ansible_version.is_some());
    assert_eq!(checked.open("unknown-handler").2, [""; 0]);
}

#[test]
fn a_long_run_folds_to_the_finding_until_a_handler_is_chosen() {
    let busy = "  - {command: x, notify: busy}\n".repeat(70);
    let bundle = format!(
        "- hosts: all\n  tasks:\n{busy}  - {{name: Look, stat: {{path: /a}}, notify: busy}}
  handlers: [{{name: busy, command: x}}]"
    );
    let checked = Checked::new(&bundle, Scenario::default());
    let (timeline, mut stepper, _) = checked.open("notify-never-fires");
    assert!(stepper.rows().len() < 6);
    assert!(timeline.row_sentence(stepper.selected().unwrap()).contains("Look"));

    let (lane, _) = timeline.lanes().next().unwrap();
    stepper.apply(&timeline, Move::Focus(lane));
    assert_eq!(stepper.detail(), Detail::Lane(lane));
    assert_eq!(stepper.headline(&timeline).title.to_string(), "busy is notified and runs");
}

#[test]
fn a_hint_outranks_only_a_run_in_which_nothing_is_missed() {
    let outranks = |level, task: &str, condition: &str| {
        let playbook = format!(
            "- hosts: all\n  tasks: [{{command: x, notify: h}}, {task}]
  handlers: [{{name: h, command: x, when: {condition}}}]"
        );
        Timeline::new(crate::trace(&playbook)).is_outranked_by(level)
    };
    assert!(outranks(Severity::Hint, "ping: ", "true"));
    assert!(outranks(Severity::Hint, "ping: ", "ansible_os_family == 'Debian'"));
    assert!(!outranks(Severity::Hint, "ping: ", "false"));
    assert!(!outranks(Severity::Hint, "fail: ", "true"));
    assert!(outranks(Severity::Warning, "fail: ", "true"));
}
