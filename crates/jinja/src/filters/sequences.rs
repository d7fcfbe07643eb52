//! Jinja's filters over lists. Where Jinja gives a generator, these give a list.

use std::cmp::Ordering;

use flushline_guard::Guard;

use crate::containers::Sequence;
use crate::{Args, Error, Evaluator, Plugin, Result, Value, methods, python};

pub(super) fn find(name: &str) -> Option<Plugin> {
    Some(match name {
        "list" => Plugin::partial(|ev, args| match args.input() {
            Value::List(items)
                if ev.dialect.strict_undefined && items.iter().any(Value::is_undefined) =>
            {
                args.input().require_defined().cloned()
            }
            unknown @ Value::Unknown(_) => Ok(unknown.clone()),
            other => Ok(Value::list(ev.items(other)?)),
        })
        .inheriting_order(),
        "first" => Plugin::partial(|ev, args| end(ev, args.input(), <[Value]>::first)),
        "last" => Plugin::partial(|ev, args| end(ev, args.input(), <[Value]>::last)),
        "reverse" => Plugin::partial(|ev, args| {
            let reversed = ev.items(args.input())?.into_iter().rev();
            Ok(match args.input() {
                Value::Text(_) => reversed.map(|it| python::str(&it)).collect::<String>().into(),
                _ => Value::list(reversed),
            })
        })
        .inheriting_order(),
        "join" => Plugin::partial(|ev, args| {
            let separator = args.get(1, "d").cloned().unwrap_or_else(|| "".into());
            let pieces =
                projected(ev, args, 2)?.into_iter().flat_map(|item| [separator.clone(), item]);
            ev.concatenate(&pieces.skip(1).collect::<Vec<_>>())
        }),
        "items" => Plugin::partial(|ev, args| Ok(methods::call(ev, "items", args)?.listed())),
        "map" => Plugin::partial(map).inheriting_order(),
        "select" => Plugin::partial(|ev, args| select(ev, args, false, true)).inheriting_order(),
        "reject" => Plugin::partial(|ev, args| select(ev, args, false, false)).inheriting_order(),
        "selectattr" => Plugin::partial(|ev, args| select(ev, args, true, true)).inheriting_order(),
        "rejectattr" => {
            Plugin::partial(|ev, args| select(ev, args, true, false)).inheriting_order()
        }
        "sort" => Plugin::partial(|ev, args| {
            let keyed =
                keyed(ev, args, args.given(3, "attribute"), args.flag(2, "case_sensitive")?)?;
            let sorted = sorted(keyed, args.flag(1, "reverse")?)?;
            let is_open = args.input().is_unordered() && sorted.windows(2).any(is_tie);
            let list = Value::list(sorted.into_iter().map(|pair| pair.1));
            Ok(if is_open { list.unordered() } else { list })
        })
        .ignoring_order(),
        "dictsort" => Plugin::partial(|ev, args| {
            let pairs = Args::new([methods::call(ev, "items", args)?]);
            let by = Value::Int((args.text_or(2, "by", "key")? == "value").into());
            let keyed = keyed(ev, &pairs, Some(&by), args.flag(1, "case_sensitive")?)?;
            Ok(Value::list(sorted(keyed, args.flag(3, "reverse")?)?.into_iter().map(|pair| pair.1)))
        }),
        "min" => Plugin::partial(|ev, args| extreme(ev, args, false)).ignoring_order(),
        "max" => Plugin::partial(|ev, args| extreme(ev, args, true)).ignoring_order(),
        "unique" => Plugin::partial(unique).inheriting_order(),
        "groupby" => Plugin::partial(group_by),
        "batch" => Plugin::partial(|ev, args| {
            let size = python::width(args.required(1, "linecount")?.int()?)?.max(1);
            let fill = args.given(2, "fill_with");
            Ok(Value::list(ev.items(args.input())?.chunks(size).map(|chunk| {
                Value::list(chunk.iter().chain(fill.into_iter().cycle()).take(size).cloned())
            })))
        }),
        _ => return None,
    })
}

fn end(
    evaluator: &Evaluator<'_>,
    input: &Value,
    pick: fn(&[Value]) -> Option<&Value>,
) -> Result<Value> {
    match input {
        Value::List(list) => Ok(or_empty(pick(list))),
        other => Ok(or_empty(pick(&evaluator.items(other)?))),
    }
}

/// Whether two different items have one key, so that the input's order decides between them.
fn is_tie(pair: &[(Value, Value)]) -> bool {
    matches!(pair, [a, b] if python::equal(&a.0, &b.0) && !a.1.is_identical_to(&b.1))
}

fn unique(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let attribute = args.given(2, "attribute");
    // Jinja cannot hash a container, and Ansible then compares the items as they are.
    let is_container = |item: &Value| matches!(item.type_name(), "list" | "dict");
    let has_container = attribute.is_none() && args.input().items()?.iter().any(is_container);
    let case_sensitive = has_container || args.flag(1, "case_sensitive")?;
    let mut kept = indexmap::IndexMap::<_, Value, rustc_hash::FxBuildHasher>::default();
    for (key, item) in keyed(evaluator, args, attribute, case_sensitive)? {
        let first = kept.entry(python::equality_hash(&key)).or_insert_with(|| item.clone());
        if args.input().is_unordered() && !first.is_identical_to(&item) {
            return Err(Error::undecided());
        }
    }
    Ok(Value::list(kept.into_values()))
}

fn group_by(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    if args.given(2, "default").is_some() {
        return Err(Error::undecided());
    }
    let attribute = args.required(1, "attribute")?;
    let keyed = keyed(evaluator, args, Some(attribute), args.flag(3, "case_sensitive")?)?;
    // The oldest releases replace Jinja's named tuples by plain ones.
    let is_plain = evaluator.dialect.parsing == crate::Parsing::AfterNewlines;
    let kind = if is_plain { Sequence::Tuple } else { Sequence::Group };
    let sorted = sorted(keyed, false)?;
    let groups = sorted.chunk_by(|a, b| python::equal(&a.0, &b.0)).map(|group| {
        let members = Value::list(group.iter().map(|pair| pair.1.clone()));
        Ok(Value::sequence(vec![evaluator.path(&group[0].1, attribute)?, members], kind))
    });
    groups.collect::<Result<Vec<_>>>().map(Value::list)
}

fn or_empty(item: Option<&Value>) -> Value {
    item.cloned().unwrap_or_else(|| Value::missing("the list is empty"))
}

/// The input's items, or the attribute of each that the argument at `index` names.
pub(super) fn projected(
    evaluator: &Evaluator<'_>,
    args: &Args,
    index: usize,
) -> Result<Vec<Value>> {
    let items = evaluator.items(args.input())?;
    match args.given(index, "attribute") {
        Some(attribute) => items.iter().map(|item| evaluator.path(item, attribute)).collect(),
        None => Ok(items),
    }
}

/// Jinja's `map` and `select` take anything falsy as an empty list.
fn items_or_none(evaluator: &Evaluator<'_>, input: &Value) -> Result<Vec<Value>> {
    let items = if input.is_truthy()? { evaluator.items(input)? } else { Vec::new() };
    evaluator.spend(items.len())?;
    Ok(items)
}

/// The arguments for applying a filter or test to one item: those from `index` on.
fn for_item(item: &Value, args: &Args, index: usize) -> Args {
    let positional = std::iter::once(item).chain(args.from(index)).cloned().collect();
    Args { positional, named: args.named.clone() }
}

fn map(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let mapped = items_or_none(evaluator, args.input())?.into_iter().map(|item| {
        if let Some(filter) = args.positional.get(1) {
            return evaluator.filter(filter.text()?, &for_item(&item, args, 2));
        }
        let found = evaluator.path(&item, args.required(1, "attribute")?)?;
        match args.keyword("default") {
            Some(default) => evaluator.filter("default", &Args::new([found, default.clone()])),
            None => Ok(found),
        }
    });
    mapped.collect::<Result<Vec<_>>>().map(Value::list)
}

/// `select` and its relatives. Each undecided item doubles the number of possible lists.
fn select(
    evaluator: &Evaluator<'_>,
    args: &Args,
    by_attribute: bool,
    keep_if: bool,
) -> Result<Value> {
    let logic = evaluator.logic;
    let test_at = if by_attribute { 2 } else { 1 };
    let mut ways = vec![(Guard::ALWAYS, Vec::new())];
    for item in items_or_none(evaluator, args.input())? {
        let subject = if by_attribute {
            evaluator.path(&item, args.required(1, "attribute")?)?
        } else {
            item.clone()
        };
        let holds = evaluator.truth(&match args.positional.get(test_at) {
            Some(test) => evaluator.test(test.text()?, &for_item(&subject, args, test_at + 1))?,
            None => subject,
        })?;
        let keeps = if keep_if { holds } else { logic.not(holds) };
        let mut without = Vec::new();
        ways.retain_mut(|(guard, kept)| {
            let dropped = logic.without(*guard, keeps);
            *guard = logic.and(*guard, keeps);
            if !dropped.is_never() {
                without.push((
                    dropped,
                    if guard.is_never() { std::mem::take(kept) } else { kept.clone() },
                ));
            }
            kept.push(item.clone());
            !guard.is_never()
        });
        ways.extend(without);
        if ways.len() > 4 {
            return Err(Error::undecided());
        }
    }
    Ok(evaluator.choose(ways.into_iter().map(|(guard, kept)| (guard, Value::list(kept)))))
}

/// Pairs of comparison key and item. Fails as undecided if a key is unknown.
fn keyed(
    evaluator: &Evaluator<'_>,
    args: &Args,
    attribute: Option<&Value>,
    case_sensitive: bool,
) -> Result<Vec<(Value, Value)>> {
    let fold = |key: Value| match key.require_defined()? {
        Value::Text(text) if !case_sensitive => Ok(text.to_lowercase().into()),
        _ if key.is_known() => Ok(key),
        _ => Err(Error::undecided()),
    };
    let key_of = |item: &Value| match attribute {
        Some(Value::Text(paths)) if paths.contains(',') => {
            let keys = paths.split(',').map(|path| fold(evaluator.path(item, &path.into())?));
            keys.collect::<Result<Vec<_>>>().map(Value::list)
        }
        Some(path) => fold(evaluator.path(item, path)?),
        None => fold(item.clone()),
    };
    let items = evaluator.items(args.input())?;
    evaluator.spend(items.len())?;
    if attribute.is_none() {
        evaluator.spend_on(&[args.input()])?;
    }
    items.into_iter().map(|item| Ok((key_of(&item)?, item))).collect()
}

/// A stable merge sort, because the standard sorts cannot take a comparison that fails.
fn sorted(mut keyed: Vec<(Value, Value)>, reverse: bool) -> Result<Vec<(Value, Value)>> {
    if keyed.len() < 2 {
        return Ok(keyed);
    }
    let mut right = sorted(keyed.split_off(keyed.len() / 2), reverse)?.into_iter().peekable();
    let goes_first = if reverse { Ordering::Greater } else { Ordering::Less };
    let mut merged = Vec::new();
    for left in sorted(keyed, reverse)? {
        while right.peek().map(|next| python::order(&next.0, &left.0)).transpose()?
            == Some(goes_first)
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}

fn extreme(evaluator: &Evaluator<'_>, args: &Args, largest: bool) -> Result<Value> {
    let keyed =
        keyed(evaluator, args, args.given(2, "attribute"), args.flag(1, "case_sensitive")?)?;
    let sorted = sorted(keyed, largest)?;
    if args.input().is_unordered() && sorted.get(..2).is_some_and(is_tie) {
        return Err(Error::undecided());
    }
    Ok(or_empty(sorted.first().map(|pair| &pair.1)))
}
