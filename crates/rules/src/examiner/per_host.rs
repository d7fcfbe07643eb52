//! Gives one cause to suspicions that differ only in a word of each host's own.
//!
//! A task that starts `worker@{{ id }}` has one fault, not one for each host. The engine simulates
//! such hosts as one where it can, and the findings must not depend on whether it could.

use flushline_trace::Inspection;
use rustc_hash::FxHashMap;

use crate::suspicion::Suspicion;

pub(super) fn unite_causes(suspicions: &mut [Suspicion], run: &Inspection) {
    let mut first = FxHashMap::default();
    for suspicion in suspicions {
        let Some(event) = suspicion.settled_with else { continue };
        let host = &run.trace.events[event.0].host;
        let words = suspicion.finding.message.split(|it: char| !it.is_alphanumeric());
        let shared: String = words.filter(|word| !word.contains(char::is_numeric)).collect();
        let (first_host, cause) = first
            .entry((suspicion.thread.clone(), shared))
            .or_insert_with(|| (host, suspicion.cause.clone()));
        if *first_host != host {
            suspicion.cause = cause.clone();
        }
    }
}
