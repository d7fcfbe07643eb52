//! Chooses the handlers that get a column, and pairs each with the baseline's.

use flushline_trace::Finding;

use crate::{Lane, LaneId, Stepper, Timeline};

/// One handler. Without a baseline, it has no `before`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub before: Option<LaneId>,
    pub after: Option<LaneId>,
    /// Whether its marks differ from the baseline's, or are at other steps.
    pub has_changed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// One side of a column. It has no lane if the handler is not notified in that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub side: Side,
    pub lane: Option<LaneId>,
}

/// A baseline, with its steps paired with those of the run.
pub(super) type Paired<'a> = (&'a Timeline, &'a [(usize, usize)]);

/// Chooses up to `limit` columns, in run order. The headline's handler may be moved to the front.
pub(super) fn choose(
    seen: &Timeline,
    baseline: Option<Paired>,
    stepper: &Stepper,
    findings: &[Finding],
    limit: usize,
) -> Vec<Column> {
    let focus = stepper.story().map(|story| story.lane);
    let is_focus = |column: &Column| focus.is_some() && column.after == focus;
    let relevant = stepper.lanes_by_relevance(seen, findings);
    let place = |column: &Column| relevant.iter().position(|lane| column.after == Some(*lane));
    let mut columns = pair_lanes(seen, baseline);
    columns.retain(|column| column.has_changed || place(column).is_some());
    columns.sort_by_key(|it| (!is_focus(it), !it.has_changed, place(it).unwrap_or(usize::MAX)));
    columns.truncate(limit);
    // When all handlers are shown, a click on one of them must not reorder the columns.
    let leads = stepper.evidence().is_some() || stepper.detail().is_narrow();
    columns.sort_by_key(|column| {
        let first = column.after.and_then(|lane| seen.lane(lane).first_notified());
        (!(leads && is_focus(column)), first.is_none(), first, column.after)
    });
    columns
}

fn pair_lanes(seen: &Timeline, baseline: Option<Paired>) -> Vec<Column> {
    let has_changed = baseline.is_some();
    let alone = |(id, _)| Column { before: None, after: Some(id), has_changed };
    // In a comparison, an empty slot already says that the handler is not notified.
    let lanes = || seen.lanes().filter(|(_, lane)| baseline.is_none() || lane.is_notified());
    let mut columns: Vec<_> = lanes().map(alone).collect();
    let Some((baseline, pairs)) = baseline else { return columns };
    let mut left: Vec<_> = baseline.notified_lanes().collect();
    let file = |lane: &Lane| lane.at.as_ref().map(|at| at.file.clone());
    // Two roles may have handlers of one name, and a handler may move to another file.
    for by_file in [true, false] {
        for (column, (_, lane)) in columns.iter_mut().zip(lanes()) {
            let fits = |old: &Lane| old.name == lane.name && (!by_file || file(old) == file(lane));
            if column.before.is_none()
                && let Some(place) = left.iter().position(|(_, old)| fits(old))
            {
                let (id, old) = left.remove(place);
                (column.before, column.has_changed) = (Some(id), !agree(old, lane, pairs));
            }
        }
    }
    let gone = |(id, _)| Column { before: Some(id), after: None, has_changed };
    columns.extend(left.into_iter().map(gone));
    columns
}

fn agree(old: &Lane, new: &Lane, pairs: &[(usize, usize)]) -> bool {
    old.marks.len() == new.marks.len()
        && old.marks.iter().zip(&new.marks).all(|((from, old), (to, new))| {
            old == new && pairs.binary_search(&(from.0, to.0)).is_ok()
        })
}
