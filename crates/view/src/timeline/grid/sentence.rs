//! Describes a line of the grid for a screen reader, including all its marks.

use super::{GridModel, Line, Side, UnitNote};
use crate::plan::StepChange;
use crate::{Mark, RowKey};

impl GridModel {
    pub fn sentence(&self, line: &Line) -> String {
        let run = self.run(line.side);
        let mut parts = Vec::new();
        match (line.side, line.row.key) {
            (Side::Before, RowKey::Step(step)) => {
                parts.push(format!("Only before: {}, {}", run.step(step).title, run.noun(step)));
            }
            (_, key) => parts.push(run.row_sentence(key).trim_end_matches('.').to_owned()),
        }
        if let (Side::After, Some(step)) = (line.side, line.row.key.step()) {
            let batch = run.play_note(step).and(run.section_of(step));
            let batch = batch.filter(|section| !section.hosts.is_empty());
            parts.extend(batch.map(|it| format!("It runs on {}", run.hosts.list(&it.hosts))));
            let is_usual = run.step_change(step) == Some(StepChange::InEveryRun);
            parts.extend(is_usual.then(|| "It changes in every run".to_owned()));
            let links = self.stepper().numbers_of(step);
            parts.extend(links.map(|number| format!("Link {number} of the chain")));
        }
        let mut doubts = Vec::new();
        for &column in self.columns() {
            for slot in self.slots_of(column) {
                let marks = self.track(line, slot).marks;
                let told = |when: &str, mark: &Mark| {
                    format!("{when}{}: {}", self.name_of(column), mark.phrase())
                };
                match (slot.side, line.row.key) {
                    (Side::Before, _) => parts.extend(marks.iter().map(|it| told("Before, ", it))),
                    (_, RowKey::Fold(_)) => parts.extend(marks.iter().map(|it| told("", it))),
                    // `row_sentence` already describes the marks of a step.
                    (_, RowKey::Step(_)) => {
                        doubts.extend(marks.into_iter().filter_map(|it| it.depends_on))
                    }
                }
            }
        }
        doubts.dedup();
        parts.extend(doubts.iter().map(|doubt| format!("That depends on {doubt}")));
        match self.units(line) {
            notes if notes.len() > UnitNote::MAX_TOLD => parts.push(UnitNote::tally(notes)),
            notes => parts.extend(notes.iter().map(UnitNote::sentence)),
        }
        parts.join(". ") + "."
    }
}
