use flushline_view::grid::{Arrangement, Line, Side, Slot};
use flushline_view::{Bar, Glyph, Mark, Story, Track};
use yew::prelude::*;

use super::bar_class;
use super::drawing::Drawing;
use crate::components::glyph;

impl Drawing {
    /// One lane's slice of the line at `index`. `place` is the index of the slot.
    pub(super) fn lane_cell(&self, index: usize, place: usize, slot: Slot) -> Html {
        let line = &self.grid.lines()[index];
        let track = self.grid.track(line, slot);
        let bar =
            |half, bar: Option<Bar>| bar.map(|bar| stroke(classes!("bar", half, bar_class(bar))));
        let sent = track.sent().filter(|_| line.row.key.step().is_some());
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
        let lane = slot.lane.map(|lane| self.grid.run(slot.side).lane(lane));
        let focus = self.story_in(slot).and(lane);
        classes!(
            (slot.side == Side::Before).then_some("before"),
            lane.is_some_and(|lane| lane.at.is_none()).then_some("no-handler"),
            focus.map(|lane| classes!("focus", glyph::colour(lane.worst().ending))),
        )
    }

    fn story_in(&self, slot: Slot) -> Option<&Story> {
        let story = self.grid.stepper().story();
        story.filter(|story| slot == Slot { side: Side::After, lane: Some(story.lane) })
    }

    /// The arrow from a task to its notification. A handler's arrow starts at its own mark.
    fn arrow(&self, line: &Line, place: usize, side: Side, mark: &Mark) -> Html {
        let (class, lanes) = match self.grid.sender(line, side).filter(|it| *it != place) {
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
        let after = self.grid.slots().count() - place;
        let others = usize::from(self.has_others());
        let style = format!("--before: {place}; --after: {after}; --has-others: {others}");
        html! {
            <>
                if (top + 1..=bottom).contains(&index) { {stroke(classes!("thread", "upper"))} }
                if (top..bottom).contains(&index) { {stroke(classes!("thread", "lower"))} }
                if index == to { {stroke(classes!("thread-end"))} }
                if index == from {
                    <span class="cause-mark" {style}>
                        {glyph::symbol(Glyph::CAUSE, false)}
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
    let Arrangement { marks, branches, aside } = track.arrangement();
    let class = classes!("marks", aside.then_some("aside"), (marks.len() > 1).then_some("several"));
    html! {
        if !marks.is_empty() {
            if branches {
                {stroke(classes!("branch"))}
            }
            <span {class}>
                {for marks.iter().map(|mark| glyph::symbol(mark.kind, mark.undecided))}
                <span class="labels">{for marks.iter().map(|mark| label(mark))}</span>
            </span>
        }
    }
}

/// A mark's label, followed by its hosts and its undecided condition.
fn label(mark: &Mark) -> Html {
    let small = mark.small_print();
    html! {
        <span class={glyph::colour(mark.kind)} title={format!("{} {small}", mark.label())}>
            {mark.label()}
            if !small.is_empty() {
                <small>{" "}{small}</small>
            }
        </span>
    }
}
