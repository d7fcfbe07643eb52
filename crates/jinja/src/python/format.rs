//! `%` and `str.format`, in their common forms. Any other form is unknown.

use super::{print, width};
use crate::{Args, Error, Result, Value};

pub(crate) fn percent_format(format: &str, values: &Value) -> Result<String> {
    let mut queue = match values {
        Value::List(tuple) if tuple.kind.is_tuple() => tuple.iter(),
        one => std::slice::from_ref(one).iter(),
    };
    let mut text = String::new();
    let mut rest = format;
    while let Some((before, field)) = rest.split_once('%') {
        text.push_str(before);
        let (name, field) = match field.strip_prefix('(').and_then(|it| it.split_once(')')) {
            Some((name, field)) => (Some(name), field),
            None => (None, field),
        };
        let end = field.find(|c: char| c.is_ascii_alphabetic() || c == '%');
        let (spec, after) =
            field.split_at(end.ok_or_else(|| Error::failed("the format is incomplete"))? + 1);
        rest = after;
        if spec == "%" {
            text.push('%');
            continue;
        }
        let value = match name {
            Some(name) => values.closed_map()?.field(name),
            None => queue.next(),
        };
        let value = value.ok_or_else(|| Error::failed("the format has too few arguments"))?;
        let (left, spec) = spec.strip_prefix('-').map_or((false, spec), |spec| (true, spec));
        // The flag for zeros applies only to numbers.
        let spec = if spec.ends_with(['s', 'r']) { spec.trim_start_matches('0') } else { spec };
        text.push_str(&field_text(value, spec, left)?);
    }
    if queue.next().is_some()
        && !matches!(values, Value::Map(_) | Value::List(_) if values.type_name() != "tuple")
    {
        return Err(Error::failed("the format has too many arguments"));
    }
    Ok(text + rest)
}

pub(crate) fn brace_format(format: &str, args: &Args) -> Result<String> {
    let mut text = String::new();
    let mut rest = format;
    let mut next = 0;
    while let Some(at) = rest.find(['{', '}']) {
        text.push_str(&rest[..at]);
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            text.push_str(brace);
            rest = after;
            continue;
        }
        let (field, after) =
            after.split_once('}').filter(|_| brace == "{").ok_or_else(Error::undecided)?;
        let (name, spec) = field.split_once(':').unwrap_or((field, ""));
        next += usize::from(name.is_empty());
        let index = if name.is_empty() {
            next
        } else {
            name.parse::<usize>().map_or(usize::MAX, |it| it.saturating_add(1))
        };
        let value = args.get(index, name).ok_or_else(Error::undecided)?;
        let value = match value {
            _ if spec.is_empty() => value,
            Value::Bool(flag) => &Value::Int(i64::from(*flag)),
            Value::Float(_) if spec.ends_with('d') => return Err(value.mismatch("a whole number")),
            Value::Int(_) | Value::Float(_) if spec.ends_with('s') => {
                return Err(value.mismatch("text"));
            }
            Value::Text(_) if spec.starts_with('0') => return Err(Error::undecided()),
            Value::Text(_) | Value::Int(_) | Value::Float(_) => value,
            Value::Date(_) => return Err(Error::undecided()),
            _ => return Err(value.mismatch("text or a number")),
        };
        let spec = if spec.ends_with(|c: char| c.is_ascii_alphabetic()) {
            spec.to_owned()
        } else {
            format!("{spec}s")
        };
        text.push_str(&field_text(value, &spec, matches!(value, Value::Text(_)))?);
        rest = after;
    }
    Ok(text + rest)
}

/// Formats by `[0][width][.precision]type`.
fn field_text(value: &Value, spec: &str, align_left: bool) -> Result<String> {
    let (sizes, kind) = spec.split_at(spec.len().saturating_sub(1));
    if !sizes.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return Err(Error::undecided());
    }
    let (padding, precision) = sizes.split_once('.').map_or((sizes, None), |(a, b)| (a, Some(b)));
    let size = |digits: &str| width(digits.parse().unwrap_or(0));
    let text = match (kind, precision) {
        ("s", None) => print::str(value),
        ("r", None) => print::repr(value),
        ("d" | "i", None) => {
            value.int().or_else(|_| value.float().map(|it| it as i64))?.to_string()
        }
        ("x", None) if value.int()? >= 0 => format!("{:x}", value.int()?),
        ("o", None) if value.int()? >= 0 => format!("{:o}", value.int()?),
        ("f", _) => format!("{:.*}", precision.map_or(Ok(6), size)?, value.float()?),
        _ => return Err(Error::undecided()),
    };
    let (columns, zeros) = (size(padding)?, padding.starts_with('0') && value.as_text().is_none());
    Ok(match text.strip_prefix('-') {
        _ if align_left => format!("{text:<columns$}"),
        Some(digits) if zeros => format!("-{digits:0>0$}", columns.saturating_sub(1)),
        None if zeros => format!("{text:0>columns$}"),
        _ => format!("{text:>columns$}"),
    })
}
