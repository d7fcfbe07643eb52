//! Writes a run as an SVG picture, an HTML page to step through, or Markdown.
//!
//! All three render a [`ReportModel`]. The picture and the page draw its lanes with the same code.

mod font;
mod html;
mod legend;
mod markdown;
pub mod markup;
mod model;
mod plan;
mod rows;
mod strip;
mod svg;
mod symbols;
pub mod text;

pub use html::{FindingsPage, Links, html};
pub use markdown::{markdown, plan_markdown};
pub use model::{ReportModel, SecondRun};
pub use plan::PlanReport;
pub use svg::{Picture, svg};

const MARKS: &str = include_str!("assets/marks.css");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options<'a> {
    /// Where the run can be opened in the playground.
    pub link: Option<&'a str>,
    /// Leave out no step, however large the run.
    pub all: bool,
}

/// The colours of every report. Older SVG viewers lack `light-dark()`, so the palette's dark colours
/// go into a media query.
pub fn theme() -> String {
    let (mut light, mut dark) = (String::new(), String::new());
    for line in flushline_view::style::PALETTE.lines() {
        let colours = line
            .split_once("light-dark(")
            .and_then(|(name, pair)| Some((name, pair.strip_suffix(");")?.split_once(", ")?)));
        match colours {
            Some((name, (by_day, by_night))) => {
                light.extend([name, by_day, ";\n"]);
                dark.extend([name, by_night, ";\n"]);
            }
            None => light.extend([line, "\n"]),
        }
    }
    let own = include_str!("assets/theme.css");
    format!("{light}@media (prefers-color-scheme: dark) {{ :root {{\n{dark}}} }}\n{own}")
}
