//! "Fixed" and the tick appear only when the runs show that they hold.

use super::*;

const TICK: Tone = Tone::Handler(Ending::Ran);

fn pinned_example() -> State {
    let mut state = State::new();
    settle(&mut state);
    act(&mut state, CompareAction::Pin);
    state
}

fn comparison(state: &State) -> &Comparison {
    state.run().unwrap().comparison.as_ref().unwrap()
}

fn compared(before: &str, after: &str) -> Headline {
    let mut state = settled(&format!("-- site.yml --\n{before}\n-- hosts --\nweb1\nweb2\n"));
    act(&mut state, CompareAction::Pin);
    act(&mut state, edit("site.yml", after));
    state.headline().unwrap()
}

fn play(tasks: &str, handlers: &str) -> String {
    format!("- hosts: all\n  tasks: [{tasks}]\n  handlers: [{handlers}]")
}

#[test]
fn a_run_that_no_longer_gets_to_the_fault_fixes_nothing() {
    let tags =
        ScenarioAction::Restrict { tags: "confg".into(), skip_tags: "".into(), limit: "".into() };
    for action in [tags, ScenarioAction::NothingChanges(true), ScenarioAction::CheckMode(true)] {
        let mut state = pinned_example();
        act(&mut state, action);
        assert_eq!(comparison(&state).fixed, []);
        assert_ne!(state.headline().unwrap().tone, TICK);
    }
}

#[test]
fn a_new_failure_is_named() {
    let mut state = pinned_example();
    suppose(&mut state, ("Install binary", 0), &[], TaskOutcome::Failed);
    let Headline { title, detail, .. } = state.headline().unwrap();
    assert_eq!(title.to_string(), "0 fixed, 1 new");
    assert!(detail.to_string().starts_with("Install binary fails on all 3 hosts."), "{detail}");
    assert!(!comparison(&state).unproven.is_empty());
}

#[test]
fn edits_count_as_fixes_only_if_the_handler_then_runs() {
    let (task, sound) = ("{name: T, command: x, notify: a}", "{name: a, command: x}");
    let skipped = "{name: a, command: x, when: false}";
    let misspelt = "{name: T, command: x, notify: aa}";
    let on_web1 = "{name: T, command: x, notify: a, when: inventory_hostname == 'web1'}";
    let undecided = "{name: a, command: x, when: ansible_os_family == 'Debian'}";
    let unused = format!("{sound}, {{name: idle, command: x}}");
    let cases = [
        ((task, skipped), (task, sound), "1 fixed, 0 new"),
        ((task, sound), (task, skipped), "0 fixed, 1 new"),
        ((task, skipped), (task, undecided), "0 fixed, 0 new"),
        ((task, skipped), (on_web1, sound), "0 fixed, 0 new"),
        ((task, skipped), (task, "{name: a, fail: {}}"), "0 fixed"),
        ((misspelt, sound), (task, sound), "1 fixed, 0 new"),
        ((misspelt, sound), ("{name: T, command: x}", ""), "0 fixed, 0 new"),
        ((misspelt, sound), ("{fail: {}}, {name: T, command: x, notify: aa}", sound), "0 fixed"),
        ((task, &unused), (task, sound), "1 fixed, 0 new"),
    ];
    for (before, after, expected) in cases {
        let Headline { title, tone, .. } =
            compared(&play(before.0, before.1), &play(after.0, after.1));
        assert!(title.to_string().starts_with(expected), "{before:?} to {after:?}: {title}");
        assert_eq!(tone == TICK, !expected.starts_with('0'), "{before:?} to {after:?}");
    }
}

#[test]
fn a_move_is_neither_a_fix_nor_a_fault() {
    let (task, a, b) = ("{command: x, notify: [a, b]}", "{name: a, ping: }", "{name: b, ping: }");
    let moved = compared(&play(task, &format!("{a}, {b}")), &play(task, &format!("{b}, {a}")));
    assert_eq!(
        format!("{}: {}", moved.title, moved.detail),
        "0 fixed, 0 new: b: now comes before a."
    );
}

#[test]
fn an_ignore_comment_fixes_nothing() {
    let playbook = |comment| {
        format!(
            "- hosts: all
  tasks: [{{command: x, notify: a}}]
  handlers:
  - {{name: a, command: x}}
  - {{name: idle, command: x}}{comment}"
        )
    };
    let silenced = compared(&playbook(""), &playbook("  # flushline: ignore[unused-handler]"));
    assert_eq!(silenced.title.to_string(), "0 fixed, 0 new");
    assert!(silenced.detail.to_string().contains("does not show a fix for 1 finding"));
}

#[test]
fn each_fix_in_the_gallery_is_shown_to_work() {
    let mut state = State::new();
    let (mut fixes, mut unproven) = (0, Vec::new());
    for (index, example) in state.workspace.projects.clone().iter().enumerate() {
        act(&mut state, WorkspaceAction::ChooseProject(index));
        if state.fix_job.is_some() {
            find_fix(&mut state);
        }
        if matches!(state.remedy(), Some(Ok(Some(_)))) {
            let mut fixed = state.clone();
            act(&mut fixed, CompareAction::ApplyFix);
            unproven.extend(comparison(&fixed).fixed.is_empty().then(|| example.name.clone()));
            fixes += 1;
        }
    }
    assert!(fixes > 5 && unproven.is_empty(), "{unproven:?}");
}

#[test]
fn the_tick_waits_for_a_whole_check() {
    let sound = play(
        "{copy: {content: x, dest: /etc/a/a.conf}, notify: a}",
        "{name: a, service: {name: a, state: restarted}}",
    );
    let mut state = opening(&sound);
    let mut answers = pending(&state);
    state.apply(answers.next().unwrap());
    state.apply(Action::StopWaiting(state.job.clone().unwrap()));
    assert_ne!(state.headline().unwrap().tone, TICK);

    let mut crashed = state.clone();
    answer(&mut crashed, Err("out of memory".into()));
    assert_ne!(crashed.headline().unwrap().tone, TICK);

    answers.for_each(|action| state.apply(action));
    assert_eq!(state.headline().unwrap().tone, TICK);

    let with_gap = settled(&format!("{sound}\n  roles: [absent]"));
    assert_ne!(with_gap.headline().unwrap().tone, TICK);
}
