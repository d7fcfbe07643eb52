//! Shares the grid's width out between the titles, the hosts and the lanes. Sizes are in pixels.

use flushline_trace::EventKind;
use flushline_view::grid::GridModel;
use flushline_view::style::{HOST_WIDTH, MAX_LANES, listed_hosts_width, usual_width};
use flushline_view::{Stepper, Timeline};

const MIN_LANE: usize = 120;
/// The minimum width of a lane together with the baseline's lane.
const MIN_PAIR: usize = 176;
const MAX_LANE: usize = 220;
/// With the step's number and badge.
const MIN_TITLE: usize = 280;
const BADGE_AND_GAPS: usize = 54;
const MIN_OWNER: usize = 52;
const MAX_OWNER: usize = 120;
const LETTER: usize = 7;
/// The width of the column of hosts when they are counted rather than listed.
const HOST_COUNTS: usize = 110;
const OTHERS: usize = 80;
/// Under this width there is room for the titles and one lane only.
const COMPACT: usize = 560;

pub(super) struct Widths {
    /// How many lanes there is room for.
    pub limit: usize,
    /// Whether the columns for hosts and for other lanes are left out.
    pub compact: bool,
    /// The width of all lanes together.
    room: usize,
    min_lane: usize,
    hosts: usize,
    numbers: usize,
    owner: usize,
}

impl Widths {
    pub(super) fn new(seen: &Timeline, stepper: &Stepper, compares: bool, width: usize) -> Self {
        let compact = width < COMPACT;
        let hosts = listed_hosts_width(seen).unwrap_or(HOST_COUNTS);
        // A fold has two numbers and a dash.
        let numbers = LETTER * (2 * seen.steps().len().to_string().len().max(2) + 1);
        let (owner, name) = usual_title(seen, stepper);
        let owner = owner.clamp(MIN_OWNER, MAX_OWNER);
        // When all handlers are shown, the lanes get as much room as the names.
        let share = if stepper.detail().is_narrow() { width * 3 / 5 } else { width / 2 };
        let title = (BADGE_AND_GAPS + numbers + owner + name).min(share).max(MIN_TITLE);
        let min_lane = if compares { MIN_PAIR } else { MIN_LANE };
        let mut room = if compact { width * 3 / 8 } else { width.saturating_sub(title + hosts) };
        if !compact && seen.lanes().len() > MAX_LANES.min(room / min_lane) {
            room = room.saturating_sub(OTHERS);
        }
        let limit = (room / min_lane).clamp(1, MAX_LANES);
        Self { limit, compact, room, min_lane, hosts, numbers, owner }
    }

    pub(super) fn style(&self, grid: &GridModel) -> String {
        let Self { hosts, numbers, owner, .. } = self;
        // Titles get half of the room that is spare.
        let spare = (self.room / grid.columns().len().max(1)).saturating_sub(self.min_lane);
        let column = (self.min_lane + spare / 2).min(MAX_LANE);
        let lane = if grid.compares() { column / 2 } else { column };
        format!(
            "--lane: {lane}px; --hosts: {hosts}px; --host: {HOST_WIDTH}px; --others: {OTHERS}px; \
             --numbers: {numbers}px; --owner: {owner}px"
        )
    }
}

/// The widths that most roles and most names fit. Opening a fold does not change them.
fn usual_title(seen: &Timeline, stepper: &Stepper) -> (usize, usize) {
    let steps = stepper.rows().iter().filter(|row| row.depth == 0).filter_map(|row| row.key.step());
    let is_plain = |kind| !matches!(kind, EventKind::Play | EventKind::Flush | EventKind::Import);
    let titles = steps.filter(|id| is_plain(seen.step(*id).kind)).map(|id| seen.short_title(id));
    let width = |text: &str| LETTER * text.chars().count();
    let (owners, names) = titles.map(|it| (it.owner.map_or(0, width), width(&it.name))).unzip();
    (usual_width(owners), usual_width(names))
}
