//! The symbols that only the timeline has.

use flushline_view::grid::UnitNews;
use yew::prelude::*;

pub(super) fn unit_colour(news: UnitNews) -> &'static str {
    match news {
        UnitNews::Started | UnitNews::Reloaded | UnitNews::Restarted => "good",
        UnitNews::Stale => "lost",
        UnitNews::Stopped => "meant",
        UnitNews::Masked => "bad",
    }
}

pub(super) fn unit(news: UnitNews) -> Html {
    let path = match news {
        UnitNews::Started => "M4.5 3v10L13 8z",
        UnitNews::Reloaded | UnitNews::Restarted => "M13.5 8A5.5 5.5 0 1 1 12 4.2M13 1.5v3.5H9.5",
        UnitNews::Stale => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.3l2 1.5",
        UnitNews::Stopped => "M5.5 3v10m5-10v10",
        UnitNews::Masked => "M3 7.5h10V14H3zm2.5 0V4.5a2.5 2.5 0 0 1 5 0v3",
    };
    html! {
        <svg class={classes!("glyph", "unit", unit_colour(news))} viewBox="0 0 16 16" aria-hidden="true">
            <path d={path} />
        </svg>
    }
}
