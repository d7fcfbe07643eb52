//! The details of one row: its source, why it ended as it did, and what is pending.

use super::run::RunSection;
use super::text::{caption, glyph, icon, more, place, remark, source, values};
use crate::markup::{Element, tag};
use crate::strip::bar_at;
use flushline_view::{Bar, Outcome, Pending, RowKey, StepId};

/// Without a limit, hosts whose values all differ would give one outcome each.
const MAX_OUTCOMES: usize = 6;
const MAX_PENDING: usize = 8;

impl RunSection<'_> {
    /// The details of a row. `is_cut` means that a fold's contents are left out of the file.
    pub(super) fn about(&self, row: RowKey, is_cut: bool) -> Element {
        let timeline = &self.model.timeline;
        let (about, numbers) = (tag("div").class("about"), timeline.numbers(row));
        let about = match row {
            RowKey::Step(id) => {
                let about = about.child(caption(&format!("Step {numbers}: {}", timeline.noun(id))));
                about.children(self.about_step(id))
            }
            RowKey::Fold(fold) => {
                let about = about.child(caption(&format!("Steps {numbers}")));
                let cut = tag("p").text("They are left out to keep this file small. ");
                let cut = cut.child(tag("code").text("--all")).text(" puts them in.");
                let about = about.child(tag("h4").text(timeline.describe_fold(fold)));
                about.children(is_cut.then_some(cut))
            }
        };
        about.children(self.pending(row.stretch().last))
    }

    fn about_step(&self, id: StepId) -> Vec<Element> {
        let (timeline, step) = (&self.model.timeline, self.model.timeline.step(id));
        let mut parts = vec![tag("h4").text(&step.title), place(&step.at)];
        parts.extend((!step.implicit).then(|| source(self.texts, &step.at)).flatten());
        parts.extend(timeline.section_note(id).map(|note| tag("p").text(note)));
        let outcomes = timeline.outcomes(id);
        parts.extend(outcomes.iter().take(MAX_OUTCOMES).map(|it| self.outcome(it)));
        parts.extend(more(outcomes.len(), MAX_OUTCOMES));
        parts
    }

    fn outcome(&self, outcome: &Outcome<'_>) -> Element {
        let state = outcome.state.map(|state| glyph(self.symbols, state, outcome.undecided));
        let summary = tag("p").class("summary").children(state).text(&outcome.summary);
        let parts = outcome.remarks.iter().map(remark).chain(values(outcome.values));
        tag("div").class("outcome").child(summary).children(parts)
    }

    fn pending(&self, step: StepId) -> Vec<Element> {
        let timeline = &self.model.timeline;
        let item = |Pending { lane, bar, summary, since }: &Pending| {
            let verb = if *bar == Bar::Certain { "is " } else { "" };
            let words = tag("p").child(tag("strong").text(&timeline.lane(*lane).name));
            let since = timeline.step(*since).number;
            let words = words.text(format!(" {verb}{summary}, since step {since}"));
            tag("li").child(icon(bar_at(*bar, 8, 0))).child(words)
        };
        let mut pending = timeline.pending(step);
        if pending.is_empty() {
            return vec![caption("Nothing is pending after it")];
        }
        // The handler in focus comes first, so that the limit does not hide it.
        let focus = self.model.stepper.story().map(|story| story.lane);
        pending.sort_by_key(|it| Some(it.lane) != focus);
        let list = tag("ul").class("pending").children(pending.iter().take(MAX_PENDING).map(item));
        let parts = [caption("Pending after it"), list].into_iter();
        parts.chain(more(pending.len(), MAX_PENDING)).collect()
    }
}
