//! Jinja's own tests.

use crate::ast::Comparison;
use crate::{Args, Error, Evaluator, Plugin, Result, Value, methods};

const SEQUENCES: &[&str] = &["str", "list", "tuple", "range", "dict"];

pub(crate) fn find(name: &str) -> Option<Plugin> {
    Some(match name {
        "defined" => Plugin::anything(|ev, args| Ok(ev.boolean(ev.definedness(args.input())))),
        "undefined" => {
            Plugin::anything(|ev, args| Ok(ev.boolean(ev.logic.not(ev.definedness(args.input())))))
        }
        "none" => Plugin::anything(|ev, args| same(ev, args.input(), &Value::None)),
        "true" => Plugin::anything(|ev, args| same(ev, args.input(), &true.into())),
        "false" => Plugin::anything(|ev, args| same(ev, args.input(), &false.into())),
        "sameas" => Plugin::anything(|ev, args| same(ev, args.input(), args.required(1, "other")?)),
        "boolean" => Plugin::anything(|ev, args| of_type(ev, args, &["bool"])),
        "integer" => Plugin::anything(|ev, args| of_type(ev, args, &["int"])),
        "float" => Plugin::anything(|ev, args| of_type(ev, args, &["float"])),
        "number" => Plugin::anything(|ev, args| of_type(ev, args, &["bool", "int", "float"])),
        "string" => Plugin::anything(|ev, args| of_type(ev, args, &["str"])),
        "mapping" => Plugin::anything(|ev, args| of_type(ev, args, &["dict"])),
        "callable" => Plugin::anything(|ev, args| of_type(ev, args, &["function"])),
        "sequence" => Plugin::anything(|ev, args| of_type(ev, args, SEQUENCES)),
        "iterable" => Plugin::partial(|ev, args| match args.input() {
            Value::List(_) => Ok(true.into()),
            _ => of_type(ev, args, SEQUENCES),
        }),
        "even" => Plugin::known(|_, args| Ok((args.input().float()? % 2.0 == 0.0).into())),
        "odd" => Plugin::known(|_, args| Ok((args.input().float()?.abs() % 2.0 == 1.0).into())),
        "divisibleby" => Plugin::known(|_, args| {
            Ok((args.input().float()? % args.required(1, "num")?.float()? == 0.0).into())
        }),
        "lower" => {
            Plugin::known(|_, args| methods::text_method(args.input().text()?, "islower", args))
        }
        "upper" => {
            Plugin::known(|_, args| methods::text_method(args.input().text()?, "isupper", args))
        }
        "eq" | "equalto" | "==" => Plugin::partial(|ev, args| compare(ev, args, Comparison::Equal)),
        "ne" | "!=" => Plugin::partial(|ev, args| compare(ev, args, Comparison::NotEqual)),
        "lt" | "lessthan" | "<" => Plugin::partial(|ev, args| compare(ev, args, Comparison::Less)),
        "le" | "<=" => Plugin::partial(|ev, args| compare(ev, args, Comparison::LessOrEqual)),
        "gt" | "greaterthan" | ">" => {
            Plugin::partial(|ev, args| compare(ev, args, Comparison::Greater))
        }
        "ge" | ">=" => Plugin::partial(|ev, args| compare(ev, args, Comparison::GreaterOrEqual)),
        "in" => Plugin::partial(|ev, args| compare(ev, args, Comparison::In)),
        "escaped" | "filter" | "test" => Plugin::UNKNOWN,
        _ => return None,
    })
}

fn compare(evaluator: &Evaluator<'_>, args: &Args, how: Comparison) -> Result<Value> {
    evaluator.compare(args.input(), how, args.required(1, "other")?)
}

fn same(evaluator: &Evaluator<'_>, left: &Value, right: &Value) -> Result<Value> {
    match (left, right) {
        (Value::Undefined(_), _) if evaluator.dialect.strict_undefined => {
            Err(left.mismatch("a value"))
        }
        (Value::Unknown(_), Value::None | Value::Bool(_)) => {
            Ok(evaluator.boolean(evaluator.equals(left, right)?))
        }
        (Value::Unknown(_), _) | (_, Value::Unknown(_)) => Err(Error::undecided()),
        _ => Ok((left.fingerprint() == right.fingerprint()).into()),
    }
}

fn of_type(evaluator: &Evaluator<'_>, args: &Args, types: &[&str]) -> Result<Value> {
    match args.input() {
        undefined @ Value::Undefined(_) if evaluator.dialect.strict_undefined => {
            Err(undefined.mismatch("a value"))
        }
        Value::Unknown(unknown) if unknown.parts.is_some() => Ok(types.contains(&"str").into()),
        Value::Unknown(_) => Err(Error::undecided()),
        known => Ok(types.contains(&known.type_name()).into()),
    }
}
