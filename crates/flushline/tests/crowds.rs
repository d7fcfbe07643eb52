//! Hosts that are simulated as one fare as each would on its own.
#![cfg(test)]

use std::collections::BTreeMap;
use std::fs;

use flushline::check::Request;
use flushline::{Event, MemoryFiles, Scenario, Trace};
use flushline_source::bundle::Bundle;
use flushline_view::{arguments, text};

const HOSTS: &str = "\
[web]
web[01:40]
[db]
db[01:40] tier=a
db[41:80] tier=b
";

/// The keywords of a play, what it does, and whether its hosts still make a crowd.
const PLAYS: &[(&str, &str, bool)] = &[
    ("", "{copy: {dest: '/etc/{{ inventory_hostname }}', content: '{{ address }}'}}", true),
    ("", "{command: x, when: 'inventory_hostname in groups.web'}", true),
    ("", "{command: x, when: 'inventory_hostname in groups.db[10:30]'}", true),
    ("", "{command: x, when: 'inventory_hostname != groups.web[-1]'}", true),
    ("", "{command: x, when: 'inventory_hostname == groups.web[1]'}", true),
    ("", "{command: x, when: 'inventory_hostname == item', loop: [web07, db33]}", true),
    ("", "{command: x, when: \"tier | default('') == 'b'\"}", true),
    ("", "{command: x, when: \"ansible_os_family == 'Debian'\"}", true),
    ("", "{command: x, when: 'special is defined'}", true),
    ("", "{command: x, when: \"hostvars[inventory_hostname].tier is defined\"}", true),
    ("", "{command: x, when: \"hostvars.db77.tier == 'b'\"}", true),
    ("", "{service: {name: app, state: stopped}, delegate_to: web03}", true),
    ("order: reverse_sorted,", "{command: x, run_once: true}", true),
    ("serial: '50%',", "{command: x, run_once: true}", true),
    ("max_fail_percentage: 30,", "{fail: {}, when: \"'web' in group_names\"}", true),
    ("max_fail_percentage: 40,", "{fail: {}, when: \"'web' in group_names\"}", true),
    ("any_errors_fatal: true,", "{fail: {}, when: \"tier | default('') == 'b'\"}", true),
    ("serial: 40,", "{fail: {}, when: \"'web' in group_names\"}", true),
    (
        "",
        "{group_by: {key: 'in_{{ tier | default(0) }}'}}, {command: x, when: \"'in_a' in group_names\"}",
        true,
    ),
    (
        "",
        "{fail: {}, when: 'tier is defined'}, {command: x, when: 'ansible_play_hosts | length == 40'}",
        true,
    ),
    (
        "",
        "{set_fact: {picked: true}, delegate_to: db20, delegate_facts: true, run_once: true}, \
         {command: x, when: 'picked is defined'}",
        true,
    ),
    ("", "{set_fact: {a: 1}}, {command: x, when: 'hostvars.web30.a == 1'}", true),
    ("serial: 3,", "{command: x}", false),
    ("", "{command: x, when: \"inventory_hostname.endswith('7')\"}", false),
    ("", "{command: x, when: \"address == '10.0.0.9'\"}", true),
];

/// Each host's results, notifications and stale services.
fn courses(trace: &Trace) -> BTreeMap<String, Vec<String>> {
    let outline = |event: &Event| {
        let fates: Vec<_> = event
            .fates
            .iter()
            .map(|it| (it.fate, it.handler.map(|it| &trace.handlers[it.0].at)))
            .collect();
        let Event { step, kind, status, at, guard, units, .. } = event;
        format!("{step} {kind:?} {status:?} {at} {guard:?} {fates:?} {units:?}")
    };
    let events = trace.events.iter().filter_map(|it| Some((it.host.as_ref()?, outline(it))));
    let mut courses = BTreeMap::<String, Vec<String>>::new();
    for (host, line) in events.chain(trace.stale.iter().map(|it| (&it.host, it.unit.to_string()))) {
        let crowd = trace.crowds.iter().find(|crowd| crowd[0] == *host);
        for host in crowd.map_or(std::slice::from_ref(host), Vec::as_slice) {
            courses.entry(host.to_string()).or_default().push(line.clone());
        }
    }
    courses
}

/// Whether there was a crowd.
fn compare(about: &str, files: &MemoryFiles, entry: &str, scenario: &Scenario) -> bool {
    let exact = flushline::trace(files, entry, scenario).unwrap();
    let by_kind = flushline::trace_by_kind(files, entry, scenario).unwrap();
    let (ours, theirs) = (courses(&by_kind), courses(&exact));
    assert!(ours.keys().eq(theirs.keys()), "{about}");
    for (host, course) in &theirs {
        assert_eq!(&ours[host], course, "{host} in {about}");
    }
    assert_eq!((by_kind.outcome, &by_kind.gaps), (exact.outcome, &exact.gaps), "{about}");
    !by_kind.crowds.is_empty()
}

fn project(keywords: &str, tasks: &str) -> (MemoryFiles, Scenario) {
    let addresses = (1..=40).map(|it| format!("web{it:02} address=10.0.0.{it}\n"));
    let hosts = format!("{HOSTS}[web]\n{}[db:vars]\naddress=none\n", addresses.collect::<String>());
    let site = format!(
        "- {{hosts: all, {keywords} tasks: [{{copy: {{dest: /etc/app/a.conf}}, notify: restart}}, {tasks}, \
         {{command: last}}], handlers: [{{name: restart, service: {{name: app, state: restarted}}}}]}}\n\
         - {{hosts: 'web:db[60:]', tasks: [{{command: later}}]}}\n"
    );
    let files = [("hosts", &*hosts), ("site.yml", &site), ("host_vars/web20.yml", "special: 1")];
    let mut scenario = Scenario::default();
    scenario.inventories.push("hosts".into());
    (files.into_iter().collect(), scenario)
}

#[test]
fn whatever_tells_hosts_apart_splits_their_crowd() {
    for (keywords, tasks, has_crowd) in PLAYS {
        let (files, scenario) = project(keywords, tasks);
        let about = format!("{keywords} {tasks}");
        assert_eq!(compare(&about, &files, "site.yml", &scenario), *has_crowd, "{about}");
    }
}

#[test]
fn the_recorded_cases_hold_with_more_hosts() {
    let mut crowded = 0;
    for file in fs::read_dir("../../tests/ansible").unwrap() {
        let (name, text) = file.map(|it| (it.file_name(), fs::read_to_string(it.path()))).unwrap();
        let text = text.unwrap();
        let bundle = Bundle::parse(&text).unwrap();
        let line = arguments::in_preamble(bundle.preamble).unwrap().replace(" -f 1", "");
        let Ok(mut setup) = arguments::parse(&line) else { continue };
        setup.scenario.inventories.push("more[01:20],".into());
        let files = bundle.files.into_iter().collect();
        crowded +=
            usize::from(compare(&name.to_string_lossy(), &files, &setup.entry, &setup.scenario));
    }
    assert!(crowded > 50, "only {crowded} cases had a crowd");
}

#[test]
fn text_counts_each_host_of_a_crowd() {
    let (files, mut scenario) =
        project("", "{name: gate, fail: {}, when: \"'web' in group_names\"}");
    scenario.assumptions.push("gate@web33=ok".parse().unwrap());
    let trace = flushline::trace_by_kind(&files, "site.yml", &scenario).unwrap();
    insta::assert_snapshot!(text::render(&trace, &text::Options::default()));
}

#[test]
fn a_fault_of_one_host_among_many_is_found() {
    let task = "{command: x, notify: missing, when: \"inventory_hostname == 'db55'\"}";
    let (files, scenario) = project("", task);
    let mut request = Request::default();
    request.scenario = scenario;
    let report = flushline::check(&files, &request).unwrap();
    assert_eq!(report.findings[0].rule, "unknown-handler");
}
