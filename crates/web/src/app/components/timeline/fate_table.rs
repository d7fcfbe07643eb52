use flushline_source::words::capitalized;
use flushline_trace::Terms;
use flushline_view::grid::{FateCell, LeftStale};
use flushline_view::{LaneId, Move};
use yew::prelude::*;

use super::grid::focus_grid;
use crate::components::{glyph, use_store};
use crate::state::Action;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub close: Callback<()>,
}

/// Every notified handler on every host, and the services that are left stale.
#[component]
pub(super) fn FateTable(Props { close }: &Props) -> Html {
    let store = use_store();
    let Some(run) = store.run() else { return Html::default() };
    let seen = run.stepper.view(&run.timeline);
    let link = |to: Move, text: &str| {
        let close = close.clone();
        let onclick = store.on(move |_| {
            close.emit(());
            focus_grid();
            Action::Step(to)
        });
        html! { <button class="link" {onclick}>{text}</button> }
    };
    let row = |(lane, cells): &(LaneId, Vec<Vec<FateCell>>)| {
        html! {
            <tr>
                <th scope="row">{link(Move::Focus(*lane), &seen.lane(*lane).name)}</th>
                {for cells.iter().map(|fates| cell(fates))}
            </tr>
        }
    };
    let stale = |unit: &LeftStale| {
        let since = format!("since step {}", seen.step(unit.since).number);
        html! { <li>{&unit.label}{", "}{link(Move::To(unit.since), &since)}</li> }
    };
    let table = seen.fate_table();
    html! {
        <div class="fate-table">
            if table.rows.is_empty() {
                <p class="quiet">{format!("No {} is notified.", store.terms().handler)}</p>
            } else {
                <table>
                    <thead>
                        <tr>
                            <th scope="col">{capitalized(seen.trace().terms().handler)}</th>
                            for hosts in &table.hosts { <th scope="col">{hosts}</th> }
                        </tr>
                    </thead>
                    <tbody>{for table.rows.iter().map(row)}</tbody>
                </table>
            }
            if let Some(left) = seen.service_row().map(|row| row.stale).filter(|left| !left.is_empty()) {
                <h3>{"Left stale"}</h3>
                <ul>{for left.iter().map(stale)}</ul>
            }
        </div>
    }
}

pub(super) fn table_title(terms: Terms) -> String {
    format!("{}s by host", capitalized(terms.handler))
}

fn cell(fates: &[FateCell]) -> Html {
    html! {
        <td>
            if fates.is_empty() {
                <span class="quiet">{"not notified"}</span>
            }
            for fate in fates {
                <span class={classes!("fate", glyph::colour(fate.ending))}>
                    {glyph::symbol(fate.ending, !fate.is_certain())}
                    <span>{fate.label()}</span>
                </span>
            }
        </td>
    }
}
