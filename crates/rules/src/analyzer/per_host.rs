//! Gives the same cause to candidates that differ only in a host-specific word.
//!
//! A task that starts `worker@{{ id }}` has one fault, not one for each host. The engine simulates
//! such hosts as one where it can, and the findings must not depend on whether it could.

use flushline_trace::SymbolicTrace;
use rustc_hash::FxHashMap;

use crate::candidate::Candidate;

pub(super) fn unite_causes(candidates: &mut [Candidate], run: &SymbolicTrace) {
    let mut first = FxHashMap::default();
    for candidate in candidates {
        let Some(event) = candidate.settled_with else { continue };
        let host = &run.trace.events[event.0].host;
        let words = candidate.finding.message.split(|it: char| !it.is_alphanumeric());
        let shared: String = words.filter(|word| !word.contains(char::is_numeric)).collect();
        let (first_host, cause) = first
            .entry((candidate.fingerprint.clone(), shared))
            .or_insert_with(|| (host, candidate.cause.clone()));
        if *first_host != host {
            candidate.cause = cause.clone();
        }
    }
}
