//! What keeps a large run readable: folds, the choice of lanes, hosts, batches and the overview.

use std::fmt::Write;
use std::rc::Rc;

use flushline_trace::{Finding, Location, Note, Severity};
use flushline_view::grid::{GridModel, HostId, Overview};
use flushline_view::{Detail, LaneId, Move, Stepper, Timeline};

use super::{grid, model, snapshot};
use crate::{OPENING_EXAMPLE, trace};

const ROLLING: &str = "-- site.yml --
- name: Roll out
  hosts: all
  serial: 2
  gather_facts: false
  tasks:
    - {name: Configure, command: x, notify: [restart, reload]}
    - {name: Check, assert: {that: inventory_hostname != 'web8'}}
  handlers:
    - {name: restart, command: x}
    - {name: reload, command: x, when: inventory_hostname != 'web7'}
-- hosts --
web[1:11]
";

/// Eight handlers are notified again and again, and an import's condition lands on a ninth.
fn crowded() -> Timeline {
    let busy: String = (0..40).map(|n| format!("- {{command: x, notify: h{}}}\n", n % 8)).collect();
    let handlers: String = (0..8).map(|n| format!("  - {{name: h{n}, command: x}}\n")).collect();
    let again = "- {name: Write, command: x, notify: restart app}\n".repeat(5);
    Timeline::new(trace(&format!(
        "-- site.yml --
- name: Before
  hosts: all
  tasks: [ping: , ping: ]
- name: Deploy
  hosts: all
  roles: [one, check, two, app]
  handlers:\n{handlers}-- roles/one/tasks/main.yml --\n{busy}-- roles/two/tasks/main.yml --\n{busy}\
-- roles/check/tasks/main.yml --
- {{import_role: {{name: app}}, when: false}}
-- roles/app/tasks/main.yml --\n{again}-- roles/app/handlers/main.yml --
- {{name: restart app, command: x}}"
    )))
}

fn finding(name: &str, lines: &[(&str, u32)]) -> Finding {
    let because: Vec<Note> = lines.iter().map(|it| Location::new(it.0, it.1).note("")).collect();
    let mut finding = Finding::new("rule", Severity::Error, name.into(), because[0].at.clone());
    finding.because = because;
    finding
}

fn on_the_import(timeline: &Timeline) -> Stepper {
    let lines = [
        ("roles/check/tasks/main.yml", 1),
        ("roles/app/tasks/main.yml", 1),
        ("roles/app/handlers/main.yml", 1),
    ];
    Stepper::on_finding(timeline, &finding("restart app", &lines))
}

/// The grid as it opens, and after each move.
fn film(timeline: &Timeline, mut stepper: Stepper, moves: &[Move]) -> String {
    let mut film = grid(timeline, &stepper);
    for to in moves {
        stepper.apply(timeline, *to);
        let headline = stepper.headline(timeline).title;
        write!(film, "\n==== {to:?}: {headline}\n{}", grid(timeline, &stepper)).unwrap();
    }
    film
}

#[test]
fn a_finding_opens_on_its_chain_alone() {
    let timeline = crowded();
    let stepper = on_the_import(&timeline);
    assert_eq!(stepper.detail(), Detail::Chain);
    snapshot("grid-chain", &grid(&timeline, &stepper));
}

#[test]
fn the_lanes_of_findings_come_before_the_rest() {
    let timeline = Rc::new(crowded());
    let mut stepper = on_the_import(&timeline);
    stepper.apply(&timeline, Move::Show(Detail::Handlers));
    let other = [finding("h6", &[("site.yml", 1)])];
    let model = GridModel::new(timeline, None, stepper, &other, 3);
    let names: Vec<_> = model.columns().iter().map(|column| model.name_of(*column)).collect();
    assert_eq!(names, ["restart app", "h0", "h6"]);
    assert_eq!(model.others_heading(), ("6 others".to_owned(), "ran".to_owned()));
}

#[test]
fn a_jump_closes_the_folds_that_the_last_one_opened() {
    let timeline = crowded();
    let mut stepper = on_the_import(&timeline);
    let rows = stepper.rows().to_vec();
    stepper.apply(&timeline, Move::To(timeline.search("roles/one H3")[0]));
    assert!(stepper.rows().len() > 40);
    stepper.apply(&timeline, Move::NextLink);
    assert_eq!(stepper.rows(), rows);
}

#[test]
fn a_step_from_row_to_row_keeps_the_layout() {
    let timeline = crowded();
    let before = on_the_import(&timeline);
    let mut after = before.clone();
    [Move::By(-1), Move::PreviousLink].into_iter().for_each(|to| after.apply(&timeline, to));
    assert!(after.shares_layout_with(&before));
    after.apply(&timeline, Move::Show(Detail::All));
    assert!(!after.shares_layout_with(&before));
}

#[test]
fn the_search_wants_every_word() {
    let timeline = crowded();
    let found = ["write APP", "write h0", "ping", " "].map(|query| timeline.search(query).len());
    assert_eq!(found, [10, 0, 2, 0]);
}

#[test]
fn batches_that_go_alike_share_a_fold() {
    let timeline = Timeline::new(trace(ROLLING));
    let moves = [Move::Pick(Some(HostId(6))), Move::Focus(LaneId(1))];
    snapshot("grid-batches", &film(&timeline, Stepper::new(&timeline), &moves));
}

#[test]
fn hosts_that_agree_share_a_column_of_the_table() {
    let timeline = Timeline::new(trace(ROLLING));
    let table = timeline.fate_table();
    assert_eq!(table.hosts, ["9 hosts: web1, web2, web3 and 6 more", "web7", "web8"]);
    let rows = table.rows.iter().map(|(lane, cells)| {
        let cells: Vec<_> = cells.iter().flatten().map(|fate| fate.label()).collect();
        format!("{}: {}", timeline.lane(*lane).name, cells.join(", "))
    });
    assert_eq!(rows.collect::<Vec<_>>(), ["reload: ran, skipped, lost", "restart: ran, ran, lost"]);
}

#[test]
fn the_hosts_take_turns_and_then_come_together() {
    let timeline = Timeline::new(trace(OPENING_EXAMPLE));
    let mut stepper = Stepper::new(&timeline);
    let moves = [Move::NextHost, Move::PreviousHost, Move::PreviousHost, Move::NextHost];
    let picked = moves.map(|to| {
        stepper.apply(&timeline, to);
        stepper.host()
    });
    assert_eq!(picked, [Some(HostId(0)), None, Some(HostId(2)), None]);
    assert_eq!(stepper.rows(), Stepper::new(&timeline).rows());
}

#[test]
fn a_jump_to_another_hosts_step_shows_all_hosts() {
    let timeline = Timeline::new(trace(ROLLING));
    let mut stepper = Stepper::new(&timeline);
    let step = timeline.search("configure")[0];
    stepper.apply(&timeline, Move::Pick(Some(HostId(6))));
    assert_eq!(stepper.view(&timeline).search("configure").len(), 1);
    stepper.apply(&timeline, Move::To(step));
    assert_eq!((stepper.host(), stepper.selected().unwrap().step()), (None, Some(step)));
}

#[test]
fn the_heading_names_the_play_and_the_role_of_a_line() {
    let timeline = Timeline::new(trace(OPENING_EXAMPLE));
    let model = model(&timeline, None, &Stepper::new(&timeline));
    let roles = [0, 1, 4].map(|line| model.surroundings(line).map(|(_, role)| role));
    assert_eq!(roles, [None, Some(None), Some(Some("runtime"))]);
}

#[test]
fn the_overview_marks_what_is_folded_away_too() {
    let timeline = crowded();
    let stepper = on_the_import(&timeline);
    let mut here = finding("h1", &[("roles/one/tasks/main.yml", 2)]);
    here.message = "in this run".to_owned();
    let mut elsewhere = finding("h2", &[("roles/one/tasks/main.yml", 3)]);
    elsewhere.entry = "other.yml".to_owned();
    let overview = Overview::new(&timeline, &stepper, &[here, elsewhere]);
    let titles: Vec<_> = overview.landmarks.iter().map(|it| it.title.as_str()).collect();
    let expected =
        ["Flush: end of tasks", "Cause: import_role: app", "in this run", "restart app: skipped"];
    assert_eq!((titles, overview.pending.len()), (expected.to_vec(), 1));
}
