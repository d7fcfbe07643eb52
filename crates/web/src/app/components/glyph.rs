//! Every symbol on the page. Each differs in shape, so none relies on colour.

use flushline_trace::Severity;
use flushline_view::{Ending, HostState, MarkKind, Tone};
use yew::prelude::*;

const DISC: &str = "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1";
const DOT: &str = "M8 3a5 5 0 1 0 0 10A5 5 0 0 0 8 3";
const SQUARE: &str = "M4 2h8q2 0 2 2v8q0 2-2 2H4q-2 0-2-2V4q0-2 2-2";
const TRIANGLE: &str = "M8 1.5 15 14H1z";
const OCTAGON: &str = "M5.1 1h5.8L15 5.1v5.8L10.9 15H5.1L1 10.9V5.1z";
const TICK: &str = "m4.8 8.2 2.3 2.3 4.2-4.7";
const CROSS: &str = "m5.3 5.3 5.4 5.4m0-5.4-5.4 5.4";

/// An outline with a sign in it. The style sheet fills the outline, or leaves it hollow.
fn draw(class: impl Into<Classes>, outline: &'static str, sign: &'static str) -> Html {
    html! {
        <svg class={classes!("glyph", class.into())} viewBox="0 0 16 16" aria-hidden="true">
            <path class="outline" d={outline} />
            <path class="sign" d={sign} />
        </svg>
    }
}

/// A symbol for something undecided is hollow and dashed, and carries a question mark.
fn doubt(glyph: Html, undecided: bool) -> Html {
    html! { <span class={classes!("symbol", undecided.then_some("undecided"))}>{glyph}</span> }
}

/// The class that gives an ending its colour.
pub(super) fn colour(ending: Ending) -> &'static str {
    match ending {
        Ending::Ran | Ending::RanElsewhere => "good",
        Ending::Skipped => "meant",
        Ending::Lost => "lost",
        Ending::SkippedInherited | Ending::Failed | Ending::Unmatched => "bad",
    }
}

pub(super) fn mark_colour(kind: MarkKind) -> &'static str {
    match kind {
        MarkKind::Notified | MarkKind::Again => "notify",
        MarkKind::End(ending) => colour(ending),
        MarkKind::Dropped => colour(Ending::Lost),
    }
}

pub(super) fn ending(ending: Ending, undecided: bool) -> Html {
    mark(MarkKind::End(ending), undecided)
}

pub(super) fn mark(kind: MarkKind, undecided: bool) -> Html {
    let (fill, outline, sign) = match kind {
        MarkKind::Notified => ("solid", DOT, ""),
        MarkKind::Again => ("hollow", DOT, ""),
        MarkKind::Dropped => ("hollow", "", "M3 8h10"),
        MarkKind::End(Ending::Ran) => ("solid", DISC, TICK),
        MarkKind::End(Ending::RanElsewhere) => ("hollow", DISC, TICK),
        MarkKind::End(Ending::Skipped | Ending::SkippedInherited) => {
            ("hollow", DISC, "m3.2 12.8 9.6-9.6")
        }
        MarkKind::End(Ending::Lost) => ("solid", SQUARE, CROSS),
        MarkKind::End(Ending::Failed) => ("solid", TRIANGLE, "M8 6v3.2m0 2.5v.1"),
        MarkKind::End(Ending::Unmatched) => ("hollow", "", "M12 2H6v12h6"),
    };
    doubt(draw([fill, mark_colour(kind)], outline, sign), undecided)
}

pub(super) fn level_colour(level: Severity) -> &'static str {
    match level {
        Severity::Error => "bad",
        Severity::Warning => "lost",
        Severity::Hint => "notify",
    }
}

pub(super) fn level(level: Severity) -> Html {
    let (fill, outline, sign) = match level {
        Severity::Error => ("solid", OCTAGON, "M8 4.4v4.4m0 2.7v.1"),
        Severity::Warning => ("hollow", TRIANGLE, "M8 6.6v2.6m0 2.4v.1"),
        Severity::Hint => ("hollow", DISC, "M8 7.6v3.8M8 4.8v.1"),
    };
    doubt(draw([fill, level_colour(level)], outline, sign), false)
}

pub(super) fn tone(tone: Tone, undecided: bool) -> Html {
    match tone {
        Tone::Handler(it) => ending(it, undecided),
        Tone::Finding(it) => level(it),
        Tone::Stopped => ending(Ending::Failed, undecided),
        Tone::NothingNotified => doubt(draw("hollow meant", DISC, "M5 8h6"), undecided),
    }
}

pub(super) fn host(state: HostState, undecided: bool) -> Html {
    let (class, outline, sign) = match state {
        HostState::Absent => ("hollow", "", ""),
        HostState::Left => ("hollow faint", "", "m4 10 6-6m-4 8 6-6"),
        HostState::Skipped => ("hollow meant", "", "M4.5 8h7"),
        HostState::Ok => {
            ("solid meant speck", "M8 6.7a1.3 1.3 0 1 0 0 2.6 1.3 1.3 0 0 0 0-2.6", "")
        }
        HostState::Changed => ("solid ink", "M4.5 4.5h7v7h-7z", ""),
        HostState::Ignored => ("hollow meant", "", CROSS),
        HostState::Failed => ("hollow lost heavy", "", "m4 4 8 8m0-8-8 8"),
        HostState::Unreachable => ("hollow lost heavy", "", "M8 3v6m0 3.5v.1"),
    };
    doubt(draw(class, outline, sign), undecided)
}

pub(super) fn cause() -> Html {
    doubt(draw("hollow cause", "M8 1.8 14.2 8 8 14.2 1.8 8z", ""), false)
}

/// Points right. The style sheet turns it.
pub(super) fn chevron() -> Html {
    draw("hollow chevron", "", "m6 4 4 4-4 4")
}

pub(super) fn close() -> Html {
    draw("hollow", "", CROSS)
}

pub(super) fn file() -> Html {
    draw("hollow thin", "", "M4 2.5h5l3 3v8H4zM9 2.5v3h3")
}

pub(super) fn lock() -> Html {
    draw("hollow thin", "", "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5")
}

pub(super) fn logo() -> Html {
    html! { <img src="./logo.svg" alt="" width="24" height="24" /> }
}
