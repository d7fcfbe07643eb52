use std::cmp::Reverse;
use std::collections::BTreeSet;

use flushline_trace::{EventKind, Finding, Location};

use crate::grid::TaskLine;
use crate::{
    Detail, Evidence, Headline, LaneId, Remark, Row, RowKey, StepId, Story, Stretch, Timeline,
};

/// With more rows than this, a run opens on the handler in focus alone.
const MAX_OPENING_ROWS: usize = 60;

/// One reader's place in a timeline. Its methods take the timeline that it was made for.
#[derive(Clone, Debug, PartialEq)]
pub struct Stepper {
    detail: Detail,
    open: BTreeSet<Stretch>,
    rows: Vec<Row>,
    /// An index into `rows`.
    selected: usize,
    story: Option<Story>,
    evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// By this many rows, up if negative.
    By(isize),
    /// Opens the selected fold, or enters it if it is open.
    Unfold,
    /// Closes the selected fold, or goes to the one that holds the selection.
    Fold,
    /// Selects a row, and opens or closes it if it is a fold.
    Press(RowKey),
    /// Selects a step, opening the folds that hide it.
    To(StepId),
    /// Selects the first step that runs a task, or the next if one of them is selected.
    /// [`Timeline::task_on_line`] finds the task, and so says whether a line has a step.
    ToLine(TaskLine),
    NextFlush,
    PreviousFlush,
    /// Along the numbered links of the chain.
    NextLink,
    PreviousLink,
    /// Tells this handler's story, in place of any finding, and selects its end.
    Focus(LaneId),
    Show(Detail),
}

impl Stepper {
    /// Opens on the worst that happens in the run.
    pub fn new(timeline: &Timeline) -> Self {
        let mut stepper = Self {
            detail: Detail::Handlers,
            open: BTreeSet::new(),
            rows: timeline.rows(Detail::Handlers, &BTreeSet::new()),
            selected: 0,
            story: None,
            evidence: None,
        };
        if let Some(lane) = timeline.worst_lane() {
            if stepper.rows.len() > MAX_OPENING_ROWS {
                stepper.detail = Detail::Lane(lane);
            }
            stepper.focus(timeline, lane);
        } else {
            let last = timeline.step_ids().next_back().filter(|_| timeline.trace().error.is_some());
            let handler = timeline.step_ids().find(|step| timeline.step(*step).in_handler);
            if let Some(step) = last.or(timeline.first_failure()).or(handler) {
                stepper.reveal(timeline, step);
            }
        }
        stepper
    }

    /// Opens on a finding, in the replay of its witness.
    pub fn on_finding(timeline: &Timeline, finding: &Finding) -> Self {
        let (evidence, story) = timeline.evidence(finding);
        let (step, lane) = (evidence.step, story.as_ref().map(|story| story.lane));
        let (open, rows, selected) = Default::default();
        let (detail, evidence) = (Detail::Handlers, Some(evidence));
        let mut stepper = Self { detail, open, rows, selected, story, evidence };
        stepper.lay_out(timeline);
        if stepper.rows.len() > MAX_OPENING_ROWS {
            stepper.show(timeline, lane.map_or(Detail::Chain, Detail::Lane));
        }
        if let Some(step) = step {
            stepper.reveal(timeline, step);
        }
        stepper
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// The selected row's place among the rows.
    pub fn position(&self) -> usize {
        self.selected
    }

    /// Nothing only when the run has no steps.
    pub fn selected(&self) -> Option<RowKey> {
        self.rows.get(self.selected).map(|row| row.key)
    }

    /// The story of the handler in focus.
    pub fn story(&self) -> Option<&Story> {
        self.story.as_ref()
    }

    /// The finding in focus.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.evidence.as_ref()
    }

    /// About the finding in focus, or else the handler, or else the run.
    pub fn headline(&self, timeline: &Timeline) -> Headline {
        match &self.evidence {
            Some(evidence) => evidence.headline.clone(),
            None => timeline.headline(self.story.as_ref().map(|story| story.lane)),
        }
    }

    /// The causes behind the headline. They are numbered from 1 wherever they are shown.
    pub fn chain(&self) -> &[Remark] {
        match (&self.evidence, &self.story) {
            (Some(evidence), _) => &evidence.links,
            (None, Some(story)) => &story.links,
            (None, None) => &[],
        }
    }

    /// The number of the first link that speaks of a step.
    pub fn number_of(&self, step: StepId) -> Option<usize> {
        self.chain().iter().position(|link| link.step == Some(step)).map(|index| index + 1)
    }

    /// Each link's number and line.
    pub fn places(&self) -> impl Iterator<Item = (usize, &Location)> {
        (1..).zip(self.chain()).filter_map(|(number, link)| Some((number, link.places.first()?)))
    }

    /// The detail that shows only what the headline is about, if that is not the whole run.
    pub fn narrowest(&self) -> Option<Detail> {
        let lane = self.story.as_ref().map(|story| Detail::Lane(story.lane));
        lane.or(self.evidence.as_ref().map(|_| Detail::Chain))
    }

    /// At most `limit` lanes, in the order of their first notification. The one in focus is
    /// chosen first, then those chained to it, then faults, then its neighbours at its flush.
    pub fn lanes(&self, timeline: &Timeline, limit: usize) -> Vec<LaneId> {
        let focus = self.story.as_ref().map(|story| story.lane);
        let mut lanes: Vec<_> = timeline.lanes().collect();
        if let Some(focus) = focus {
            let subject = timeline.lane(focus);
            lanes.sort_by_cached_key(|(id, lane)| {
                let chained = subject.notifies(lane) || lane.notifies(subject);
                let faulty = lane.worst().ending.is_fault();
                Reverse((*id == focus, chained, faulty, subject.shares_a_flush_with(lane)))
            });
        }
        if self.detail.is_narrow() {
            // A lane that is idle in every row shown would only take up room.
            let is_seen = |id, row: &Row| !timeline.marks(id, row.key).is_empty();
            lanes.retain(|(id, _)| self.rows.iter().any(|row| is_seen(*id, row)));
        }
        lanes.truncate(limit);
        lanes.sort_by_key(|(_, lane)| lane.first_notified());
        lanes.into_iter().map(|(id, _)| id).collect()
    }

    /// Whether the move leads anywhere.
    pub fn can(&self, timeline: &Timeline, to: Move) -> bool {
        match to {
            Move::By(rows) => self.moved_by(rows) != self.selected,
            Move::NextFlush => self.flush(timeline, self.selected + 1..self.rows.len()).is_some(),
            Move::PreviousFlush => self.flush(timeline, 0..self.selected).is_some(),
            _ => true,
        }
    }

    pub fn apply(&mut self, timeline: &Timeline, to: Move) {
        let Some(&current) = self.rows.get(self.selected) else { return };
        let here = current.key.stretch().first;
        match to {
            Move::By(rows) => self.selected = self.moved_by(rows),
            Move::Unfold if current.open => self.selected += 1,
            Move::Unfold => self.toggle(timeline),
            Move::Fold if current.open => self.toggle(timeline),
            Move::Fold => {
                let above = &self.rows[..self.selected];
                self.select(above.iter().rposition(|row| row.depth < current.depth));
            }
            Move::Press(key) => {
                self.select(self.rows.iter().position(|row| row.key == key));
                self.toggle(timeline);
            }
            Move::To(step) => self.reveal(timeline, step),
            Move::ToLine(task) => {
                let steps = || timeline.steps_of(task);
                let next = steps().skip_while(|step| current.key.step() != Some(*step)).nth(1);
                self.reveal(timeline, next.or(steps().next()).unwrap_or(here));
            }
            Move::NextFlush => {
                self.select(self.flush(timeline, self.selected + 1..self.rows.len()));
            }
            Move::PreviousFlush => self.select(self.flush(timeline, (0..self.selected).rev())),
            Move::NextLink => {
                let next = self.links().filter(|step| *step > here).min();
                self.reveal(timeline, next.unwrap_or(here));
            }
            Move::PreviousLink => {
                let previous = self.links().filter(|step| *step < here).max();
                self.reveal(timeline, previous.unwrap_or(here));
            }
            Move::Focus(lane) => self.focus(timeline, lane),
            Move::Show(detail) => {
                self.show(timeline, detail);
                self.select_nearest(here);
            }
        }
    }

    fn moved_by(&self, rows: isize) -> usize {
        self.selected.saturating_add_signed(rows).min(self.rows.len().saturating_sub(1))
    }

    fn select(&mut self, row: Option<usize>) {
        self.selected = row.unwrap_or(self.selected);
    }

    /// Selects the step, or else the innermost fold that holds it, or else the row before it.
    fn select_nearest(&mut self, step: StepId) {
        let nearest = self.rows.iter().rposition(|row| row.key.stretch().first <= step);
        self.selected = nearest.unwrap_or(0);
    }

    fn flush(&self, timeline: &Timeline, mut rows: impl Iterator<Item = usize>) -> Option<usize> {
        let is_flush = |step| timeline.step(step).kind == EventKind::Flush;
        rows.find(|row| self.rows[*row].key.step().is_some_and(is_flush))
    }

    fn links(&self) -> impl Iterator<Item = StepId> {
        self.chain().iter().filter_map(|link| link.step)
    }

    fn lay_out(&mut self, timeline: &Timeline) {
        let pinned = self.evidence.iter().flat_map(|it| self.links().chain(it.step));
        self.rows = timeline.rows_with(&pinned.collect::<Vec<_>>(), self.detail, &self.open);
    }

    fn toggle(&mut self, timeline: &Timeline) {
        if let Some(RowKey::Fold(stretch)) = self.selected() {
            if !self.open.remove(&stretch) {
                self.open.insert(stretch);
            }
            self.lay_out(timeline);
        }
    }

    fn reveal(&mut self, timeline: &Timeline, step: StepId) {
        self.select_nearest(step);
        while let Some(&Row { key: RowKey::Fold(fold), open: false, .. }) =
            self.rows.get(self.selected)
            && fold.contains(step)
        {
            self.toggle(timeline);
            self.select_nearest(step);
        }
    }

    fn show(&mut self, timeline: &Timeline, detail: Detail) {
        self.detail = detail;
        self.open.clear();
        self.lay_out(timeline);
    }

    fn focus(&mut self, timeline: &Timeline, lane: LaneId) {
        let leaves_finding = self.evidence.take().is_some();
        if self.detail.is_narrow() {
            self.show(timeline, Detail::Lane(lane));
        } else if leaves_finding {
            self.show(timeline, self.detail);
        }
        let story = timeline.story(lane);
        self.reveal(timeline, story.end);
        self.story = Some(story);
    }
}
