use flushline_trace::EventKind;
use flushline_view::{HostCell, Mark, MarkKind, Move, Row, RowKey, StepId};
use yew::prelude::*;

use super::columns::Columns;
use crate::components::text::badge;
use crate::components::{Store, glyph};
use crate::state::{Action, Run};

/// The column that the other lanes share has room for this many marks.
const MAX_OTHER_MARKS: usize = 3;

/// What all rows of one drawing share.
pub(super) struct RowContext<'a> {
    store: &'a Store,
    pub run: &'a Run,
    pub columns: &'a Columns,
    /// The rows of the story's cause and of its effect, if both are shown.
    pub thread: Option<(usize, usize)>,
}

pub(super) fn row_id(index: usize) -> String {
    format!("row-{index}")
}

impl<'a> RowContext<'a> {
    pub(super) fn new(store: &'a Store, run: &'a Run, columns: &'a Columns) -> Self {
        let find = |step| run.stepper.rows().iter().position(|row| row.key == RowKey::Step(step));
        let story = run.stepper.story();
        let thread = story.and_then(|it| Some((find(it.cause.as_ref()?.step?)?, find(it.end)?)));
        Self { store, run, columns, thread }
    }

    pub(super) fn row(&self, index: usize) -> Html {
        let Run { timeline, stepper, .. } = self.run;
        let row = &stepper.rows()[index];
        let key = row.key;
        let number = key.step().and_then(|step| stepper.number_of(step));
        let lanes = self.columns.lanes.iter().enumerate();
        html! {
            <div
                key={index}
                id={row_id(index)}
                class={self.classes(index, row)}
                style={format!("--index: {index}; --depth: {}", row.depth)}
                role="row"
                aria-label={timeline.row_sentence(key)}
                aria-rowindex={(index + 2).to_string()}
                aria-level={(row.depth + 1).to_string()}
                aria-selected={(index == stepper.position()).to_string()}
                aria-expanded={key.step().is_none().then(|| row.open.to_string())}
                onclick={self.store.on(move |_| Action::Step(Move::Press(key)))}
            >
                <div role="gridcell" class="title">
                    <span class="link-number">{for number.map(badge)}</span>
                    <span class="number">{timeline.numbers(key)}</span>
                    {match key {
                        RowKey::Step(step) => self.title(step),
                        RowKey::Fold(fold) => html! {
                            <>{glyph::chevron()}{name(&timeline.describe_fold(fold))}</>
                        },
                    }}
                </div>
                if !self.columns.compact {
                    <div role="gridcell" class="hosts">{self.hosts(row)}</div>
                }
                {for lanes.map(|(column, lane)| self.lane_cell(index, column, *lane))}
                if !self.columns.others.is_empty() {
                    <div role="gridcell" class="others">{self.others(key)}</div>
                }
            </div>
        }
    }

    fn classes(&self, index: usize, row: &Row) -> Classes {
        let Some(id) = row.key.step() else { return classes!("row", "fold") };
        let Run { timeline, stepper, .. } = self.run;
        let ending = stepper.story().filter(|story| story.end == id).map(|story| story.ending);
        classes!(
            "row",
            format!("is-{}", timeline.noun(id)),
            timeline.step(id).undecided.then_some("maybe"),
            timeline.is_skipped(id).then_some("skipped"),
            self.thread.is_some_and(|(cause, _)| cause == index).then_some("is-cause"),
            ending.map(|ending| classes!("is-effect", glyph::colour(ending))),
        )
    }

    fn title(&self, id: StepId) -> Html {
        let timeline = &self.run.timeline;
        let step = timeline.step(id);
        let role = || step.role.as_deref().map(str::to_owned);
        let owner = |text: &str| html! { <span class="owner" title={role()}>{text}</span> };
        match step.kind {
            EventKind::Play => html! {
                <>
                    <span class="caption">{"Play"}</span>
                    {name(&step.title)}
                    {for timeline.play_note(id).map(|note| html! { <span class="note">{note}</span> })}
                </>
            },
            EventKind::Flush => {
                let skipped = if timeline.is_skipped(id) { "Flush skipped" } else { "Flush" };
                html! {
                    <span class="pill">
                        <span class="caption">{skipped}if step.undecided { {"?"} }</span>
                        {name(&step.title)}
                    </span>
                }
            }
            _ if step.in_handler => html! { <>{owner("handler")}{name(&step.title)}</> },
            _ => {
                let role = step.role.as_deref().and_then(|role| role.rsplit(['/', '.']).next());
                html! { <>{for role.map(owner)}{name(&step.title)}</> }
            }
        }
    }

    fn hosts(&self, row: &Row) -> Html {
        let timeline = &self.run.timeline;
        let kind = row.key.step().map(|step| timeline.step(step).kind);
        if row.open || matches!(kind, Some(EventKind::Play | EventKind::Flush | EventKind::Import))
        {
            return Html::default();
        }
        let counted = timeline.host_columns().is_none();
        let cell = |cell: HostCell| {
            html! {
                <span class="host" title={cell.description}>
                    {glyph::host(cell.state, cell.undecided)}
                    if counted { {cell.hosts} }
                </span>
            }
        };
        timeline.host_cells(row.key).into_iter().map(cell).collect()
    }

    fn others(&self, row: RowKey) -> Html {
        let timeline = &self.run.timeline;
        let marks = self.columns.others.iter().flat_map(|lane| {
            timeline.marks(*lane, row).iter().map(|mark| (&timeline.lane(*lane).name, mark))
        });
        let symbol = |(name, mark): (_, &Mark)| {
            let title = format!("{name}: {}", mark.label());
            html! { <span {title}>{glyph::mark(mark.kind, mark.undecided)}</span> }
        };
        let mut marks: Vec<_> = marks.filter(|it| it.1.kind != MarkKind::Dropped).collect();
        marks.sort_by_key(|(_, mark)| std::cmp::Reverse(mark.kind));
        marks.into_iter().take(MAX_OTHER_MARKS).map(symbol).collect()
    }
}

fn name(text: &str) -> Html {
    html! { <span class="name" title={text.to_owned()}>{text}</span> }
}
