use flushline_view::{LaneId, Move, count};
use yew::prelude::*;

use super::columns::Columns;
use crate::components::{Store, glyph};
use crate::state::{Action, Run};

pub(super) fn header(store: &Store, run: &Run, columns: &Columns) -> Html {
    let timeline = &run.timeline;
    let hosts = timeline.host_columns().filter(|hosts| hosts.len() > 1).unwrap_or_default();
    let caption = if timeline.trace().hosts.len() == 1 { "Host" } else { "Hosts" };
    let lane = |&id: &LaneId| {
        let lane = timeline.lane(id);
        let worst = lane.worst();
        let focus = store.story().is_some_and(|story| story.lane == id);
        html! {
            <div
                role="columnheader"
                class={classes!("lane", glyph::colour(worst.ending), focus.then_some("focus"))}
                title={format!("{}: {}", lane.name, timeline.summary(worst))}
                onclick={store.on(move |_| Action::Step(Move::Focus(id)))}
            >
                <strong>{&*lane.name}</strong>
                <span class="fate">
                    {glyph::ending(worst.ending, !worst.is_certain())}
                    <span>{timeline.summary(worst)}</span>
                </span>
            </div>
        }
    };
    html! {
        <div class="header" role="row" aria-rowindex="1">
            <div role="columnheader" class="title"><span class="caption">{"Task"}</span></div>
            if !columns.compact {
                <div role="columnheader" class="hosts">
                    <span class="caption">{caption}</span>
                    if !hosts.is_empty() {
                        <span>{for hosts.iter().map(|host| abbreviation(host))}</span>
                    }
                </div>
            }
            {for columns.lanes.iter().map(lane)}
            if !columns.others.is_empty() {
                <div role="columnheader" class="others">{count(columns.others.len(), "other")}</div>
            }
        </div>
    }
}

fn abbreviation(host: &str) -> Html {
    html! { <abbr title={host.to_owned()}>{initials(host)}</abbr> }
}

/// "w12" for "web12.example.com".
fn initials(host: &str) -> String {
    let is_address = host.starts_with(|first: char| first.is_ascii_digit());
    let mut labels = host.split('.');
    let name = if is_address { labels.next_back() } else { labels.next() }.unwrap_or(host);
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let number = name[stem.len()..].trim_start_matches('0');
    let letters = if number.is_empty() { 2 } else { 1 };
    stem.chars().take(letters).chain(number.chars()).take(3).collect()
}

#[test]
fn initials_keep_what_tells_hosts_apart() {
    assert_eq!(["web012.example.com", "10.0.0.7", "über"].map(initials), ["w12", "7", "üb"]);
}
