//! Ansible's filters on lists and mappings.

use flushline_jinja::{Args, Error, Evaluator, Key, Plugin, Result, Unknown, Value, python};
use rustc_hash::FxHashSet;

use crate::syntax::one_or_many;

const LIST_MERGES: [&str; 6] = ["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"];

pub(super) fn filter(name: &str) -> Option<Plugin> {
    Some(match name {
        "flatten" => Plugin::partial(|ev, args| {
            let skip_nulls = args.get(2, "skip_nulls").map_or(Ok(true), Value::is_truthy)?;
            let (items, levels) = (ev.items(args.input())?, args.int_or(1, "levels", i64::MAX)?);
            let flat = Value::list(flatten(&items, levels, skip_nulls)?);
            ev.spend_on(&[&flat])?;
            Ok(if flattens_unordered(&items, levels) { flat.unordered() } else { flat })
        })
        .inheriting_order(),
        "combine" => Plugin::partial(combine),
        "dict2items" => Plugin::partial(|ev, args| {
            ev.spend(args.input().closed_map()?.len())?;
            let [key_name, value_name] = entry_names(args)?;
            entries(args.input(), key_name, value_name).map(Value::list)
        }),
        "items2dict" => Plugin::partial(|ev, args| {
            let names = entry_names(args)?;
            let entries = ev.items(args.input())?.into_iter().map(|item| {
                let [key, value] = names.map(|name| match ev.item(&item, &name.into())? {
                    Value::Undefined(why) => Err(Error::failed(why.to_string())),
                    member => Ok(member),
                });
                Ok((key?.to_key()?, value?))
            });
            entries.collect::<Result<Vec<_>>>().map(Value::map)
        }),
        "extract" => Plugin::partial(|ev, args| {
            let more = args.given(2, "morekeys").map(one_or_many).unwrap_or_default();
            let first = ev.item(args.required(1, "container")?, args.input())?;
            more.iter().try_fold(first, |value, key| ev.item(&value, key))
        }),
        "subelements" => Plugin::partial(|ev, args| {
            let path = args.required(1, "subelements")?;
            subelements(ev, args.input(), path, args.flag(2, "skip_missing")?)
        }),
        "zip" => Plugin::partial(|ev, args| zip(ev, &args.positional, None).map(Value::list)),
        "zip_longest" => Plugin::partial(|ev, args| {
            zip(ev, &args.positional, Some(args.keyword("fillvalue").unwrap_or(&Value::None)))
                .map(Value::list)
        }),
        "product" => Plugin::partial(|ev, args| match args.keyword("repeat") {
            None => product(ev, &args.positional)
                .map(|rows| Value::list(rows.into_iter().map(Value::tuple))),
            Some(_) => Err(Error::undecided()),
        })
        .inheriting_order(),
        _ => return None,
    })
}

fn entry_names(args: &Args) -> Result<[&str; 2]> {
    Ok([args.text_or(1, "key_name", "key")?, args.text_or(2, "value_name", "value")?])
}

/// Fails as undecided on an item that may or may not be a list.
pub(super) fn flatten(items: &[Value], levels: i64, skip_nulls: bool) -> Result<Vec<Value>> {
    let mut flat = Vec::with_capacity(items.len());
    for item in items {
        match item {
            Value::None if skip_nulls => {}
            Value::Text(text) if skip_nulls && matches!(&**text, "None" | "null") => {}
            Value::List(inner) if levels > 0 => {
                flat.extend(flatten(inner, levels - 1, skip_nulls)?)
            }
            _ if levels > 0 && may_be_list(item) => return Err(Error::undecided()),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

/// Whether flattening would take items from a list whose order is unknown.
pub(super) fn flattens_unordered(items: &[Value], levels: i64) -> bool {
    levels > 0
        && items.iter().filter(|item| item.holds_unordered()).any(|item| match item {
            Value::List(inner) => item.is_unordered() || flattens_unordered(inner, levels - 1),
            _ => false,
        })
}

fn may_be_list(value: &Value) -> bool {
    match value {
        Value::Unknown(unknown) => !unknown.is_text(),
        Value::Choice(options) => options.iter().any(|option| may_be_list(&option.1)),
        other => matches!(other, Value::List(_)),
    }
}

pub(super) fn entries(map: &Value, key_name: &str, value_name: &str) -> Result<Vec<Value>> {
    let entry = |(key, value): (&Key, &Value)| {
        Value::map([(key_name, key.to_value()), (value_name, value.clone())])
    };
    Ok(map.closed_map()?.iter().map(entry).collect())
}

fn combine(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let recursive = args.keyword("recursive").map_or(Ok(false), Value::is_truthy)?;
    let list_merge = args.keyword("list_merge").map_or(Ok("replace"), Value::text)?;
    if let Some((name, _)) =
        args.named.iter().find(|it| !matches!(&*it.0, "recursive" | "list_merge"))
    {
        return Err(Error::failed(format!("combine has no option '{name}'")));
    }
    let mut maps =
        args.positional.iter().flat_map(one_or_many).filter(|it| !matches!(it, Value::None));
    let first = maps.next().cloned().unwrap_or_else(|| Value::map::<Key>([]));
    maps.try_fold(first, |low, high| {
        if !LIST_MERGES.contains(&list_merge) {
            return Err(Error::failed(format!("'{list_merge}' is not a way to merge lists")));
        }
        let keys = |side: &Value| side.closed_map().map_or(0, |map| map.len());
        evaluator.spend((keys(&low) + keys(high)) / 16)?;
        merge(&low, high, recursive, list_merge)
    })
}

/// Merges two mappings as `combine` does. The keys of `high` win.
pub(crate) fn merge(low: &Value, high: &Value, recursive: bool, list_merge: &str) -> Result<Value> {
    let (mut merged, rest) = match low {
        Value::Map(map) => ((***map).clone(), map.rest.clone()),
        Value::Unknown(unknown) => (Default::default(), Some(unknown.clone())),
        other => return Err(other.mismatch("a mapping")),
    };
    for (key, new) in high.closed_map()?.iter() {
        let hidden =
            || Some(Value::from(Unknown::member(&Value::Unknown(rest.clone()?), &key.to_value())));
        let value = match (merged.get(key).cloned().or_else(hidden), new) {
            (Some(old @ (Value::Map(_) | Value::Unknown(_))), Value::Map(_)) if recursive => {
                merge(&old, new, true, list_merge)?
            }
            (Some(old @ Value::List(_)), Value::List(_)) if list_merge != "replace" => {
                merge_lists(&old, new, list_merge)?
            }
            (Some(old), _)
                if (recursive || list_merge != "replace") && mixes_unknown(&old, new) =>
            {
                return Err(Error::undecided());
            }
            _ => new.clone(),
        };
        merged.insert(key.clone(), value);
    }
    Ok(Value::open_map(merged, rest))
}

/// Whether one is a container and the other might be.
fn mixes_unknown(old: &Value, new: &Value) -> bool {
    let is_open = |it: &Value| {
        matches!(it, Value::Choice(_)) || matches!(it, Value::Unknown(it) if !it.is_text())
    };
    let may_hold = |it: &Value| is_open(it) || matches!(it, Value::Map(_) | Value::List(_));
    (is_open(old) && may_hold(new)) || (is_open(new) && may_hold(old))
}

fn merge_lists(old: &Value, new: &Value, how: &str) -> Result<Value> {
    let is_unordered = old.is_unordered() || new.is_unordered();
    let (mut old, new) = (old.items()?, new.items()?);
    if how.ends_with("_rp") {
        if !old.iter().chain(&new).all(Value::is_known) {
            return Err(Error::undecided());
        }
        let present: FxHashSet<u64> = new.iter().map(python::equality_hash).collect();
        old.retain(|item| !present.contains(&python::equality_hash(item)));
    }
    let merged = Value::list(match how {
        "append" | "append_rp" => [old, new].concat(),
        "prepend" | "prepend_rp" => [new, old].concat(),
        _ => old,
    });
    Ok(if is_unordered { merged.unordered() } else { merged })
}

pub(super) fn subelements(
    evaluator: &Evaluator<'_>,
    owners: &Value,
    path: &Value,
    skip_missing: bool,
) -> Result<Value> {
    let owners = match owners {
        Value::Map(_) => owners.closed_map()?.values().cloned().collect(),
        _ => owners.items()?,
    };
    let steps = match path {
        Value::Text(path) => path.split('.').map(Value::from).collect(),
        _ => path.items()?,
    };
    let (mut pairs, mut is_unordered) = (Vec::new(), false);
    for owner in owners {
        match steps.iter().try_fold(owner.clone(), |value, step| evaluator.item(&value, step))? {
            Value::Undefined(_) if skip_missing => {}
            Value::Undefined(why) => return Err(Error::failed(why.to_string())),
            ref list @ Value::List(ref items) => {
                evaluator.spend(1 + items.len())?;
                is_unordered |= list.is_unordered();
                pairs.extend(items.iter().map(|item| Value::tuple([owner.clone(), item.clone()])))
            }
            other => return Err(other.mismatch("a list")),
        }
    }
    let pairs = Value::list(pairs);
    Ok(if is_unordered { pairs.unordered() } else { pairs })
}

/// Stops at the shortest list or, with a filler, at the longest.
pub(super) fn zip(
    evaluator: &Evaluator<'_>,
    lists: &[Value],
    filler: Option<&Value>,
) -> Result<Vec<Value>> {
    let lists = lists.iter().map(|list| evaluator.items(list)).collect::<Result<Vec<_>>>()?;
    let lengths = lists.iter().map(Vec::len);
    let length = if filler.is_some() { lengths.max() } else { lengths.min() }.unwrap_or(0);
    evaluator.spend(length)?;
    let row = |index: usize| lists.iter().filter_map(move |it| it.get(index).or(filler).cloned());
    Ok((0..length).map(row).map(Value::tuple).collect())
}

pub(super) fn product(evaluator: &Evaluator<'_>, lists: &[Value]) -> Result<Vec<Vec<Value>>> {
    lists.iter().try_fold(vec![Vec::new()], |rows: Vec<Vec<Value>>, list| {
        let items = list.items()?;
        evaluator.spend(rows.len().saturating_mul(items.len()).saturating_mul(lists.len()))?;
        let extended = rows
            .iter()
            .flat_map(|row| items.iter().map(|it| [row, std::slice::from_ref(it)].concat()));
        Ok(extended.collect())
    })
}
