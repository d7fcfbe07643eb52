//! A run as a file that travels: an SVG picture, an HTML page to step through, or Markdown.
//!
//! All three tell of an [`ReportModel`]. The picture and the page draw its lanes with the same code.

mod font;
mod html;
mod legend;
mod markdown;
pub mod markup;
mod model;
mod rows;
mod strip;
mod svg;
mod symbols;
pub mod text;

pub use html::{FindingsPage, Links, html};
pub use markdown::markdown;
pub use model::{ReportModel, SecondRun};
pub use svg::{Picture, svg};

/// The colours of every report, light and dark.
pub const THEME: &str = include_str!("assets/theme.css");
const MARKS: &str = include_str!("assets/marks.css");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options<'a> {
    /// Where the run can be opened in the playground.
    pub link: Option<&'a str>,
    /// Leave out no step, however large the run.
    pub all: bool,
}
