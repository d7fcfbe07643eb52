//! Simulating like hosts as one never changes an answer.
#![cfg(test)]

mod generator;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use flushline::check::{Request, Severity};
use flushline::{Event, MemoryFiles, Scenario, Trace};
use flushline_ansible::Ansible;
use flushline_report::text;
use flushline_source::bundle::Bundle;
use flushline_trace::{Engine, RunMode};
use flushline_view::arguments;

/// `SEEDS=5000` makes a longer search.
fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn memory(files: &[(String, String)]) -> MemoryFiles {
    files.iter().map(|(name, text)| (&**name, &**text)).collect()
}

fn with_inventory() -> Scenario {
    let mut scenario = Scenario::default();
    scenario.inventories.push("hosts".into());
    scenario
}

/// Each host's results, notifications and stale services.
fn courses(trace: &Trace) -> BTreeMap<String, Vec<String>> {
    let outline = |event: &Event| {
        let fates = event.fates.iter();
        let fates: Vec<_> =
            fates.map(|it| (it.fate, it.handler.map(|it| &trace.handlers[it.0].at))).collect();
        let effects: Vec<_> = event.effects.iter().map(|it| (it.effect, &it.guard)).collect();
        let units: Vec<_> = event.units.iter().map(|it| (it.state, &it.guard)).collect();
        let Event { kind, status, at, guard, changed_if, .. } = event;
        format!("{kind:?} {status:?} {at} {guard:?} {changed_if:?} {fates:?} {effects:?} {units:?}")
    };
    let events = trace.events.iter().filter_map(|it| Some((it.host.as_ref()?, outline(it))));
    let stale =
        trace.stale.iter().map(|it| (&it.host, format!("stale: {} {:?}", it.unit, it.guard)));
    let doubts = trace.services.doubts.iter().filter_map(|it| {
        Some((it.host.as_ref()?, format!("in doubt: {:?} {:?} {}", it.kind, it.name, it.at)))
    });
    let mut courses = BTreeMap::<String, Vec<String>>::new();
    for (host, line) in events.chain(stale).chain(doubts) {
        let crowd = trace.crowds.iter().find(|crowd| crowd[0] == *host);
        for host in crowd.map_or(std::slice::from_ref(host), Vec::as_slice) {
            courses.entry(host.to_string()).or_default().push(line.clone());
        }
    }
    courses
}

/// Returns whether some hosts were simulated as one.
fn compare_traces(about: &str, files: &MemoryFiles, entry: &str, scenario: &Scenario) -> bool {
    let exact = flushline::trace(files, entry, scenario).unwrap();
    let merged = flushline::trace_by_kind(files, entry, scenario).unwrap();
    let (ours, theirs) = (courses(&merged), courses(&exact));
    assert!(ours.keys().eq(theirs.keys()), "{about}");
    for (host, course) in &theirs {
        let agreed = ours[host].iter().zip(course).take_while(|pair| pair.0 == pair.1).count();
        assert_eq!(ours[host].get(agreed), course.get(agreed), "{host} in {about}");
    }
    assert_eq!((merged.outcome, &merged.error), (exact.outcome, &exact.error), "{about}");
    assert_eq!(merged.services.verdict, exact.services.verdict, "{about}");
    assert_eq!(merged.gaps.len(), exact.gaps.len(), "{about}");
    assert!(merged.gaps.iter().all(|gap| exact.gaps.contains(gap)), "{about}");
    !merged.crowds.is_empty()
}

#[test]
fn each_host_has_the_trace_that_it_has_on_its_own() {
    let (mut merged, seeds) = (0, seeds(100));
    for seed in seeds.clone() {
        let project = generator::project(seed);
        let mut scenario = with_inventory();
        scenario.ansible_version = Some(["2.13", "2.16", "2.22"][seed as usize % 3].into());
        let about = format!("seed {seed}:\n{}", project[0].1);
        merged += u64::from(compare_traces(&about, &memory(&project), "site.yml", &scenario));
    }
    assert!(merged > seeds.end / 2, "only {merged} projects had hosts that were simulated as one");
}

/// The rule, place and message of each finding, and whether it happens with the defaults.
fn findings(project: &[(String, String)]) -> Vec<String> {
    let mut request = Request::default();
    (request.scenario, request.level) = (with_inventory(), Severity::Hint);
    let report = flushline::check(&memory(project), &request).unwrap();
    let findings = report.findings.iter();
    let mut lines: Vec<String> = findings
        .map(|it| format!("{} {} {} {}", it.rule, it.at, it.by_default, it.message))
        .collect();
    lines.sort();
    lines
}

#[test]
fn check_finds_what_it_finds_host_by_host() {
    let (mut found, seeds) = (0, seeds(20));
    for seed in seeds.clone() {
        let mut project = generator::project(seed);
        let merged = findings(&project);
        // Hosts in different groups are never simulated as one.
        let (_, inventory) = project.iter_mut().find(|file| file.0 == "hosts").unwrap();
        inventory.extend((0..generator::HOSTS).map(|it| format!("[only{it}]\nweb{it}\n")));
        assert_eq!(merged, findings(&project), "seed {seed}:\n{}", project[0].1);
        found += merged.len() as u64;
    }
    assert!(found > seeds.end / 2, "only {found} findings were compared");
}

#[test]
fn the_recorded_cases_hold_with_more_hosts() {
    let mut merged = 0;
    for file in fs::read_dir("../../tests/ansible").unwrap() {
        let (name, text) = file.map(|it| (it.file_name(), fs::read_to_string(it.path()))).unwrap();
        let text = text.unwrap();
        let bundle = Bundle::parse(&text).unwrap();
        let line = arguments::in_preamble(bundle.preamble).unwrap().replace(" -f 1", "");
        let Ok(mut setup) = arguments::parse(&line) else { continue };
        setup.scenario.inventories.push("more[01:20],".into());
        let (about, files) = (name.to_string_lossy(), bundle.files.into_iter().collect());
        merged += usize::from(compare_traces(&about, &files, &setup.entry, &setup.scenario));
    }
    assert!(merged > 50, "only {merged} cases had hosts that were simulated as one");
}

/// 300 hosts, each with its own `host_vars`.
fn fleet(keywords: &str, task: &str) -> MemoryFiles {
    let site = format!(
        "- {{hosts: all, {keywords} tasks: [{{copy: {{dest: /etc/app/a.conf}}, notify: restart}}, \
         {task}], handlers: [{{name: restart, service: {{name: app, state: restarted}}}}]}}\n"
    );
    let own = |it| (format!("host_vars/web{it}.yml"), format!("{{id: {it}, ip: 10.0.0.{it}}}"));
    let mut files: Vec<_> = (100..400).map(own).collect();
    files.extend([("site.yml".into(), site), ("hosts".into(), "web[100:399]".into())]);
    memory(&files)
}

#[test]
fn the_number_of_simulated_hosts_follows_the_ways_in_which_they_differ() {
    for (keywords, task, simulated) in [
        ("", "{command: x}", 2),
        ("", "{template: {src: a, dest: '/etc/app/{{ inventory_hostname }}-{{ ip }}.conf'}}", 2),
        ("", "{service: {name: 'worker@{{ id }}', state: started}}", 2),
        ("", "{command: x, when: 'id in [150, 250]'}", 3),
        ("", "{command: x, when: \"inventory_hostname.endswith('7')\"}", 3),
        ("", "{set_fact: {own: '{{ id * 2 }}'}}, {assert: {that: 'own | int != 500'}}", 3),
        ("", "{meta: end_host, when: 'id > 390'}", 3),
        ("", "{command: x, delegate_to: localhost}", 2),
        ("serial: 1,", "{command: 'x {{ id }}', run_once: true}", 2),
        ("serial: 1,", "{command: x, when: 'id is odd'}", 3),
        ("serial: 10,", "{command: x}", 3),
    ] {
        let files = fleet(keywords, task);
        let trace = flushline::trace_by_kind(&files, "site.yml", &with_inventory()).unwrap();
        assert_eq!(trace.hosts.len(), simulated, "{keywords} {task}");
    }
}

#[test]
fn an_exploration_does_not_part_hosts_over_a_default_that_picks_some() {
    for (default, condition) in [
        ("primary: web150", "inventory_hostname == primary"),
        ("{primary: web150, is_primary: '{{ primary == inventory_hostname }}'}", "is_primary"),
        ("{canaries: [], mode: a}", "mode == 'a' and inventory_hostname in canaries"),
        ("limit: 110", "id < limit"),
        ("{}", "id == chosen | default(150)"),
    ] {
        let mut files = fleet("", &format!("{{command: x, when: \"{condition}\"}}"));
        files.insert("group_vars/all.yml", default);
        let engine = Ansible::open(&files, "site.yml", Default::default()).unwrap();
        let hosts = engine.inspect(&with_inventory(), RunMode::Explore).unwrap().trace.hosts;
        assert!(hosts.len() <= 3, "{condition} takes {} hosts", hosts.len());
    }
}

#[test]
fn text_counts_each_host_of_a_class() {
    let files = fleet("serial: 20,", "{name: gate, fail: {}, when: 'id == 250'}");
    let trace = flushline::trace_by_kind(&files, "site.yml", &with_inventory()).unwrap();
    insta::assert_snapshot!(text::render(&trace, &text::Options::default()));
}
