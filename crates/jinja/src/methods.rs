//! Python's methods on text, lists and mappings.

use flushline_source::words::among;

use crate::containers::Sequence;
use crate::{Args, Error, Evaluator, Key, Result, Value, python};

const CHANGING: &str = "append extend insert remove pop clear sort reverse update setdefault";
const OF_MAPPINGS: [&str; 11] = [
    "items",
    "keys",
    "values",
    "get",
    "copy",
    "update",
    "pop",
    "popitem",
    "setdefault",
    "clear",
    "fromkeys",
];

const OF_LISTS: &str = "append clear copy count extend index insert pop remove reverse sort";
const OF_NUMBERS: &str = "bit_length conjugate denominator imag is_integer numerator real";
const OF_DATES: &str = "ctime isocalendar isoformat isoweekday replace strftime toordinal weekday";
const OF_TEXT: &str = "capitalize casefold center count encode endswith expandtabs find format \
    format_map index isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric \
    isprintable isspace istitle isupper join ljust lower lstrip maketrans partition removeprefix \
    removesuffix replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith \
    strip swapcase title translate upper zfill";

/// Whether a method of this name changes its container in place.
pub(crate) fn mutates(name: &str) -> bool {
    among(name, CHANGING)
}

/// Whether `target.name` is a method. It hides a key of the same name.
pub(crate) fn exists(target: &Value, name: &str) -> bool {
    let names = match target {
        Value::Map(_) => return OF_MAPPINGS.contains(&name),
        Value::Text(_) => OF_TEXT,
        Value::List(_) if target.type_name() == "list" => OF_LISTS,
        Value::Int(_) | Value::Float(_) => OF_NUMBERS,
        Value::Date(_) => OF_DATES,
        _ => return false,
    };
    among(name, names)
}

/// Calls a method that changes nothing. Its owner is the first argument.
pub(crate) fn call(evaluator: &Evaluator<'_>, name: &str, args: &Args) -> Result<Value> {
    let owner = args.input();
    let view = |type_name, items: Vec<Value>| {
        evaluator.spend(items.len() / 8)?;
        let is_list = evaluator.dialect.lazy_containers;
        Ok(Value::sequence(items, if is_list { Sequence::List } else { Sequence::View(type_name) }))
    };
    if !matches!(owner, Value::Map(_)) {
        evaluator.spend_on(&args.all())?;
    }
    match (owner, name) {
        (Value::Proxy(_), _) => call(evaluator, name, &Args::new([evaluator.whole(owner)?])),
        (Value::Map(_) | Value::List(_), "copy") => Ok(owner.clone()),
        (Value::Map(_), "keys") => view("dict_keys", owner.items()?),
        (Value::Map(_), "values") => {
            view("dict_values", owner.closed_map()?.values().cloned().collect())
        }
        (Value::Map(_), "items") => {
            let pair = |(key, value): (&Key, &Value)| Value::tuple([key.to_value(), value.clone()]);
            view("dict_items", owner.closed_map()?.iter().map(pair).collect())
        }
        _ if !args.all().iter().all(|value| value.is_known()) => Err(Error::undecided()),
        _ if name != "count" && args.all().iter().any(|value| value.holds_unordered()) => {
            Err(Error::undecided())
        }
        (Value::Date(date), "isoformat") => Ok(date.iso_format().into()),
        (Value::List(list), "count" | "index") => {
            let wanted = args.required(1, "value")?;
            let mut places = (0..list.len()).filter(|index| python::equal(&list[*index], wanted));
            match name {
                "count" => Ok(places.count().into()),
                _ => places.next().map(Value::from).ok_or_else(not_in_list),
            }
        }
        (Value::Text(text), _) => {
            args.all().iter().try_for_each(|value| value.require_defined().map(drop))?;
            evaluator.charged_for(text_method(text, name, args)?)
        }
        (Value::Undefined(_), _) => Err(owner.mismatch("a value")),
        // The `loop` variable is a mapping here.
        (Value::Map(map), "cycle") if args.positional.len() > 1 => {
            let index = map.field("index0").ok_or_else(Error::undecided)?.int()?;
            Ok(args.from(1)[index.unsigned_abs() as usize % args.from(1).len()].clone())
        }
        (Value::Map(_), "changed") => Err(Error::undecided()),
        _ if exists(owner, name) => Err(Error::undecided()),
        _ => Err(Error::undefined(format!("the {} has no method '{name}'", owner.type_name()))),
    }
}

/// Calls a method of `str`. The arguments start with the text itself.
pub fn text_method(text: &str, name: &str, args: &Args) -> Result<Value> {
    let other = || args.required(1, "text")?.text();
    let every = |test: fn(char) -> bool| Value::from(!text.is_empty() && text.chars().all(test));
    let characters = |offset: usize| text[..offset].chars().count() as i64;
    // With bounds, the searching methods are rare enough to leave unknown.
    let unbounded = args.positional.len() <= 2;
    Ok(match name {
        "lower" | "casefold" => text.to_lowercase().into(),
        "upper" => text.to_uppercase().into(),
        "capitalize" => python::capitalize(text).into(),
        "title" => text
            .split_inclusive(|c: char| !c.is_alphabetic())
            .map(python::capitalize)
            .collect::<String>()
            .into(),
        "strip" | "lstrip" | "rstrip" => {
            let set = args.given(1, "chars").map(Value::text).transpose()?;
            let strips = |c: char| set.map_or(c.is_whitespace(), |set| set.contains(c));
            let text = if name == "rstrip" { text } else { text.trim_start_matches(strips) };
            (if name == "lstrip" { text } else { text.trim_end_matches(strips) }).into()
        }
        "split" | "rsplit" => split(text, name == "rsplit", args)?,
        "splitlines" if args.positional.len() == 1 => {
            let text = text.replace("\r\n", "\n");
            Value::list(text.split_terminator(python::is_line_break).map(Value::from))
        }
        "startswith" | "endswith" if unbounded => {
            let affixes = match args.required(1, "prefix")? {
                Value::List(many) if many.kind.is_tuple() => many.to_vec(),
                one => vec![one.clone()],
            };
            let affixes = affixes.iter().map(Value::text).collect::<Result<Vec<_>>>()?;
            let fits = |it: &&str| {
                if name == "endswith" { text.ends_with(it) } else { text.starts_with(it) }
            };
            affixes.iter().any(fits).into()
        }
        "removeprefix" => text.strip_prefix(other()?).unwrap_or(text).into(),
        "removesuffix" => text.strip_suffix(other()?).unwrap_or(text).into(),
        "replace" => {
            replace(text, other()?, args.required(2, "new")?.text()?, args.int_or(3, "count", -1)?)?
        }
        "find" if unbounded => text.find(other()?).map_or(-1, characters).into(),
        "rfind" if unbounded => text.rfind(other()?).map_or(-1, characters).into(),
        "index" if unbounded => {
            characters(text.find(other()?).ok_or_else(|| Error::failed("the text was not found"))?)
                .into()
        }
        "count" if unbounded => text.matches(other()?).count().into(),
        "partition" | "rpartition" => {
            let separator = other()?;
            let parts = match name {
                "partition" => {
                    text.split_once(separator).map_or([text, "", ""], |(a, b)| [a, separator, b])
                }
                _ => text.rsplit_once(separator).map_or(["", "", text], |(a, b)| [a, separator, b]),
            };
            Value::tuple(parts.map(Value::from))
        }
        "join" => {
            let items = args.required(1, "items")?.items()?;
            python::check_length(text.len().saturating_mul(items.len()))?;
            items.iter().map(Value::text).collect::<Result<Vec<_>>>()?.join(text).into()
        }
        "format" => python::brace_format(text, args)?.into(),
        "zfill" if !text.starts_with(['+', '-']) => {
            format!("{text:0>0$}", python::width(args.required(1, "width")?.int()?)?).into()
        }
        "ljust" | "rjust" => {
            let width = python::width(args.required(1, "width")?.int()?)?;
            let padding = args.text_or(2, "fillchar", " ")?;
            python::check_length(padding.len().saturating_mul(width))?;
            let padding = padding.repeat(width.saturating_sub(text.chars().count()));
            if name == "ljust" { format!("{text}{padding}") } else { padding + text }.into()
        }
        "isdigit" | "isdecimal" | "isnumeric" => every(char::is_numeric),
        "isalpha" => every(char::is_alphabetic),
        "isalnum" => every(char::is_alphanumeric),
        "isspace" => every(char::is_whitespace),
        "islower" => {
            (text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)).into()
        }
        "isupper" => {
            (text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)).into()
        }
        _ if among(name, OF_TEXT) => return Err(Error::undecided()),
        _ => return Err(Error::undefined(format!("the str has no method '{name}'"))),
    })
}

fn not_in_list() -> Error {
    Error::failed("it is not in the list")
}

pub(crate) fn replace(text: &str, old: &str, new: &str, count: i64) -> Result<Value> {
    python::check_length(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replacen(old, new, usize::try_from(count).unwrap_or(usize::MAX)).into())
}

fn split(text: &str, from_end: bool, args: &Args) -> Result<Value> {
    let most = usize::try_from(args.int_or(2, "maxsplit", -1)?).map_or(usize::MAX, |cuts| cuts + 1);
    let pieces: Vec<&str> = match args.given(1, "sep").map(Value::text).transpose()? {
        Some("") => return Err(Error::failed("the separator is empty")),
        Some(separator) if from_end => {
            text.rsplitn(most, separator).collect::<Vec<_>>().into_iter().rev().collect()
        }
        Some(separator) => text.splitn(most, separator).collect(),
        None if text.split_whitespace().count() < most => text.split_whitespace().collect(),
        None if from_end => return Err(Error::undecided()),
        None => {
            let mut words: Vec<&str> = text.split_whitespace().take(most - 1).collect();
            let rest = words.iter().fold(text, |rest, word| &rest.trim_start()[word.len()..]);
            words.push(rest.trim_start());
            words
        }
    };
    Ok(Value::list(pieces.into_iter().map(Value::from)))
}

/// The container after a method that changes it, and what the method returns.
pub(crate) fn mutate(
    evaluator: &Evaluator<'_>,
    container: &Value,
    name: &str,
    args: &Args,
) -> Result<(Value, Value)> {
    let mut returned = Value::None;
    if let Value::List(list) = container {
        let mut items = list.to_vec();
        evaluator.spend(items.len() / 16)?;
        let place = |index: i64| {
            (if index < 0 { index + list.len() as i64 } else { index }).max(0) as usize
        };
        let mut is_unordered = container.is_unordered();
        match name {
            "insert" | "pop" if is_unordered => return Err(Error::undecided()),
            "append" => items.push(args.input().clone()),
            "extend" => {
                is_unordered |= args.input().is_unordered();
                items.extend(match args.input() {
                    range @ Value::Range(_) => evaluator.settle(range)?.items()?,
                    other => evaluator.items(other)?,
                });
            }
            "insert" => items.insert(
                place(args.input().int()?).min(list.len()),
                args.required(1, "value")?.clone(),
            ),
            "pop" => match place(args.int_or(0, "index", -1)?) {
                index if index < items.len() => returned = items.remove(index),
                _ => return Err(Error::failed("there is nothing to pop")),
            },
            "remove"
                if container.is_known() && !container.is_deferred() && args.input().is_known() =>
            {
                let found = items.iter().position(|item| python::equal(item, args.input()));
                items.remove(found.ok_or_else(not_in_list)?);
            }
            "sort" if !container.is_deferred() && args.keyword("key").is_none() => {
                let reverse = args.keyword("reverse").cloned().unwrap_or(false.into());
                let by_case = Args::new([container.clone(), reverse, true.into()]);
                items = evaluator.filter("sort", &by_case)?.items()?;
                is_unordered = false;
            }
            "reverse" => items.reverse(),
            "clear" => items.clear(),
            _ => return Err(Error::undecided()),
        }
        let kind = if is_unordered { Sequence::Unordered } else { Sequence::List };
        return Ok((Value::sequence(items, kind), returned));
    }
    let mut entries = (**container.closed_map()?).clone();
    evaluator.spend(entries.len() / 16)?;
    match name {
        "update" => {
            for source in &args.positional {
                entries.extend((**source.closed_map().map_err(|_| Error::undecided())?).clone());
            }
            entries.extend(args.entries());
        }
        "pop" => {
            let removed =
                entries.shift_remove(&args.input().to_key()?).or(args.get(1, "default").cloned());
            returned = removed.ok_or_else(|| Error::failed("the mapping has no such key"))?;
        }
        "setdefault" => {
            let default = args.get(1, "default").cloned().unwrap_or(Value::None);
            returned = entries.entry(args.input().to_key()?).or_insert(default).clone();
        }
        "clear" => entries.clear(),
        _ => return Err(Error::undecided()),
    }
    Ok((Value::map(entries), returned))
}
