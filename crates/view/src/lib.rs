//! Lays a trace out as a timeline: steps run down, and each notified handler has a lane.
//!
//! A [`Timeline`] indexes one trace. A [`Stepper`] is the user's position in it: what is folded,
//! what is selected and which handler is in focus. The playground draws both, and
//! `flushline_report` prints them or writes them to a file. [`compare`] compares two timelines.
//!
//! This crate depends on no engine and no DOM. It is internal to flushline and has no stable API.

mod account;
pub mod arguments;
pub mod compare;
mod delegation;
pub mod difference;
mod evidence;
pub mod excerpt;
pub mod explain;
mod fold;
mod glyph;
pub mod headline;
pub mod hosts;
mod lane;
pub mod link;
pub mod patch;
mod path;
pub mod plan;
mod printout;
pub mod prose;
mod services;
mod setup;
mod shell;
mod stepper;
mod story;
pub mod style;
pub mod timeline;
mod track;
mod unnotified;
mod what_if;
pub mod why;

pub use account::is_a_log;
pub use evidence::{Evidence, finding_title};
pub use explain::{Outcome, Pending};
pub use fold::{Detail, Row, RowKey, Stretch};
pub use glyph::Glyph;
pub use headline::{Headline, Tone};
pub use hosts::{HostCell, HostState};
pub use lane::{Lane, LaneId, Verdict};
pub use path::Ending;
pub use printout::Printout;
pub use prose::{Prose, Remark, Span, count};
pub use setup::Setup;
pub use shell::{shell_command, steers_the_terminal};
pub use stepper::{Move, Stepper};
pub use story::{Cause, Story};
pub use timeline::{Step, StepId, Timeline, grid};
pub use track::{Bar, Mark, MarkKind, Track};
pub use what_if::{Offers, Revision, Variable, WhatIf};

/// Gives the text of a file by its path.
pub type Texts<'a> = &'a dyn Fn(&str) -> Option<std::sync::Arc<str>>;
