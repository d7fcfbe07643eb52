//! A section is a play, or one `serial` batch of it. Identical batches are folded together.

use std::collections::BTreeSet;
use std::ops::Range;

use flushline_trace::{Event, EventKind};

use crate::hosts::HostSet;
use crate::{StepId, Stretch, Timeline};

/// A batch is compared with only this many recent distinct batches, to limit the work.
const MAX_MODELS: usize = 4;

#[derive(Debug)]
pub(crate) struct Section {
    pub play: StepId,
    pub steps: Range<usize>,
    pub hosts: HostSet,
    /// An earlier batch with the same results on other hosts.
    pub repeats: Option<StepId>,
}

impl Timeline {
    /// The sections in which the picked host takes part, or all if no host is picked.
    pub(crate) fn find_sections(&self) -> Vec<Section> {
        let mut sections: Vec<Section> = Vec::new();
        let mut originals = Vec::new();
        for steps in self.steps().chunk_by(|one, next| one.play == next.play) {
            let play = steps[0].play;
            let steps = play.0..play.0 + steps.len();
            let events = steps.clone().flat_map(|step| self.events(StepId(step)));
            let hosts: HostSet = events.filter_map(|(_, event)| self.hosts.of(event)).collect();
            if hosts.is_empty() && self.hosts.picked().is_some() {
                continue;
            }
            let mut section = Section { play, steps, hosts, repeats: None };
            let models = originals.iter().rev().map(|place: &usize| &sections[*place]);
            let model =
                models.take(MAX_MODELS).find(|model| self.have_same_results(model, &section));
            section.repeats = model.map(|model| model.play);
            originals.extend(section.repeats.is_none().then_some(sections.len()));
            sections.push(section);
        }
        sections
    }

    pub(crate) fn section_of(&self, step: StepId) -> Option<&Section> {
        let after = self.sections.partition_point(|section| section.play <= step);
        self.sections[..after].last().filter(|section| section.steps.contains(&step.0))
    }

    /// The play's note, with its hosts if it is a batch: "batch 2 of 3: web3, web4".
    pub fn section_note(&self, play: StepId) -> Option<String> {
        let note = self.play_note(play)?;
        let section = self.section_of(play).filter(|section| !section.hosts.is_empty());
        Some(
            section.map_or(note.to_owned(), |it| format!("{note}: {}", self.hosts.list(&it.hosts))),
        )
    }

    /// "3 batches like batch 1 of 4: web2, web3, web4", if the fold holds only repeated batches.
    pub(super) fn describe_repeats(&self, fold: Stretch) -> Option<String> {
        let start = self.sections.binary_search_by_key(&fold.first, |it| it.play).ok()?;
        let end = self.sections.partition_point(|section| section.play <= fold.last);
        let batches = &self.sections[start..end];
        let model = batches.first()?.repeats?;
        let mut rest = (fold.last.0 + 1..batches.last()?.steps.end).map(StepId);
        if batches.iter().any(|it| it.repeats != Some(model)) || rest.any(|it| self.has_row(it)) {
            return None;
        }
        let hosts = batches.iter().flat_map(|batch| &batch.hosts).copied().collect();
        let noun = if batches.len() == 1 { "batch" } else { "batches" };
        let (model, hosts) = (self.play_note(model)?, self.hosts.list(&hosts));
        Some(format!("{} {noun} like {model}: {hosts}", batches.len()))
    }

    fn have_same_results(&self, one: &Section, other: &Section) -> bool {
        let mut steps = one.steps.clone().zip(other.steps.clone()).skip(1);
        self.step(one.play).at == self.step(other.play).at
            && self.play_note(one.play).is_some()
            && one.steps.len() == other.steps.len()
            && !other.hosts.is_empty()
            && one.hosts.is_disjoint(&other.hosts)
            && steps
                .all(|(one, other)| self.signature(StepId(one)) == self.signature(StepId(other)))
    }

    /// A step's events without host and task names, because a task name may contain the host's.
    fn signature<'a>(&'a self, step: StepId) -> BTreeSet<impl Ord + 'a> {
        let signature = |event: &'a Event| {
            let notified = (event.kind == EventKind::Notify).then_some(&event.name);
            let fates: Vec<_> = event.fates.iter().map(|fate| fate.fate).collect();
            let status = event.status.map(|status| status.as_str());
            (&event.at, status, &event.guard, &event.changed_if, notified, fates)
        };
        self.events(step).map(|(_, event)| signature(event)).collect()
    }
}
