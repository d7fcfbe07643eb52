//! The shape and the colour of each mark. All shapes differ, so no mark relies on colour.

use flushline_trace::Severity;

use crate::grid::UnitNews;
use crate::{Ending, HostState, MarkKind, Tone};

const DISC: &str = "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1";
const DOT: &str = "M8 3a5 5 0 1 0 0 10A5 5 0 0 0 8 3";
const SPECK: &str = "M8 6.7a1.3 1.3 0 1 0 0 2.6 1.3 1.3 0 0 0 0-2.6";
const SQUARE: &str = "M4 2h8q2 0 2 2v8q0 2-2 2H4q-2 0-2-2V4q0-2 2-2";
const TRIANGLE: &str = "M8 1.5 15 14H1z";
const OCTAGON: &str = "M5.1 1h5.8L15 5.1v5.8L10.9 15H5.1L1 10.9V5.1z";
const TICK: &str = "m4.8 8.2 2.3 2.3 4.2-4.7";
const CROSS: &str = "m5.3 5.3 5.4 5.4m0-5.4-5.4 5.4";

/// An outline with a sign in it, as SVG paths in a square of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glyph {
    pub outline: &'static str,
    pub sign: &'static str,
    /// The classes that say how it is stroked and filled.
    pub style: &'static str,
    /// The class that gives it its colour.
    pub colour: &'static str,
}

impl Glyph {
    pub const CAUSE: Self = Self::new("hollow", "cause", "M8 1.8 14.2 8 8 14.2 1.8 8z", "");
    /// Points right.
    pub const CHEVRON: Self = Self::new("hollow", "meant", "", "m6 4 4 4-4 4");

    const fn new(
        style: &'static str,
        colour: &'static str,
        outline: &'static str,
        sign: &'static str,
    ) -> Self {
        Self { outline, sign, style, colour }
    }
}

impl Ending {
    /// The class that gives it its colour.
    pub fn colour(self) -> &'static str {
        Glyph::from(self).colour
    }
}

impl From<Ending> for Glyph {
    fn from(ending: Ending) -> Self {
        const SLASH: &str = "m3.2 12.8 9.6-9.6";
        match ending {
            Ending::NotNotified => Self::new("hollow", "meant", DISC, "M5 8h6"),
            Ending::Ran => Self::new("solid", "good", DISC, TICK),
            Ending::RanElsewhere => Self::new("hollow", "good", DISC, TICK),
            Ending::Pending => Self::new("hollow", "meant", DISC, "M5 8h.1M8 8h.1M11 8h.1"),
            Ending::Skipped => Self::new("hollow", "meant", DISC, SLASH),
            Ending::SkippedInherited => Self::new("hollow", "bad", DISC, SLASH),
            Ending::Lost => Self::new("solid", "lost", SQUARE, CROSS),
            Ending::Failed => Self::new("solid", "bad", TRIANGLE, "M8 6v3.2m0 2.5v.1"),
            Ending::Unmatched => Self::new("hollow", "bad", "", "M12 2H6v12h6"),
        }
    }
}

impl From<MarkKind> for Glyph {
    fn from(kind: MarkKind) -> Self {
        match kind {
            MarkKind::Notified => Self::new("solid", "notify", DOT, ""),
            MarkKind::Again => Self::new("hollow", "notify", DOT, ""),
            MarkKind::Dropped => Self::new("hollow", "lost", "", "M3 8h10"),
            MarkKind::End(ending) => ending.into(),
        }
    }
}

impl From<Severity> for Glyph {
    fn from(level: Severity) -> Self {
        match level {
            Severity::Error => Self::new("solid", "bad", OCTAGON, "M8 4.4v4.4m0 2.7v.1"),
            Severity::Warning => Self::new("hollow", "lost", TRIANGLE, "M8 6.6v2.6m0 2.4v.1"),
            Severity::Hint => Self::new("hollow", "notify", DISC, "M8 7.6v3.8M8 4.8v.1"),
        }
    }
}

impl From<Tone> for Glyph {
    fn from(tone: Tone) -> Self {
        match tone {
            Tone::Handler(ending) => ending.into(),
            Tone::Finding(level) => level.into(),
            Tone::Stopped => Ending::Failed.into(),
            Tone::NothingNotified => Self::new("hollow", "meant", DISC, "M5 8h6"),
        }
    }
}

impl From<HostState> for Glyph {
    fn from(state: HostState) -> Self {
        match state {
            HostState::Absent => Self::new("hollow", "faint", "", ""),
            HostState::Left => Self::new("hollow", "faint", "", "m4 10 6-6m-4 8 6-6"),
            HostState::Skipped => Self::new("hollow", "meant", "", "M4.5 8h7"),
            HostState::Ok => Self::new("solid speck", "meant", SPECK, ""),
            HostState::Changed => Self::new("solid", "ink", "M4.5 4.5h7v7h-7z", ""),
            HostState::Ignored => Self::new("hollow", "meant", "", CROSS),
            HostState::Failed => Self::new("hollow heavy", "lost", "", "m4 4 8 8m0-8-8 8"),
            HostState::Unreachable => Self::new("hollow heavy", "lost", "", "M8 3v6m0 3.5v.1"),
        }
    }
}

impl From<UnitNews> for Glyph {
    fn from(news: UnitNews) -> Self {
        let (colour, sign) = match news {
            UnitNews::Started => ("good", "M4.5 3v10L13 8z"),
            UnitNews::Reloaded | UnitNews::Restarted => {
                ("good", "M13.5 8A5.5 5.5 0 1 1 12 4.2M13 1.5v3.5H9.5")
            }
            UnitNews::Stale => ("lost", "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.3l2 1.5"),
            UnitNews::Stopped => ("meant", "M5.5 3v10m5-10v10"),
            UnitNews::Masked => ("bad", "M3 7.5h10V14H3zm2.5 0V4.5a2.5 2.5 0 0 1 5 0v3"),
        };
        Self::new("hollow unit", colour, "", sign)
    }
}
