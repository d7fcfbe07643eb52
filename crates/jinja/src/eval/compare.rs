//! Comparisons as guards. This is where atoms get their one normal form.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_order::Order;

use super::Evaluator;
use crate::ast::Comparison;
use crate::{Args, Part, Result, Unknown, Value, python};

/// How many ways to cut a text among the unknown parts of a pattern are tried.
const MAX_CUTS: u32 = 2_000;

impl Evaluator<'_> {
    pub(crate) fn compare(&self, left: &Value, how: Comparison, right: &Value) -> Result<Value> {
        let compare = |left: &Value, right: &Value| {
            let (left, right) = (&self.defined(left)?, &self.defined(right)?);
            let guard = match how {
                Comparison::Equal | Comparison::NotEqual => self.equals(left, right)?,
                Comparison::In | Comparison::NotIn => self.contains(right, left)?,
                Comparison::Less | Comparison::GreaterOrEqual => self.less(left, right)?,
                Comparison::Greater | Comparison::LessOrEqual => self.less(right, left)?,
            };
            let direct = matches!(
                how,
                Comparison::Equal | Comparison::In | Comparison::Less | Comparison::Greater
            );
            Ok(self.boolean(if direct { guard } else { self.logic.not(guard) }))
        };
        if !matches!(left, Value::Choice(_)) && !matches!(right, Value::Choice(_)) {
            return compare(left, right);
        }
        let args = Args::new([left.clone(), right.clone()]);
        self.each_way(&args, &|args| compare(args.input(), args.required(1, "right")?))
    }

    /// When two values are equal.
    pub fn equals(&self, left: &Value, right: &Value) -> Result<Guard> {
        if left.is_known() && right.is_known() {
            return Ok(python::equal(left.require_defined()?, right.require_defined()?).into());
        }
        if left.fingerprint() == right.fingerprint() {
            return Ok(Guard::ALWAYS);
        }
        match (left, right) {
            (Value::Choice(_), _) | (_, Value::Choice(_)) => {
                self.truth(&self.compare(left, Comparison::Equal, right)?)
            }
            (Value::Unknown(unknown), other) | (other, Value::Unknown(unknown))
                if other.is_known() =>
            {
                self.equals_constant(unknown, other)
            }
            (Value::Unknown(left), Value::Unknown(right))
                if ends_differ(&left.pattern(), &right.pattern()) =>
            {
                Ok(Guard::NEVER)
            }
            (Value::List(left), Value::List(right)) => {
                let mut pairs = left.iter().zip(right.iter());
                pairs.try_fold(Guard::from(left.len() == right.len()), |all, (left, right)| {
                    Ok(self.logic.and(all, self.equals(left, right)?))
                })
            }
            _ if ![left, right].iter().any(|side| matches!(side, Value::Unknown(_)))
                && left.type_name() != right.type_name() =>
            {
                Ok(Guard::NEVER)
            }
            _ => {
                let mut sides = [left, right];
                sides.order_by(|side| python::excerpt(side, 40));
                Ok(self.atom(&Unknown::binary(sides[0], "==", sides[1]), " == ", " != "))
            }
        }
    }

    fn equals_constant(&self, unknown: &Rc<Unknown>, constant: &Value) -> Result<Guard> {
        if let Some(guard) = constant.as_text().and_then(|_| self.scope_finds(unknown, constant)) {
            return Ok(guard);
        }
        match (&unknown.parts, &unknown.length_of, constant) {
            (Some(parts), _, Value::Text(text)) => Ok(self.spells(parts, text, &|_, _| true)),
            (Some(_), _, _) => Ok(Guard::NEVER),
            (_, Some(_), Value::Int(0)) => {
                Ok(self.logic.not(self.truth(&Value::Unknown(unknown.clone()))?))
            }
            _ => {
                let constant = self.logic.constant(&python::repr(constant), constant.is_truthy()?);
                Ok(self.logic.equals(self.subject(unknown), constant))
            }
        }
    }

    /// When the pattern spells `text`. `plausible` may rule out a value for one of its unknowns.
    pub fn spells(
        &self,
        pattern: &[Part],
        text: &str,
        plausible: &dyn Fn(&Unknown, &str) -> bool,
    ) -> Guard {
        self.cut(pattern, text, plausible, &mut { MAX_CUTS })
    }

    fn cut(
        &self,
        pattern: &[Part],
        text: &str,
        plausible: &dyn Fn(&Unknown, &str) -> bool,
        budget: &mut u32,
    ) -> Guard {
        let (unknown, rest) = match pattern {
            [] => return text.is_empty().into(),
            [Part::Text(known), rest @ ..] => {
                let tail = text.strip_prefix(&**known);
                return tail.map_or(Guard::NEVER, |tail| self.cut(rest, tail, plausible, budget));
            }
            [Part::Unknown(unknown), rest @ ..] => (unknown, rest),
        };
        let mut ways = Guard::NEVER;
        for at in text.char_indices().map(|(at, _)| at).chain([text.len()]) {
            let Some(left) = budget.checked_sub(1) else {
                return self.logic.fresh(&format!("{} fits {text:?}", unknown.label));
            };
            *budget = left;
            let (head, tail) = text.split_at(at);
            let tail_fits = self.cut(rest, tail, plausible, budget);
            if !tail_fits.is_never() && plausible(unknown, head) {
                let constant = self.logic.constant(&python::repr(&head.into()), !head.is_empty());
                let head_fits = self.logic.equals(self.subject(unknown), constant);
                ways = self.logic.or(ways, self.logic.and(head_fits, tail_fits));
            }
        }
        ways
    }

    /// When `item` is in `container`.
    pub fn contains(&self, container: &Value, item: &Value) -> Result<Guard> {
        if let Value::Unknown(unknown) = container
            && let Some(guard) = self.scope_contains(unknown, item)
        {
            return Ok(guard);
        }
        if let (Value::List(_), Value::Unknown(unknown)) = (container, item)
            && container.is_known()
            && let Some(guard) = self.scope_finds(unknown, container)
        {
            return Ok(guard);
        }
        let among = |members: &[Value]| {
            members.iter().try_fold(Guard::NEVER, |any, member| match any {
                Guard::ALWAYS => Ok(any),
                _ => Ok(self.logic.or(any, self.equals(item, member)?)),
            })
        };
        match (container, item) {
            (Value::List(list), _) => among(list),
            (Value::Text(text), _) if item.is_known() => Ok(text.contains(item.text()?).into()),
            (Value::Map(map), _) if map.rest.is_none() && !item.is_known() => {
                among(&container.items()?)
            }
            (Value::Map(map), _) if map.rest.is_none() => {
                Ok(map.contains_key(&item.to_key()?).into())
            }
            (Value::Map(_) | Value::Proxy(_), _) => {
                Ok(self.definedness(&self.item(container, item)?))
            }
            (Value::Unknown(unknown), Value::Text(needle))
                if unknown
                    .pattern()
                    .iter()
                    .any(|it| matches!(it, Part::Text(t) if t.contains(&**needle))) =>
            {
                Ok(Guard::ALWAYS)
            }
            (Value::Unknown(_) | Value::Text(_), _) => Ok(self.membership(container, item)),
            _ => Err(container.mismatch("something to look in")),
        }
    }

    /// The atom for `item in container`.
    pub fn membership(&self, container: &Value, item: &Value) -> Guard {
        self.atom(&Unknown::binary(item, "in", container), " in ", " not in ")
    }

    fn less(&self, left: &Value, right: &Value) -> Result<Guard> {
        let is_length = |it: &Value| matches!(it, Value::Unknown(it) if it.length_of.is_some());
        match (left, right) {
            _ if left.is_known() && right.is_known() => {
                Ok(python::order(left, right)?.is_lt().into())
            }
            (Value::Int(0), length) if is_length(length) => self.truth(length),
            (length, Value::Int(1)) if is_length(length) => Ok(self.logic.not(self.truth(length)?)),
            _ if left.is_known() => {
                Ok(self.atom(&Unknown::binary(right, ">", left), " > ", " <= "))
            }
            _ => Ok(self.atom(&Unknown::binary(left, "<", right), " < ", " >= ")),
        }
    }
}

/// Whether two patterns start or end in known texts that cannot both be so.
fn ends_differ(left: &[Part], right: &[Part]) -> bool {
    let differ = |ends, fits: fn(&str, &str) -> bool| match ends {
        (Some(Part::Text(one)), Some(Part::Text(other))) => {
            !fits(&one, &other) && !fits(&other, &one)
        }
        _ => false,
    };
    differ((left.first().cloned(), right.first().cloned()), |text, part| text.starts_with(part))
        || differ((left.last().cloned(), right.last().cloned()), |text, part| text.ends_with(part))
}
