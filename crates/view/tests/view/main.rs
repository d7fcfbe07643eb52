//! Each test feeds a project in as text, through the real engine, and compares text.
#![cfg(test)]

mod drawing;
mod findings;
mod reports;
mod stepping;
mod terminal;

use flushline::{Scenario, Trace};

/// Runs a bundle's best entry, with its `hosts` file if it has one.
fn trace(bundle: &str) -> Trace {
    let files = flushline::unpack(bundle).unwrap();
    let mut scenario = Scenario::default();
    scenario.inventories.extend(files.get("hosts").map(|_| "hosts".to_owned()));
    let playbooks = flushline::survey(&files).entries.into_iter().map(|entry| entry.path);
    let entry = playbooks.chain(flushline::salt::entries(&files)).next().unwrap();
    flushline::trace(&files, &entry, &scenario).unwrap()
}

const OPENING_EXAMPLE: &str = include_str!("../../../../www/examples/inherited-condition.txt");
