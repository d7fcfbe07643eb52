//! The symbols that only the timeline has.

use flushline_view::Glyph;
use flushline_view::grid::UnitNews;
use yew::prelude::*;

pub(super) fn unit_colour(news: UnitNews) -> &'static str {
    Glyph::from(news).colour
}

pub(super) fn unit(news: UnitNews) -> Html {
    html! {
        <svg class={classes!("glyph", "unit", unit_colour(news))} viewBox="0 0 16 16" aria-hidden="true">
            <path d={Glyph::from(news).sign} />
        </svg>
    }
}
