//! The style sheets and sizes that the playground and the reports share. Sizes are in pixels.

use crate::Timeline;

/// The playground imports these files in `www/styles/index.css`.
pub const PALETTE: &str = include_str!("assets/palette.css");
pub const BASE: &str = include_str!("assets/base.css");
pub const TIMELINE: &str = include_str!("assets/timeline.css");
pub const DIFF: &str = include_str!("assets/diff.css");

pub const ROW_HEIGHT: usize = 30;
pub const HOST_WIDTH: usize = 22;
pub const MAX_LANES: usize = 4;

/// The width of the column of hosts. `None` if there are too many to list.
pub fn listed_hosts_width(timeline: &Timeline) -> Option<usize> {
    timeline.host_columns().map(|hosts| HOST_WIDTH * hosts.len().max(2) + 12)
}

/// A width that five of six titles fit, so that a few long ones do not squeeze the lanes.
pub fn usual_width<T: Copy + Default + Ord>(mut widths: Vec<T>) -> T {
    widths.sort();
    widths.get(widths.len() * 5 / 6).copied().unwrap_or_default()
}
