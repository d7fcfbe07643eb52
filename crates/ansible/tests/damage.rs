//! Damaged projects get an answer or an error, never a panic.
#![cfg(test)]

use std::fs;
use std::path::Path;

use fastrand::Rng;
use flushline_ansible::Ansible;
use flushline_source::MemoryFiles;
use flushline_source::bundle::Bundle;
use flushline_trace::{Engine, Scenario};

const SLIPS: [&str; 24] = [
    "",
    " ",
    "\n",
    "\t",
    "é",
    "\u{1F525}",
    "'",
    "\"",
    "\\",
    "{{",
    "}}",
    "{%",
    "[",
    "]",
    "(",
    ":",
    "- ",
    "*",
    "%",
    "-1",
    "0",
    "9223372036854775807",
    "none",
    "=",
];

/// `ROUNDS=500` searches further than the test does by default.
#[test]
fn no_slip_in_a_recorded_case_panics() {
    let rounds = std::env::var("ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ansible");
    let mut cases: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.sort();
    let mut traced = 0;
    for (index, case) in cases.iter().enumerate() {
        let text = fs::read_to_string(case).unwrap();
        let mut files = Bundle::parse(&text).unwrap().files;
        files.retain(|file| !file.0.starts_with("expected/"));
        let mut random = Rng::with_seed(index as u64);
        for _ in 0..rounds {
            let mut project: MemoryFiles = files.iter().copied().collect();
            let (path, text) = files[random.usize(..files.len())];
            project.insert(path, damaged(text, &mut random));
            let mut scenario = Scenario::default();
            scenario.inventories.extend(random.bool().then(|| "hosts".to_owned()));
            scenario.ansible_version = Some(format!("2.{}", random.u8(11..=22)));
            let run = std::panic::catch_unwind(|| {
                Ansible::open(&project, "site.yml", Default::default())?.run(&scenario)
            });
            traced += usize::from(
                run.unwrap_or_else(|_| panic!("{path} in {case:?}:\n{:?}", project.get(path)))
                    .is_ok(),
            );
        }
    }
    assert!(traced > cases.len() * rounds / 2, "most damaged projects should still give a trace");
}

fn damaged(text: &str, random: &mut Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..random.u32(1..4) {
        let start = random.usize(..=characters.len());
        let end = (start + random.usize(..3)).min(characters.len());
        characters.splice(start..end, SLIPS[random.usize(..SLIPS.len())].chars());
    }
    characters.into_iter().collect()
}
