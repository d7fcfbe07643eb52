//! Tracks one host's position in the log.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use flushline_trace::oracle::StepContext;
use flushline_trace::{EventKind, Status};

use super::record::{Host, Record, Section};

/// What an earlier pass learned, for use in the next pass.
#[derive(Clone, Default, PartialEq)]
pub(super) struct EarlierPass {
    /// The results, by host and section, that belong to no step. Absent in the first pass.
    pub(super) strays: Option<BTreeSet<(Host, usize)>>,
    /// The matches to avoid, because they took a section that a later step needed.
    pub(super) vetoes: BTreeSet<Claim>,
    /// For each section that fits several steps, the step that gets it.
    pub(super) assignments: BTreeMap<usize, Turn>,
}

/// A task, and the number of the host's turn at it.
pub(super) type Turn = (String, u32);
pub(super) type Claim = (Host, usize, String, u32);

pub(super) struct Track {
    host: Host,
    /// The sections that have a result for the host.
    own: Vec<usize>,
    is_matched: Vec<bool>,
    /// The first section that the host has not passed.
    next: usize,
    /// For each step so far, the sections that fit it.
    asked: Vec<Rc<[usize]>>,
    /// The latest match, if its step might have left no line at all.
    guess: Option<Claim>,
}

/// A step that is looked for.
pub(super) struct Search<'a> {
    pub(super) context: &'a StepContext<'a>,
    pub(super) fitting: Rc<[usize]>,
    /// The sections of the current play.
    pub(super) play: Range<usize>,
    /// Whether the step must have left a line, if the simulation is right.
    pub(super) is_due: bool,
    pub(super) earlier_pass: &'a EarlierPass,
    /// The sections used by other hosts. A `meta` action prints one header for each host.
    pub(super) taken: &'a BTreeSet<usize>,
}

impl Track {
    pub(super) fn all(record: &Record) -> Vec<Self> {
        let new = |host| {
            let (own, is_matched, asked) = Default::default();
            Self { host, own, is_matched, next: 0, asked, guess: None }
        };
        let mut tracks: Vec<Self> = (0..record.hosts.len()).map(new).collect();
        for (index, section) in record.sections.iter().enumerate() {
            for result in &section.results {
                tracks[result.host].own.push(index);
                tracks[result.host].is_matched.push(false);
            }
        }
        tracks
    }

    pub(super) fn has_begun(&self) -> bool {
        self.next > 0
    }

    pub(super) fn reached(&self) -> usize {
        self.next
    }

    /// The host's next result.
    pub(super) fn upcoming(&self) -> Option<usize> {
        self.own.get(self.place(self.next)).copied()
    }

    pub(super) fn unmatched(&self) -> impl Iterator<Item = usize> {
        self.own.iter().zip(&self.is_matched).filter(|it| !it.1).map(|it| *it.0)
    }

    fn place(&self, section: usize) -> usize {
        self.own.partition_point(|own| *own < section)
    }

    /// Moves to the step's section. It may have no line for this host.
    pub(super) fn find(&mut self, search: &Search<'_>, record: &Record) -> Option<usize> {
        let Search { context, fitting, .. } = search;
        self.asked.push(fitting.clone());
        let ahead = &fitting[fitting.partition_point(|it| *it < self.next)..];
        let ahead = &ahead[..ahead.partition_point(|it| *it < search.play.end)];
        let own = self.with_result(ahead, search, record);
        let silent = self.without_result(ahead, search, record);
        let may_run = context.forecast.status != Some(Status::Skipped);
        let prefers_silent =
            may_run && matches!(context.kind, EventKind::Meta | EventKind::Include);
        let section = match (own, silent) {
            (Some(own), Some(silent)) if prefers_silent => own.min(silent),
            _ => own.or(silent)?,
        };
        self.pass(section);
        if own == Some(section) {
            let place = self.place(section);
            self.is_matched[place] = true;
            let claim = || (self.host, section, context.task.to_owned(), context.turn);
            self.guess = (!search.is_due).then(claim);
        }
        Some(section)
    }

    /// The header of a step that may have failed, though the host has no line under it. `found` is
    /// the section that [`Self::find`] has moved to.
    pub(super) fn header_of_unshown_failure(
        &self,
        found: Option<usize>,
        search: &Search<'_>,
    ) -> Option<usize> {
        let (context, upcoming) = (search.context, self.upcoming());
        let may_run = context.forecast.status != Some(Status::Skipped);
        let is_likely = search.is_due || upcoming.is_none();
        if !may_run || !is_likely || matches!(context.kind, EventKind::Meta) {
            return None;
        }
        let near =
            self.next.max(search.play.start)..upcoming.unwrap_or(usize::MAX).min(search.play.end);
        found.or_else(|| search.fitting.iter().copied().find(|it| near.contains(it)))
    }

    pub(super) fn pass(&mut self, section: usize) {
        self.next = section + 1;
    }

    /// The latest uncertain match, if it took a section that fits this unmatched step.
    pub(super) fn suspect(&self, fitting: &[usize]) -> Option<Claim> {
        self.guess.clone().filter(|guess| fitting.contains(&guess.1))
    }

    fn with_result(&self, ahead: &[usize], search: &Search<'_>, record: &Record) -> Option<usize> {
        let Search { context, earlier_pass, .. } = search;
        let mut own = ahead.iter().copied().filter(|it| self.own.binary_search(it).is_ok());
        let section = own.next()?;
        let was_skipped = record.sections[section].result(self.host)?.status == Status::Skipped;
        let is_hidden = !search.is_due && context.forecast.status == Some(Status::Skipped);
        let claim = (self.host, section, context.task.to_owned(), context.turn);
        let assignment = earlier_pass.assignments.get(&section);
        let is_anothers =
            assignment.is_some_and(|(task, turn)| (&**task, *turn) != (context.task, context.turn));
        let is_vetoed = !search.is_due && (is_anothers || earlier_pass.vetoes.contains(&claim));
        // A step whose skip would be hidden cannot take another kind of result in the first pass.
        let is_spare = earlier_pass.strays.is_some();
        if is_vetoed || (is_hidden && !was_skipped && !is_spare) {
            return None;
        }
        // In the first pass, it is safe to jump ahead to a name that occurs only once in the play.
        let is_landmark = earlier_pass.strays.is_none() && search.is_due && own.next().is_none();
        (is_landmark || self.can_reach(section, search, record)).then_some(section)
    }

    /// A header with no line under it for this host: a `meta` action, or a task for other hosts.
    fn without_result(
        &self,
        ahead: &[usize],
        search: &Search<'_>,
        record: &Record,
    ) -> Option<usize> {
        let is_silent = |index: &usize| {
            let results = &record.sections[*index].results;
            match search.context.kind {
                EventKind::Meta => results.is_empty() && !search.taken.contains(index),
                _ => results.iter().all(|it| it.host != self.host && it.status == Status::Skipped),
            }
        };
        // A bare header is weak evidence, so it must not skip any of the host's results.
        let end = self.upcoming().unwrap_or(usize::MAX);
        let near = ahead.iter().copied().take_while(|it| *it < end);
        near.filter(|it| search.play.contains(it)).find(is_silent)
    }

    /// Whether all of the host's results before this section may be skipped.
    fn can_reach(&self, section: usize, search: &Search<'_>, record: &Record) -> bool {
        let between = &self.own[self.place(self.next)..self.place(section)];
        between.iter().all(|&index| {
            let strays = search.earlier_pass.strays.as_ref();
            index < search.play.start
                || (record.sections[index].is_handler && search.is_due)
                || is_implicit(&record.sections[index])
                || strays.is_some_and(|strays| strays.contains(&(self.host, index)))
        })
    }

    /// The host's results outside the longest subsequence that matches the steps in order.
    pub(super) fn strays(&self) -> impl Iterator<Item = (Host, usize)> {
        /// More than this many sections of one name say little about where a step is.
        const MAX_FITTING: usize = 500;
        // For each length, the chain of that length that ends earliest.
        let mut ends: Vec<usize> = Vec::new();
        let mut links: Vec<(usize, Option<usize>)> = Vec::new();
        let mut is_common = BTreeSet::new();
        for fitting in &self.asked {
            if fitting.len() > MAX_FITTING {
                if !is_common.contains(&fitting[0]) {
                    is_common.extend(fitting.iter().copied());
                }
                continue;
            }
            for &section in fitting.iter().rev().filter(|it| self.own.binary_search(it).is_ok()) {
                let length = ends.partition_point(|end| links[*end].0 < section);
                if ends.get(length).is_none_or(|end| links[*end].0 > section) {
                    links.push((section, length.checked_sub(1).map(|before| ends[before])));
                    match ends.get_mut(length) {
                        Some(end) => *end = links.len() - 1,
                        None => ends.push(links.len() - 1),
                    }
                }
            }
        }
        let chain = std::iter::successors(ends.last().copied(), |link| links[*link].1);
        let mut kept = is_common;
        kept.extend(chain.map(|link| links[link].0));
        self.own.iter().filter(move |it| !kept.contains(it)).map(|it| (self.host, *it))
    }
}

/// Whether Ansible adds the task itself, to gather facts or to validate a role's arguments.
pub(super) fn is_implicit(section: &Section) -> bool {
    section.name == "Gathering Facts"
        || section.name.contains("Validating arguments against arg spec")
}
