use flushline_view::grid::{Line, Side, Slot};
use flushline_view::{Bar, Ending, Mark, MarkKind, Story, Track};
use yew::prelude::*;

use super::bar_class;
use super::drawing::Drawing;
use crate::components::glyph;

/// A cell has room for this many marks, each with a line of words.
const MAX_MARKS: usize = 2;

impl Drawing {
    /// One lane's slice of the line at `index`. `place` is the slot's among those shown.
    pub(super) fn lane_cell(&self, index: usize, place: usize, slot: Slot) -> Html {
        let line = &self.sheet.lines()[index];
        let track = self.sheet.track(line, slot);
        let bar =
            |half, bar: Option<Bar>| bar.map(|bar| stroke(classes!("bar", half, bar_class(bar))));
        let is_sent =
            |mark: &&Mark| mark.is_notify() || mark.kind == MarkKind::End(Ending::Unmatched);
        let sent = track.marks.iter().find(is_sent).filter(|_| line.row.key.step().is_some());
        html! {
            <div role="gridcell" class={classes!("lane", self.lane_classes(slot))}>
                {for sent.map(|mark| self.arrow(line, place, slot.side, mark))}
                {for bar("upper", track.above)}
                {for bar("lower", track.below)}
                if track.lost_above { {stroke(classes!("dots", "upper"))} }
                if track.lost_below { {stroke(classes!("dots", "lower"))} }
                {for self.story_in(slot).map(|story| self.thread(index, place, story))}
                {marks(&track)}
            </div>
        }
    }

    pub(super) fn lane_classes(&self, slot: Slot) -> Classes {
        let lane = slot.lane.map(|lane| self.sheet.run(slot.side).lane(lane));
        let focus = self.story_in(slot).and(lane);
        classes!(
            (slot.side == Side::Before).then_some("before"),
            lane.is_some_and(|lane| lane.at.is_none()).then_some("no-handler"),
            focus.map(|lane| classes!("focus", glyph::colour(lane.worst().ending))),
        )
    }

    fn story_in(&self, slot: Slot) -> Option<&Story> {
        let story = self.sheet.stepper().story();
        story.filter(|story| slot == Slot { side: Side::After, lane: Some(story.lane) })
    }

    /// From the task to its notification. A handler's arrow leaves from its own mark.
    fn arrow(&self, line: &Line, place: usize, side: Side, mark: &Mark) -> Html {
        let has_run = |slot: Slot| {
            let is_run = |mark: &Mark| mark.kind == MarkKind::End(Ending::Ran);
            slot.side == side && self.sheet.track(line, slot).marks.iter().any(is_run)
        };
        let (class, lanes) = match self.sheet.slots().position(has_run).filter(|it| *it != place) {
            None => ("from-task", place),
            Some(sender) if sender < place => ("from-left", place - sender),
            Some(sender) => ("from-right", sender - place),
        };
        let class = classes!("wire", class, mark.undecided.then_some("maybe"));
        html! { <span {class} style={format!("--lanes: {lanes}")} /> }
    }

    /// This line's part of the dashed thread from a cause to its effect.
    fn thread(&self, index: usize, place: usize, story: &Story) -> Html {
        let (Some((from, to)), Some(cause)) = (self.thread, &story.cause) else {
            return Html::default();
        };
        let (top, bottom) = (from.min(to), from.max(to));
        let after = self.sheet.slots().count() - place;
        let others = usize::from(self.has_others());
        let style = format!("--before: {place}; --after: {after}; --has-others: {others}");
        html! {
            <>
                if (top + 1..=bottom).contains(&index) { {stroke(classes!("thread", "upper"))} }
                if (top..bottom).contains(&index) { {stroke(classes!("thread", "lower"))} }
                if index == to { {stroke(classes!("thread-end"))} }
                if index == from {
                    <span class="cause-mark" {style}>
                        {glyph::cause()}
                        <span class="callout" title={format!("when: {} lands on the handler", cause.condition)}>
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
    // The bar splits where it ends in two ways, or goes on for other hosts. A loss also leaves it
    // for the dots that follow.
    let (branches, aside) = match marks.iter().map(|mark| mark.kind).collect::<Vec<_>>()[..] {
        [MarkKind::End(_), MarkKind::End(_)] => (track.above.is_some(), false),
        [MarkKind::End(ending)] => {
            let leaves = track.below.is_some() || (ending == Ending::Lost && track.lost_below);
            (leaves && track.above.is_some(), leaves)
        }
        [MarkKind::Dropped, ..] => (false, true),
        _ => (false, false),
    };
    let class = classes!("marks", aside.then_some("aside"), (marks.len() > 1).then_some("several"));
    html! {
        if !marks.is_empty() {
            if branches {
                {stroke(classes!("branch"))}
            }
            <span {class}>
                {for marks.iter().map(|mark| glyph::mark(mark.kind, mark.undecided))}
                <span class="labels">{for marks.iter().map(|mark| label(mark))}</span>
            </span>
        }
    }
}

/// The word, then the hosts that it holds for and the unknown that it depends on.
fn label(mark: &Mark) -> Html {
    let unknown = mark.depends_on.as_ref().map(|condition| format!("if {condition}"));
    let small: Vec<_> = mark.hosts.iter().cloned().chain(unknown).collect();
    let small = small.join(", ");
    html! {
        <span class={glyph::mark_colour(mark.kind)} title={format!("{} {small}", mark.label())}>
            {mark.label()}
            if !small.is_empty() {
                <small>{" "}{small}</small>
            }
        </span>
    }
}
