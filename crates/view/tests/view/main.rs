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
    flushline::trace(&files, &flushline::survey(&files).entries[0].path, &scenario).unwrap()
}

const OPENING_EXAMPLE: &str = include_str!("../../../../www/examples/inherited-condition.txt");
