use flushline_view::Move;
use flushline_view::grid::{LeftStale, Missed, ServiceRow, Slot, UnitNews};
use yew::prelude::*;

use super::dialog::Topic;
use super::drawing::{Drawing, Shared};
use crate::components::glyph;
use crate::components::text::prose;

/// Further stale services are listed only in the table.
const MAX_STALE: usize = 3;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub drawing: Shared<Drawing>,
    /// Whether it stays in view under the rows.
    pub pinned: bool,
}

/// How many rows [`Closing`] draws.
pub(super) fn closing_rows(drawing: &Drawing) -> usize {
    let grid = &drawing.grid;
    usize::from(!grid.columns().is_empty()) + usize::from(grid.seen().service_row().is_some())
}

/// What the run leaves behind.
#[component]
pub(super) fn Closing(Props { drawing, pinned }: &Props) -> Html {
    let grid = &drawing.grid;
    let last = 1 + grid.lines().len() + closing_rows(drawing);
    let services = grid.seen().service_row();
    html! {
        if !grid.columns().is_empty() || services.is_some() {
            <div class={classes!("closing", pinned.then_some("pinned"))} role="rowgroup">
                if !grid.columns().is_empty() {
                    {drawing.missed_row(last - usize::from(services.is_some()))}
                }
                {for services.map(|row| drawing.service_row(&row, last))}
            </div>
        }
    }
}

impl Drawing {
    fn missed_row(&self, index: usize) -> Html {
        let grid = &self.grid;
        let cell = |slot: Slot| {
            let missed = slot.lane.map(|lane| grid.run(slot.side).missed(lane)).unwrap_or_default();
            html! {
                <div role="gridcell" class="missed">
                    if missed.is_empty() { {"none"} }
                    for Missed { ending, label, .. } in missed {
                        <strong class={glyph::colour(ending)} title={label.clone()}>{label}</strong>
                    }
                </div>
            }
        };
        html! {
            <div role="row" aria-rowindex={index.to_string()} aria-label={grid.missed_sentence()}>
                <div role="rowheader" class="title" aria-colspan={(!self.widths.compact).then_some("2")}>
                    <span>{grid.missed_title()}</span>
                </div>
                {for grid.slots().map(cell)}
                if self.has_others() {
                    <div role="gridcell" class="others">
                        {grid.others_missed().unwrap_or_else(|| "none".to_owned())}
                    </div>
                }
            </div>
        }
    }

    fn service_row(&self, row: &ServiceRow, index: usize) -> Html {
        let ServiceRow { caption, stale, doubt, .. } = row;
        let grid = &self.grid;
        let columns = 1
            + usize::from(!self.widths.compact)
            + grid.slots().count()
            + usize::from(self.has_others());
        let unit = |unit: &LeftStale| {
            let title = format!("Since step {}", grid.seen().step(unit.since).number);
            html! {
                <button class="link" {title} onclick={self.on_click(Move::To(unit.since))}>
                    {glyph::bare(UnitNews::Stale.into())}<span>{&unit.label}</span>
                </button>
            }
        };
        let named = if self.widths.compact { 1 } else { MAX_STALE };
        html! {
            <div role="row" aria-rowindex={index.to_string()}>
                <div role="gridcell" class="title left-stale" aria-colspan={columns.to_string()}>
                    <span>{*caption}</span>
                    if let Some(doubt) = doubt {
                        <span class="doubt" title={doubt.text.to_string()}>{prose(&doubt.text)}</span>
                    }
                    {for stale.iter().take(named).map(unit)}
                    if stale.len() > named {
                        <button class="link more" aria-haspopup="dialog" onclick={self.open.reform(|_| Topic::Fates)}>
                            {format!("and {} more", stale.len() - named)}
                        </button>
                    }
                </div>
            </div>
        }
    }
}
