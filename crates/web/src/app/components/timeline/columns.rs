//! Shares the grid's width out between the titles, the hosts and the lanes. Sizes are in pixels.

use flushline_view::LaneId;

use crate::state::Run;

const MAX_LANES: usize = 4;
const MIN_LANE: usize = 120;
const MAX_LANE: usize = 200;
/// With the step's number and badge.
const MIN_TITLE: usize = 310;
const DIGIT: usize = 7;
const HOST: usize = 22;
/// For hosts that are counted rather than listed.
const HOST_COUNTS: usize = 110;
const OTHERS: usize = 76;
/// Under this width there is room for the titles and one lane only.
const COMPACT: usize = 560;

pub(super) struct Columns {
    pub lanes: Vec<LaneId>,
    /// The lanes that share the last column.
    pub others: Vec<LaneId>,
    /// Whether the columns for hosts and for other lanes are left out.
    pub compact: bool,
    lane_width: usize,
    hosts_width: usize,
    numbers_width: usize,
}

impl Columns {
    pub(super) fn new(run: &Run, width: usize) -> Self {
        let compact = width < COMPACT;
        let hosts = run.timeline.host_columns().map(|hosts| HOST * hosts.len().max(2) + 12);
        let hosts_width = hosts.unwrap_or(HOST_COUNTS);
        let total = run.timeline.lanes().len();
        let mut room = width.saturating_sub(MIN_TITLE + hosts_width);
        if total > MAX_LANES.min(room / MIN_LANE) {
            room = room.saturating_sub(OTHERS);
        }
        let lanes = run.stepper.lanes(&run.timeline, (room / MIN_LANE).clamp(1, MAX_LANES));
        let others =
            run.timeline.lanes().map(|it| it.0).filter(|id| !compact && !lanes.contains(id));
        // Titles get half of the room that is spare.
        let spare = (room / lanes.len().max(1)).saturating_sub(MIN_LANE);
        let share = if compact { width * 3 / 8 } else { MIN_LANE + spare / 2 };
        let lane_width = share.clamp(MIN_LANE, MAX_LANE);
        let digits = run.timeline.steps().len().to_string().len();
        // A fold has two numbers and a dash.
        let numbers_width = DIGIT * (2 * digits.max(2) + 1);
        Self { others: others.collect(), lanes, compact, lane_width, hosts_width, numbers_width }
    }

    pub(super) fn style(&self) -> String {
        let Self { lane_width, hosts_width, numbers_width, .. } = self;
        format!(
            "--lane: {lane_width}px; --hosts: {hosts_width}px; --host: {HOST}px; \
             --others: {OTHERS}px; --numbers: {numbers_width}px"
        )
    }
}
