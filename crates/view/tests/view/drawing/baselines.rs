//! Two runs on shared rows.

use flushline_view::grid::HostId;
use flushline_view::{Move, Stepper, Timeline};

use super::{draw_sheet, model, snapshot};
use crate::trace;

const PLAY: &str = "-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - {name: Write a, command: x, notify: a}
    - {name: Write b, command: x, notify: b}
    - meta: flush_handlers
    - {name: Probe, command: x}
  handlers:
    - {name: a, command: x}
    - {name: b, command: x}
-- hosts --
web1
web2
";

/// The play after an edit, beside the play as it was, with what is read out for each line.
fn edited(old: &str, new: &str) -> String {
    let [before, after] = [PLAY, &PLAY.replace(old, new)].map(|it| Timeline::new(trace(it)));
    let model = model(&after, Some(&before), &Stepper::new(&after));
    let sentences: String = model.lines().iter().map(|it| model.sentence(it) + "\n").collect();
    format!("{}\n{sentences}{}", draw_sheet(&model), model.missed_sentence())
}

#[test]
fn a_changed_fate_stands_beside_the_old_one() {
    snapshot(
        "grid-changed-fate",
        &edited("name: b, command: x", "name: b, command: x, when: false"),
    );
}

#[test]
fn a_handler_that_runs_in_another_order_has_a_line_where_it_was() {
    let (a, b) = ("    - {name: a, command: x}\n", "    - {name: b, command: x}\n");
    snapshot("grid-changed-order", &edited(&format!("{a}{b}"), &format!("{b}{a}")));
}

#[test]
fn a_removed_flush_lengthens_the_bars() {
    snapshot("grid-removed-flush", &edited("    - meta: flush_handlers\n", ""));
}

#[test]
fn a_handler_that_is_no_longer_notified_keeps_its_column() {
    snapshot("grid-removed-notify", &edited(", notify: a", ""));
}

#[test]
fn moving_text_about_changes_nothing() {
    let moved = PLAY.replace("  tasks:", "\n\n  tasks:");
    let [before, after] = [PLAY, &moved].map(|it| Timeline::new(trace(it)));
    let stepper = Stepper::new(&after);
    let model = model(&after, Some(&before), &stepper);
    assert_eq!(model.lines().len(), stepper.rows().len());
    assert_eq!(model.columns().iter().map(|it| it.has_changed).collect::<Vec<_>>(), [false; 2]);
}

#[test]
fn a_picked_host_is_found_in_the_baseline_by_name() {
    let others = PLAY.replace("web1\nweb2", "web2\nweb3");
    let [before, after] = [PLAY, &others].map(|it| Timeline::new(trace(it)));
    let was_notified = [0, 1].map(|host| {
        let mut stepper = Stepper::new(&after);
        stepper.apply(&after, Move::Pick(Some(HostId(host))));
        model(&after, Some(&before), &stepper).columns()[0].before.is_some()
    });
    assert_eq!(was_notified, [true, false]);
}
