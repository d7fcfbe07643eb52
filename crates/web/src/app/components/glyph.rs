//! Every symbol on the page. Each differs in shape, so none relies on colour.

use flushline_trace::Severity;
use flushline_view::{Ending, Glyph, HostState, MarkKind, Tone};
use yew::prelude::*;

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

fn symbol(Glyph { outline, sign, style, colour }: Glyph, undecided: bool) -> Html {
    doubt(draw(classes!(style, colour), outline, sign), undecided)
}

/// The class that gives an ending its colour.
pub(super) fn colour(ending: Ending) -> &'static str {
    Glyph::from(ending).colour
}

pub(super) fn mark_colour(kind: MarkKind) -> &'static str {
    Glyph::from(kind).colour
}

pub(super) fn ending(ending: Ending, undecided: bool) -> Html {
    symbol(ending.into(), undecided)
}

pub(super) fn mark(kind: MarkKind, undecided: bool) -> Html {
    symbol(kind.into(), undecided)
}

pub(super) fn level_colour(level: Severity) -> &'static str {
    Glyph::from(level).colour
}

pub(super) fn level(level: Severity) -> Html {
    symbol(level.into(), false)
}

pub(super) fn tone(tone: Tone, undecided: bool) -> Html {
    symbol(tone.into(), undecided)
}

pub(super) fn host(state: HostState, undecided: bool) -> Html {
    symbol(state.into(), undecided)
}

pub(super) fn cause() -> Html {
    symbol(Glyph::CAUSE, false)
}

/// Points right. The style sheet turns it.
pub(super) fn chevron() -> Html {
    draw("hollow chevron", "", Glyph::CHEVRON.sign)
}

pub(super) fn close() -> Html {
    draw("hollow", "", Glyph::from(Ending::Lost).sign)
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
