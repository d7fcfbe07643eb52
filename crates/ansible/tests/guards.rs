//! One run with unknowns must say what every run with values does.
//!
//! Each seeded project is run once with three settings left unknown, and then with every
//! combination of values. The guarded results that hold for a combination must be exactly its own.
#![cfg(test)]

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use flushline_ansible::Ansible;
use flushline_source::MemoryFiles;
use flushline_trace::{Engine, EventKind, Outcome, Scenario, Status, Trace};

const PROJECTS: u64 = 60;

#[test]
fn guarded_results_are_those_of_the_exact_runs() {
    for seed in 0..PROJECTS {
        let files = Generator::project(seed);
        let engine = Ansible::open(&files, "site.yml", Default::default()).unwrap();
        let mut scenario = Scenario::default();
        scenario.ansible_version =
            Some(["2.13", "2.14", "2.15", "2.18", "2.22"][seed as usize % 5].into());
        let guarded = engine.run(&scenario).unwrap();
        assert_eq!(
            (guarded.outcome, &guarded.gaps),
            (Outcome::Completed, &Vec::new()),
            "seed {seed}"
        );
        for combination in 0..12 {
            let (p, q, os) =
                (combination & 1 == 1, combination & 2 == 2, ["a", "b", "c"][combination / 4]);
            scenario.extra_vars = vec![format!("{{p: {p}, q: {q}, os: {os}}}")];
            let exact = summary(&engine.run(&scenario).unwrap(), &mut |guard| {
                panic!("{guard} is undecided")
            });
            let mut judge = Judge {
                values: format!("p == {p} and q == {q} and os == '{os}'"),
                known: HashMap::new(),
            };
            let predicted = summary(&guarded, &mut |guard| judge.holds(guard));
            let agreed = predicted.iter().zip(&exact).take_while(|pair| pair.0 == pair.1).count();
            assert_eq!(
                predicted.get(agreed),
                exact.get(agreed),
                "seed {seed} with {}\n{files:#?}",
                judge.values
            );
        }
    }
}

/// The tasks and handlers that run, and each notification's fates, as far as their guards hold.
fn summary(trace: &Trace, holds: &mut dyn FnMut(&Arc<str>) -> bool) -> Vec<String> {
    let mut lines = Vec::new();
    for event in &trace.events {
        if !event.guard.as_ref().is_none_or(&mut *holds) {
            continue;
        }
        match (event.kind, event.status) {
            (EventKind::Task | EventKind::Handler, Some(Status::Ok | Status::Changed)) => {
                lines.push(event.at.to_string())
            }
            (EventKind::Notify, _) => {
                let fates =
                    event.fates.iter().filter(|fate| fate.guard.as_ref().is_none_or(&mut *holds));
                let mut fates: Vec<_> = fates
                    .map(|it| (it.fate, it.handler.map(|id| trace.handlers[id.0].at.to_string())))
                    .collect();
                fates.sort();
                fates.dedup();
                lines.push(format!("{} notifies {}: {fates:?}", event.at, event.name));
            }
            _ => {}
        }
    }
    lines
}

/// Decides a guard from its wording, which tests the wording too: it holds if it can be given.
struct Judge {
    values: String,
    known: HashMap<Arc<str>, bool>,
}

impl Judge {
    fn holds(&mut self, guard: &Arc<str>) -> bool {
        *self.known.entry(guard.clone()).or_insert_with(|| {
            let files: MemoryFiles =
                [("site.yml", "- {hosts: all, gather_facts: false}")].into_iter().collect();
            let mut scenario = Scenario::default();
            scenario.givens = vec![self.values.clone(), guard.to_string()];
            let refusal =
                Ansible::open(&files, "site.yml", Default::default()).unwrap().run(&scenario).err();
            assert!(
                refusal.iter().all(|error| error.text.ends_with("cannot be true")),
                "{refusal:?}"
            );
            refusal.is_none()
        })
    }
}

struct Generator {
    random: Rng,
    files: MemoryFiles,
}

impl Generator {
    fn project(seed: u64) -> MemoryFiles {
        let mut this = Self { random: Rng::with_seed(seed), files: MemoryFiles::default() };
        let fallbacks =
            "- {name: h0, command: x}\n- {name: h1, command: x}\n- {command: x, listen: topic}\n";
        this.files.insert("roles/base/handlers/main.yml", fallbacks);
        for role in 0..3 {
            let (tasks, handlers) = (this.tasks(role + 1, 1), this.handlers());
            this.files.insert(&format!("roles/r{role}/tasks/main.yml"), tasks);
            this.files.insert(&format!("roles/r{role}/handlers/main.yml"), handlers);
            if role < 2 && this.random.bool() {
                let meta = format!("dependencies: [{{role: r2{}}}]", this.when());
                this.files.insert(&format!("roles/r{role}/meta/main.yml"), meta);
            }
        }
        let roles = format!("[base, {{role: r0{}}}, {{role: r1{}}}]", this.when(), this.when());
        let tasks = this.tasks(0, 0).replace("- ", "  - ");
        let play = format!(
            "- hosts: all\n  gather_facts: false\n  vars: {{mood: a}}\n  roles: {roles}\n  tasks:\n{tasks}"
        );
        this.files.insert("site.yml", play);
        this.files
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    fn condition(&mut self) -> &'static str {
        self.pick(&[
            "p",
            "not p",
            "q | bool",
            "p and not q",
            "os == 'a'",
            "os != 'b'",
            "os in ['a', 'b']",
            "mood == 'a'",
            "(mood ~ '!') == 'b!' or q",
            "('a' if p else 'b') == mood",
        ])
    }

    fn when(&mut self) -> String {
        if self.random.bool() { format!(", when: \"{}\"", self.condition()) } else { String::new() }
    }

    fn notify(&mut self) -> String {
        format!(", notify: \"{}\"", self.pick(&["h0", "h1", "topic", "{{ 'h0' if q else 'h1' }}"]))
    }

    /// They may apply the roles from `first_role` on, so that none applies itself.
    fn tasks(&mut self, first_role: u32, depth: u32) -> String {
        let task = |_| {
            let action = match self.random.u32(0..12) {
                0 => "meta: flush_handlers".into(),
                1 if self.random.bool() => "meta: end_host".into(),
                2 => format!("set_fact: {{mood: {}}}", self.pick(&["a", "b"])),
                3 | 4 if first_role < 3 => {
                    let (verb, role) =
                        (self.pick(&["import", "include"]), self.random.u32(first_role..3));
                    format!(
                        "{verb}_role: {{name: r{role}, allow_duplicates: {}}}",
                        self.random.bool()
                    )
                }
                5 if depth < 2 => {
                    let tasks = self.tasks(first_role, depth + 1);
                    let file = format!("included{}.yml", self.files.len());
                    self.files.insert(&file, tasks);
                    format!("include_tasks: {file}")
                }
                6 => format!("command: x, changed_when: \"{}\"{}", self.condition(), self.notify()),
                _ => format!("command: x{}", self.notify()),
            };
            format!("- {{{action}{}}}\n", self.when())
        };
        (0..4).map(task).collect()
    }

    fn handlers(&mut self) -> String {
        let handler = |_| {
            let chain = if self.random.u32(0..4) == 0 { self.notify() } else { String::new() };
            let (name, topic) = (self.pick(&["h0", "h1"]), self.pick(&["topic", "other"]));
            format!("- {{name: {name}, command: x, listen: {topic}{chain}{}}}\n", self.when())
        };
        (0..2).map(handler).collect()
    }
}
