//! Salt from a working folder that lies inside the tree.
#![cfg(test)]

use std::fs;
use std::process::Command;

use flushline::check::Report;

#[test]
fn the_root_is_found_above_the_working_folder() {
    let tree = tempfile::tempdir().unwrap();
    fs::create_dir(tree.path().join("app")).unwrap();
    for (path, text) in [
        ("top.sls", "base: {'*': [app]}"),
        ("app/init.sls", "include: [app.service]\nconf: file.managed"),
        ("app/service.sls", "app: {service.running: [{watch: [conf, {pkg: conf}]}]}"),
    ] {
        fs::write(tree.path().join(path), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
    command.args(["check", "--format", "json"]).current_dir(tree.path().join("app"));
    let report: Report = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let found: Vec<_> = report.findings.iter().map(|it| (&*it.rule, &*it.at.file)).collect();
    assert_eq!((found, report.gaps), (vec![("unknown-requisite", "../app/service.sls")], vec![]));
}
