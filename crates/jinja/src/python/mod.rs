//! Python's rules for printing, parsing, comparing and formatting known values.

mod format;
mod json;
mod json_writer;
mod literal;
mod print;
mod regex;

use std::cmp::Ordering;

pub(crate) use format::{brace_format, percent_format};
pub use json::from_json;
pub use json_writer::{JsonStyle, to_json};
pub(crate) use literal::literal_with_json_words;
pub use literal::{int, literal};
pub use print::{excerpt, repr, str};
pub use regex::Pattern;

pub use crate::methods::text_method;
use crate::{Error, Result, Value};

/// `left == right`, for known values. Lists whose order is unknown are equal if they can be.
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => left == right,
        (Value::None, Value::None) => true,
        (Value::Int(left), Value::Int(right)) => left == right,
        (Value::Date(left), Value::Date(right)) => left == right,
        (Value::List(one), Value::List(other)) => {
            let any_order = |it: &Value| it.is_unordered() || it.type_name() == "dict_keys";
            let sum = |items: &[Value]| items.iter().map(equality_hash).fold(0, u64::wrapping_add);
            left.type_name() == right.type_name()
                && one.len() == other.len()
                && match any_order(left) || any_order(right) {
                    true => sum(one) == sum(other),
                    false => one.iter().zip(other.iter()).all(|(a, b)| equal(a, b)),
                }
        }
        (Value::Map(left), Value::Map(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, value)| right.get(key).is_some_and(|it| equal(value, it)))
        }
        _ => number(left).is_some_and(|left| number(right) == Some(left)),
    }
}

/// A hash that is the same for [`equal`] values, such as `1`, `1.0` and `True`.
pub fn equality_hash(value: &Value) -> u64 {
    match number(value) {
        Some(number) if number.abs() < 9e15 => Value::Float(number).fingerprint(),
        _ => value.fingerprint(),
    }
}

fn number(value: &Value) -> Option<f64> {
    matches!(value, Value::Bool(_) | Value::Int(_) | Value::Float(_)).then(|| value.float().ok())?
}

/// How two known values are ordered. Unlike types are an error.
pub fn order(left: &Value, right: &Value) -> Result<Ordering> {
    match (left, right, number(left).zip(number(right))) {
        (Value::Text(left), Value::Text(right), _) => Ok(left.cmp(right)),
        (Value::Int(left), Value::Int(right), _) => Ok(left.cmp(right)),
        (Value::Date(left), Value::Date(right), _) => Ok(left.cmp(right)),
        (Value::List(left), Value::List(right), _)
            if left.kind.type_name() == right.kind.type_name() =>
        {
            let difference = left.iter().zip(right.iter()).find(|(a, b)| !equal(a, b));
            difference.map_or(Ok(left.len().cmp(&right.len())), |(a, b)| order(a, b))
        }
        (_, _, Some((left, right))) => left.partial_cmp(&right).ok_or_else(Error::undecided),
        _ => Err(Error::failed(format!(
            "{} and {} cannot be compared",
            left.type_name(),
            right.type_name()
        ))),
    }
}

pub(crate) fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters.flat_map(char::to_lowercase)).collect()
}

/// Whether `splitlines` ends a line here.
pub(crate) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Checks a padding width, so that a huge one cannot exhaust memory.
pub(crate) fn width(width: i64) -> Result<usize> {
    u16::try_from(width.max(0)).map(usize::from).map_err(|_| Error::limit("a width is over 65535"))
}

/// Refuses to build a text of this many bytes if that is far more than any project needs.
pub fn check_length(bytes: usize) -> Result<()> {
    const MAX_BYTES: usize = 16 << 20;
    if bytes > MAX_BYTES { Err(Error::limit("a text is over 16 MiB long")) } else { Ok(()) }
}
