use flushline_source::words::capitalized;
use flushline_view::Move;
use flushline_view::grid::{Column, Side, Slot, initials};
use yew::prelude::*;

use super::dialog::Topic;
use super::drawing::{Drawing, Shared};
use crate::components::glyph;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub drawing: Shared<Drawing>,
    pub top_line: usize,
}

/// The headings of the lanes, with the play and the role of the top line.
#[component]
pub(super) fn Header(Props { drawing, top_line }: &Props) -> Html {
    let (grid, seen) = (&drawing.grid, drawing.grid.seen());
    let hosts = seen.host_columns().filter(|_| seen.trace().hosts.len() > 1).unwrap_or_default();
    let caption =
        if seen.host_columns().is_some_and(|it| it.len() == 1) { "Host" } else { "Hosts" };
    html! {
        <div class="header" role="row" aria-rowindex="1">
            <div role="columnheader" class="title">
                {drawing.surroundings(*top_line)}
                <span class="caption">{capitalized(seen.trace().terms().task)}</span>
            </div>
            if !drawing.widths.compact {
                <div role="columnheader" class="hosts">
                    <span class="caption">{caption}</span>
                    if !hosts.is_empty() {
                        <span>{for hosts.iter().map(|host| abbreviation(host))}</span>
                    }
                </div>
            }
            {for grid.columns().iter().map(|column| drawing.column_head(*column))}
            if drawing.has_others() {
                {drawing.others_head()}
            }
        </div>
    }
}

impl Drawing {
    /// The play and the role of a line. It is hidden from screen readers, as each row names its
    /// role.
    fn surroundings(&self, line: usize) -> Html {
        let Some((play, role)) = self.grid.surroundings(line) else { return Html::default() };
        let seen = self.grid.seen();
        let note = seen.play_note(play).map(|note| format!(", {note}")).unwrap_or_default();
        let (terms, title) = (seen.trace().terms(), format!("{}{note}", seen.step(play).title));
        let parts = [(terms.play, Some(title)), (terms.role, role.map(str::to_owned))];
        html! {
            <span class="surroundings" aria-hidden="true">
                for (caption, text) in parts {
                    if let Some(text) = text {
                        <span title={text.clone()}><span class="caption">{capitalized(caption)}</span>{" "}{text}</span>
                    }
                }
            </span>
        }
    }

    fn column_head(&self, column: Column) -> Html {
        let grid = &self.grid;
        let name = grid.name_of(column);
        let after = Slot { side: Side::After, lane: column.after };
        let content = html! {
            <>
                <strong>{name}</strong>
                <span class="fates">{for grid.slots_of(column).map(|slot| self.fate(slot))}</span>
            </>
        };
        html! {
            <div
                role="columnheader"
                class={classes!("lane-head", self.lane_classes(after))}
                aria-colspan={grid.compares().then_some("2")}
                title={name.to_owned()}
            >
                if let Some(lane) = column.after {
                    <button onclick={self.on_click(Move::Focus(lane))}>{content}</button>
                } else {
                    <div>{content}</div>
                }
            </div>
        }
    }

    fn fate(&self, slot: Slot) -> Html {
        let run = self.grid.run(slot.side);
        let worst = slot.lane.map(|lane| run.lane(lane).worst());
        let summary = worst.map_or("not notified".to_owned(), |worst| run.summary(worst));
        let side = if slot.side == Side::Before { "Before" } else { "After" };
        html! {
            <span class={worst.map_or("meant", |worst| glyph::colour(worst.ending))}>
                if self.grid.compares() {
                    <span class="caption">{side}</span>
                }
                <span class="fate" title={summary.clone()}>
                    {for worst.map(|worst| glyph::symbol(worst.ending, !worst.is_certain()))}
                    <span>{summary}</span>
                </span>
            </span>
        }
    }

    fn others_head(&self) -> Html {
        let (others, fate) = self.grid.others_heading();
        html! {
            <div role="columnheader" class="others">
                <button aria-haspopup="dialog" onclick={self.open.reform(|_| Topic::Fates)}>
                    <strong>{others}</strong>{" "}<span>{fate}</span>
                </button>
            </div>
        }
    }
}

fn abbreviation(host: &str) -> Html {
    html! { <abbr title={host.to_owned()}>{initials(host)}</abbr> }
}
