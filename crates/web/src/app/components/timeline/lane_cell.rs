use flushline_view::{Bar, Ending, LaneId, Mark, MarkKind, RowKey, Story, Track};
use yew::prelude::*;

use super::bar_class;
use super::row::RowContext;
use crate::components::glyph;

/// A cell has room for this many marks, each with a line of words.
const MAX_MARKS: usize = 2;

impl RowContext<'_> {
    /// One lane's slice of the row at `index`. `column` is the lane's place among those shown.
    pub(super) fn lane_cell(&self, index: usize, column: usize, lane: LaneId) -> Html {
        let timeline = &self.run.timeline;
        let row = &self.run.stepper.rows()[index];
        let track = timeline.track(lane, row);
        let story = self.run.stepper.story().filter(|story| story.lane == lane);
        let tint =
            story.map(|_| classes!("focus", glyph::colour(timeline.lane(lane).worst().ending)));
        let bar =
            |half, bar: Option<Bar>| bar.map(|bar| stroke(classes!("bar", half, bar_class(bar))));
        let sent = track
            .marks
            .iter()
            .find(|mark| mark.is_notify() || mark.kind == MarkKind::End(Ending::Unmatched));
        html! {
            <div role="gridcell" class={classes!("lane", tint)}>
                {for sent.map(|mark| self.arrow(row.key, column, mark))}
                {for bar("upper", track.above)}
                {for bar("lower", track.below)}
                if track.lost_above { {stroke(classes!("dots", "upper"))} }
                if track.lost_below { {stroke(classes!("dots", "lower"))} }
                {for story.map(|story| self.thread(index, column, story))}
                {marks(&track)}
            </div>
        }
    }

    /// From the task to its notification. A handler's arrow leaves from its own mark.
    fn arrow(&self, row: RowKey, column: usize, mark: &Mark) -> Html {
        let has_run = |lane: &LaneId| {
            let mut marks = self.run.timeline.marks(*lane, row).iter();
            marks.any(|mark| mark.kind == MarkKind::End(Ending::Ran))
        };
        let sender = self.columns.lanes.iter().position(has_run).filter(|it| *it != column);
        let (class, lanes) = match sender {
            None => ("from-task", column),
            Some(sender) if sender < column => ("from-left", column - sender),
            Some(sender) => ("from-right", sender - column),
        };
        let class = classes!("wire", class, mark.undecided.then_some("maybe"));
        html! { <span {class} style={format!("--lanes: {lanes}")} /> }
    }

    /// This row's part of the dashed line from a cause to its effect.
    fn thread(&self, index: usize, column: usize, story: &Story) -> Html {
        let (Some((from, to)), Some(cause)) = (self.thread, &story.cause) else {
            return Html::default();
        };
        let (top, bottom) = (from.min(to), from.max(to));
        let style = format!("--before: {column}; --after: {}", self.columns.lanes.len() - column);
        html! {
            <>
                if (top + 1..=bottom).contains(&index) { {stroke(classes!("thread", "upper"))} }
                if (top..bottom).contains(&index) { {stroke(classes!("thread", "lower"))} }
                if index == to { {stroke(classes!("thread-end"))} }
                if index == from {
                    <span class="cause-mark" {style}>
                        {glyph::cause()}
                        <span class="callout" title={cause.condition.to_string()}>
                            <code>{"when: "}{&*cause.condition}</code>{" lands on the handler"}
                        </span>
                    </span>
                }
            </>
        }
    }
}

fn stroke(class: Classes) -> Html {
    html! { <span {class} /> }
}

fn marks(track: &Track) -> Html {
    // If they do not all fit, the first stays on the bar and the worst stands beside it.
    let mut marks: Vec<_> = track.marks.iter().collect();
    if marks.len() > MAX_MARKS {
        marks.drain(1..marks.len() - 1);
    }
    // A loss leaves the bar when that goes on for other hosts, or when dots are to follow it.
    let branches = marks.iter().any(|mark| mark.kind == MarkKind::End(Ending::Lost))
        && (track.below.is_some() || track.lost_below);
    let aside = marks.first().is_some_and(|mark| match mark.kind {
        MarkKind::End(Ending::Lost) => branches,
        kind => kind == MarkKind::Dropped,
    });
    let label = |mark: &&Mark| {
        html! {
            <span class={glyph::mark_colour(mark.kind)}>
                {mark.label()}
                {for mark.hosts.iter().map(|hosts| html! { <small>{" "}{hosts}</small> })}
            </span>
        }
    };
    html! {
        if !marks.is_empty() {
            if branches {
                {stroke(classes!("branch"))}
            }
            <span class={classes!("marks", aside.then_some("aside"), (marks.len() > 1).then_some("several"))}>
                {for marks.iter().map(|mark| glyph::mark(mark.kind, mark.undecided))}
                <span class="labels">{for marks.iter().map(label)}</span>
            </span>
        }
    }
}
