//! Pairs the steps of two runs in order, as a diff pairs lines. Nothing is paired by its line
//! number, so moving text about changes nothing.

use std::collections::HashMap;
use std::ops::Range;

use crate::{StepId, Timeline};

/// Places before and after. Both rise from one pair to the next.
pub(super) type Pairs = Vec<(usize, usize)>;

pub(super) fn pair_steps(before: &Timeline, after: &Timeline) -> Pairs {
    let mut keys = HashMap::new();
    let [old, new] = [before, after].map(|timeline| {
        let steps: Vec<StepId> =
            timeline.step_ids().filter(|it| timeline.takes_part(*it)).collect();
        let numbered = steps.iter().map(|id| {
            let (step, next) = (timeline.step(*id), keys.len());
            *keys.entry((step.kind, step.in_handler, &step.role, &step.title)).or_insert(next)
        });
        (numbered.collect::<Vec<_>>(), steps)
    });
    align(&old.0, &new.0).into_iter().map(|(from, to)| (old.1[from].0, new.1[to].0)).collect()
}

/// The surest pairs are taken first, and the gaps between them are then aligned on their own.
fn align(old: &[usize], new: &[usize]) -> Pairs {
    let mut pairs = Pairs::new();
    let mut gaps = vec![(0..old.len(), 0..new.len())];
    while let Some((mut before, mut after)) = gaps.pop() {
        let anchors = rising(&candidates((old, before.clone()), (new, after.clone())));
        if anchors.is_empty() {
            continue;
        }
        for &(from, to) in &anchors {
            gaps.push((before.start..from, after.start..to));
            (before.start, after.start) = (from + 1, to + 1);
        }
        gaps.push((before, after));
        pairs.extend(anchors);
    }
    pairs.sort();
    pairs
}

/// Equal keys pair off in order. One that comes more often on one side is only a last resort,
/// since there is no telling which of them was added.
fn candidates(old: (&[usize], Range<usize>), new: (&[usize], Range<usize>)) -> Pairs {
    let mut places: HashMap<usize, [Vec<usize>; 2]> = HashMap::new();
    for (side, (keys, range)) in [old, new].into_iter().enumerate() {
        range.for_each(|place| places.entry(keys[place]).or_default()[side].push(place));
    }
    let is_even = |[old, new]: &[Vec<usize>; 2]| old.len() == new.len();
    let any_even = places.values().any(is_even);
    let chosen = places.into_values().filter(|sides| is_even(sides) || !any_even);
    let mut pairs: Pairs = chosen.flat_map(|[old, new]| old.into_iter().zip(new)).collect();
    pairs.sort();
    pairs
}

/// The most pairs that keep their order on both sides.
fn rising(pairs: &[(usize, usize)]) -> Pairs {
    // For each length, the pair that ends the lowest run of that length.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < pair.1);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut run: Pairs = run.map(|index| pairs[index]).collect();
    run.reverse();
    run
}

#[cfg(test)]
mod tests {
    use super::align;

    #[test]
    fn what_has_moved_is_left_unpaired() {
        assert_eq!(align(&[1, 2, 3, 4], &[2, 3, 1, 4]), [(1, 0), (2, 1), (3, 3)]);
        assert_eq!(align(&[1, 2], &[3]), []);
    }

    #[test]
    fn a_repeated_step_is_paired_by_its_neighbours() {
        assert_eq!(align(&[7, 1, 7, 2, 7], &[1, 7, 2, 7]), [(1, 0), (2, 1), (3, 2), (4, 3)]);
    }
}
