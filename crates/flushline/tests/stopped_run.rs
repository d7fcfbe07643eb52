//! A run that the simulation gives up has lost no handler, and has left nothing stale for sure.
#![cfg(test)]

use flushline::{DoubtKind, EventKind, FateKind, Scenario, ServiceVerdict};

const SITE: &str = "\
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app/a.conf}, notify: restart app}
    - include_tasks: 0.yml
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
";

#[test]
fn a_handler_that_is_due_at_a_limit_stays_pending() {
    let chain = (0..500).map(|it| format!("-- {it}.yml --\n- include_tasks: {}.yml\n", it + 1));
    let files = flushline::unpack(&(SITE.to_owned() + &chain.collect::<String>())).unwrap();
    let trace = flushline::trace(&files, "site.yml", &Scenario::default()).unwrap();

    let fates: Vec<_> = trace.events.iter().flat_map(|it| &it.fates).map(|it| it.fate).collect();
    assert_eq!(fates, [FateKind::Pending]);
    assert!(trace.events.iter().all(|it| it.kind != EventKind::Lost));
    let doubts: Vec<_> = trace.services.doubts.iter().map(|it| it.kind).collect();
    assert_eq!(
        (trace.services.verdict, doubts),
        (ServiceVerdict::Unproven, vec![DoubtKind::Limit])
    );

    let text = flushline_report::text::render(&trace, &Default::default());
    assert!(text.contains("restart app: still pending") && !text.contains("lost"), "{text}");
}
