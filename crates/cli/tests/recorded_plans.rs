//! Holds `flushline plan` to what real Ansible changed when it deployed each case in `tests/plan`
//! over its old revision.
#![cfg(test)]

#[path = "support/records.rs"]
mod records;
#[path = "support/revisions.rs"]
mod revisions;
mod support;

use fancy_regex::{Regex, escape};
use serde_json::Value;
use support::Case;

#[test]
fn every_recorded_plan_agrees_on_every_recorded_release() {
    let mut differences = Vec::new();
    for case in Case::all("../../tests/plan") {
        revisions::unpack(&case);
        for (releases, record) in records::of(&case) {
            differences.extend(releases.split(',').find_map(|it| difference(&case, it, record)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_hole_stands_for_a_fact_within_one_line() {
    let ours = r#"n1 file /a "name {{ ansible_hostname }}\nsize 2\n""#;
    let fits = |theirs: &str| fill_in_facts(ours.to_owned(), theirs) == theirs;
    assert!(fits(r#"n1 file /a "name n1\nsize 2\n""#));
    assert!(!fits(r#"n1 file /a "name n1\nsize 1\n""#));
    assert!(!fits(r#"n1 file /a "name n1\nmore\nsize 2\n""#));
}

fn difference(case: &Case, release: &str, record: &str) -> Option<String> {
    let about = format!("{} on {release}", case.name);
    let arguments = case.argument_lines().next().unwrap();
    let mut command = case.command(&format!(
        "plan --against ../old --format json --no-redact --ansible-version {release} {arguments}"
    ));
    let output = command.current_dir(case.folder.join("new")).output().unwrap();
    let Ok(plan) = serde_json::from_slice::<Value>(&output.stdout) else {
        return Some(format!("{about}\n{}", String::from_utf8_lossy(&output.stderr)));
    };
    let mut files = changed_files(&plan);
    if case.text.contains("gather_facts: true") {
        files = files.into_iter().map(|line| fill_in_facts(line, record)).collect();
    }
    let events: Vec<_> = serde_json::from_value(plan["events"].clone()).unwrap();
    let outcome = serde_json::from_value(plan["outcome"].clone()).unwrap();
    records::difference_in(&about, record, &[records::results(&events, outcome), files].concat())
}

/// Each host's files whose new content is known. One that is undecided matches no record.
fn changed_files(plan: &Value) -> Vec<String> {
    let mut files = Vec::new();
    for file in plan["files"].as_array().unwrap() {
        if file["after"].is_null() || file["after"] == file["before"] {
            continue;
        }
        let guard =
            if file["if"].is_null() { String::new() } else { format!(" if {}", file["if"]) };
        for host in file["hosts"].as_array().unwrap() {
            let text = format!("{}{guard}", file["after"]);
            files.push((host.as_str().unwrap(), file["path"].as_str().unwrap(), text));
        }
    }
    files.sort();
    files.iter().map(|(host, path, text)| format!("{host} file {path} {text}")).collect()
}

/// A fact is unknown to flushline, so its `{{ ansible_… }}` stands for whatever the host had.
fn fill_in_facts(line: String, record: &str) -> String {
    let hole = Regex::new(r"\{\{[^}]*ansible_[^}]*\}\}").unwrap();
    let known: Vec<_> = hole.split(&line).map(|it| escape(it.unwrap())).collect();
    let pattern = Regex::new(&format!("^{}$", known.join(r"[^\\]*"))).unwrap();
    record.lines().find(|real| pattern.is_match(real).unwrap()).map_or(line.clone(), str::to_owned)
}
