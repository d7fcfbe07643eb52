use flushline_view::{Bar, Ending, HostState, MarkKind};
use yew::prelude::*;

use super::bar_class;
use crate::components::glyph;

#[component]
pub(super) fn Legend() -> Html {
    let entry = |symbol: Html, meaning: &str| html! { <li>{symbol}{meaning}</li> };
    let bar = |bar| html! { <span class={classes!("swatch", bar_class(bar))} /> };
    let results = [HostState::Changed, HostState::Ok, HostState::Skipped, HostState::Failed];
    html! {
        <div class="legend">
            <ul aria-label="Marks in lanes">
                {entry(glyph::mark(MarkKind::Notified, false), "notify")}
                {entry(bar(Bar::Certain), "pending")}
                {entry(glyph::ending(Ending::Ran, false), "ran")}
                {entry(glyph::ending(Ending::SkippedInherited, false), "skipped")}
                {entry(glyph::ending(Ending::Lost, false), "lost")}
                {entry(glyph::cause(), "cause")}
                {entry(bar(Bar::Undecided), "undecided")}
            </ul>
            <ul aria-label="Results on hosts">
                {for results.map(|state| entry(glyph::host(state, false), state.as_str()))}
            </ul>
        </div>
    }
}
