use flushline_source::words::capitalized;
use flushline_trace::EventKind;
use flushline_view::grid::{Line, Side, UnitNote};
use flushline_view::{HostCell, LaneId, Mark, Move, RowKey, StepId};
use yew::prelude::*;

use super::drawing::{Drawing, Shared};
use crate::components::glyph;
use crate::components::text::badge;

const MAX_BADGES: usize = 2;
/// A screen reader reads at most this many baseline-only lines with the neighbouring row.
const MAX_DESCRIBING: usize = 4;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub drawing: Shared<Drawing>,
    pub index: usize,
    pub selected: bool,
}

pub(super) fn row_id(index: usize) -> String {
    format!("row-{index}")
}

#[component]
pub(super) fn Row(&Props { ref drawing, index, selected }: &Props) -> Html {
    let grid = &drawing.grid;
    let Some(line) = grid.lines().get(index) else { return Html::default() };
    let (row, is_own) = (line.row, line.side == Side::After);
    let links = row.key.step().filter(|_| is_own).into_iter();
    let links = links.flat_map(|step| grid.stepper().numbers_of(step)).take(MAX_BADGES);
    // Baseline-only lines cannot be selected, so they describe the selected row.
    let beside = grid.lines_beside(index).take(MAX_DESCRIBING).filter(|_| selected);
    let beside: Vec<_> = beside.map(row_id).collect();
    let hosts = drawing.hosts(line);
    let spans_hosts = hosts.is_none() && !drawing.widths.compact;
    html! {
        <div
            id={row_id(index)}
            class={drawing.row_classes(index, line)}
            style={format!("--index: {index}; --depth: {}", row.depth)}
            role="row"
            aria-label={grid.sentence(line)}
            aria-describedby={(!beside.is_empty()).then(|| beside.join(" "))}
            aria-rowindex={(index + 2).to_string()}
            aria-level={(row.depth + 1).to_string()}
            aria-selected={is_own.then(|| selected.to_string())}
            aria-expanded={row.key.step().is_none().then(|| row.open.to_string())}
            onclick={is_own.then(|| drawing.on_click(Move::Press(row.key)))}
        >
            <div role="gridcell" class="title" aria-colspan={spans_hosts.then_some("2")}>
                <span class="badges">{for links.map(badge)}</span>
                <span class="number">
                    if is_own { {grid.seen().numbers(row.key)} } else { {"was"} }
                </span>
                {match row.key {
                    RowKey::Step(step) => drawing.title(line, step),
                    RowKey::Fold(fold) => html! {
                        <>{glyph::chevron()}{drawing.name(line, &grid.seen().describe_fold(fold))}</>
                    },
                }}
            </div>
            if let Some(hosts) = hosts {
                <div role="gridcell" class="hosts">{hosts}</div>
            }
            {for grid.slots().enumerate().map(|(place, slot)| drawing.lane_cell(index, place, slot))}
            if drawing.has_others() {
                <div role="gridcell" class="others">{drawing.others(line)}</div>
            }
        </div>
    }
}

impl Drawing {
    fn row_classes(&self, index: usize, line: &Line) -> Classes {
        let Some(id) = line.row.key.step() else { return classes!("row", "fold") };
        let is_cause = self.thread.is_some_and(|(cause, _)| cause == index);
        classes!("row", self.grid.step_classes(line, id, is_cause))
    }

    fn title(&self, line: &Line, id: StepId) -> Html {
        let run = self.grid.run(line.side);
        let (step, title) = (run.step(id), run.short_title(id));
        let name = self.name(line, &title.name);
        match step.kind {
            EventKind::Play => html! {
                <>
                    <span class="caption">{capitalized(run.trace().terms().play)}</span>
                    {name}
                    if let Some(note) = run.section_note(id) {
                        <span class="note" title={note.clone()}>{note}</span>
                    }
                </>
            },
            EventKind::Flush => {
                html! {
                    <span class="pill">
                        <span class="caption">{run.flush_caption(id)}</span>
                        {name}
                    </span>
                }
            }
            _ => html! {
                <>
                    if let Some(owner) = title.owner {
                        <span class="owner" title={step.role.as_deref().map(str::to_owned)}>{owner}</span>
                    }
                    {name}
                    if let Some(note) = run.step_note(id) {
                        <span class="note" title={run.delegation(id).map(|it| format!("Delegated: {it}"))}>{note}</span>
                    }
                </>
            },
        }
    }

    /// The line's name, with its changes to services under it.
    fn name(&self, line: &Line, text: &str) -> Html {
        let in_full = line.row.key.step().map(|step| &*self.grid.run(line.side).step(step).title);
        let notes = self.grid.units(line);
        let note = |note: &UnitNote| {
            html! {
                <span class={glyph::colour(note.news)}>{glyph::bare(note.news.into())}{note.label()}</span>
            }
        };
        html! {
            <span class="words">
                <span class="name" title={in_full.unwrap_or(text).to_owned()}>{text}</span>
                if notes.len() > UnitNote::MAX_TOLD {
                    <span class="units">{UnitNote::tally(notes)}</span>
                } else if !notes.is_empty() {
                    <span class="units">{for notes.iter().map(note)}</span>
                }
            </span>
        }
    }

    /// The results on hosts. `None` for a line without results, whose title takes their room.
    fn hosts(&self, line: &Line) -> Option<Html> {
        let run = self.grid.run(line.side);
        if self.widths.compact || !self.grid.has_results(line) {
            return None;
        }
        let counted = run.host_columns().is_none();
        let cell = |cell: HostCell| {
            html! {
                <span class="host" title={cell.description}>
                    {glyph::symbol(cell.state, cell.undecided)}
                    if counted { <span>{cell.hosts}</span> }
                </span>
            }
        };
        Some(run.host_cells(line.row.key).into_iter().map(cell).collect())
    }

    fn others(&self, line: &Line) -> Html {
        let symbol = |(lane, mark): (LaneId, Mark)| {
            let title = format!("{}: {}", self.grid.seen().lane(lane).name, mark.label());
            html! { <span {title}>{glyph::symbol(mark.kind, mark.undecided)}</span> }
        };
        self.grid.other_marks(line).into_iter().map(symbol).collect()
    }
}
