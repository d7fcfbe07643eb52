//! Every symbol on the page. All shapes differ, so no symbol relies on colour.

use flushline_view::{Ending, Glyph};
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
pub(super) fn symbol(glyph: impl Into<Glyph>, undecided: bool) -> Html {
    let class = classes!("symbol", undecided.then_some("undecided"));
    html! { <span {class}>{bare(glyph.into())}</span> }
}

/// A glyph for use inside a line of text.
pub(super) fn bare(Glyph { outline, sign, style, colour }: Glyph) -> Html {
    draw(classes!(style, colour), outline, sign)
}

/// The class that gives a glyph its colour.
pub(super) fn colour(glyph: impl Into<Glyph>) -> &'static str {
    glyph.into().colour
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

pub(super) fn flag() -> Html {
    draw("hollow thin flag", "M4 2.5h8.5l-2 3 2 3H4z", "M4 14V2")
}

pub(super) fn lock() -> Html {
    draw("hollow thin", "", "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5")
}

pub(super) fn logo() -> Html {
    html! { <img src="./logo.svg" alt="" width="24" height="24" /> }
}
