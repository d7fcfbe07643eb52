//! Marking a project as deployed, and the plans of its edits.

use flushline::share::Scope;
use flushline_trace::TaskOutcome;
use flushline_trace::plan::PlanVerdict;
use flushline_view::{Detail, RowKey, WhatIf};

use super::{opened, settle, settled, shared};
use crate::project::{Kind, Project};
use crate::state::{Action, ScenarioAction, State, WorkspaceAction};

const PROJECT: &str = "-- site.yml --
- name: Deploy
  hosts: all
  gather_facts: false
  tasks:
    - {name: Install, package: {name: app}}
    - {name: Configure, template: {src: app.j2, dest: /etc/app/app.conf}, notify: restart app}
    - {name: Announce, command: announce}
    - {name: Logo, copy: {src: logo.png, dest: /srv/logo.png}}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
-- logo.png --
logo
-- hosts --
web1
web2
-- group_vars/all.yml --
port: 80
-- templates/app.j2 --
port = {{ port }}
";
const RESTARTS: &str = "app restarts on both hosts, all at once. 1 file changes.";

fn act(state: &mut State, action: impl Into<Action>) {
    state.apply(action);
    settle(state);
}

fn edit(state: &mut State, path: &str, text: &str) {
    act(state, WorkspaceAction::Type(path.into(), text.into()));
}

fn edited() -> State {
    let mut state = settled(PROJECT);
    act(&mut state, WorkspaceAction::MarkDeployed);
    edit(&mut state, "group_vars/all.yml", "port: 81\n");
    state
}

fn title(state: &State) -> String {
    state.headline().unwrap().title.to_string()
}

fn verdict(state: &State) -> Option<PlanVerdict> {
    state.plan().map(|plan| plan.verdict)
}

fn rows(state: &State) -> Vec<String> {
    let run = state.run().unwrap();
    let row = |key| match key {
        RowKey::Step(step) => run.timeline.step(step).title.to_string(),
        RowKey::Fold(fold) => format!("({})", run.timeline.describe_fold(fold)),
    };
    run.stepper.rows().iter().map(|it| row(it.key)).collect()
}

#[test]
fn an_edit_shows_only_what_it_changes_and_why() {
    let state = edited();
    assert_eq!(title(&state), RESTARTS);
    assert_eq!(
        rows(&state),
        [
            "Deploy",
            "(1 task, no change)",
            "Configure",
            "(2 tasks, 1 changed in every run)",
            "end of tasks",
            "restart app"
        ]
    );
    let stepper = &state.run().unwrap().stepper;
    assert_eq!(stepper.detail(), Detail::Changes);
    assert_eq!(stepper.chain()[0].text.to_string(), "port: 80 → 81");
    assert_eq!(stepper.chain()[0].places[0].to_string(), "group_vars/all.yml:1");
}

#[test]
fn updating_and_dropping_the_deployed_revision_can_be_undone() {
    let mut state = edited();
    act(&mut state, WorkspaceAction::MarkDeployed);
    assert_eq!(verdict(&state), Some(PlanVerdict::NoChange));
    act(&mut state, WorkspaceAction::DropDeployed);
    assert_eq!(verdict(&state), None);
    act(&mut state, WorkspaceAction::Undo);
    act(&mut state, WorkspaceAction::Undo);
    assert_eq!(title(&state), RESTARTS);
}

#[test]
fn no_error_reads_as_no_change() {
    let mut state = settled(PROJECT);
    act(&mut state, WorkspaceAction::MarkDeployed);
    edit(&mut state, "templates/app.j2", "port = {{ prot }}\n");
    assert_eq!(verdict(&state), Some(PlanVerdict::Fails));

    act(&mut state, WorkspaceAction::Undo);
    act(&mut state, WorkspaceAction::Redo);
    edit(&mut state, "templates/app.j2", "port = {{ port }}\n");
    assert_eq!(verdict(&state), Some(PlanVerdict::NoChange));
    let playbook = state.text("site.yml").unwrap().to_string();
    edit(&mut state, "site.yml", "- hosts: [");
    assert_eq!(
        (title(&state).as_str(), verdict(&state)),
        ("There is no plan for these files", None)
    );

    act(&mut state, WorkspaceAction::MarkDeployed);
    edit(&mut state, "site.yml", &playbook);
    assert!(state.error().unwrap().text.contains("old revision"));
    assert_eq!(
        (title(&state).as_str(), state.can_share()),
        ("There is no plan for these files", false)
    );
}

#[test]
fn the_scenario_applies_to_the_new_run() {
    let mut state = edited();
    let (tags, skip_tags, limit) = (String::new(), String::new(), "web2".to_owned());
    act(&mut state, ScenarioAction::Restrict { tags, skip_tags, limit });
    assert_eq!(state.trace().unwrap().hosts, ["web2".into()]);
    let (task, name) = ("site.yml:7".to_owned(), "Announce".into());
    let fails = WhatIf::Outcome { task, name, hosts: Vec::new(), outcome: TaskOutcome::Failed };
    act(&mut state, ScenarioAction::Suppose(fails));
    assert!(title(&state).contains("app is left stale"), "{}", title(&state));
    act(&mut state, ScenarioAction::Withdraw(0));
    act(&mut state, ScenarioAction::Set("port=80".into()));
    assert_eq!(verdict(&state), Some(PlanVerdict::NoChange));
    assert!(state.trace_command().unwrap().join(" ").ends_with("--against DEPLOYED --set port=80"));
}

#[test]
fn nothing_changes_is_set_aside_in_a_plan_and_comes_back_after_it() {
    let mut state = edited();
    act(&mut state, ScenarioAction::NothingChanges(true));
    assert_eq!(title(&state), RESTARTS);
    act(&mut state, WorkspaceAction::DropDeployed);
    assert_eq!(title(&state), "No handler is notified");
}

#[test]
fn a_renamed_playbook_is_planned_against_its_old_name() {
    let mut state = edited();
    act(&mut state, WorkspaceAction::Rename("site.yml".into(), "main.yml".into()));
    assert_eq!(title(&state), RESTARTS);
    act(&mut state, WorkspaceAction::Undo);
    assert_eq!((title(&state).as_str(), &state.project().choices.deployed_with), (RESTARTS, &None));
}

#[test]
fn a_file_that_was_left_out_of_the_two_folders_is_a_gap() {
    let project = PROJECT.replace("src: logo.png", "src: images/") + "-- images/a.svg --\nsvg\n";
    let mut state = settled(&project);
    let mut old = Project::new("v1".into(), Kind::Folder, flushline::unpack(&project).unwrap());
    for (left_out, expected) in
        [("README.png", PlanVerdict::NoChange), ("images/b.png", PlanVerdict::Unproven)]
    {
        old.left_out = [format!("{left_out}: not text")].into();
        let key = state.project().key;
        act(&mut state, WorkspaceAction::DeployedRead(key, Box::new(old.clone())));
        assert_eq!(verdict(&state), Some(expected));
    }
    edit(&mut state, "group_vars/all.yml", "port: 81\n");
    assert_eq!(verdict(&state), Some(PlanVerdict::Unproven));
    assert!(state.run().unwrap().timeline.service_row().is_none());
}

#[test]
fn a_finding_is_shown_in_a_first_deploy_and_leads_back_to_the_plan() {
    let mut state = State::new();
    let is_it = |it: &Project| it.name == "A version bump whose restart is lost";
    let index = state.workspace.projects.iter().position(is_it).unwrap();
    act(&mut state, WorkspaceAction::ChooseProject(index));
    assert_eq!(verdict(&state), Some(PlanVerdict::Stale));
    act(&mut state, Action::ChooseFinding(0));
    assert!(verdict(&state).is_none() && title(&state).contains("never runs"));
    act(&mut state, Action::ShowPlainRun);
    assert_eq!(verdict(&state), Some(PlanVerdict::Stale));
}

#[test]
fn a_link_opens_on_the_same_plan_and_notices_another_verdict() {
    let mut sender = edited();
    let mut link = shared(&mut sender, Scope::Run);
    let reader = opened(&link);
    assert_eq!((title(&reader), rows(&reader)), (title(&sender), rows(&sender)));
    assert_eq!(reader.change_of_verdict(), None);
    link.verdict.plan = Some(PlanVerdict::NoChange);
    let change = opened(&link).change_of_verdict().unwrap().to_string();
    assert!(change.contains("found that the edit changes nothing"), "{change}");
}

#[test]
fn salt_states_are_planned_and_shared() {
    let mut state = settled(
        "-- app/init.sls --
/etc/app/app.conf:
  file.managed: [{source: salt://app/app.conf}]
app:
  service.running: [{watch: [{file: /etc/app/app.conf}]}]
-- app/app.conf --
port = 80
",
    );
    act(&mut state, WorkspaceAction::MarkDeployed);
    assert_eq!(verdict(&state), Some(PlanVerdict::NoChange));
    edit(&mut state, "app/app.conf", "port = 81\n");
    assert!(title(&state).starts_with("app restarts"), "{}", title(&state));
    assert_eq!(title(&opened(&shared(&mut state, Scope::Run))), title(&state));
}
