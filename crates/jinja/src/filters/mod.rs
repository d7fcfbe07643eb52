//! Jinja's own filters and global functions.

mod partial;
mod sequences;
mod text;

use std::rc::Rc;

use flushline_source::words::names_in;

use crate::ast::Operator;
use crate::eval::JOINER;
use crate::range::Range;
use crate::{
    Args, Error, Evaluator, Key, Plugin, Result, Undefined, Unknown, Value, methods, operators,
    python,
};
pub(crate) use partial::percent;
pub use partial::require_text;

pub(crate) fn find(name: &str) -> Option<Plugin> {
    Some(match name {
        "default" | "d" => Plugin::anything(default),
        "length" | "count" => Plugin::partial(length).ignoring_order(),
        "string" => {
            Plugin::partial(|ev, args| ev.concatenate(args.positional.get(..1).unwrap_or_default()))
                .ignoring_order()
        }
        "safe" => Plugin::partial(|_, args| Ok(args.input().clone())),
        "int" => Plugin::known(int),
        "float" => Plugin::known(|_, args| {
            let default = || args.get(1, "default").cloned().unwrap_or(Value::Float(0.0));
            Ok(number(args.input()).map_or_else(default, Value::Float))
        }),
        "abs" => Plugin::known(|_, args| match args.input() {
            Value::Float(number) => Ok(number.abs().into()),
            other => other.int()?.checked_abs().map(Value::Int).ok_or_else(Error::undecided),
        }),
        "round" => Plugin::known(round),
        "lower" => Plugin::known(|_, args| method(args, "lower")),
        "upper" => Plugin::known(|_, args| method(args, "upper")),
        "capitalize" => Plugin::known(|_, args| method(args, "capitalize")),
        "trim" => Plugin::partial(partial::trim).ignoring_order(),
        "title" => Plugin::known(|_, args| {
            let text = python::str(args.input());
            let words = text.split_inclusive(|c: char| c.is_whitespace() || "-({[<".contains(c));
            Ok(words.map(python::capitalize).collect::<String>().into())
        }),
        "replace" => Plugin::partial(partial::replace).ignoring_order(),
        "format" => Plugin::partial(|ev, args| {
            require_text(ev, &Args::new([args.input().clone()]))?;
            let values = match args.named.is_empty() {
                true => Value::tuple(args.from(1).to_vec()),
                false => Value::map(args.entries()),
            };
            match args.input().is_known() {
                true => percent(ev, &python::str(args.input()), &values),
                false => Err(Error::undecided()),
            }
        })
        .ignoring_order(),
        "indent" => Plugin::partial(partial::indent).ignoring_order(),
        "wordcount" => {
            Plugin::known(|_, args| Ok(names_in(&python::str(args.input())).count().into()))
        }
        "tojson" => Plugin::partial(|ev, args| {
            python::JsonStyle::new(args.get(1, "indent"), true)?.for_html().write(args.input(), ev)
        })
        .ignoring_order(),
        "random" => Plugin::partial(|ev, args| Ok(ev.drawn("random", args, args.given(3, "seed"))))
            .ignoring_order(),
        "sum" => Plugin::known(|ev, args| {
            let start = args.get(2, "start").cloned().unwrap_or(Value::Int(0));
            let items = sequences::projected(ev, args, 1)?;
            items
                .iter()
                .try_fold(start, |sum, item| operators::apply(ev, &sum, Operator::Add, item))
        })
        .ignoring_order(),
        "attr" | "filesizeformat" | "pprint" | "slice" | "striptags" | "urlize" | "xmlattr" => {
            Plugin::UNKNOWN
        }
        _ => return sequences::find(name).or_else(|| text::find(name)),
    })
}

pub(crate) fn function(name: &str) -> Option<Plugin> {
    Some(match name {
        "range" => Plugin::known(|_, args| Range::call(args)),
        "dict" | "namespace" => Plugin::partial(|ev, args| {
            ev.spend_on(&args.all())?;
            let mut entries = match args.positional.first() {
                None => Vec::new(),
                Some(map @ Value::Map(_)) => (**map.closed_map()?).clone().into_iter().collect(),
                Some(pairs) => pairs.items()?.iter().map(pair).collect::<Result<_>>()?,
            };
            entries.extend(args.entries());
            Ok(Value::map(entries))
        }),
        "joiner" => Plugin::partial(|ev, args| match ev.is_printing_a_document() {
            true => Err(Error::undecided()),
            false => {
                let separator = args.get(0, "sep").cloned().unwrap_or_else(|| ", ".into());
                Ok(Value::map(JOINER.into_iter().zip([separator, "".into()])))
            }
        }),
        "lipsum" | "cycler" => Plugin::UNKNOWN,
        _ => return None,
    })
}

fn pair(value: &Value) -> Result<(Key, Value)> {
    match value.items()?.as_slice() {
        [key, value] => Ok((key.to_key()?, value.clone())),
        _ => Err(Error::failed("expected pairs of key and value")),
    }
}

fn method(args: &Args, name: &str) -> Result<Value> {
    if args.all().len() > 1 {
        return Err(Error::failed(format!("the filter '{name}' takes no arguments")));
    }
    methods::text_method(&python::str(args.input()), name, args)
}

fn default(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let input = args.input();
    let is_missing_else = matches!(input, Value::Undefined(Undefined::MissingElse));
    if is_missing_else && evaluator.dialect.strict_undefined && !args.flag(2, "boolean")? {
        return Ok(input.clone());
    }
    let mut keeps = evaluator.definedness(input);
    if !keeps.is_never() && args.flag(2, "boolean")? {
        keeps = evaluator.logic.and(keeps, evaluator.truth(input)?);
    }
    let fallback = args.get(1, "default_value").cloned().unwrap_or_else(|| "".into());
    Ok(match (input, &fallback) {
        // Undefined and empty give the same result, so no choice is needed.
        (Value::Unknown(unknown), Value::List(_) | Value::Map(_))
            if fallback.is_truthy() == Ok(false) && !keeps.is_decided() =>
        {
            unknown.defined().into()
        }
        _ => evaluator.either(keeps, input.clone(), fallback),
    })
}

fn length(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    match args.input() {
        Value::Text(text) => Ok(text.chars().count().into()),
        Value::List(list) => Ok(list.len().into()),
        Value::Unknown(unknown) => {
            let length = Unknown::applied(" | ", "length", args);
            Ok(evaluator.admit(Unknown { length_of: Some(Rc::clone(unknown)), ..length }))
        }
        Value::Map(map) if map.rest.is_none() => Ok(map.len().into()),
        other => Err(other.mismatch("something with a length")),
    }
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Text(text) => text.trim().replace('_', "").parse().ok(),
        other => other.float().ok(),
    }
}

fn int(_: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let exact = match args.input() {
        Value::Text(text) => {
            let base = u32::try_from(args.int_or(2, "base", 10)?).ok();
            let base = base.filter(|base| matches!(base, 0 | 2..=36));
            python::int(text, base.ok_or_else(Error::undecided)?)
        }
        other => other.int().ok(),
    };
    match (exact, number(args.input()).filter(|number| number.is_finite())) {
        (Some(exact), _) => Ok(exact.into()),
        (None, Some(number)) if number.abs() < 9e18 => Ok((number as i64).into()),
        (None, Some(_)) => Err(Error::undecided()),
        (None, None) => Ok(args.get(1, "default").cloned().unwrap_or(Value::Int(0))),
    }
}

fn round(_: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let (number, digits) =
        (args.input().float()?, args.int_or(1, "precision", 0)?.clamp(-300, 300));
    let scale = 10f64.powi(digits as i32);
    match (args.text_or(2, "method", "common")?, usize::try_from(digits)) {
        ("ceil", _) => Ok(((number * scale).ceil() / scale).into()),
        ("floor", _) => Ok(((number * scale).floor() / scale).into()),
        ("common", Ok(_)) if matches!(args.input(), Value::Int(_)) => Ok(args.input().clone()),
        // Printing rounds the exact binary value, as Python does. Scaling first would not.
        ("common", Ok(digits)) => Ok(format!("{number:.digits$}").parse().unwrap_or(number).into()),
        _ => Err(Error::undecided()),
    }
}
