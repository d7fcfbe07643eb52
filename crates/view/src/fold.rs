//! Chooses the rows: steps that matter are shown, and the stretches between them fold.

mod section;

use std::collections::BTreeSet;

use flushline_trace::{EngineKind, EventKind};
use itertools::Itertools;

use crate::plan::StepChange;
use crate::{LaneId, StepId, Timeline, count};
pub(crate) use section::Section;

/// A fold with more steps than this opens into one fold for each role.
const MAX_FLAT_FOLD: usize = 12;

/// How much of a run is shown unfolded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only the steps of a finding's chain.
    Chain,
    /// In a plan, only what the edit causes.
    Changes,
    /// What happens to one handler.
    Lane(LaneId),
    /// Every notify, flush, handler and failure.
    Handlers,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: RowKey,
    /// How many open folds contain the row.
    pub depth: usize,
    /// Whether it is a fold whose contents follow it.
    pub open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RowKey {
    Step(StepId),
    Fold(Stretch),
}

/// A range of consecutive steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Stretch {
    pub first: StepId,
    pub last: StepId,
}

impl Detail {
    /// Whether it folds away what happens to other handlers.
    pub fn is_narrow(self) -> bool {
        matches!(self, Self::Chain | Self::Changes | Self::Lane(_))
    }
}

impl RowKey {
    pub fn step(self) -> Option<StepId> {
        match self {
            Self::Step(step) => Some(step),
            Self::Fold(_) => None,
        }
    }

    pub fn stretch(self) -> Stretch {
        match self {
            Self::Step(step) => Stretch { first: step, last: step },
            Self::Fold(stretch) => stretch,
        }
    }
}

impl Stretch {
    pub fn contains(self, step: StepId) -> bool {
        (self.first..=self.last).contains(&step)
    }

    pub(crate) fn steps(self) -> impl Iterator<Item = StepId> {
        (self.first.0..=self.last.0).map(StepId)
    }
}

impl Timeline {
    pub fn rows(&self, detail: Detail, open: &BTreeSet<Stretch>) -> Vec<Row> {
        self.fold_up(&self.shown(detail), &[], detail, open)
    }

    /// The rows, with the `pinned` steps outside every fold. Batches that repeat an earlier one
    /// share a fold, unless something in them is pinned.
    pub(crate) fn rows_around(
        &self,
        pinned: &[StepId],
        detail: Detail,
        open: &BTreeSet<Stretch>,
    ) -> Vec<Row> {
        let mut shown = self.shown(detail);
        let mut repeats = vec![None; shown.len()];
        for section in self.sections.iter().filter(|it| it.repeats.is_some()) {
            let is_pinned = pinned.iter().any(|step| section.steps.contains(&step.0));
            if shown[section.play.0] && !is_pinned && detail != Detail::All {
                shown[section.steps.clone()].fill(false);
                repeats[section.steps.clone()].fill(section.repeats);
            }
        }
        for step in pinned {
            shown[step.0] = true;
            shown[self.step(*step).play.0] = true;
        }
        self.fold_up(&shown, &repeats, detail, open)
    }

    /// Builds the rows. Neighbouring hidden steps share a fold if their `repeats` are equal.
    fn fold_up(
        &self,
        shown: &[bool],
        repeats: &[Option<StepId>],
        detail: Detail,
        open: &BTreeSet<Stretch>,
    ) -> Vec<Row> {
        let is_listed = |id: &StepId| self.has_row(*id) || (shown[id.0] && self.takes_part(*id));
        let steps: Vec<_> = self.step_ids().filter(is_listed).collect();
        let fold_together = |one: &StepId, next: &StepId| {
            !shown[one.0] && !shown[next.0] && repeats.get(one.0) == repeats.get(next.0)
        };
        let mut rows = Vec::new();
        for stretch in steps.chunk_by(fold_together) {
            match *stretch {
                // A fold of one step saves no room, but a row would suggest that the edit changes it.
                [step]
                    if detail == Detail::Changes
                        && !shown[step.0]
                        && self.step(step).kind != EventKind::Play =>
                {
                    let fold = Stretch { first: step, last: step };
                    let open = open.contains(&fold);
                    rows.push(Row { key: RowKey::Fold(fold), depth: 0, open });
                    rows.extend(open.then_some(Row {
                        key: RowKey::Step(step),
                        depth: 1,
                        open: false,
                    }));
                }
                _ => self.push_rows(stretch, 0, open, &mut rows),
            }
        }
        rows
    }

    /// Whether the step gets a row. An implicit flush with nothing pending never does.
    pub(crate) fn has_row(&self, step: StepId) -> bool {
        let is_idle = self.step(step).implicit && self.flushes().binary_search(&step).is_err();
        !is_idle && self.takes_part(step)
    }

    fn push_rows(
        &self,
        steps: &[StepId],
        depth: usize,
        opened: &BTreeSet<Stretch>,
        rows: &mut Vec<Row>,
    ) {
        match *steps {
            [] => {}
            [step] => rows.push(Row { key: RowKey::Step(step), depth, open: false }),
            [first, .., last] => {
                let stretch = Stretch { first, last };
                let open = opened.contains(&stretch);
                rows.push(Row { key: RowKey::Fold(stretch), depth, open });
                if open {
                    for part in self.split(steps) {
                        self.push_rows(part, depth + 1, opened, rows);
                    }
                }
            }
        }
    }

    /// The rows that opening a fold adds.
    pub fn contents(&self, fold: Row) -> Vec<Row> {
        let steps: Vec<_> = fold.key.stretch().steps().filter(|id| self.has_row(*id)).collect();
        let mut rows = Vec::new();
        for part in self.split(&steps) {
            self.push_rows(part, fold.depth + 1, &BTreeSet::new(), &mut rows);
        }
        rows
    }

    /// What a fold opens into: plays, else roles, else steps.
    fn split<'a>(&self, steps: &'a [StepId]) -> Vec<&'a [StepId]> {
        let by_play = steps.chunk_by(|one, next| self.step(*one).play == self.step(*next).play);
        let by_role = steps.chunk_by(|one, next| {
            let (one, next) = (self.step(*one), self.step(*next));
            one.kind != EventKind::Play && one.role == next.role
        });
        let by_role = by_role.filter(|_| steps.len() > MAX_FLAT_FOLD);
        let coarse: [Vec<_>; 2] = [by_play.collect(), by_role.collect()];
        let coarse = coarse.into_iter().find(|parts| parts.len() > 1);
        coarse.unwrap_or_else(|| steps.chunks(1).collect())
    }

    /// For each step, whether it is outside every fold.
    fn shown(&self, detail: Detail) -> Vec<bool> {
        let stands_out = |id| {
            let step = self.step(id);
            let flushes = step.kind == EventKind::Flush && !step.implicit;
            match detail {
                Detail::Chain | Detail::Changes | Detail::Lane(_) => false,
                Detail::Handlers => {
                    step.kind == EventKind::Play
                        || step.in_handler
                        || flushes
                        || self.notifies(id)
                        || self.fails(id)
                }
                Detail::All => true,
            }
        };
        let mut shown: Vec<_> = self.step_ids().map(stands_out).collect();
        if detail == Detail::Changes {
            for step in self.steps_of_edit() {
                shown[step.0] = true;
                shown[self.step(step).play.0] = true;
            }
        }
        let notable = self.notable_unnotified_lanes();
        for (id, lane) in self.lanes() {
            if detail.is_narrow() && detail != Detail::Lane(id) {
                continue;
            }
            let causes = lane.verdicts.iter().filter_map(|it| self.cause(&it.example)?.step);
            let is_asked_for = detail == Detail::Lane(id) || notable.contains(&id);
            let silent = lane.verdicts.iter().filter(|it| is_asked_for && it.unnotified.is_some());
            let silent = silent.map(|it| it.example.sent);
            for step in lane.paths.iter().flat_map(|it| it.steps(self)).chain(causes).chain(silent)
            {
                shown[step.0] = true;
                shown[self.step(step).play.0] = true;
            }
        }
        shown
    }

    fn notifies(&self, step: StepId) -> bool {
        self.events(step).any(|(_, event)| event.kind == EventKind::Notify)
    }

    /// What a fold hides: "412 tasks in 9 roles, nothing notified".
    pub fn describe_fold(&self, stretch: Stretch) -> String {
        if let Some(repeats) = self.describe_repeats(stretch) {
            return repeats;
        }
        let steps = || stretch.steps().filter(|id| self.takes_part(*id));
        let is_task = |id: &StepId| {
            let step = self.step(*id);
            step.kind != EventKind::Play && !step.implicit
        };
        let tasks: Vec<_> = steps().filter(is_task).collect();
        let plays = steps().map(|id| self.step(id).play).sorted().dedup().collect_vec();
        let roles =
            tasks.iter().map(|id| self.step(*id).role.as_deref()).sorted().dedup().collect_vec();
        let first = self.step(stretch.first);
        let place = match (plays.len(), roles.iter().flatten().collect::<Vec<_>>().as_slice()) {
            (2.., _) => format!(" in {}", count(plays.len(), "play")),
            _ if first.kind == EventKind::Play => {
                format!(" in {} {}", self.trace().terms().play, first.title)
            }
            (_, [role]) if roles.len() == 1 => format!(" in {role}"),
            (_, [] | [_]) => String::new(),
            (_, roles) => format!(" in {}", count(roles.len(), self.trace().terms().role)),
        };
        let notifying = tasks.iter().filter(|id| self.notifies(**id)).count();
        let failing = tasks.iter().filter(|id| self.fails(**id)).count();
        let terms = self.trace().terms();
        let changing = |why| tasks.iter().filter(|id| self.step_change(**id) == Some(why)).count();
        let (by_edit, usual) = (changing(StepChange::ByEdit), changing(StepChange::InEveryRun));
        let news = match (failing, notifying) {
            (1.., _) => format!("{failing} failed"),
            _ if by_edit > 0 => format!("{by_edit} changed by the edit"),
            _ if usual > 0 => format!("{usual} changed in every run"),
            _ if self.plan().is_some() => "no change".to_owned(),
            (_, 1) => format!("1 {}", terms.notifies),
            (_, 2..) if self.trace().engine_kind() == EngineKind::Salt => {
                format!("{notifying} trigger")
            }
            (_, 2..) => format!("{notifying} notify"),
            _ if tasks.iter().all(|id| self.is_skipped(*id)) => "all skipped".to_owned(),
            _ => format!("nothing {}", terms.notified),
        };
        let handlers = tasks.iter().all(|id| self.step(*id).in_handler);
        let noun = if handlers && !tasks.is_empty() { terms.handler } else { terms.task };
        format!("{}{place}, {news}", count(tasks.len(), noun))
    }

    /// The step numbers of a row: "8" or "10–12".
    pub fn numbers(&self, row: RowKey) -> String {
        let number = |step| self.step(step).number;
        match row {
            RowKey::Step(step) => number(step).to_string(),
            RowKey::Fold(fold) if fold.first == fold.last => number(fold.first).to_string(),
            RowKey::Fold(fold) => format!("{}–{}", number(fold.first), number(fold.last)),
        }
    }
}
