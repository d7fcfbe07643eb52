//! Cases that state what the command must answer, where no real engine can record it.
//!
//! The lines above a case's first file are taken in order:
//!
//! | Line | Meaning |
//! | --- | --- |
//! | `env: KEY=VALUE`, `run: ARGUMENTS [< FILE]` | Run `flushline` |
//! | `status: 1 3` | Its exit status is one of these |
//! | `says: PATTERN`, `never: PATTERN` | Its output matches, or does not, in any letter case |
//! | `finds: TASK`, `spares: TASK` | In its JSON, an error or warning involves that task; none is on it |
//! | `loud: N` | Its JSON has N errors and warnings |
//! | `has: FILE PATTERN`, `lacks: FILE PATTERN` | That file matches afterwards, or does not |
#![cfg(test)]

mod support;

use std::fs::{self, File};
use std::ops::Range;
use std::process::{Output, Stdio};

use fancy_regex::Regex;
use flushline::Location;
use flushline::check::{Finding, Report, Severity};
use support::Case;

const EXPECTATIONS: [&str; 8] =
    ["status", "says", "never", "finds", "spares", "loud", "has", "lacks"];

#[test]
fn each_case_gets_the_answer_that_it_states() {
    let failures: Vec<String> = Case::all("../../tests/stated").iter().flat_map(failures).collect();
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n"));
}

fn failures(case: &Case) -> Vec<String> {
    let (mut environment, mut latest, mut failures) = (Vec::new(), None, Vec::new());
    let lines: Vec<_> = case.bundle().preamble.lines().flat_map(|it| it.split_once(": ")).collect();
    assert!(lines.iter().any(|it| EXPECTATIONS.contains(&it.0)), "{} expects nothing", case.name);
    for (key, value) in lines {
        if key == "env" {
            environment.push(value.split_once('=').unwrap());
        } else if key == "run" {
            latest = Some((value, run(case, value, &environment)));
        } else if EXPECTATIONS.contains(&key) {
            let (arguments, output) = latest.as_ref().unwrap();
            if !holds(case, output, key, value) {
                let printed: String = printed(output).chars().take(1500).collect();
                failures.push(format!("{}: {arguments}: {key}: {value}\n{printed}", case.name));
            }
        }
    }
    failures
}

fn run(case: &Case, line: &str, environment: &[(&str, &str)]) -> Output {
    let (arguments, input) = match line.split_once(" < ") {
        Some((arguments, file)) => (arguments, File::open(case.folder.join(file)).unwrap().into()),
        None => (line, Stdio::null()),
    };
    let output = case.command(arguments).envs(environment.to_vec()).stdin(input).output().unwrap();
    assert!(matches!(output.status.code(), Some(0..=3)), "{}: {}", case.name, printed(&output));
    output
}

fn printed(output: &Output) -> String {
    String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap()
}

fn holds(case: &Case, output: &Output, key: &str, value: &str) -> bool {
    let matches = |pattern, text: &str| {
        Regex::new(&format!("(?m){pattern}")).unwrap().is_match(text).unwrap()
    };
    match key {
        "status" => value.split(' ').any(|it| it.parse().ok() == output.status.code()),
        "says" | "never" => matches(format!("(?i){value}"), &printed(output)) == (key == "says"),
        "has" | "lacks" => {
            let (file, pattern) = value.split_once(' ').unwrap();
            matches(pattern.into(), &fs::read_to_string(case.folder.join(file)).unwrap())
                == (key == "has")
        }
        _ => serde_json::from_slice(&output.stdout)
            .is_ok_and(|report| holds_of_findings(case, &report, key, value)),
    }
}

fn holds_of_findings(case: &Case, report: &Report, key: &str, value: &str) -> bool {
    let mut loud = report.findings.iter().filter(|it| it.severity != Severity::Hint);
    if key == "loud" {
        return loud.count() == value.parse::<usize>().unwrap();
    }
    let (file, lines) = lines_of(case, value);
    let is_in_task = |at: &Location| *at.file == *file && lines.contains(&(at.line as usize));
    let involves_task = |it: &Finding| {
        is_in_task(&it.at) || it.because.iter().chain(&it.also).any(|note| is_in_task(&note.at))
    };
    if key == "finds" { loud.any(involves_task) } else { !loud.any(|it| is_in_task(&it.at)) }
}

/// The file and the lines of the task or handler with this name.
fn lines_of<'a>(case: &'a Case, task: &str) -> (&'a str, Range<usize>) {
    let start =
        Regex::new(&format!(r"^( *)- \{{?name: {}(,|$)", fancy_regex::escape(task))).unwrap();
    let found = case.bundle().files.into_iter().find_map(|(file, text)| {
        let mut lines = (1..).zip(text.lines());
        let (first, depth) =
            lines.find_map(|it| Some((it.0, start.captures(it.1).unwrap()?[1].len())))?;
        let next = lines.find(|it| it.1.chars().take(depth + 1).any(|c| c != ' '));
        Some((file, first..next.map_or(usize::MAX, |it| it.0)))
    });
    found.unwrap_or_else(|| panic!("{}: no task is named '{task}'", case.name))
}
