//! The run that is shown is the one that the controls say.

use flushline_trace::Status;
use flushline_web::Inventory;

use super::*;

const TWO_FLUSHES: &str = "-- hosts --
web1
web2
web3
web4
-- site.yml --
- hosts: all
  tasks:
    - {name: Config, copy: {content: x, dest: /etc/app/app.conf}, notify: restart app}
    - meta: flush_handlers
    - {name: Env, copy: {content: x, dest: /etc/app/env}, notify: restart app}
    - {name: Migrate, command: migrate}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
";

/// Each failure, as its step and its host.
fn failures(state: &State) -> Vec<(u32, String)> {
    let failed =
        state.trace().unwrap().events.iter().filter(|it| it.status == Some(Status::Failed));
    failed.map(|it| (it.step, it.host.as_deref().unwrap().to_owned())).collect()
}

#[test]
fn a_what_if_strikes_exactly_the_chosen_step_and_hosts() {
    let in_batches = TWO_FLUSHES.replace("hosts: all", "hosts: all\n  serial: 2");
    let on_one_line = "-- hosts --\nweb1\n-- site.yml --
- {hosts: all, tasks: [{name: A, command: a}, {name: B, command: b}]}";
    let salt_loop = "-- app.sls --
{% for name in ['a', 'b'] %}
{{ name }}: {cmd.run: []}
{% endfor %}";
    let cases: [(&str, _, &[&str], &[&str]); 7] = [
        (TWO_FLUSHES, ("restart app", 1), &["web2"], &["web2"]),
        (TWO_FLUSHES, ("restart app", 0), &["web2"], &["web2"]),
        (TWO_FLUSHES, ("restart app", 1), &[], &["web1", "web2", "web3", "web4"]),
        (&in_batches, ("Migrate", 1), &[], &["web3", "web4"]),
        (&in_batches, ("restart app", 3), &[], &["web3", "web4"]),
        (on_one_line, ("B", 0), &[], &["web1"]),
        (salt_loop, ("b (cmd.run)", 0), &[], &["minion"]),
    ];
    for (project, step, chosen, struck) in cases {
        let mut state = settled(project);
        let number = suppose(&mut state, step, chosen, TaskOutcome::Failed);
        let expected: Vec<_> = struck.iter().map(|host| (number, (*host).to_owned())).collect();
        assert_eq!(failures(&state), expected, "{step:?}");
    }
}

#[test]
fn a_what_if_that_brings_a_failure_is_headed_by_it() {
    let mut state = settled(TWO_FLUSHES);
    suppose(&mut state, ("Config", 0), &["web2"], TaskOutcome::Failed);
    assert_eq!(state.headline().unwrap().title.to_string(), "Config fails on web2");

    let mut example = State::new();
    settle(&mut example);
    suppose(&mut example, ("Install binary", 0), &["node1"], TaskOutcome::Failed);
    assert_eq!(example.headline().unwrap().title.to_string(), "Install binary fails on node1");
}

#[test]
fn a_switch_leaves_the_user_in_their_own_run() {
    let mut state = settled(TWO_OVERRIDES);
    act(&mut state, Action::ShowPlainRun);
    for action in [
        ScenarioAction::ForceHandlers(true),
        ScenarioAction::Release(Some("2.16".into())),
        ScenarioAction::Again(true),
        ScenarioAction::Again(false),
    ] {
        act(&mut state, action);
        assert!(state.run().unwrap().is_plain());
        assert_eq!(state.project().choices.what_ifs, []);
    }
}

#[test]
fn a_switch_leaves_the_user_on_the_finding_that_they_chose() {
    let mut state = settled(TWO_OVERRIDES);
    act(&mut state, Action::ChooseFinding(1));
    act(&mut state, ScenarioAction::ForceHandlers(true));
    assert!(headline(&state).contains("second"));
}

#[test]
fn the_inventory_of_ansible_cfg_is_the_default_and_others_can_be_chosen() {
    let config = "-- ansible.cfg --\n[defaults]\ninventory = live/\n-- live/all --\nlive1\n";
    let mut state = settled(&format!("{TWO_FLUSHES}{config}"));
    assert_eq!(state.menu.configured_inventories, ["live"]);
    let first_host = |state: &State| state.trace().unwrap().hosts[0].to_string();
    assert_eq!(first_host(&state), "live1");
    act(&mut state, ScenarioAction::Inventory(Some(Inventory::Path("hosts".into()))));
    assert_eq!(first_host(&state), "web1");
    act(&mut state, ScenarioAction::Inventory(Some(Inventory::None)));
    assert!(state.trace().unwrap().stand_in);
    act(&mut state, ScenarioAction::Inventory(None));
    act(&mut state, WorkspaceAction::Rename("live".into(), "production".into()));
    assert_eq!(first_host(&state), "live1");
}

#[test]
fn a_salt_witness_names_its_pillar_and_keeps_it_in_a_comparison() {
    let mut state = settled(
        "-- app.sls --
/etc/app/app.conf: {file.managed: [contents: x]}
{% if salt['pillar.get']('app:tls', False) %}
/etc/app/tls.conf: {file.managed: [contents: x]}
{% endif %}
app: {service.running: [watch: [file: /etc/app/app.conf]]}
",
    );
    let pillar = r#"the pillar is `{"app": {"tls": true}}`"#;
    assert_eq!(state.run().unwrap().departures[0].text.to_string(), pillar);
    assert!(state.analysis.as_ref().unwrap().takes_an_override(&state.findings()[0]));
    act(&mut state, CompareAction::Pin);
    assert_eq!(state.run().unwrap().departures[0].text.to_string(), pillar);
}
