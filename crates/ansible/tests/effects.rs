//! Holds the table of effects to the task files in `effects/`.
//!
//! Each task there is followed by one `# => effect target if condition` comment for each effect
//! that it has, in order, or by `# => nothing`. The variable `unknown` is just that.
#![cfg(test)]

use std::fs;
use std::path::Path;

use flushline_ansible::Ansible;
use flushline_source::MemoryFiles;
use flushline_trace::{Engine, EventKind, GuardedEffect, RunMode, Scenario, Status, SymbolicTrace};

const PLAYBOOK: &str = "- hosts: web1\n  tasks:\n    - import_tasks: cases.yml\n";
const INVENTORY: &str = "web1 ansible_host=192.0.2.1\ndb1\n";
/// With an inventory, only facts and results are unknown.
const UNKNOWNS: &str = "unknown: '{{ ansible_unknown }}'\n";

#[test]
fn each_task_has_the_effects_written_under_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/effects");
    let (mut checked, mut wrong) = (0, Vec::new());
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&file).unwrap();
        let run = run(&text);
        for (lines, expected) in cases(&text) {
            let found = effects_in(&run, &lines);
            if found != expected {
                let (name, line) = (file.file_name().unwrap().display(), lines.start);
                wrong.push(format!("{name}:{line}\n  expected {expected:?}\n  found    {found:?}"));
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn run(tasks: &str) -> SymbolicTrace {
    let files: MemoryFiles = [
        ("site.yml", PLAYBOOK),
        ("hosts", INVENTORY),
        ("group_vars/all.yml", UNKNOWNS),
        ("cases.yml", tasks),
    ]
    .into_iter()
    .collect();
    let mut scenario = Scenario::default().on_release("2.19");
    scenario.inventories.push("hosts".into());
    Ansible::open(&files, "site.yml", Default::default())
        .unwrap()
        .inspect(&scenario, RunMode::Replay)
        .unwrap()
}

/// The lines of each top-level task, with what is expected of it.
fn cases(text: &str) -> Vec<(std::ops::Range<u32>, Vec<&str>)> {
    let mut cases = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with("- ") {
            cases.push((number..number, Vec::new()));
        }
        if let Some((lines, expected)) = cases.last_mut() {
            lines.end = number + 1;
            expected.extend(line.strip_prefix("  # => "));
        }
    }
    cases
}

/// A task that never ran or that failed must not pass for one that has no effect.
fn effects_in(run: &SymbolicTrace, lines: &std::ops::Range<u32>) -> Vec<String> {
    let (mut effects, mut ran) = (Vec::new(), false);
    for (event, step) in run.trace.events.iter().zip(&run.steps) {
        let is_here = &*event.at.file == "cases.yml" && lines.contains(&event.at.line);
        if is_here && event.kind == EventKind::Task {
            ran |= matches!(event.status, Some(Status::Ok | Status::Changed));
            effects.extend(step.host_effects.iter().map(|effect| describe(effect, run)));
        }
    }
    if effects.is_empty() {
        effects.push(if ran { "nothing" } else { "the task did not run" }.into());
    }
    effects
}

fn describe(effect: &GuardedEffect, run: &SymbolicTrace) -> String {
    let condition =
        |guard| run.logic.describe(guard).map_or(String::new(), |it| format!(" if {it}"));
    let target = effect.target.as_ref().map_or(String::new(), |it| format!(" {it}"));
    let masks = match effect.masks.is_never() {
        true => String::new(),
        false => format!(", which masks{}", condition(effect.masks)),
    };
    let text = format!("{}{target}{}{masks}", effect.kind.as_str(), condition(effect.when));
    text.replace("ansible_unknown", "unknown")
}
