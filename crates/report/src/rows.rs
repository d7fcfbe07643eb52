//! Keeps a report of a large run small: a file cannot unfold on demand as the playground does.

use std::collections::{BTreeMap, BTreeSet};

use flushline_view::grid::GridModel;
use flushline_view::{Row, RowKey, StepId, Stretch};

/// The grid's rows, with the least important folded together until about `limit` are left. The
/// cause chain is never folded.
pub(super) fn within(grid: &GridModel, limit: usize) -> Vec<Row> {
    let rows = grid.stepper().rows().iter().filter(|row| !row.open);
    let rows: Vec<_> = rows.map(|row| Row { depth: 0, ..*row }).collect();
    if rows.len() <= limit {
        return rows;
    }
    let mut order: Vec<_> = (0..rows.len()).collect();
    order.sort_by_key(|index| rank(grid, rows[*index].key));
    let mut kept = vec![false; rows.len()];
    let mut total = 1;
    for index in order {
        // Keeping a row splits, shortens or removes the fold that it was in.
        let neighbours = [index.wrapping_sub(1), index + 1].into_iter();
        let added = neighbours.filter(|it| kept.get(*it) == Some(&false)).count();
        if total + added <= limit || is_pinned(grid, rows[index].key) {
            kept[index] = true;
            total += added;
        }
    }
    let rows: Vec<_> = rows.into_iter().zip(kept).collect();
    let merge = |run: &[(Row, bool)]| match run {
        [(first, _), .., (last, _)] => {
            let (first, last) = (first.key.stretch().first, last.key.stretch().last);
            Row { key: RowKey::Fold(Stretch { first, last }), depth: 0, open: false }
        }
        _ => run[0].0,
    };
    rows.chunk_by(|one, next| !one.1 && !next.1).map(merge).collect()
}

/// The contents of the most important folds among `rows`, up to `limit` rows in all.
pub(super) fn contents(
    grid: &GridModel,
    rows: &[Row],
    limit: usize,
) -> BTreeMap<Stretch, Vec<Row>> {
    let waiting = |row: &Row| match row.key {
        RowKey::Fold(fold) => Some((rank(grid, row.key), fold, row.depth)),
        RowKey::Step(_) => None,
    };
    let mut queue: BTreeSet<_> = rows.iter().filter_map(waiting).collect();
    let (mut contents, mut total) = (BTreeMap::new(), rows.len());
    while let Some((_, fold, depth)) = queue.pop_first() {
        let inside = grid.seen().contents(Row { key: RowKey::Fold(fold), depth, open: false });
        if total + inside.len() <= limit {
            total += inside.len();
            queue.extend(inside.iter().filter_map(waiting));
            contents.insert(fold, inside);
        }
    }
    contents
}

pub(super) fn selected_step(grid: &GridModel) -> Option<StepId> {
    grid.stepper().selected().map(|row| row.stretch().first)
}

/// Whether the row is a step of the chain, the selected step, or the play of one of those.
fn is_pinned(grid: &GridModel, row: RowKey) -> bool {
    let links = grid.stepper().chain().iter().filter_map(|link| link.step);
    let mut steps = links.chain(selected_step(grid));
    steps.any(|step| [Some(step), Some(grid.seen().step(step).play)].contains(&row.step()))
}

/// The sort key: pinned rows first, then rows with a mark, then by distance from the selection.
fn rank(grid: &GridModel, row: RowKey) -> (bool, bool, usize) {
    let Stretch { first, last } = row.stretch();
    let mut lanes = grid.slots().filter_map(|slot| slot.lane);
    let is_marked = lanes.any(|it| grid.seen().lane(it).marks.range(first..=last).next().is_some());
    let here = selected_step(grid).unwrap_or(first);
    (!is_pinned(grid, row), !is_marked, here.0.abs_diff(here.clamp(first, last).0))
}
