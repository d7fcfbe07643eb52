//! Compares templates and conditions with the answers of real Ansible in `tests/expressions`.
//!
//! A decided answer that differs is a fault. An unknown answer is not, but most must be decided.
//! With `--nocapture` this prints the figures, and with `UNKNOWN=1` each unknown answer too.
//! `BATCHES=DIR` takes the batches and their `project` from another folder.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

use flushline_ansible::{Ansible, Release};
use flushline_source::MemoryFiles;
use flushline_trace::{Engine, Event, EventKind, Scenario, Status};

const MIN_PERCENT_DECIDED: usize = 80;

#[test]
fn no_decided_answer_differs_from_ansible() {
    let own = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/expressions");
    let folder = std::env::var_os("BATCHES").map_or_else(own, PathBuf::from);
    let batches: Vec<PathBuf> = entries(&folder).into_iter().filter(|it| it.is_file()).collect();
    assert!(!batches.is_empty());
    let mut faults = Vec::new();
    for batch in batches {
        let text = fs::read_to_string(&batch).unwrap();
        let mut items = Item::all(&text);
        for (release, verdicts) in judge_on_each_release(&items, &folder.join("project")) {
            let count = |wanted: Verdict| verdicts.iter().filter(|it| **it == wanted).count();
            let (agree, unknown) = (count(Verdict::Agrees), count(Verdict::Unknown));
            let figures = format!(
                "{} on {release}: {agree} agree, {unknown} unknown, {} wrong",
                batch.file_name().unwrap().display(),
                items.len() - agree - unknown
            );
            eprintln!("{figures}");
            if (items.len() - unknown) * 100 < items.len() * MIN_PERCENT_DECIDED {
                faults.push(format!("too few are decided in {figures}"));
            }
            for (item, verdict) in items.iter_mut().zip(verdicts) {
                item.verdicts.push((release.clone(), verdict));
            }
        }
        faults.extend(items.iter().filter_map(Item::report));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[derive(PartialEq)]
enum Verdict {
    Agrees,
    Unknown,
    /// With the start of our answer.
    Differs(String),
}

struct Item<'a> {
    /// As it is written in the batch, with its dash.
    yaml: String,
    /// Spans of releases, each with a value as JSON or `fails`.
    answers: Vec<(&'a str, &'a str)>,
    verdicts: Vec<(String, Verdict)>,
}

impl<'a> Item<'a> {
    fn all(batch: &'a str) -> Vec<Self> {
        let mut items: Vec<Self> = Vec::new();
        for line in batch.lines() {
            if line.starts_with("- ") {
                items.push(Self { yaml: String::new(), answers: vec![], verdicts: vec![] });
            }
            match (items.last_mut(), line.strip_prefix("#= ")) {
                (Some(item), Some(answer)) => item.answers.push(answer.split_once(' ').unwrap()),
                (Some(item), None) if item.answers.is_empty() => item.yaml += &format!("{line}\n"),
                _ => {}
            }
        }
        items
    }

    fn recorded(&self, release: &str) -> Option<&str> {
        let covers = |span: &str| {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            (first..=last).contains(&release)
        };
        self.answers.iter().find(|(span, _)| covers(span)).map(|it| it.1)
    }

    fn answer(&self, release: &str) -> &str {
        self.recorded(release)
            .unwrap_or_else(|| panic!("{} is not recorded on {release}", self.yaml))
    }

    /// One task that evaluates the item, and one that runs if its value is the recorded one.
    fn tasks(&self, release: &str) -> String {
        let indented: String = self.yaml.lines().map(|line| format!("    {line}\n")).collect();
        let evaluate = match indented.strip_prefix("    - when:") {
            Some(condition) => format!("- debug: {{}}\n  when:{condition}"),
            None => format!("- set_fact:\n    value:\n{indented}"),
        };
        let recorded = self.answer(release).replace('\'', "''");
        format!(
            "{evaluate}- debug: {{}}\n  when: ours is defined and value[0] | to_json == recorded\n  \
             vars:\n    ours: '{{{{ value[0] }}}}'\n    recorded: !unsafe '{recorded}'\n"
        )
    }

    fn verdict(&self, release: &str, evaluation: &Event, comparison: &Event) -> Verdict {
        let recorded = self.answer(release);
        let is_condition = self.yaml.starts_with("- when:");
        let ours = match (evaluation.status, comparison.status) {
            _ if evaluation.guard.is_some() => return Verdict::Unknown,
            (Some(Status::Ignored), _) if recorded == "fails" => return Verdict::Agrees,
            (Some(Status::Ignored), _) => format!("fails: {:?}", evaluation.reason),
            (status, _) if is_condition => (status == Some(Status::Ok)).to_string(),
            _ if comparison.guard.is_some() => return Verdict::Unknown,
            (_, Some(Status::Ok)) => return Verdict::Agrees,
            _ => match &comparison.skipped_by {
                // It is one of several values, and none of them is the recorded one.
                Some(it) if recorded == "fails" && it.values[0].value == "unknown" => {
                    return Verdict::Unknown;
                }
                Some(condition) => condition.values[1].value.clone(),
                None => format!("no JSON: {:?}", comparison.reason),
            },
        };
        if is_condition && ours == recorded { Verdict::Agrees } else { Verdict::Differs(ours) }
    }

    fn report(&self) -> Option<String> {
        let lists_unknown = std::env::var_os("UNKNOWN").is_some();
        let spans = self.verdicts.chunk_by(|a, b| a.1 == b.1).filter_map(|span| {
            let ((first, verdict), (last, _)) = (span.first()?, span.last()?);
            let ours = match verdict {
                Verdict::Differs(ours) => ours,
                Verdict::Unknown if lists_unknown => "unknown",
                _ => return None,
            };
            Some(format!("    {first}-{last}: Ansible {}, flushline {ours}", self.answer(last)))
        });
        let spans: Vec<String> = spans.collect();
        (!spans.is_empty()).then(|| format!("{}{}", self.yaml, spans.join("\n")))
    }
}

fn judge_on_each_release(items: &[Item<'_>], project: &Path) -> Vec<(String, Vec<Verdict>)> {
    let releases = Release::all().map(|it| it.to_string());
    let recorded = releases.filter(|release| items[0].recorded(release).is_some());
    std::thread::scope(|scope| {
        let start = |release: String| {
            scope.spawn(move || (release.clone(), judge(items, &release, project)))
        };
        let workers: Vec<_> = recorded.map(start).collect();
        assert!(!workers.is_empty(), "the batch has no recorded answers");
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}

/// Runs all the items as one play.
fn judge(items: &[Item<'_>], release: &str, project: &Path) -> Vec<Verdict> {
    let mut files = MemoryFiles::default();
    add_files(&mut files, project, project);
    files.insert("items.yml", items.iter().map(|it| it.tasks(release)).collect::<String>());
    files.insert(
        "site.yml",
        "- hosts: web1\n  gather_facts: false\n  ignore_errors: true\n  vars: {value: [0]}\n  \
         vars_files: [vars.yml]\n  tasks: [import_tasks: items.yml]\n",
    );
    let mut scenario = Scenario::default();
    scenario.ansible_version = Some(release.into());
    scenario.inventories = vec!["hosts".into()];
    let trace =
        Ansible::open(&files, "site.yml", Default::default()).unwrap().run(&scenario).unwrap();
    let events: Vec<&Event> = trace.events.iter().filter(|it| it.kind == EventKind::Task).collect();
    assert_eq!(events.len(), 2 * items.len(), "on {release}: {:?}", trace.events.last());
    let verdicts = items.iter().zip(events.chunks(2));
    verdicts.map(|(item, pair)| item.verdict(release, pair[0], pair[1])).collect()
}

fn add_files(files: &mut MemoryFiles, root: &Path, folder: &Path) {
    for path in entries(folder) {
        if path.is_dir() {
            add_files(files, root, &path);
        } else {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
            files.insert(&name, fs::read_to_string(&path).unwrap());
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}
