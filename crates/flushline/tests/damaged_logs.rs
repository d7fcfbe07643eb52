//! What becomes of the real logs in `tests/logs` when they are cut short or damaged.
#![cfg(test)]

use std::fs;
use std::path::Path;

use fastrand::Rng;
use flushline::log::Reading;
use flushline::{Error, Scenario};
use flushline_source::MemoryFiles;
use flushline_source::bundle::Bundle;

const SLIPS: [&str; 20] = [
    "",
    " ",
    "\n",
    "\r",
    "é",
    "\u{1F525}",
    "[",
    "]",
    "] *",
    " : ",
    " for ",
    "\x1b[",
    "\nTASK [",
    "\nPLAY [",
    "\nPLAY RECAP",
    "\nok: []",
    "\nincluded:  for ",
    "\n...ignoring\n",
    "\nERROR! ",
    "\nx : ok=18446744073709551615",
];

struct Log {
    name: String,
    project: MemoryFiles,
    scenario: Scenario,
    lines: Vec<String>,
}

impl Log {
    fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/logs");
        let mut cases: Vec<_> =
            fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        cases.sort();
        cases.iter().flat_map(|case| Self::of(case)).collect()
    }

    fn of(case: &Path) -> Vec<Self> {
        let text = fs::read_to_string(case).unwrap();
        let bundle = Bundle::parse(&text).unwrap();
        let log = |(path, text): &(&str, &str)| {
            let run = path.strip_prefix("logs/")?;
            let mut scenario = Scenario::default().on_release(run.split('+').next()?);
            scenario.inventories.push("hosts".to_owned());
            scenario.check_mode = bundle.preamble.contains(" --check");
            let name = format!("{} on {run}", case.file_stem()?.display());
            let lines = text.lines().map(str::to_owned).collect();
            Some(Self { name, project: bundle.to_files(), scenario, lines })
        };
        bundle.files.iter().filter_map(log).collect()
    }

    fn read(&self, lines: &[String]) -> Result<Reading, Error> {
        flushline::read_log(&self.project, "site.yml", &self.scenario, &lines.join("\n"))
    }
}

/// A job that is killed leaves the start of its log, and nothing in that is at odds with the project.
#[test]
fn the_start_of_a_log_agrees_as_the_whole_does() {
    let (mut read, mut conflicts) = (0, Vec::new());
    for log in Log::all() {
        for end in (1..log.lines.len()).filter(|end| log.lines[end - 1].contains(": [")) {
            let Ok(Reading { report, .. }) = log.read(&log.lines[..end]) else { continue };
            read += 1;
            if report.conflicts() > 0 {
                conflicts.push(format!("{} to line {end}: {:?}", log.name, report.remarks));
            }
        }
    }
    assert!(conflicts.is_empty(), "{}", conflicts.join("\n"));
    assert!(read > 200, "only {read} cuts could be read");
}

/// The failure that leads into the rescue lies before the cut.
#[test]
fn a_conflict_in_a_log_that_lacks_its_start_comes_with_a_caution() {
    let log = Log::all().into_iter().find(|log| log.name == "failures on 2.11").unwrap();
    let rescue = log.lines.iter().position(|line| line.starts_with("TASK [Roll back]")).unwrap();
    for (start, has_conflict) in [(0, false), (rescue, true)] {
        let report = log.read(&log.lines[start..]).unwrap().report;
        let cautions = report.notes.iter().any(|note| note.contains("lacks the start"));
        assert_eq!((report.conflicts() > 0, cautions), (has_conflict, has_conflict));
    }
}

/// `ROUNDS=500` searches further than the test does by default.
#[test]
fn no_damage_to_a_log_panics_and_each_reading_replays() {
    let rounds = std::env::var("ROUNDS").map_or(6, |rounds| rounds.parse().unwrap());
    let (logs, mut read) = (Log::all(), 0);
    for (index, log) in logs.iter().enumerate() {
        let mut random = Rng::with_seed(index as u64);
        for _ in 0..rounds {
            let lines = damaged(log.lines.clone(), &mut random);
            let context = || format!("{}:\n{}", log.name, lines.join("\n"));
            let reading = std::panic::catch_unwind(|| log.read(&lines));
            let Ok(reading) = reading.unwrap_or_else(|_| panic!("{}", context())) else { continue };
            let mut replay = flushline::trace(&log.project, "site.yml", &reading.scenario).unwrap();
            replay.files.clone_from(&reading.trace.files);
            assert!(replay == reading.trace, "the replay differs for {}", context());
            assert!(reading.report.matched <= reading.report.results, "{}", context());
            read += 1;
        }
    }
    assert!(read > logs.len() * rounds / 2, "most damaged logs should still be read");
}

fn damaged(mut lines: Vec<String>, random: &mut Rng) -> Vec<String> {
    for _ in 0..random.u32(1..5) {
        let (one, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
        match random.u32(..6) {
            0 => lines.swap(one, other),
            1 => lines.insert(one, lines[other].clone()),
            2 => drop(lines.drain(one.min(other)..one.max(other))),
            3 => drop(lines.drain(..one.min(other))),
            _ => {
                let mut characters: Vec<char> = lines[one].chars().collect();
                let start = random.usize(..=characters.len().min(40));
                let end = (start + random.usize(..3)).min(characters.len());
                characters.splice(start..end, SLIPS[random.usize(..SLIPS.len())].chars());
                lines[one] = characters.into_iter().collect();
            }
        }
    }
    lines
}
