mod layout;
mod relevance;

use std::rc::Rc;

use flushline_trace::{Finding, Location};

use crate::grid::{HostId, TaskLine};
use crate::plan::ItemId;
use crate::{Detail, Evidence, Headline, LaneId, Remark, Row, RowKey, StepId, Story, Timeline};
use layout::Layout;

/// With more rows than this, a run opens on the finding or the handler in focus alone.
const MAX_OPENING_ROWS: usize = 60;

/// The user's position in a timeline. Its methods take the timeline that it was made for.
///
/// It is cheap to clone, and a move from row to row copies nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Stepper {
    layout: Rc<Layout>,
    /// An index into the rows.
    selected: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Moves by this many rows, up if negative.
    By(isize),
    /// Opens the selected fold, or enters it if it is open.
    Unfold,
    /// Closes the selected fold, or goes to the one that holds the selection.
    Fold,
    /// Selects a row, and opens or closes it if it is a fold.
    Press(RowKey),
    /// Selects a step, opening the folds that hide it until the next such jump.
    To(StepId),
    /// Selects the first step that runs a task, or the next if one of them is selected.
    /// [`Timeline::task_on_line`] finds the task for a line.
    ToLine(TaskLine),
    NextFlush,
    PreviousFlush,
    /// Goes to the next numbered link of the cause chain.
    NextLink,
    PreviousLink,
    /// Shows this handler's story instead of any finding, and selects its end.
    Focus(LaneId),
    /// Shows the chain of an item of the plan, and selects its end.
    Item(ItemId),
    Show(Detail),
    /// Shows only what happens on one host, or again on all.
    Pick(Option<HostId>),
    /// Picks the next host. After the last one, it shows all hosts.
    NextHost,
    PreviousHost,
}

impl Stepper {
    /// Opens on the worst event of the run. For a plan, that is the worst that the edit causes.
    pub fn new(timeline: &Timeline) -> Self {
        if let Some(plan) = timeline.plan() {
            let layout = Layout::of_plan(timeline, plan.lead());
            let step = layout.item.as_ref().and_then(|item| item.step);
            let mut stepper = Self { layout: Rc::new(layout), selected: 0 };
            stepper.reveal(timeline, step);
            return stepper;
        }
        let story = timeline.worst_lane().map(|lane| timeline.story(lane));
        let abort = timeline.step_ids().next_back().filter(|_| timeline.trace().error.is_some());
        let step = (story.as_ref().map(|story| story.end))
            .or(abort)
            .or_else(|| timeline.first_failure())
            .or_else(|| timeline.step_ids().find(|step| timeline.step(*step).in_handler));
        Self::open(timeline, Layout::new(story, None), step)
    }

    /// Opens on a finding, in the replay of its witness.
    pub fn on_finding(timeline: &Timeline, finding: &Finding) -> Self {
        let (evidence, story) = timeline.evidence(finding);
        let step = evidence.step;
        Self::open(timeline, Layout::new(story, Some(evidence)), step)
    }

    fn open(timeline: &Timeline, mut layout: Layout, step: Option<StepId>) -> Self {
        layout.show(timeline, Detail::Handlers);
        if let Some(detail) = layout.narrowest().filter(|_| layout.rows.len() > MAX_OPENING_ROWS) {
            layout.show(timeline, detail);
        }
        let mut stepper = Self { layout: Rc::new(layout), selected: 0 };
        stepper.reveal(timeline, step);
        stepper
    }

    pub fn rows(&self) -> &[Row] {
        &self.layout.rows
    }

    pub fn detail(&self) -> Detail {
        self.layout.detail
    }

    /// The host that is picked.
    pub fn host(&self) -> Option<HostId> {
        self.layout.host
    }

    /// The timeline, narrowed to the host that is picked.
    pub fn view<'a>(&self, timeline: &'a Timeline) -> &'a Timeline {
        timeline.on_host(self.host())
    }

    /// Whether the two differ at most in the selection. It compares only pointers.
    pub fn shares_layout_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.layout, &other.layout)
    }

    /// The index of the selected row.
    pub fn position(&self) -> usize {
        self.selected
    }

    /// The selected row. `None` only if the run has no steps.
    pub fn selected(&self) -> Option<RowKey> {
        self.rows().get(self.selected).map(|row| row.key)
    }

    /// The index of a step's own row, unless it is folded away.
    pub fn position_of(&self, step: StepId) -> Option<usize> {
        let row = self.layout.nearest(step);
        (self.rows().get(row)?.key == RowKey::Step(step)).then_some(row)
    }

    /// The story of the handler in focus.
    pub fn story(&self) -> Option<&Story> {
        self.layout.story.as_ref()
    }

    /// The finding in focus.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.layout.evidence.as_ref()
    }

    /// The item of the plan that is in focus.
    pub fn item(&self) -> Option<ItemId> {
        Some(self.layout.item.as_ref()?.id)
    }

    /// The headline of the plan, or else of the finding in focus, of the handler, or of the run.
    pub fn headline(&self, timeline: &Timeline) -> Headline {
        if let Some(plan) = timeline.plan() {
            return plan.to_headline();
        }
        match (self.evidence(), self.story()) {
            (Some(evidence), _) => evidence.headline.clone(),
            (None, Some(story)) => self.view(timeline).headline(Some(story.lane)),
            // Uses all hosts, so that picking a healthy host does not make the run look clean.
            (None, None) => timeline.headline(timeline.worst_lane()),
        }
    }

    /// The causes behind the headline. They are numbered from 1 wherever they are shown.
    pub fn chain(&self) -> &[Remark] {
        self.layout.chain()
    }

    /// The numbers of the links that refer to a step.
    pub fn numbers_of(&self, step: StepId) -> impl Iterator<Item = usize> {
        (1..).zip(self.chain()).filter(move |it| it.1.step == Some(step)).map(|it| it.0)
    }

    pub fn number_of(&self, step: StepId) -> Option<usize> {
        self.numbers_of(step).next()
    }

    /// Each link's number and line.
    pub fn places(&self) -> impl Iterator<Item = (usize, &Location)> {
        (1..).zip(self.chain()).filter_map(|(number, link)| Some((number, link.places.first()?)))
    }

    /// The detail that shows only what the headline is about, if that is not the whole run.
    pub fn narrowest(&self) -> Option<Detail> {
        self.layout.narrowest()
    }

    /// Whether the move leads anywhere.
    pub fn can(&self, timeline: &Timeline, to: Move) -> bool {
        match to {
            Move::By(rows) => self.moved_by(rows) != self.selected,
            Move::NextFlush => self.next(self.view(timeline).flushes()).is_some(),
            Move::PreviousFlush => self.previous(self.view(timeline).flushes()).is_some(),
            _ => true,
        }
    }

    /// The first of the sorted `steps` that comes after the selection, or is in the selected fold.
    pub fn next(&self, steps: &[StepId]) -> Option<StepId> {
        let is_past = |step: &StepId| match self.selected() {
            Some(RowKey::Step(here)) => *step <= here,
            Some(RowKey::Fold(fold)) => *step < fold.first,
            None => true,
        };
        steps.get(steps.partition_point(is_past)).copied()
    }

    /// The last of the sorted `steps` that comes before the selection.
    pub fn previous(&self, steps: &[StepId]) -> Option<StepId> {
        let here = self.selected()?.stretch().first;
        steps[..steps.partition_point(|step| *step < here)].last().copied()
    }

    pub fn apply(&mut self, timeline: &Timeline, to: Move) {
        let Some(&current) = self.rows().get(self.selected) else { return };
        let here = current.key.stretch().first;
        let flushes = self.view(timeline).flushes();
        match to {
            Move::By(rows) => self.selected = self.moved_by(rows),
            Move::Unfold if current.open => self.selected += 1,
            Move::Unfold => self.toggle(timeline),
            Move::Fold if current.open => self.toggle(timeline),
            Move::Fold => {
                let above = &self.rows()[..self.selected];
                self.select(above.iter().rposition(|row| row.depth < current.depth));
            }
            Move::Press(key) => {
                self.select(self.rows().iter().position(|row| row.key == key));
                self.toggle(timeline);
            }
            Move::To(step) => self.reveal(timeline, Some(step)),
            Move::ToLine(task) => {
                let seen = self.view(timeline);
                let steps = || seen.steps_of(task).filter(|step| seen.takes_part(*step));
                let next = steps().skip_while(|step| current.key.step() != Some(*step)).nth(1);
                let first = steps().chain(timeline.steps_of(task)).next();
                self.reveal(timeline, next.or(first));
            }
            Move::NextFlush => self.reveal(timeline, self.next(flushes)),
            Move::PreviousFlush => self.reveal(timeline, self.previous(flushes)),
            Move::NextLink => self.reveal(timeline, self.next(&self.layout.links())),
            Move::PreviousLink => self.reveal(timeline, self.previous(&self.layout.links())),
            Move::Focus(lane) => {
                self.edit().focus(timeline, lane);
                self.reveal(timeline, self.story().map(|story| story.end));
            }
            Move::Item(id) => {
                self.edit().focus_item(timeline, id);
                self.reveal(timeline, self.layout.item.as_ref().and_then(|item| item.step));
            }
            Move::Show(detail) => {
                self.edit().show(timeline, detail);
                self.selected = self.layout.nearest(here);
            }
            Move::Pick(host) => {
                self.edit().pick(timeline, host);
                self.selected = self.layout.nearest(here);
            }
            Move::NextHost => {
                let next = timeline.hosts.all().find(|host| Some(*host) > self.host());
                self.apply(timeline, Move::Pick(next));
            }
            Move::PreviousHost => {
                let is_earlier = |host: &HostId| self.host().is_none_or(|picked| *host < picked);
                self.apply(timeline, Move::Pick(timeline.hosts.all().rfind(is_earlier)));
            }
        }
    }

    fn edit(&mut self) -> &mut Layout {
        Rc::make_mut(&mut self.layout)
    }

    fn moved_by(&self, rows: isize) -> usize {
        self.selected.saturating_add_signed(rows).min(self.rows().len().saturating_sub(1))
    }

    fn select(&mut self, row: Option<usize>) {
        self.selected = row.unwrap_or(self.selected);
    }

    fn toggle(&mut self, timeline: &Timeline) {
        if let Some(RowKey::Fold(fold)) = self.selected() {
            self.edit().toggle(timeline, fold);
        }
    }

    fn reveal(&mut self, timeline: &Timeline, step: Option<StepId>) {
        let Some(step) = step else { return };
        if !self.view(timeline).takes_part(step) {
            self.edit().pick(timeline, None);
        }
        if self.position_of(step).is_none() || self.layout.is_peeking() {
            self.edit().peek(timeline, step);
        }
        self.selected = self.layout.nearest(step);
    }
}
