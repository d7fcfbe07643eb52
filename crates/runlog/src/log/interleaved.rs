//! Puts together the lines of one result that the `free` strategy has printed under several headers.

use super::record::{Outcome, Record, Section};

/// The record with each host's scattered lines joined, or `None` if no lines look scattered.
///
/// A log does not name its strategy, and two loops with the same name look like one scattered loop.
/// So the caller keeps this reading only if it fits the simulation better.
pub(super) fn untangle(record: &Record) -> Option<Record> {
    let mut joined = record.clone();
    let mut has_moved = false;
    // For each host, the section of its latest result.
    let mut latest: Vec<Option<usize>> = vec![None; record.hosts.len()];
    for (index, section) in record.sections.iter().enumerate() {
        for result in &section.results {
            let previous = latest[result.host];
            let home = match result.included.is_empty() {
                true => previous.filter(|it| continues_loop(&joined, *it, index, result)),
                false => header_of_include(&joined, previous, index),
            };
            latest[result.host] = Some(home.unwrap_or(index));
            if let Some(home) = home {
                joined.sections[index].results.retain(|it| it.host != result.host);
                joined.sections[home].absorb(result);
                has_moved = true;
            }
        }
    }
    has_moved.then_some(joined)
}

/// Whether the result has further items of the loop that its host began in an earlier section.
fn continues_loop(record: &Record, earlier: usize, later: usize, result: &Outcome) -> bool {
    let (first, second) = (&record.sections[earlier], &record.sections[later]);
    let is_open =
        first.result(result.host).is_some_and(|it| !it.is_closed && it.included.is_empty());
    // A header is repeated only after another task's header.
    is_open
        && earlier + 1 < later
        && (&first.name, &first.path, first.play) == (&second.name, &second.path, second.play)
}

/// The header that an `included:` line belongs to, if another task's header has come in between.
fn header_of_include(record: &Record, previous: Option<usize>, index: usize) -> Option<usize> {
    let has_only_includes = |it: &Section| it.results.iter().all(|it| !it.included.is_empty());
    let section = &record.sections[index];
    let mut between = previous.map_or(0, |it| it + 1)..index;
    let fits = |it: &usize| {
        record.sections[*it].play == section.play && has_only_includes(&record.sections[*it])
    };
    between.rfind(fits).filter(|_| !has_only_includes(section))
}
