//! Pairs the steps of two runs in order, as a diff pairs lines. Line numbers are not used, so
//! moving text changes nothing.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{StepId, Timeline};

/// Step indexes in the earlier and the later run. Both increase from one pair to the next.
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

/// A patience diff pairs unique steps first, so a repeated step is paired by its neighbours.
fn align(old: &[usize], new: &[usize]) -> Pairs {
    let operations = capture_diff_slices(Algorithm::Patience, old, new);
    let equal = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal);
    equal.flat_map(|run| run.old_range().zip(run.new_range())).collect()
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
