//! Holds the engine to how each release of real Ansible answered the probes in `tests/probes`.
//!
//! `tools/probes/record.py` describes the format, and writes the answers.
#![cfg(test)]

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use flushline::{FileKind, Files, MemoryFiles, ReadError, Scenario};
use flushline_source::bundle::Bundle;

#[derive(Default)]
struct Probe {
    files: MemoryFiles,
    environment: BTreeMap<String, String>,
}

impl Files for Probe {
    fn read(&self, path: &str) -> Result<Arc<str>, ReadError> {
        self.files.read(path)
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        self.files.kind(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.environment.get(name).cloned()
    }
}

impl Probe {
    fn new(project: &[(&str, &str)], lines: &str) -> Self {
        let mut probe = Self::default();
        let changes = lines.lines().filter(|line| !line.starts_with('#'));
        for (name, text) in changes.filter_map(|line| line.split_once(": ")) {
            if let ("env", Some((key, value))) = (name, text.split_once('=')) {
                probe.environment.insert(key.into(), value.into());
            } else {
                let so_far = probe.files.get(name).map_or("", |text| text);
                probe.files.insert(name, format!("{so_far}{text}\n"));
            }
        }
        for (name, text) in project {
            if probe.files.get(name).is_none() {
                probe.files.insert(name, *text);
            }
        }
        probe
    }

    fn answer(&self, release: &str) -> String {
        let mut scenario = Scenario::default().on_release(release);
        scenario.inventories = vec!["hosts".into()];
        let trace =
            serde_json::to_value(flushline::trace(self, "site.yml", &scenario).unwrap()).unwrap();
        let events = trace["events"].as_array().unwrap().iter();
        let results = events.filter(|event| event["kind"] == "task" || event["kind"] == "handler");
        let words = results.map(|event| &event["status"]).chain([&trace["outcome"]]);
        words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    /// The first release of a span, such as `2.11-2.18: ok aborted`, that answers otherwise.
    fn difference(&self, span: &str) -> Option<String> {
        let (releases, expected) = span.split_once(": ").unwrap();
        let minors: Vec<u8> = releases.split('-').map(|it| it[2..].parse().unwrap()).collect();
        (minors[0]..=*minors.last().unwrap()).map(|minor| format!("2.{minor}")).find_map(
            |release| {
                let actual = self.answer(&release);
                (actual != expected)
                    .then(|| format!("  on {release}: '{actual}', not '{expected}'"))
            },
        )
    }
}

fn differences_in(text: &str) -> Vec<String> {
    let (probes, project): (Vec<_>, Vec<_>) =
        Bundle::parse(text).unwrap().files.into_iter().partition(|file| file.0 == "probes");
    let (mut rest, mut differences) = (probes[0].1, Vec::new());
    while let Some((lines, after)) = rest.split_once("\n=>") {
        let answer;
        (answer, rest) = after.split_once('\n').unwrap();
        assert!(!answer.is_empty(), "this probe has not been recorded:\n{lines}");
        let probe = Probe::new(&project, lines);
        let found = answer.trim().split(" | ").filter_map(|span| probe.difference(span));
        differences.extend(found.map(|difference| format!("{}\n{difference}", lines.trim())));
    }
    differences
}

#[test]
fn every_probe_agrees_on_every_release() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/probes")).unwrap();
    let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let differences: Vec<String> = texts.flat_map(|text| differences_in(&text)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
