//! Finds each simulated play in the log.

use std::collections::BTreeSet;
use std::ops::Range;

use flushline_trace::pattern::may_equal;

use super::names::tidy;
use super::record::{Host, Record};

/// Where the current simulated play is in the log.
#[derive(Clone, PartialEq)]
pub(super) enum PlayPosition {
    /// No play has been found yet. This may be the one that the log begins in the middle of.
    Before,
    /// Its batches, as indexes into the log's plays.
    Within(Range<usize>),
    Missing,
    After,
}

pub(super) struct Plays<'a> {
    record: &'a Record,
    pub(super) current: PlayPosition,
    /// The index of the next play in the log.
    next: usize,
    pub(super) found: BTreeSet<usize>,
}

impl<'a> Plays<'a> {
    pub(super) fn new(record: &'a Record) -> Self {
        Self { record, current: PlayPosition::Before, next: 0, found: BTreeSet::new() }
    }

    /// Moves to the next simulated play. `reached` is the first section that no host has passed.
    pub(super) fn advance(&mut self, name: &str, has_batches: bool, reached: usize) {
        let (plays, name) = (&self.record.plays, tidy(name));
        let fits = |index: &usize| {
            plays[*index].name.as_ref().is_some_and(|it| may_equal(&name, &tidy(it)))
        };
        // What looked like a further batch is a play of the same name, if no step was found in it.
        let is_untouched = |index: &usize| {
            let sections = self.sections(*index..index + 1);
            !sections.is_empty() && sections.start >= reached
        };
        let untouched = self.batches().skip(1).filter(fits).find(is_untouched);
        self.next = untouched.unwrap_or(self.next);
        let Some(first) = (self.next..plays.len()).find(fits) else {
            // A play with no hosts left looks the same as an empty last batch of the previous play.
            let last = self.next.saturating_sub(1)..self.next;
            let is_empty =
                last.clone().any(|it| fits(&it)) && self.sections(last.clone()).is_empty();
            self.current = match self.found.is_empty() {
                false if is_empty => PlayPosition::Within(last),
                true => PlayPosition::Before,
                false if self.next == plays.len() && self.record.recap.is_none() => {
                    PlayPosition::After
                }
                false => PlayPosition::Missing,
            };
            return;
        };
        // The next play may have the same name, but a batch has other hosts than those before it.
        let mut hosts: BTreeSet<Host> = self.hosts(first..first + 1).into_iter().collect();
        let is_batch = |index: &usize| {
            has_batches
                && fits(index)
                && self.hosts(*index..index + 1).iter().all(|it| hosts.insert(*it))
        };
        self.next = first + 1 + (first + 1..plays.len()).take_while(is_batch).count();
        let is_resumed = first == 1 && self.record.is_cut_at_start() && has_batches;
        let batches = if is_resumed { 0 } else { first }..self.next;
        self.found.extend(batches.clone());
        self.current = PlayPosition::Within(batches);
    }

    /// The log's plays that can contain the current steps.
    pub(super) fn batches(&self) -> Range<usize> {
        match &self.current {
            PlayPosition::Before => 0..usize::from(self.record.is_cut_at_start()),
            PlayPosition::Within(batches) => batches.clone(),
            PlayPosition::Missing | PlayPosition::After => self.next..self.next,
        }
    }

    pub(super) fn sections(&self, batches: Range<usize>) -> Range<usize> {
        let start = |play| self.record.sections.partition_point(|it| it.play < play);
        start(batches.start)..start(batches.end)
    }

    /// Whether the log has no plays after the current one.
    pub(super) fn is_at_end(&self) -> bool {
        self.batches().end >= self.record.plays.len()
    }

    /// The line where the log's next play begins, or else where the log ends.
    pub(super) fn next_line(&self) -> u32 {
        let next = self.record.plays.get(self.batches().end).map(|play| play.line);
        next.or(self.record.recap.as_ref().map(|it| it.line)).unwrap_or(self.record.last_line)
    }

    /// The hosts of these batches, in the order that the inventory most likely has.
    pub(super) fn hosts(&self, batches: Range<usize>) -> Vec<Host> {
        let mut all: Vec<Host> = Vec::new();
        let mut is_listed = vec![false; self.record.hosts.len()];
        for batch in batches {
            let sections = &self.record.sections[self.sections(batch..batch + 1)];
            let (start, mut last) = (all.len(), vec![0; is_listed.len()]);
            for (index, section) in sections.iter().enumerate() {
                for result in &section.results {
                    last[result.host] = index;
                    if !std::mem::replace(&mut is_listed[result.host], true) {
                        all.push(result.host);
                    }
                }
            }
            // Hosts answer in any order, but a task that runs once goes to the first.
            let alone = sections.iter().enumerate().find_map(|(index, it)| match &it.results[..] {
                [only] if !it.is_handler && last.iter().filter(|it| **it > index).count() > 1 => {
                    Some(only.host)
                }
                _ => None,
            });
            all[start..].sort_by_key(|host| Some(*host) != alone);
        }
        all
    }
}
