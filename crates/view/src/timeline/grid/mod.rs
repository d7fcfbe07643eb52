//! What the page's tree grid needs beyond rows and lanes.

mod line;

pub use line::TaskLine;
