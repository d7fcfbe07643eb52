//! Turns comparisons into guards, with one normal form for each atom.

use std::rc::Rc;

use flushline_guard::Guard;

use super::Evaluator;
use crate::ast::Comparison;
use crate::containers::Sequence;
use crate::range::Range;
use crate::{Args, Error, ErrorKind, List, Part, Result, Unknown, Value, python};

/// How many ways to split a text among the unknown parts of a pattern are tried.
const MAX_CUTS: u32 = 2_000;

/// A question that would join more undecided comparisons than this is one atom instead.
const MAX_UNDECIDED: usize = 128;

impl Evaluator<'_> {
    /// When `holds` is true of some item. Fails as undecided if too many items are undecided.
    pub fn any<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        holds: impl Fn(T) -> Result<Guard>,
    ) -> Result<Guard> {
        let mut undecided = Vec::new();
        for item in items {
            match holds(item)? {
                Guard::ALWAYS => return Ok(Guard::ALWAYS),
                Guard::NEVER => {}
                _ if undecided.len() == MAX_UNDECIDED => return Err(Error::undecided()),
                guard => {
                    // Joining takes longer with each guard that is already in the formula.
                    self.spend(1 + undecided.len() / 8)?;
                    undecided.push(guard);
                }
            }
        }
        Ok(self.logic.any(undecided))
    }

    /// When `holds` is true of every item.
    pub fn all<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        holds: impl Fn(T) -> Result<Guard>,
    ) -> Result<Guard> {
        Ok(self.logic.not(self.any(items, |item| Ok(self.logic.not(holds(item)?)))?))
    }

    pub(crate) fn compare(&self, left: &Value, how: Comparison, right: &Value) -> Result<Value> {
        let compare = |left: &Value, right: &Value| {
            if let (Comparison::In | Comparison::NotIn, Value::List(list)) = (how, right)
                && list.is_empty()
            {
                // Nothing is compared, so an undefined item is no error.
                return Ok((how == Comparison::NotIn).into());
            }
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
        let atom = || {
            let mut sides = [left, right];
            sides.sort_by_key(|side| python::excerpt(side, 40));
            self.atom(&Unknown::binary(sides[0], "==", sides[1]), " == ", " != ")
        };
        let order_matters = left.holds_unordered() || right.holds_unordered();
        if left.is_known() && right.is_known() {
            self.spend_on(&[std::cmp::min_by_key(right, left, |it| it.holds().weight)])?;
            let equal = python::equal(left.require_defined()?, right.require_defined()?);
            if !equal || !order_matters {
                return Ok(equal.into());
            }
        }
        if left.fingerprint() == right.fingerprint() {
            return Ok(Guard::ALWAYS);
        }
        match (left, right) {
            (Value::Choice(_), _) | (_, Value::Choice(_)) => {
                self.truth(&self.compare(left, Comparison::Equal, right)?)
            }
            (Value::Unknown(unknown), other) | (other, Value::Unknown(unknown))
                if other.is_known() && !order_matters =>
            {
                self.equals_constant(unknown, other)
            }
            (Value::Unknown(left), Value::Unknown(right))
                if ends_differ(&left.pattern(), &right.pattern()) =>
            {
                Ok(Guard::NEVER)
            }
            (Value::List(one), Value::List(other)) if left.type_name() == right.type_name() => {
                self.spend_on(&[left])?;
                match one.len() == other.len() {
                    false => Ok(Guard::NEVER),
                    true if order_matters => Ok(atom()),
                    true => {
                        let pairs = one.iter().zip(other.iter());
                        or_atom(self.all(pairs, |(one, other)| self.equals(one, other)), atom)
                    }
                }
            }
            _ if ![left, right].iter().any(|side| matches!(side, Value::Unknown(_)))
                && left.type_name() != right.type_name() =>
            {
                Ok(Guard::NEVER)
            }
            _ => Ok(atom()),
        }
    }

    fn equals_constant(&self, unknown: &Rc<Unknown>, constant: &Value) -> Result<Guard> {
        self.spend_on(&[constant])?;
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

    /// When the pattern equals `text`. `plausible` may rule out a value for one of its unknowns.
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
                let label = format!("{} fits {text:?}", unknown.label);
                let parts: Vec<Value> = pattern.iter().map(Part::to_value).collect();
                return self.logic.instead_of(&label, parts);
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
        let among = |members: &[Value]| {
            self.spend(members.len() / super::PARTS_PER_STEP)?;
            if let Value::Text(text) = item
                && container.is_known()
                && !container.holds().undefined
            {
                return Ok(members.iter().any(|it| it.as_text() == Some(text)).into());
            }
            let found = self.any(members, |member| self.equals(item, member));
            or_atom(found, || self.membership(container, item))
        };
        let in_range = |range: Range| match item.is_known() {
            true => Ok(range.contains(item).into()),
            false if range.len() > MAX_UNDECIDED as i64 => Ok(self.membership(container, item)),
            false => among(&range.numbers().collect::<Vec<_>>()),
        };
        match (container, item) {
            (Value::Range(range), _) => in_range(**range),
            (Value::List(list), _) => match **list {
                List { kind: Sequence::Range(range), .. } => in_range(range),
                _ => among(list),
            },
            (Value::Text(text), _) if item.is_known() => {
                self.spend_on(&[container])?;
                Ok(text.contains(item.text()?).into())
            }
            (Value::Map(map), _) if map.rest.is_none() && !item.is_known() => {
                among(&container.items()?)
            }
            (Value::Map(map), _) if map.rest.is_none() => {
                Ok(map.find(&item.to_key()?).is_some().into())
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
            _ if left.is_known()
                && right.is_known()
                && !left.holds_unordered()
                && !right.holds_unordered() =>
            {
                self.spend_on(&[left])?;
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

fn or_atom(guard: Result<Guard>, atom: impl FnOnce() -> Guard) -> Result<Guard> {
    match guard {
        Err(error) if error.kind == ErrorKind::Undecided => Ok(atom()),
        other => other,
    }
}

/// Whether the known starts or the known ends of two patterns conflict.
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
