//! `union`, `intersect`, `difference` and `symmetric_difference`.

use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value, python};
use rustc_hash::FxHashSet;

use super::templating::Behaviour;
use crate::release::Release;

/// Says whether an item is kept, from whether the left and the right side have it.
type Keep = fn(bool, bool) -> bool;

/// A plugin is a function pointer and cannot capture the release, so each variant needs a closure.
macro_rules! set_filter {
    ($release:expr, $keep:expr) => {
        if Behaviour::SetFiltersLoseOrder.is_in($release) {
            Plugin::known(|ev, args| through_sets(ev, args, $keep))
        } else if Behaviour::SetFiltersIgnoreCase.is_in($release) {
            Plugin::known(|ev, args| in_order(ev, args, $keep, false))
        } else {
            Plugin::known(|ev, args| in_order(ev, args, $keep, true))
        }
    };
}

pub(super) fn filter(name: &str, release: Release) -> Option<Plugin> {
    let plugin = match name {
        "union" => set_filter!(release, |_, _| true),
        "intersect" => set_filter!(release, |left, right| left && right),
        "difference" => set_filter!(release, |left, right| left && !right),
        "symmetric_difference" => set_filter!(release, |left, right| left != right),
        _ => return None,
    };
    Some(plugin.inheriting_order())
}

/// Python cannot put a list or a mapping into a set, and Ansible then keeps the order.
fn through_sets(evaluator: &Evaluator<'_>, args: &Args, keep: Keep) -> Result<Value> {
    let sides = [evaluator.items(args.input())?, evaluator.items(args.required(1, "b")?)?];
    let is_set = sides.iter().flatten().all(is_hashable);
    let kept = distinct(sides, keep);
    Ok(if is_set { kept.unordered() } else { kept })
}

fn in_order(
    evaluator: &Evaluator<'_>,
    args: &Args,
    keep: Keep,
    case_sensitive: bool,
) -> Result<Value> {
    let (left, right) = (args.input(), args.required(1, "b")?);
    let sides = [evaluator.items(left)?, evaluator.items(right)?];
    // Ansible concatenates the sides if the right one can add items, and else searches it.
    let is_added = keep(false, true);
    if (is_hashable(left) && is_hashable(right)) || (!is_added && right.as_text().is_some()) {
        return Err(Error::undecided());
    }
    if let Some(other) = [left, right].into_iter().find(|it| is_added && it.type_name() != "list") {
        return Err(other.mismatch("a list"));
    }
    let kept = distinct(sides, keep);
    if case_sensitive { Ok(kept) } else { evaluator.filter("unique", &Args::new([kept])) }
}

pub(super) fn is_hashable(value: &Value) -> bool {
    match value {
        Value::List(items) => {
            matches!(value.type_name(), "tuple" | "range") && items.iter().all(is_hashable)
        }
        other => !matches!(other, Value::Map(_)),
    }
}

fn distinct(sides: [Vec<Value>; 2], keep: Keep) -> Value {
    let [left, right] = sides
        .each_ref()
        .map(|side| side.iter().map(python::equality_hash).collect::<FxHashSet<_>>());
    let mut seen = FxHashSet::default();
    Value::list(sides.into_iter().flatten().filter(|item| {
        let hash = python::equality_hash(item);
        keep(left.contains(&hash), right.contains(&hash)) && seen.insert(hash)
    }))
}
