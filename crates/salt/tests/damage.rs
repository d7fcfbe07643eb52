//! Damaged and oversized trees give a trace or an error, on a small stack, and never a panic.
#![cfg(test)]

use std::path::Path;

use flushline_salt::Salt;
use flushline_source::MemoryFiles;
use flushline_source::bundle::Bundle;
use flushline_trace::{Engine, Outcome, RunMode, Scenario, Trace};

/// Half of what the library asks for.
const STACK: usize = 4 << 20;
const SCRAPS: [&str; 12] = [
    "{{",
    "%}",
    "{% endfor %}",
    "- ",
    ": ",
    "\n",
    "*",
    "'",
    "\u{e000}",
    "é",
    "{{ pillar.x }}",
    "[]",
];

fn on_a_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = std::thread::Builder::new().stack_size(STACK);
    std::thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

fn trace(files: &MemoryFiles, release: &str) -> Trace {
    let mut scenario = Scenario::default();
    scenario.salt_version = Some(release.into());
    on_a_small_stack(|| Salt::open(files, "a.sls").unwrap().run(&scenario).unwrap())
}

#[test]
fn damaged_cases_never_panic() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/salt");
    let mut cases: Vec<_> = folder.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    cases.sort();
    let (mut random, mut completed) = (fastrand::Rng::with_seed(7), 0);
    for text in cases.iter().map(|case| std::fs::read_to_string(case).unwrap()) {
        let bundle = Bundle::parse(&text).unwrap();
        let (entry, original) = bundle.files[0];
        for _ in 0..20 {
            let mut characters: Vec<char> = original.chars().collect();
            let start = random.usize(..characters.len());
            let end = characters.len().min(start + random.usize(..12));
            characters.splice(start..end, SCRAPS[random.usize(..SCRAPS.len())].chars());
            let mut files = bundle.to_files();
            files.insert(entry, characters.into_iter().collect::<String>());
            let engine = Salt::open(&files, entry).unwrap();
            let run = engine.inspect(&Scenario::default(), RunMode::Explore).unwrap();
            completed += usize::from(run.trace.error.is_none());
        }
    }
    assert!(completed > cases.len(), "the damage leaves too little to run");
}

#[test]
fn a_long_chain_of_requisites_runs_from_its_far_end() {
    let text = "{% for n in range(3000) %}\ns{{ n }}: {test.nop: [{require: [s{{ n + 1 }}]}]}\n{% endfor %}\ns3000: test.nop";
    for release in ["3006", "3008"] {
        let trace = trace(&[("a.sls", text)].into_iter().collect(), release);
        assert_eq!((trace.events.len(), &*trace.events[1].name), (3002, "s3000"));
    }
}

#[test]
fn what_nests_without_end_becomes_a_gap() {
    let includes = (0..200).map(|n| (format!("f{n}.sls"), format!("include: [f{}]", n + 1)));
    for text in [
        "include: [f0]",
        "{% include 'a.sls' %}",
        "{% import 'a.sls' as a %}",
        "{% macro m() %}{% if true %}{% for x in [1] %}{{ m() }}{% endfor %}{% endif %}{% endmacro %}{{ m() }}",
        "{% set a = [] %}{% do a.append(a) %}{{ a | yaml }}",
        "{% set a = {} %}{% do a.update({'a': a}) %}{% do salt['defaults.merge'](a, a) %}",
    ] {
        let mut files: MemoryFiles = includes.clone().collect();
        files.insert("a.sls", text);
        let trace = trace(&files, "3008");
        assert_eq!((trace.outcome, trace.gaps.len()), (Outcome::Completed, 1), "{text}");
    }
}
