use flushline_trace::Location;
use flushline_view::{Detail, HostState, Move, Stepper, Timeline};

use crate::{OPENING_EXAMPLE, trace};

fn open(bundle: &str) -> (Timeline, Stepper) {
    let timeline = Timeline::new(trace(bundle));
    let stepper = Stepper::new(&timeline);
    (timeline, stepper)
}

/// Makes the moves, and reads the row that they end on.
fn walk(timeline: &Timeline, stepper: &mut Stepper, moves: &[Move]) -> String {
    moves.iter().for_each(|to| stepper.apply(timeline, *to));
    timeline.row_sentence(stepper.selected().unwrap())
}

/// Two roles of 40 tasks, each task notifying a handler that runs, then one that is skipped.
fn long_run() -> String {
    let tasks = "- {command: x, notify: busy}\n".repeat(40);
    format!(
        "-- site.yml --
- hosts: all
  gather_facts: false
  roles: [one, two]
  tasks: [{{name: Last, command: x, notify: idle}}]
  handlers: [{{name: busy, command: x}}, {{name: idle, command: x, when: false}}]
-- roles/one/tasks/main.yml --\n{tasks}-- roles/two/tasks/main.yml --\n{tasks}"
    )
}

#[test]
fn moves_stop_at_both_ends() {
    let (timeline, mut stepper) = open(OPENING_EXAMPLE);
    let first = walk(&timeline, &mut stepper, &[Move::By(isize::MIN), Move::By(-1), Move::Fold]);
    assert_eq!(first, "Step 1: play Prepare nodes.");
    assert!(!stepper.can(&timeline, Move::PreviousFlush));
    walk(&timeline, &mut stepper, &[Move::By(isize::MAX), Move::Unfold]);
    assert!(!stepper.can(&timeline, Move::By(1)));
}

#[test]
fn the_links_lead_back_to_the_cause() {
    let (timeline, mut stepper) = open(OPENING_EXAMPLE);
    let cause = walk(&timeline, &mut stepper, &[Move::PreviousLink; 5]);
    assert!(cause.contains("import_role: runtime in role validate"), "{cause}");
}

#[test]
fn a_step_says_what_is_pending_and_what_becomes_of_it() {
    let (timeline, mut stepper) = open(OPENING_EXAMPLE);
    walk(&timeline, &mut stepper, &[Move::NextFlush, Move::By(-3)]);
    let step = stepper.selected().unwrap().step().unwrap();
    assert_eq!(&*timeline.step(step).title, "Write scrape config");
    let remark = timeline.outcomes(step)[0].remarks[0].text.to_string();
    assert!(remark.contains("lost at step") && remark.ends_with(" on node1, node2."), "{remark}");

    let pending = |stepper: &Stepper| {
        let pending = timeline.pending(stepper.selected().unwrap().stretch().last);
        pending.into_iter().map(|it| it.summary).collect::<Vec<_>>()
    };
    assert_eq!(pending(&stepper), ["pending on all 3 hosts"]);
    walk(&timeline, &mut stepper, &[Move::By(2)]);
    assert_eq!(pending(&stepper), ["pending on node1, node2"]);
    assert_eq!(timeline.host_cells(stepper.selected().unwrap())[2].state, HostState::Left);
}

#[test]
fn a_long_run_opens_on_one_handler_and_unfolds_by_role() {
    let (timeline, mut stepper) = open(&long_run());
    assert!(matches!(stepper.detail(), Detail::Lane(_)));
    let fold = walk(&timeline, &mut stepper, &[Move::By(isize::MIN), Move::By(1)]);
    assert!(fold.ends_with("80 tasks in 2 roles, 80 notify."), "{fold}");
    let role = walk(&timeline, &mut stepper, &[Move::Unfold, Move::Unfold, Move::By(1)]);
    assert!(role.contains("40 tasks in two"), "{role}");
    assert_eq!(walk(&timeline, &mut stepper, &[Move::Fold, Move::Fold]), fold);
    assert!(stepper.rows().iter().all(|row| row.depth == 0));
}

#[test]
fn every_step_can_be_reached_through_its_folds() {
    let (timeline, stepper) = open(&long_run());
    let mut all = stepper.clone();
    all.apply(&timeline, Move::Show(Detail::All));
    assert_eq!(all.selected(), stepper.selected());
    assert_eq!(all.rows().len(), timeline.steps().len());
    let steps = all.rows().iter().filter_map(|row| row.key.step());
    for step in steps.filter(|step| !timeline.step(*step).implicit) {
        let mut stepper = stepper.clone();
        stepper.apply(&timeline, Move::To(step));
        assert_eq!(stepper.selected().unwrap().step(), Some(step));
    }
}

#[test]
fn many_hosts_are_counted_rather_than_listed() {
    let (timeline, stepper) = open(
        "-- site.yml --
- hosts: all
  tasks: [{command: x, notify: h}]
  handlers: [{name: h, command: x, when: inventory_hostname == 'web7'}]
-- hosts --\nweb[1:20]\n",
    );
    let cells = timeline.host_cells(stepper.selected().unwrap());
    let cells: Vec<_> = cells.iter().map(|cell| &cell.description).collect();
    assert_eq!(cells, ["changed on web7", "skipped on web1, web2, web3 and 16 more"]);
}

#[test]
fn a_line_leads_to_each_step_that_runs_its_task_in_turn() {
    let text = "- hosts: all
  serial: 1
  tasks:
    - ping:
    - name: Look
      stat: {path: /a}

  handlers:
    - name: unused
      command: x
";
    let (timeline, mut stepper) = open(&format!("-- site.yml --\n{text}-- hosts --\na\nb\n"));
    let task = |line| timeline.task_on_line(&Location::new("site.yml", line), text);
    let held: Vec<_> = (1..=11).filter(|line| task(*line).is_some()).collect();
    assert_eq!(held, [1, 2, 3, 4, 5, 6]);
    for host in ["a", "b", "a"] {
        let row = walk(&timeline, &mut stepper, &[Move::ToLine(task(6).unwrap())]);
        assert!(row.ends_with(&format!("task Look. Ok on {host}.")), "{row}");
    }
}
