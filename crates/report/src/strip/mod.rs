//! Draws the grid to the right of the titles as SVG: hosts, lanes and the other handlers. Each
//! piece is one row high and has its own origin. Sizes are in pixels.

mod heads;
mod lane;

use super::ReportModel;
use super::font::Font;
use super::markup::{Element, class_if};
use super::rows::selected_step;
use super::symbols::{Spot, Symbols, rect, stroke};
use flushline_view::grid::{GridModel, Line, Slot};
use flushline_view::style::{HOST_WIDTH, MAX_LANES, ROW_HEIGHT, listed_hosts_width};
use flushline_view::{Detail, HostCell, HostState, Lane, Move, Row, StepId};

pub(super) use lane::bar_at;

pub(super) const ROW: i32 = ROW_HEIGHT as i32;
pub(super) const MIDDLE: i32 = ROW / 2;
pub(super) const HEAD: i32 = 58;
const HOST: i32 = HOST_WIDTH as i32;
/// The width of the column of hosts when they are counted rather than listed.
const HOST_COUNTS: i32 = 128;
const OTHERS: i32 = 76;
const MIN_LANE: i32 = 132;
const MAX_LANE: i32 = 300;

pub(super) struct Strip<'a> {
    pub grid: GridModel,
    pub symbols: &'a Symbols,
    hosts: i32,
    lane: i32,
}

impl<'a> Strip<'a> {
    /// The strip is at most `room` wide, unless a single lane needs more.
    pub(super) fn new(
        model: &ReportModel,
        symbols: &'a Symbols,
        room: i32,
        unfolded: bool,
    ) -> Self {
        let (timeline, mut stepper) = (&model.timeline, model.stepper.clone());
        if unfolded {
            stepper.apply(timeline, Move::Show(Detail::All));
        }
        let hosts = listed_hosts_width(timeline).map_or(HOST_COUNTS, |width| width as i32);
        let fitting = |room: i32| (room / MIN_LANE).clamp(1, MAX_LANES as i32) as usize;
        let all_fit = timeline.lanes().len() <= fitting(room - hosts);
        let limit = fitting(room - hosts - if all_fit { 0 } else { OTHERS });
        let grid = GridModel::new(timeline.clone(), None, stepper, &[], limit);
        let shared = room - hosts - if grid.others().is_empty() { 0 } else { OTHERS };
        let lane = (shared / grid.columns().len().max(1) as i32).clamp(MIN_LANE, MAX_LANE);
        Self { grid, symbols, hosts, lane }
    }

    pub(super) fn width(&self) -> i32 {
        self.others_start() + if self.grid.others().is_empty() { 0 } else { OTHERS }
    }

    /// Where the lane in focus starts, or else the first, or else the hosts.
    pub(super) fn focus_start(&self) -> i32 {
        let lanes = || self.lanes();
        let lane = lanes().find(|(_, slot)| self.is_focus(*slot)).or_else(|| lanes().next());
        lane.map_or(0, |(x, _)| x)
    }

    fn others_start(&self) -> i32 {
        self.hosts + self.lane * self.grid.columns().len() as i32
    }

    /// Each slot with its left edge.
    fn lanes(&self) -> impl Iterator<Item = (i32, Slot)> {
        (0..).map(|place| self.hosts + place * self.lane).zip(self.grid.slots())
    }

    fn is_focus(&self, slot: Slot) -> bool {
        self.grid.stepper().story().is_some_and(|story| slot.lane == Some(story.lane))
    }

    /// The steps of the story's cause and of its effect.
    pub(super) fn thread(&self) -> Option<(StepId, StepId)> {
        let story = self.grid.stepper().story()?;
        Some((story.cause.as_ref()?.step?, story.end))
    }

    pub(super) fn is_cause(&self, row: Row) -> bool {
        self.thread().is_some_and(|(cause, _)| Some(cause) == row.key.step())
    }

    pub(super) fn is_selected(&self, row: Row) -> bool {
        row.key.step().is_some() && row.key.step() == selected_step(&self.grid)
    }

    pub(super) fn row(&self, row: Row) -> Vec<Element> {
        let line = Line::of(row);
        let mut parts = self.hosts(row);
        parts.extend(self.lane_cells(&line));
        parts.extend(self.others(&line));
        parts
    }

    /// The lanes of real handlers. A name that matches no handler gets a mark but no lane.
    fn handlers(&self) -> impl Iterator<Item = (i32, Slot, &Lane)> {
        let seen = self.grid.seen();
        let lanes = self.lanes().filter_map(|(x, slot)| Some((x, slot, seen.lane(slot.lane?))));
        lanes.filter(|(.., lane)| lane.at.is_some())
    }

    /// The lines between the lanes.
    pub(super) fn edges(&self, height: i32) -> Option<Element> {
        let others = (!self.grid.others().is_empty()).then(|| self.others_start());
        let edges = self.handlers().map(|(x, ..)| x).chain(others);
        let edges: String = edges.map(|x| format!("M{x}.5 0v{height}")).collect();
        (!edges.is_empty()).then(|| stroke("edge", &edges))
    }

    /// The tint over the lane in focus.
    pub(super) fn tint(&self, height: i32) -> Option<Element> {
        let (x, _, lane) = self.handlers().find(|(_, slot, _)| self.is_focus(*slot))?;
        Some(rect(&format!("tint {}", lane.worst().ending.colour()), x, 0, self.lane, height))
    }

    pub(super) fn hosts_width(&self) -> i32 {
        self.hosts
    }

    pub(super) fn host_cells(&self, row: Row) -> Vec<HostCell> {
        if self.grid.has_results(&Line::of(row)) {
            self.grid.seen().host_cells(row.key)
        } else {
            Vec::new()
        }
    }

    fn hosts(&self, row: Row) -> Vec<Element> {
        const COUNT: Font = Font::regular(10);
        let is_counted = self.grid.seen().host_columns().is_none();
        let cells = self.host_cells(row);
        let number = |cell: &HostCell| is_counted.then(|| cell.hosts.to_string());
        let width = |cell: &HostCell| HOST + number(cell).map_or(0, |it| COUNT.width(&it));
        let mut x = ((self.hosts - cells.iter().map(width).sum::<i32>()) / 2).max(0);
        let mut parts = Vec::new();
        for cell in &cells {
            if x + width(cell) > self.hosts {
                break;
            }
            if cell.state != HostState::Absent {
                let spot = Spot(x + HOST / 2, MIDDLE, 16);
                parts.push(self.symbols.put(cell.state, cell.undecided, spot));
            }
            parts.extend(number(cell).map(|it| COUNT.put(x + HOST, MIDDLE, &it)));
            x += width(cell);
        }
        parts
    }

    fn others(&self, line: &Line) -> Vec<Element> {
        let marks = self.grid.other_marks(line);
        let first = self.others_start() + (OTHERS - HOST * (marks.len() as i32 - 1)) / 2;
        let spots = (0..).map(|place| Spot(first + place * HOST, MIDDLE, 16));
        marks
            .iter()
            .zip(spots)
            .map(|((_, it), at)| self.symbols.put(it.kind, it.undecided, at))
            .collect()
    }
}

fn dashed(class: &str, undecided: bool) -> String {
    format!("{class} {}", class_if(undecided, "maybe")).trim_end().to_owned()
}
