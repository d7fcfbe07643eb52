//! Holds `flushline plan` to what real Salt changed when it applied each case in `tests/plan_salt`
//! over its old revision.
#![cfg(test)]

mod support;

use std::fs;

use serde_json::Value;
use support::Case;

const REMOVED: &str = "(removed)\n";

#[test]
fn every_recorded_plan_agrees_on_every_release() {
    let mut differences = Vec::new();
    for case in Case::all("../../tests/plan_salt") {
        unpack_revisions(&case);
        for release in flushline::salt::versions() {
            let is_record = |path: &str| path.starts_with("expected/") && path.contains(&release);
            let record = case.bundle().files.into_iter().find(|file| is_record(file.0));
            let record = record.unwrap_or_else(|| panic!("{} lacks {release}", case.name)).1;
            let theirs: Vec<&str> =
                record.lines().map(|it| it.split("  # ").next().unwrap()).collect();
            let ours = answer(&case, &release, &theirs);
            let (name, theirs, ours) = (&case.name, theirs.join("\n"), ours.join("\n"));
            if theirs != ours {
                differences.push(format!(
                    "{name} on {release}\n-- Salt\n{theirs}\n-- flushline\n{ours}\n"
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Leaves each revision in a folder of its own, without the records and what the minions had.
fn unpack_revisions(case: &Case) {
    fs::remove_dir_all(&case.folder).unwrap();
    for (path, text) in case.bundle().files {
        let places = match path.split('/').next() {
            Some("host" | "expected") => Vec::new(),
            Some("new") => vec![path.to_owned()],
            _ => vec![format!("old/{path}"), format!("new/{path}")],
        };
        for place in places.iter().map(|it| case.folder.join(it)) {
            fs::create_dir_all(place.parent().unwrap()).unwrap();
            if text == REMOVED { fs::remove_file(place) } else { fs::write(place, text) }.unwrap();
        }
    }
}

/// The plan in the form of a record. A gap, or anything that is undecided, matches no record.
fn answer(case: &Case, release: &str, record: &[&str]) -> Vec<String> {
    let arguments = case.argument_lines().next().unwrap();
    let mut command = case.command(&format!(
        "plan --against ../old --format json --no-redact --salt-version {release} {arguments}"
    ));
    let output = command.current_dir(case.folder.join("new")).output().unwrap();
    let Ok(plan) = serde_json::from_slice::<Value>(&output.stdout) else {
        return vec![String::from_utf8_lossy(&output.stderr).into_owned()];
    };
    let mut hosts: Vec<&str> = list(&plan["hosts"]).map(text).collect();
    hosts.sort_unstable();
    let mut lines: Vec<String> = list(&plan["gaps"]).map(|gap| gap["text"].to_string()).collect();
    for host in hosts {
        let is_there = |item: &&Value| list(&item["hosts"]).any(|it| it == host);
        let events = list(&plan["events"]).filter(|it| it["host"] == host).filter_map(result);
        let services = list(&plan["services"]).filter(is_there).filter_map(service);
        let files = list(&plan["files"]).filter(is_there).filter_map(|it| file(it, host, record));
        let own = events.chain(sorted(services)).chain(sorted(files));
        lines.extend(own.map(|line| format!("{host} {line}")));
    }
    lines
}

fn result(event: &Value) -> Option<String> {
    let [kind, status, function, id, name] =
        ["kind", "status", "function", "id", "name"].map(|key| text(&event[key]));
    let name = if name == id { String::new() } else { format!(" name={name}") };
    matches!(kind, "task" | "handler")
        .then(|| format!("{kind} {status} {function} {id}{name}{}", condition(event)))
}

fn service(change: &Value) -> Option<String> {
    let (action, unit) = (text(&change["action"]), text(&change["unit"]));
    (action != "stale").then(|| format!("service {action} {unit}{}", condition(change)))
}

/// Where only a line of a file is known, any text in the record will do. Folders are not recorded.
fn file(change: &Value, host: &str, record: &[&str]) -> Option<String> {
    let start = format!("file {} ", text(&change["path"]));
    let detail = |kind: &str| list(&change["details"]).find(|it| it["kind"] == kind);
    let recorded = || record.iter().find_map(|it| it.strip_prefix(&format!("{host} {start}")));
    let after = match (&change["after"], detail("link"), detail("lines")) {
        (_, Some(link), _) => link["after"].to_string(),
        (Value::Null, _, Some(_)) => recorded().unwrap_or("(some lines)").to_owned(),
        (Value::Null, ..) if change["action"] != "remove" => return None,
        (after, ..) => after.to_string(),
    };
    Some(format!("{start}{after}{}", condition(change)))
}

fn condition(item: &Value) -> String {
    item["if"].as_str().map(|guard| format!(" if {guard}")).unwrap_or_default()
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
