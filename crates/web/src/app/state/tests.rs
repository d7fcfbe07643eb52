//! The reducer, answered by the real engine in whatever order a browser might deliver.

mod comparisons;
mod plans;
mod scenarios;

use flushline::share::{Link, Scope};
use flushline_trace::TaskOutcome;
use flushline_view::WhatIf;
use flushline_web::engine;

use super::workspace::Paste;
use super::*;
use crate::project::Kind;

/// A project with two faults, each of which needs its own override.
const TWO_OVERRIDES: &str = "-- site.yml --
- {hosts: all, roles: [app]}
-- roles/app/defaults/main.yml --
{tls: false, ipv6: false}
-- roles/app/tasks/main.yml --
- {name: Certificate, command: x, when: tls, notify: first}
- {name: Address, command: x, when: ipv6, notify: second}
";

fn responses(job: &Rc<Job>) -> Vec<Action> {
    let mut actions = Vec::new();
    let reply = &mut |response| actions.push(Action::Answer(job.clone(), Ok(response)));
    engine::answer(job.request.clone(), reply);
    actions
}

fn pending(state: &State) -> std::vec::IntoIter<Action> {
    responses(state.job.as_ref().unwrap()).into_iter()
}

fn settle(state: &mut State) {
    while let Some(job) = state.job.clone().or_else(|| Some(state.replay.as_ref()?.job.clone())) {
        responses(&job).into_iter().for_each(|action| state.apply(action));
    }
}

fn answer(state: &mut State, answer: Result<Response, String>) {
    state.apply(Action::Answer(state.job.clone().unwrap(), answer));
}

fn opening(bundle: &str) -> State {
    let mut state = State::new();
    let project = Project::new("test".into(), Kind::Folder, flushline::unpack(bundle).unwrap());
    state.apply(WorkspaceAction::FolderRead(Ok(Box::new(project))));
    state
}

fn settled(bundle: &str) -> State {
    let mut state = opening(bundle);
    settle(&mut state);
    state
}

fn headline(state: &State) -> String {
    let run = state.run().unwrap();
    run.stepper.headline(&run.timeline).title.to_string()
}

fn levels(state: &State) -> Vec<String> {
    state.findings().iter().map(|finding| finding.severity.to_string()).collect()
}

/// A long run with a warning and a hint.
fn large() -> String {
    let filler = "  - command: x\n".repeat(200);
    format!(
        "-- site.yml --\n- hosts: all\n  tasks:\n{filler}  - {{stat: {{path: /a}}, notify: h}}
  handlers:
  - {{name: h, command: x}}
  - {{name: idle, command: x}}"
    )
}

#[test]
fn edits_outlive_a_crash_and_a_visit_to_another_project() {
    let mut state = State::new();
    state.apply(WorkspaceAction::Edit("site.yml".into(), "mine".into()));
    answer(&mut state, Err("out of memory".into()));
    assert!(state.run.clone().unwrap().unwrap_err().text.ends_with("out of memory"));
    state.apply(WorkspaceAction::ChooseProject(1));
    state.apply(WorkspaceAction::ChooseProject(0));
    assert_eq!(&**state.text("site.yml").unwrap(), "mine");
}

#[test]
fn answers_about_older_text_are_dropped() {
    let mut state = State::new();
    let old_job = state.job.clone().unwrap();
    let mut old = pending(&state);
    state.apply(old.next().unwrap());
    state.apply(WorkspaceAction::Edit("site.yml".into(), "newer".into()));
    old.for_each(|action| state.apply(action));
    state.apply(Action::StopWaiting(old_job));
    assert!(state.run.is_none() && state.job.is_some());
}

#[test]
fn a_refused_paste_stays_open_and_the_project_is_still_analysed() {
    let mut state = State::new();
    state.apply(WorkspaceAction::SubmitPaste("?".into()));
    answer(&mut state, Ok(Response::Pasted(Box::new(Err(Error::new("no tasks"))))));
    assert_eq!(state.workspace.paste, Paste { open: true, error: Some(Error::new("no tasks")) });
    assert!(matches!(state.job.unwrap().request, Request::Analyse(..)));
}

#[test]
fn a_small_project_shows_nothing_before_its_worst_finding() {
    let mut state = opening(TWO_OVERRIDES);
    let mut answers = pending(&state);
    state.apply(answers.next().unwrap());
    assert!(state.run.is_none());
    state.apply(answers.next().unwrap());
    assert!(headline(&state).contains("first"));
    assert_eq!(state.run().unwrap().departures[0].text.to_string(), "`tls` is set to `true`");
    assert!(state.job.is_none() && state.replay.is_none());
}

#[test]
fn a_small_run_does_not_wait_long_for_a_slow_check() {
    let mut state = opening(TWO_OVERRIDES);
    let mut answers = pending(&state);
    state.apply(answers.next().unwrap());
    state.apply(Action::StopWaiting(state.job.clone().unwrap()));
    assert_eq!(headline(&state), "No handler is notified");
    state.apply(answers.next().unwrap());
    assert!(headline(&state).contains("first"));
}

#[test]
fn a_large_project_gets_its_timeline_then_warnings_then_hints() {
    let mut state = opening(&large());
    let stages = pending(&state).map(|action| {
        state.apply(action);
        (state.analysis.as_ref().unwrap().progress, levels(&state).join(" "))
    });
    let expected = [
        (Progress::Checking, String::new()),
        (Progress::SeekingHints, "warning".into()),
        (Progress::Done, "warning hint".into()),
    ];
    assert_eq!(stages.collect::<Vec<_>>(), expected);
}

#[test]
fn late_findings_leave_a_reader_where_they_are() {
    let mut state = opening(&large());
    let mut answers = pending(&state);
    state.apply(answers.next().unwrap());
    state.apply(Action::Step(Move::By(1)));
    answers.for_each(|action| state.apply(action));
    assert_eq!(headline(&state), "No handler is notified");
    assert_eq!(state.findings().len(), 2);
}

#[test]
fn a_check_that_crashes_leaves_the_timeline() {
    let mut state = State::new();
    state.apply(pending(&state).next().unwrap());
    answer(&mut state, Err("out of memory".into()));
    assert!(headline(&state).starts_with("restart runtime"));
    assert!(state.analysis.unwrap().failure.unwrap().text.ends_with("out of memory"));
}

#[test]
fn another_witness_is_replayed_once_and_only_shown_if_still_wanted() {
    let mut state = settled(TWO_OVERRIDES);
    state.apply(Action::ChooseFinding(1));
    let unwanted = responses(&state.replay.as_ref().unwrap().job);
    state.apply(Action::ShowPlainRun);
    unwanted.into_iter().for_each(|action| state.apply(action));
    assert_eq!(headline(&state), "No handler is notified");

    state.apply(Action::ChooseFinding(1));
    settle(&mut state);
    state.apply(Action::ChooseFinding(0));
    state.apply(Action::ChooseFinding(1));
    assert!(headline(&state).contains("second"));
    assert_eq!(state.source.line, Some(2));
}

#[test]
fn findings_do_not_move_the_editor_while_typing() {
    let mut state = settled(TWO_OVERRIDES);
    state.apply(Action::ShowFile("site.yml".into()));
    state.apply(WorkspaceAction::Edit("site.yml".into(), "- {hosts: web, roles: [app]}".into()));
    settle(&mut state);
    assert!(headline(&state).contains("first"));
    assert_eq!(state.source.file.as_deref(), Some("site.yml"));
}

#[test]
fn a_hint_leads_only_if_no_handler_is_missed() {
    let project = |condition| {
        settled(&format!(
            "- hosts: all\n  tasks: [{{command: x, notify: h}}]
  handlers:
  - {{name: h, command: x, when: {condition}}}
  - {{name: idle, command: x}}"
        ))
    };
    assert!(headline(&project(true)).starts_with("idle never runs"));
    assert_eq!(headline(&project(false)), "h is notified, then skipped");
    assert_eq!(levels(&project(false)), ["hint"]);
}

#[test]
fn settings_are_honoured_and_a_mistake_in_them_stops_nothing() {
    let with = |settings| settled(&format!("{TWO_OVERRIDES}-- flushline.yml --\n{settings}\n"));
    assert_eq!(levels(&with("rules: {unknown-handler: hint}")), ["hint", "hint"]);

    let mistaken = with("# Ours.\nrulez: {}");
    assert_eq!(levels(&mistaken), levels(&settled(TWO_OVERRIDES)));
    let at = mistaken.analysis.unwrap().config_error.unwrap().at;
    assert_eq!(at, Some(Location::new("flushline.yml", 2)));
}

/// Answers the search for a fix, which `settle` leaves alone.
fn find_fix(state: &mut State) {
    responses(&state.fix_job.clone().unwrap()).into_iter().for_each(|action| state.apply(action));
}

fn act(state: &mut State, action: impl Into<Action>) {
    state.apply(action);
    settle(state);
}

/// Sets the outcome of the nth step with that title, and gives the step's number.
fn suppose(
    state: &mut State,
    (title, nth): (&str, usize),
    hosts: &[&str],
    outcome: TaskOutcome,
) -> u32 {
    let run = state.run().unwrap().timeline.clone();
    let (index, step) =
        run.steps().iter().enumerate().filter(|it| &*it.1.title == title).nth(nth).unwrap();
    let hosts = hosts.iter().map(ToString::to_string).collect();
    act(state, ScenarioAction::Suppose(WhatIf::outcome(&run, StepId(index), hosts, outcome)));
    step.number
}

fn edit(path: &str, text: &str) -> WorkspaceAction {
    WorkspaceAction::Edit(path.into(), text.into())
}

#[test]
fn only_a_large_project_waits_for_a_pause_in_the_typing() {
    let pause = |bundle: &str| {
        let mut state = settled(bundle);
        state.apply(edit("site.yml", "- hosts: all"));
        state.job.unwrap().pause_ms
    };
    assert_eq!((pause(TWO_OVERRIDES), pause(&large())), (0, TYPING_PAUSE_MS));
}

#[test]
fn half_typed_text_leaves_the_last_good_run_and_its_findings() {
    let mut state = settled(TWO_OVERRIDES);
    act(&mut state, edit("site.yml", "- hosts: all\n  roles: a: b"));
    assert!(headline(&state).contains("first"));
    assert_eq!(state.findings().len(), 2);
    assert_eq!(state.fault().unwrap().0, &Location::new("site.yml", 2));
    assert!(state.fix_job.is_none());

    act(&mut state, edit("site.yml", "- hosts: all"));
    assert_eq!(headline(&state), "No handler is notified");
    assert_eq!(state.fault(), None);
}

#[test]
fn the_finding_that_is_being_mended_stays_open() {
    let mut state = settled(TWO_OVERRIDES);
    act(&mut state, Action::ChooseFinding(1));
    for hosts in ["a", "ab"] {
        act(&mut state, edit("site.yml", &format!("- {{hosts: {hosts}, roles: [app]}}")));
        assert!(headline(&state).contains("second"));
    }
}

#[test]
fn a_what_if_is_added_to_the_witness_that_is_shown() {
    let mut state = settled(TWO_OVERRIDES);
    act(&mut state, ScenarioAction::Suppose(WhatIf::value("other", "1")));
    let expected = [WhatIf::value("tls", "true"), WhatIf::value("other", "1")];
    assert_eq!(state.project().choices.what_ifs, expected);
    assert!(state.run().unwrap().departures.is_empty());
}

#[test]
fn a_fix_cannot_be_applied_to_newer_text_nor_undone_over_it() {
    let mut state = State::new();
    settle(&mut state);
    find_fix(&mut state);
    let mut typing = state.clone();
    typing.apply(edit("roles/validate/tasks/main.yml", "- ping:"));
    typing.apply(CompareAction::ApplyFix);
    assert_eq!(&**typing.text("roles/validate/tasks/main.yml").unwrap(), "- ping:");

    act(&mut state, CompareAction::ApplyFix);
    assert_eq!(state.run().unwrap().headline().title.to_string(), "1 fixed, 0 new");
    assert!(state.can_undo_fix());
    act(&mut state, edit("notes.txt", "mine"));
    act(&mut state, CompareAction::UndoFix);
    assert!(state.text("roles/validate/tasks/main.yml").unwrap().contains("include_role"));
}

#[test]
fn a_baseline_that_is_pinned_early_takes_in_the_late_findings() {
    let mut state = opening(&large());
    let mut answers = pending(&state);
    state.apply(answers.next().unwrap());
    state.apply(CompareAction::Pin);
    answers.for_each(|action| state.apply(action));
    act(&mut state, edit("site.yml", "- hosts: all"));
    assert_eq!(state.run().unwrap().comparison.as_ref().unwrap().unproven.len(), 2);
}

#[test]
fn stored_choices_stay_readable() {
    let stored = r#"{"entry": "site.yml", "skip_tags": ["slow"], "nothing_changes": true,
        "inventory": "None", "what_ifs": [
        {"outcome": {"task": "a.yml:1", "name": "A", "hosts": ["web"], "outcome": "failed"}},
        {"value": {"name": "x", "value": "1"}}, {"given": {"condition": "y"}}]}"#;
    let choices: flushline_web::Choices = serde_json::from_str(stored).unwrap();
    assert_eq!(
        flushline_view::shell_command(&choices.setup(&Menu::default()).unwrap().command("trace")),
        "flushline trace site.yml -e '{\"x\": 1}' --skip-tags slow --assume '*=ok' \
         --assume a.yml:1@web=failed --given y --no-inventory"
    );
}

#[test]
fn a_large_project_shows_its_first_error_before_the_check_has_ended() {
    let mut state =
        opening(&large().replace("{stat: {path: /a}, notify: h}", "{command: x, notify: nobody}"));
    let mut answers = pending(&state);
    state.apply(answers.next().unwrap());
    state.apply(answers.next().unwrap());
    assert!(headline(&state).starts_with("no handler matches 'nobody'"));
    assert_eq!(state.analysis.unwrap().progress, Progress::Checking);
}

#[test]
fn a_logged_run_leads_though_the_project_has_findings_of_its_own() {
    let mut state = settled(TWO_OVERRIDES);
    let log = "PLAY [all] ***\nTASK [app : Certificate] ***\nskipping: [web]";
    act(&mut state, ScenarioAction::Log(Some(log.into())));
    assert_eq!(headline(&state), "No handler is notified");
    assert_eq!(state.trace().unwrap().hosts, ["web".into()]);

    act(&mut state, Action::ChooseFinding(0));
    assert!(headline(&state).contains("first"));
    assert!(!state.trace_command().unwrap().contains(&"--from-log".into()));
}

/// Each rule's broken form opens on a finding of that rule, and a fixed form has hints at most.
#[test]
fn the_gallery_shows_what_it_teaches() {
    let mut state = State::new();
    let (mut table, mut taught) = (String::new(), Vec::new());
    for (index, example) in state.workspace.projects.clone().iter().enumerate() {
        state.apply(WorkspaceAction::ChooseProject(index));
        settle(&mut state);
        let shown = state.run().unwrap().finding().map(|finding| finding.rule.to_string());
        if example.lesson.as_ref().unwrap().is_fixed() {
            assert!(levels(&state).iter().all(|level| level == "hint"), "{}", example.name);
        }
        taught.extend(shown.clone().filter(|rule| *rule == example.name));
        let rule = shown.map(|rule| format!(" [{rule}]")).unwrap_or_default();
        table += &format!("{}\n    {}{rule}\n", example.name, headline(&state));
    }
    let rules: Vec<_> = flushline::check::RULES.iter().map(|rule| rule.name).collect();
    insta::assert_snapshot!(table);
    assert_eq!(taught, rules);
}

fn shared(state: &mut State, scope: Scope) -> Link {
    state.apply(ShareAction::Open("https://example.org/".into()));
    state.apply(ShareAction::Scope(scope));
    let job = state.sharing.as_ref().unwrap().job.clone().unwrap();
    responses(&job).into_iter().for_each(|action| state.apply(action));
    let share_result = state.sharing.take().unwrap().share_result.unwrap().unwrap();
    Link::read(share_result.copy.as_ref().unwrap().fragment.as_ref().unwrap()).unwrap()
}

fn opened(link: &Link) -> State {
    let mut state = State::on_link(&link.fragment().unwrap(), false);
    settle(&mut state);
    state
}

#[test]
fn a_link_opens_on_what_its_sender_saw() {
    let seen = |state: &State| {
        let run = state.run().unwrap();
        let step = run.selected_step().map(|step| run.timeline.step(step).title.clone());
        (run.finding().map(|it| it.name.clone()), step, state.change_of_verdict())
    };
    let mut sender = settled(TWO_OVERRIDES);
    let first_step = || Action::Step(Move::To(StepId(0)));
    for action in [Action::ChooseFinding(1), first_step(), Action::ShowPlainRun] {
        sender.apply(action);
        settle(&mut sender);
        assert_eq!(seen(&opened(&shared(&mut sender, Scope::Run))), seen(&sender));
    }
}

#[test]
fn a_link_whose_verdict_no_longer_holds_says_so_until_it_is_edited() {
    let mut link = shared(&mut settled(TWO_OVERRIDES), Scope::Finding);
    assert_eq!(opened(&link).change_of_verdict(), None);
    link.verdict.findings.clear();
    let mut state = opened(&link);
    assert!(state.change_of_verdict().unwrap().to_string().contains("did not find the error"));
    state.apply(WorkspaceAction::Edit("other.yml".into(), "[]".into()));
    settle(&mut state);
    assert_eq!(state.change_of_verdict(), None);
}
