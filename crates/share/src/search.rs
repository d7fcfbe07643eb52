//! Cuts as many parts from a project tree as possible without changing a result, within a budget.

use super::reduce::SameFinding;
use super::tree::{Id, ProjectTree};

/// Work is counted and not timed, so that the same project always gives the same link. A unit is
/// about what it takes to check one byte of a playbook.
pub(super) struct Budget(pub(super) usize);

impl Budget {
    pub(super) fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }
}

pub(super) struct Search<'a> {
    pub(super) tree: &'a mut ProjectTree,
    pub(super) judge: SameFinding<'a>,
    pub(super) budget: Budget,
}

#[derive(Default)]
pub(super) struct SearchCounts {
    pub(super) cuts: usize,
    pub(super) is_out_of_budget: bool,
}

impl Search<'_> {
    /// Tries to cut all of `targets` at once, and halves a rejected batch. If a single part
    /// is rejected, the parts that `inside` gives for it are tried. The largest batch goes first, as
    /// it makes all later attempts cheaper.
    pub(super) fn run(
        &mut self,
        targets: Vec<Id>,
        inside: &dyn Fn(&ProjectTree, Id) -> Vec<Id>,
    ) -> SearchCounts {
        let (mut tally, mut batches) = (SearchCounts::default(), vec![(0, targets)]);
        while let Some(largest) = (0..batches.len()).max_by_key(|it| batches[*it].0) {
            let (_, mut batch) = batches.swap_remove(largest);
            let mut next = Vec::new();
            if self.budget.0 == 0 || batch.is_empty() {
                tally.is_out_of_budget |= !batch.is_empty();
            } else if self.attempt(&batch) {
                tally.cuts += batch.len();
            } else if let [single] = *batch {
                next.push(inside(self.tree, single));
            } else {
                next.extend([batch.split_off(batch.len() / 2), batch]);
            }
            batches.extend(next.into_iter().map(|it| (self.weight(&it), it)));
        }
        tally
    }

    /// Makes the cuts, and takes them back unless the judge accepts them.
    pub(super) fn attempt(&mut self, targets: &[Id]) -> bool {
        targets.iter().for_each(|id| self.tree.parts[*id].is_cut = true);
        let is_accepted = self.judge.accepts(self.tree, &self.tree.render(), &mut self.budget);
        targets.iter().for_each(|id| self.tree.parts[*id].is_cut = is_accepted);
        is_accepted
    }

    fn weight(&self, targets: &[Id]) -> usize {
        targets.iter().map(|id| self.tree.shown(self.tree.span(*id)).count()).sum()
    }
}
