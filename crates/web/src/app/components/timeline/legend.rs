use flushline_view::{Bar, Ending, Glyph, HostState, MarkKind};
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
                {entry(glyph::symbol(MarkKind::Notified, false), "notify")}
                {entry(bar(Bar::Certain), "pending")}
                {entry(glyph::symbol(Ending::Ran, false), "ran")}
                {entry(glyph::symbol(Ending::SkippedInherited, false), "skipped")}
                {entry(glyph::symbol(Ending::Lost, false), "lost")}
                {entry(glyph::symbol(Glyph::CAUSE, false), "cause")}
                {entry(bar(Bar::Undecided), "undecided")}
            </ul>
            <ul aria-label="Results on hosts">
                {for results.map(|state| entry(glyph::symbol(state, false), state.as_str()))}
            </ul>
        </div>
    }
}
