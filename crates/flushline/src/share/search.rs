//! Makes as many edits of a draft as leave an answer as it is, within a budget.

use super::draft::{Draft, Id, Replica, State};

/// An edit applies to the index of a part, or to that of a rename.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edit {
    Cut,
    Mask,
    Rename,
}

/// Says whether a replica still gives the answer.
pub(super) trait Judge {
    /// Takes the work that it does from `budget`.
    fn accepts(&mut self, draft: &Draft, replica: &Replica, budget: &mut Budget) -> bool;
}

/// Work is counted and not timed, so that the same project always gives the same link. A unit is
/// about what it takes to check one byte of a playbook.
pub(super) struct Budget(pub(super) usize);

impl Budget {
    pub(super) fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }
}

pub(super) struct Search<'a> {
    pub(super) draft: &'a mut Draft,
    pub(super) judge: &'a mut dyn Judge,
    pub(super) budget: Budget,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) made: usize,
    /// Each changes the answer by itself.
    pub(super) refused: Vec<usize>,
    /// The budget ran out before these were settled.
    pub(super) untried: Vec<usize>,
}

impl Search<'_> {
    /// Tries all of `targets` at once, and halves what is refused. Where a single one is refused,
    /// what `inside` gives for it is tried. The largest batch goes first, as it makes all later
    /// attempts cheaper.
    pub(super) fn run(
        &mut self,
        edit: Edit,
        targets: Vec<usize>,
        inside: &dyn Fn(&Draft, Id) -> Vec<Id>,
    ) -> Tally {
        let (mut tally, mut batches) = (Tally::default(), vec![(0, targets)]);
        while let Some(largest) = (0..batches.len()).max_by_key(|it| batches[*it].0) {
            let (_, mut batch) = batches.swap_remove(largest);
            let mut next = Vec::new();
            if self.budget.0 == 0 || batch.is_empty() {
                tally.untried.extend(batch);
            } else if self.attempt(edit, &batch) {
                tally.made += batch.len();
            } else if let [single] = *batch {
                tally.refused.push(single);
                next.push(inside(self.draft, single));
            } else {
                next.extend([batch.split_off(batch.len() / 2), batch]);
            }
            batches.extend(next.into_iter().map(|it| (edit.weight(self.draft, &it), it)));
        }
        tally
    }

    /// Makes the edits, and takes them back unless the judge accepts them.
    pub(super) fn attempt(&mut self, edit: Edit, targets: &[usize]) -> bool {
        edit.set(self.draft, targets, true);
        let is_accepted = self.judge.accepts(self.draft, &self.draft.render(), &mut self.budget);
        edit.set(self.draft, targets, is_accepted);
        is_accepted
    }
}

impl Edit {
    fn weight(self, draft: &Draft, targets: &[usize]) -> usize {
        match self {
            Self::Rename => targets.len(),
            Self::Cut | Self::Mask => {
                targets.iter().map(|it| draft.shown(draft.span(*it)).count()).sum()
            }
        }
    }

    pub(super) fn set(self, draft: &mut Draft, targets: &[usize], is_on: bool) {
        for target in targets.iter().copied() {
            match self {
                Self::Rename => draft.renames.entries[target].is_on = is_on,
                _ if !is_on => draft.parts[target].state = State::Kept,
                Self::Cut => draft.parts[target].state = State::Cut,
                Self::Mask => draft.parts[target].state = State::Masked,
            }
        }
    }
}
