//! What the rows say of services and of unknown values, and what the run leaves behind.

use flushline_view::{Detail, Move, Stepper, Timeline};

use super::{model, snapshot};
use crate::trace;

/// Every row as it is read aloud, then the closing rows.
fn read(bundle: &str) -> String {
    let timeline = Timeline::new(trace(bundle));
    let mut stepper = Stepper::new(&timeline);
    stepper.apply(&timeline, Move::Show(Detail::All));
    let model = model(&timeline, None, &stepper);
    let rows: String = model.lines().iter().map(|line| model.sentence(line) + "\n").collect();
    let stale = timeline.service_row().map(|it| it.stale.into_iter().map(|unit| unit.label));
    let stale = stale.map(Iterator::collect::<Vec<_>>);
    format!("{bundle}\n====\n{rows}{}\nLeft stale: {stale:?}", model.missed_sentence())
}

#[test]
fn only_a_change_of_state_is_news() {
    let bundle = "-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - {name: Start, service: {name: app, state: started}}
    - {name: Write, copy: {dest: /etc/app/a.conf, content: x}, notify: restart app}
    - {name: Write more, copy: {dest: /etc/app/b.conf, content: x}, notify: restart app}
    - {name: Stop, service: {name: old, state: stopped}}
    - {name: Start again, service: {name: old, state: started}}
    - {name: Mask, systemd: {name: old, masked: true}}
    - {name: Tune, command: x, notify: reload web, when: ansible_os_family == 'Debian'}
    - {name: Check, assert: {that: inventory_hostname == 'web1'}}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
    - {name: reload web, service: {name: web, state: reloaded}}
-- hosts --
web[1:3]";
    snapshot("grid-services", &read(bundle));
}

#[test]
fn a_later_run_makes_up_for_a_missed_one() {
    let missed = |first: bool| {
        let timeline = Timeline::new(trace(&format!(
            "- hosts: all
  tasks:
    - {{command: x, notify: h}}
    - set_fact: {{wanted: {first}}}
    - meta: flush_handlers
    - {{command: x, notify: h}}
    - set_fact: {{wanted: {}}}
  handlers: [{{name: h, command: x, when: wanted}}]",
            !first
        )));
        assert_eq!(timeline.service_verdict(), flushline::ServiceVerdict::Unproven);
        timeline.missed(timeline.lanes().next().unwrap().0).len()
    };
    assert_eq!([missed(false), missed(true)], [0, 1]);
}
