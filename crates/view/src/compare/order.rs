//! Finds the fewest handlers that must have moved to explain a new order.

use super::Passed;
use super::milestones::passed;
use super::run::Due;

/// A turn in which a handler runs on both sides.
pub(super) struct SharedRun<'r, 'a> {
    /// An index into the paired handlers.
    pub handler: usize,
    pub before: &'r Due<'a>,
    pub after: &'r Due<'a>,
    /// Whether it has another flush, or is skipped on one side.
    pub is_suspect: bool,
}

/// Each run that has moved, with the runs of other handlers that it has passed.
pub(super) fn moved<'r, 'a>(mut runs: Vec<SharedRun<'r, 'a>>) -> Vec<(SharedRun<'r, 'a>, Passed)> {
    runs.sort_by_key(|run| run.after.end.id);
    if runs.is_sorted_by_key(|run| run.before.end.id) {
        return Vec::new();
    }
    // A run that changed in other ways is the most likely to have moved, so it weighs less.
    let weight = |run: &SharedRun| if run.is_suspect { 1 } else { runs.len() };
    let places: Vec<_> = runs.iter().map(|run| (run.before.end.id.0, weight(run))).collect();
    let (steady, movers): (Vec<_>, Vec<_>) =
        runs.into_iter().zip(heaviest_rising_chain(&places)).partition(|(_, stays)| *stays);
    let movers = movers.into_iter().map(|(run, _)| {
        let others = steady.iter().filter(|(other, _)| other.handler != run.handler);
        let others = others.map(|(other, _)| (other.before.end.id, other.after.end));
        let passed = passed(run.before.end.id, run.after.end.id, others);
        (run, passed)
    });
    movers.filter(|(_, passed)| !passed.is_empty()).collect()
}

/// For each `(value, weight)`, whether it is in the heaviest subsequence whose values rise.
fn heaviest_rising_chain(items: &[(usize, usize)]) -> Vec<bool> {
    // For each item: the weight of the best chain that ends in it, and the previous item.
    let mut chains: Vec<(usize, Option<usize>)> = Vec::new();
    for &(value, weight) in items {
        let lower = (0..chains.len()).filter(|&earlier| items[earlier].0 < value);
        let previous = lower.max_by_key(|&earlier| chains[earlier].0);
        chains.push((weight + previous.map_or(0, |earlier| chains[earlier].0), previous));
    }
    let last = (0..items.len()).max_by_key(|&place| chains[place].0);
    let mut is_in_chain = vec![false; items.len()];
    for place in std::iter::successors(last, |&place| chains[place].1) {
        is_in_chain[place] = true;
    }
    is_in_chain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_few_give_way_to_the_many_unless_they_are_heavier() {
        assert_eq!(heaviest_rising_chain(&[(3, 1), (1, 1), (2, 1)]), [false, true, true]);
        assert_eq!(heaviest_rising_chain(&[(3, 3), (1, 1), (2, 1)]), [true, false, false]);
    }
}
