//! Arithmetic and the other binary operators, as Python has them.

use crate::ast::Operator;
use crate::containers::Sequence;
use crate::{Args, Error, Evaluator, Result, Unknown, Value, filters};

pub(crate) fn apply(
    evaluator: &Evaluator<'_>,
    left: &Value,
    operator: Operator,
    right: &Value,
) -> Result<Value> {
    if operator == Operator::Concatenate {
        return evaluator.concatenate(&[left.clone(), right.clone()]);
    }
    evaluator.each_way(&Args::new([left.clone(), right.clone()]), &|args| {
        let left = &evaluator.defined(args.input())?;
        let right = &evaluator.defined(args.required(1, "right")?)?;
        match known(evaluator, left, operator, right) {
            Err(error)
                if error.kind == crate::ErrorKind::Undecided
                    || !left.is_known()
                    || !right.is_known() =>
            {
                Ok(evaluator.admit(Unknown::binary(left, operator.symbol(), right)))
            }
            other => other?.within_limits(),
        }
    })
}

fn known(
    evaluator: &Evaluator<'_>,
    left: &Value,
    operator: Operator,
    right: &Value,
) -> Result<Value> {
    let is_text = |value: &Value| match value {
        Value::Unknown(unknown) => unknown.is_text(),
        other => matches!(other, Value::Text(_)),
    };
    let may_be_text = |value: &Value| matches!(value, Value::Text(_) | Value::Unknown(_));
    match (left, operator, right) {
        (_, Operator::Add, _)
            if (is_text(left) || is_text(right)) && may_be_text(left) && may_be_text(right) =>
        {
            evaluator.concatenate(&[left.clone(), right.clone()])
        }
        (Value::List(one), Operator::Add, Value::List(other))
            if left.type_name() == right.type_name() && !one.kind.is_lazy() =>
        {
            evaluator.spend((one.len() + other.len()) / 16)?;
            let kind = if right.is_unordered() { other.kind } else { plain_kind(one.kind) };
            Ok(Value::sequence([&one[..], &other[..]].concat(), kind))
        }
        // Subtraction works on dates and on the keys of mappings.
        (Value::Date(_), Operator::Subtract, Value::Date(_)) => Err(Error::undecided()),
        _ if operator == Operator::Subtract
            && [left, right].iter().any(|side| side.type_name() == "dict_keys") =>
        {
            Err(Error::undecided())
        }
        (repeated @ (Value::Text(_) | Value::List(_)), Operator::Multiply, count)
        | (count, Operator::Multiply, repeated @ (Value::Text(_) | Value::List(_))) => {
            repeat(evaluator, repeated, usize::try_from(count.int()?.max(0)).unwrap_or(usize::MAX))
        }
        (Value::Text(format), Operator::Remainder, _) => filters::percent(evaluator, format, right),
        _ => match (left.int(), right.int(), left.float(), right.float()) {
            (Ok(left), Ok(right), _, _) => whole(left, operator, right),
            (_, _, Ok(left), Ok(right)) => fractional(left, operator, right),
            _ => Err(Error::failed(format!(
                "{} cannot be applied to {} and {}",
                operator.symbol(),
                left.type_name(),
                right.type_name()
            ))),
        },
    }
}

fn repeat(evaluator: &Evaluator<'_>, repeated: &Value, count: usize) -> Result<Value> {
    if let Value::Text(text) = repeated {
        evaluator.spend(text.len().saturating_mul(count) / 4)?;
        return Ok(text.repeat(count).into());
    }
    let list = match repeated {
        Value::List(list) if !list.kind.is_lazy() => list,
        _ => return Err(repeated.mismatch("a list")),
    };
    evaluator.spend(list.len().saturating_mul(count))?;
    let items = list.iter().cycle().take(list.len() * count).cloned();
    Ok(Value::sequence(items.collect(), plain_kind(list.kind)))
}

fn plain_kind(kind: Sequence) -> Sequence {
    if kind.is_tuple() { Sequence::Tuple } else { kind }
}

/// Python's integers have no upper bound, so a result past ours is unknown.
fn whole(left: i64, operator: Operator, right: i64) -> Result<Value> {
    let floor_remainder = || Some(left.checked_rem(right)?.checked_add(right)? % right);
    let result = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Remainder if right != 0 => floor_remainder(),
        Operator::FloorDivide if right != 0 => {
            floor_remainder().and_then(|rest| left.checked_sub(rest)?.checked_div(right))
        }
        Operator::Power if right >= 0 => {
            u32::try_from(right).ok().and_then(|it| left.checked_pow(it))
        }
        _ => return fractional(left as f64, operator, right as f64),
    };
    result.map(Value::Int).ok_or_else(Error::undecided)
}

fn fractional(left: f64, operator: Operator, right: f64) -> Result<Value> {
    Ok(Value::Float(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Power => left.powf(right),
        _ if right == 0.0 => return Err(Error::failed("division by zero")),
        Operator::FloorDivide => (left / right).floor(),
        Operator::Remainder => left - (left / right).floor() * right,
        Operator::Divide | Operator::Concatenate => left / right,
    }))
}
