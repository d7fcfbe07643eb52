//! Each case is a bundle whose files under `before/` and `after/` are on that side alone. Its
//! snapshot shows the case, and then what `flushline diff` prints.
#![cfg(test)]

use std::fs;
use std::path::Path;

use flushline::diff::{Diff, Run};
use flushline::{MemoryFiles, Scenario};
use flushline_report::text::{Options, render_diff};
use flushline_source::bundle::Bundle;

fn cases() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diff/cases");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let cases: Vec<_> = paths.map(|it| (name(&it), fs::read_to_string(it).unwrap())).collect();
    assert!(!cases.is_empty());
    cases
}

/// A file `hosts` is the inventory, and a file `release` names the release.
fn side(case: &str, side: &str) -> (MemoryFiles, Scenario) {
    let place = |path| match str::split_once(path, '/') {
        Some((folder @ ("before" | "after"), rest)) => (folder == side).then_some(rest),
        _ => Some(path),
    };
    let files = Bundle::parse(case).unwrap().files.into_iter();
    let files: MemoryFiles = files.filter_map(|(path, text)| Some((place(path)?, text))).collect();
    let mut scenario = Scenario::default();
    scenario.inventories.extend(files.get("hosts").map(|_| "hosts".to_owned()));
    scenario.ansible_version = files.get("release").map(|it| it.trim().to_owned());
    (files, scenario)
}

fn diff(case: &str, before: &str, after: &str) -> Diff {
    let (old, new) = (side(case, before), side(case, after));
    let run = |label, files, scenario| Run { label, files, entry: "site.yml", scenario };
    flushline::diff(&run("old", &old.0, &old.1), &run("new", &new.0, &new.1)).unwrap()
}

#[test]
fn each_case_reads_as_recorded() {
    for (name, case) in cases() {
        let text = render_diff(&diff(&case, "before", "after"), &Options::default());
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, format!("{case}\n{:=<100}\n{text}", ""));
        });
    }
}

#[test]
fn a_run_never_differs_from_itself() {
    for (name, case) in cases() {
        for side in ["before", "after"] {
            assert_eq!(diff(&case, side, side).handlers, [], "{name}, {side}");
        }
    }
}

#[test]
fn swapping_the_sides_leaves_a_change_a_change() {
    for (name, case) in cases() {
        let (forth, back) = (diff(&case, "before", "after"), diff(&case, "after", "before"));
        assert_eq!(forth.handlers.is_empty(), back.handlers.is_empty(), "{name}");
    }
}

#[test]
fn json_reads_back() {
    for (name, case) in cases() {
        let diff = diff(&case, "before", "after");
        let json = serde_json::to_string(&diff).unwrap();
        let read_back: Diff = serde_json::from_str(&json).unwrap();
        assert_eq!(read_back.handlers, diff.handlers, "{name}");
        assert_eq!(serde_json::to_string(&read_back).unwrap(), json, "{name}");
    }
}

#[test]
fn json_is_format_1() {
    let diff = diff(include_str!("cases/flush-added.txt"), "before", "after");
    insta::assert_snapshot!(serde_json::to_string_pretty(&diff).unwrap());
}
