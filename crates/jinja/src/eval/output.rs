//! Joins what a template printed into its result.

use std::rc::Rc;

use super::Evaluator;

use crate::ast::{Expr, Statement};
use crate::{Part, Result, Unknown, Value, python};

/// A choice that would make more texts than this is one unknown part of each.
const MAX_TEXTS: usize = 16;

/// After one of these filters, text stays text even if it spells a list or a mapping.
const TEXT_FILTERS: [&str; 6] =
    ["string", "tojson", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml"];

impl Evaluator<'_> {
    /// The values as one text. Known parts survive beside unknown ones.
    pub fn concatenate(&self, pieces: &[Value]) -> Result<Value> {
        let mut ways = 1;
        let mut text = Value::from("");
        for run in
            pieces.chunk_by(|a, b| !matches!(a, Value::Choice(_)) && !matches!(b, Value::Choice(_)))
        {
            text = match run {
                [choice @ Value::Choice(options)] if ways * options.len() <= MAX_TEXTS => {
                    ways *= options.len();
                    self.each(choice, |it| {
                        self.each(&text, |head| self.join(head, std::slice::from_ref(it)))
                    })?
                }
                _ => self.each(&text, |head| self.join(head, run))?,
            };
        }
        Ok(text)
    }

    fn join(&self, head: &Value, tail: &[Value]) -> Result<Value> {
        let mut parts = Vec::new();
        let mut known = String::new();
        for piece in std::iter::once(head).chain(tail) {
            python::check_length(known.len())?;
            let pattern = match piece.require_defined()? {
                Value::Text(text) => {
                    known.push_str(text);
                    continue;
                }
                Value::Unknown(unknown) => unknown.pattern(),
                _ if piece.is_known() => Rc::new([Part::Text(python::str(piece).into())]),
                _ => Rc::new([Part::Unknown(Rc::new(Unknown::opaque(piece)))]),
            };
            for part in pattern.iter() {
                match part {
                    Part::Text(text) => known.push_str(text),
                    Part::Unknown(_) => {
                        parts.extend(take_text(&mut known));
                        parts.push(part.clone());
                    }
                }
            }
        }
        self.spend(known.len() / 64 + parts.len())?;
        if parts.is_empty() {
            return Value::from(known).within_limits();
        }
        parts.extend(take_text(&mut known));
        Ok(match parts.as_slice() {
            [Part::Unknown(only)] => Value::Unknown(only.clone()),
            _ => self.admit(Unknown::joined(parts)),
        })
    }

    /// What a body printed. A lone value keeps its type for now.
    pub(super) fn printed(&self, pieces: Vec<Value>) -> Result<Value> {
        if let [only] = pieces.as_slice() {
            return Ok(only.clone());
        }
        let blanked = pieces.iter().map(|piece| self.each(piece, |it| Ok(blank_none(it))));
        self.concatenate(&blanked.collect::<Result<Vec<_>>>()?)
    }

    /// The result of a whole template, with the type that the dialect gives it.
    pub(super) fn finish(&self, body: &[Statement], mut pieces: Vec<Value>) -> Result<Value> {
        if self.dialect.native_types {
            pieces.retain(|piece| !matches!(piece, Value::None));
        }
        if pieces.is_empty() && self.dialect.native_types {
            return Ok(Value::None);
        }
        let lone_variable = matches!(body, [Statement::Print(Expr::Variable(_))]);
        let stays_text = matches!(body, [Statement::Print(Expr::Filter(name, _))]
            if TEXT_FILTERS.contains(&name.rsplit('.').next().unwrap_or(name)));
        self.each(&self.printed(pieces)?, |value| match value {
            // Here a missing `else` is no text but an object, which some users of it refuse.
            Value::Undefined(why) if why.is_empty() && self.dialect.strict_undefined => {
                Ok(Unknown::opaque(value).into())
            }
            Value::Undefined(_) => self.defined(value),
            _ if self.dialect.native_types || stays_text => Ok(value.clone()),
            Value::Text(text) => Ok(read_back(text).unwrap_or_else(|| value.clone())),
            Value::None | Value::Int(_) | Value::Float(_) if !lone_variable => {
                Ok(python::str(&blank_none(value)).into())
            }
            _ => value.require_defined().cloned(),
        })
    }
}

fn take_text(known: &mut String) -> Option<Part> {
    (!known.is_empty()).then(|| Part::Text(std::mem::take(known).into()))
}

fn blank_none(value: &Value) -> Value {
    if matches!(value, Value::None) { "".into() } else { value.clone() }
}

fn read_back(text: &str) -> Option<Value> {
    (text.starts_with(['[', '{']) || text == "True" || text == "False")
        .then(|| python::literal(text))?
}
