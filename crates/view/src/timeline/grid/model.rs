use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use flushline_trace::{EventKind, Finding};

use super::align::pair_steps;
use super::columns::{self, Column, Side, Slot};
use super::units::{self, UnitNote};
use crate::{LaneId, Mark, MarkKind, Row, RowKey, StepId, Stepper, Timeline, Track};

/// The column that the other handlers share has room for this many marks.
const MAX_OTHER_MARKS: usize = 3;

/// Everything that the grid draws except the selection, so it can be reused while stepping.
///
/// With a baseline, both runs share the lines, and each column has one slot for each run.
#[derive(Debug)]
pub struct GridModel {
    timeline: Rc<Timeline>,
    baseline: Option<Rc<Timeline>>,
    stepper: Stepper,
    lines: Vec<Line>,
    /// The line of each of the stepper's rows.
    places: Vec<usize>,
    columns: Vec<Column>,
    others: Vec<LaneId>,
    units: Vec<UnitNote>,
}

/// A row of the run, or a step that only the baseline has there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The run whose steps `row` names.
    pub side: Side,
    pub row: Row,
    /// The steps of each run that the line covers.
    before: Range<usize>,
    after: Range<usize>,
}

impl Line {
    /// The line for any row, in a grid without a baseline.
    pub fn of(row: Row) -> Self {
        Self { side: Side::After, row, before: 0..0, after: row.span() }
    }

    pub(super) fn span(&self, side: Side) -> Range<usize> {
        match side {
            Side::Before => self.before.clone(),
            Side::After => self.after.clone(),
        }
    }
}

impl GridModel {
    /// Up to `limit` handlers get a column.
    pub fn new(
        timeline: Rc<Timeline>,
        baseline: Option<Rc<Timeline>>,
        stepper: Stepper,
        findings: &[Finding],
        limit: usize,
    ) -> Self {
        let (lines, places, columns, others, units) = Default::default();
        let mut grid = Self { timeline, baseline, stepper, lines, places, columns, others, units };
        let (seen, before) = (grid.seen(), grid.before());
        let pairs = before.map(|before| pair_steps(before, seen)).unwrap_or_default();
        let paired = before.map(|before| (before, &pairs[..]));
        let columns = columns::choose(seen, paired, &grid.stepper, findings, limit);
        let lacks_column = |lane: &LaneId| columns.iter().all(|it| it.after != Some(*lane));
        let others = seen.notified_lanes().map(|(id, _)| id).filter(lacks_column).collect();
        (grid.units, grid.columns, grid.others) = (units::notes(seen), columns, others);
        grid.lay_out(&pairs);
        grid
    }

    /// The run, narrowed to the host that is picked.
    pub fn seen(&self) -> &Timeline {
        self.stepper.view(&self.timeline)
    }

    /// The baseline, narrowed to the picked host. `None` if it has no host of that name.
    pub(super) fn before(&self) -> Option<&Timeline> {
        let baseline = self.baseline.as_deref()?;
        let Some(host) = self.stepper.host() else { return Some(baseline) };
        let name = self.timeline.trace().hosts.get(host.0)?;
        Some(baseline.on_host(Some(baseline.hosts.named(name)?)))
    }

    /// The run that a line or a slot of this side refers to.
    pub fn run(&self, side: Side) -> &Timeline {
        let before = if side == Side::Before { self.before() } else { None };
        before.unwrap_or_else(|| self.seen())
    }

    /// The stepper that the grid was built from. Its selection may be out of date.
    pub fn stepper(&self) -> &Stepper {
        &self.stepper
    }

    pub fn compares(&self) -> bool {
        self.baseline.is_some()
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The line of the stepper's row at `position`.
    pub fn place_of(&self, position: usize) -> usize {
        self.places.get(position).copied().unwrap_or(0)
    }

    /// The line of a step, unless it is folded away.
    pub fn line_of(&self, step: StepId) -> Option<usize> {
        Some(self.place_of(self.stepper.position_of(step)?))
    }

    /// The baseline-only lines directly above a line and, for the last row, those below it.
    pub fn lines_beside(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_gone = |it: &usize| self.lines[*it].side == Side::Before;
        let above = (0..index).rev().take_while(is_gone).count();
        let is_last = self.places.last() == Some(&index);
        (index - above..index).chain((index + 1..self.lines.len()).filter(move |_| is_last))
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The handlers that have no column.
    pub fn others(&self) -> &[LaneId] {
        &self.others
    }

    pub fn slots_of(&self, column: Column) -> impl Iterator<Item = Slot> + use<> {
        let before = self.compares().then_some(Slot { side: Side::Before, lane: column.before });
        before.into_iter().chain([Slot { side: Side::After, lane: column.after }])
    }

    /// From left to right.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.columns.iter().flat_map(|column| self.slots_of(*column))
    }

    pub fn name_of(&self, column: Column) -> &str {
        let name = |slot: Slot| Some(&*self.run(slot.side).lane(slot.lane?).name);
        self.slots_of(column).find_map(name).unwrap_or_default()
    }

    pub fn track(&self, line: &Line, slot: Slot) -> Track {
        let track = |lane| self.run(slot.side).track(lane, line.span(slot.side));
        slot.lane.map(track).unwrap_or_default()
    }

    /// The worst marks of the handlers that have no column. A fold shows none.
    pub fn other_marks(&self, line: &Line) -> Vec<(LaneId, Mark)> {
        if line.row.key.step().is_none() {
            return Vec::new();
        }
        let seen = self.seen();
        let marks_of = |lane: &LaneId| {
            let lane = *lane;
            seen.marks_within(lane, line.span(Side::After)).into_iter().map(move |it| (lane, it))
        };
        let mut marks: Vec<_> = self.others.iter().flat_map(marks_of).collect();
        marks.retain(|(_, mark)| mark.kind != MarkKind::Dropped);
        marks.sort_by_key(|(_, mark)| Reverse(mark.kind));
        marks.truncate(MAX_OTHER_MARKS);
        marks
    }

    /// Whether a line has results on hosts. If not, its title may take their room.
    pub fn has_results(&self, line: &Line) -> bool {
        let kind = line.row.key.step().map(|step| self.run(line.side).step(step).kind);
        let is_heading =
            matches!(kind, Some(EventKind::Play | EventKind::Flush | EventKind::Import));
        line.side == Side::After && !line.row.open && !is_heading
    }

    /// The colour of the story's ending, if the story ends in this line.
    pub fn effect_colour(&self, line: &Line) -> Option<&'static str> {
        let story = self.stepper.story().filter(|_| line.side == Side::After)?;
        (line.row.key.step() == Some(story.end)).then(|| story.ending.colour())
    }

    /// The classes by which `assets/timeline.css` styles the line of a step.
    pub fn step_classes(&self, line: &Line, id: StepId, is_cause: bool) -> String {
        let (run, effect) = (self.run(line.side), self.effect_colour(line));
        let states = [
            (line.side == Side::Before).then_some("gone"),
            run.step(id).undecided.then_some("maybe"),
            run.is_skipped(id).then_some("skipped"),
            is_cause.then_some("is-cause"),
            effect.and(Some("is-effect")),
            effect,
        ];
        states.into_iter().flatten().fold(format!("is-{}", run.noun(id)), |all, it| all + " " + it)
    }

    /// The changes to services in a line. Folds have none while only one story is shown.
    pub fn units(&self, line: &Line) -> &[UnitNote] {
        if line.row.key.step().is_none() && self.stepper.detail().is_narrow() {
            return &[];
        }
        let place = |step| self.units.partition_point(|note| note.step.0 < step);
        &self.units[place(line.after.start)..place(line.after.end)]
    }

    /// The play and the role that contain a line, for the sticky heading.
    pub fn surroundings(&self, index: usize) -> Option<(StepId, Option<&str>)> {
        let seen = self.seen();
        let line = self.lines.get(index..)?.iter().find(|line| line.side == Side::After)?;
        let stretch = line.row.key.stretch();
        let (first, last) = (seen.step(stretch.first), seen.step(stretch.last));
        let is_all_in = |role: &&str| {
            let mut steps = stretch.steps().map(|id| seen.step(id));
            steps.all(|step| step.implicit || step.role.as_deref() == Some(role))
        };
        let is_inside = first.play == last.play && first.kind != EventKind::Play;
        is_inside.then(|| (first.play, first.role.as_deref().filter(is_all_in)))
    }

    /// Builds the lines. Each row covers the baseline steps that are paired with its own. A
    /// baseline step between two rows gets its own line if it affects a column.
    fn lay_out(&mut self, pairs: &[(usize, usize)]) {
        let notable = self.notable_before();
        let gone = |steps: Range<usize>, after: usize| {
            notable.range(steps).map(move |&step| Line {
                side: Side::Before,
                row: Row { key: RowKey::Step(StepId(step)), depth: 0, open: false },
                before: step..step + 1,
                after: after..after,
            })
        };
        let (mut passed, mut end) = (0, 0);
        for row in self.stepper.rows() {
            let after = row.span();
            let place = |step| pairs.partition_point(|pair| pair.1 < step);
            let before = match pairs[place(after.start)..place(after.end)] {
                [] => passed..passed,
                [(only, _)] => only..only + 1,
                [(first, _), .., (last, _)] => first..last + 1,
            };
            self.lines.extend(gone(passed..before.start, after.start));
            (passed, end) = (before.end, after.end);
            self.places.push(self.lines.len());
            self.lines.push(Line { side: Side::After, row: *row, before, after });
        }
        self.lines.extend(gone(passed..usize::MAX, end));
    }

    fn notable_before(&self) -> BTreeSet<usize> {
        let before = self.run(Side::Before);
        let lanes = self.columns.iter().filter_map(|column| column.before);
        let paths = lanes.flat_map(|lane| &before.lane(lane).paths);
        paths.flat_map(|path| path.steps(before)).map(|step| step.0).collect()
    }
}
