//! The symbol of each kind of item, for the front ends that draw.

use flushline_trace::Severity;

use super::Mark;
use crate::grid::UnitNews;
use crate::{Ending, Glyph};

const PAGE: &str = "M3 1.5h7l3 3v10H3z";

impl From<Mark> for Glyph {
    fn from(mark: Mark) -> Self {
        let file = |colour, sign| Self { outline: PAGE, sign, style: "hollow", colour };
        match mark {
            Mark::Failure => Ending::Failed.into(),
            Mark::Stale => Self { colour: "bad", ..UnitNews::Stale.into() },
            Mark::Doubt => Severity::Warning.into(),
            Mark::Restart => UnitNews::Restarted.into(),
            Mark::Start => UnitNews::Started.into(),
            Mark::Stop => UnitNews::Stopped.into(),
            Mark::Created => file("good", "M5.8 8.5h4.4M8 6.3v4.4"),
            Mark::Changed => file("notify", "M5.8 7.2h4.4M5.8 10.4h4.4"),
            Mark::Removed => file("lost", "M5.8 8.5h4.4"),
        }
    }
}
