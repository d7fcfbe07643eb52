//! Joins what a template printed into its result.

use std::rc::Rc;

use super::Evaluator;
use crate::origins::Derivation;

use crate::{Part, Result, Unknown, Value, python};

/// A choice that would make more texts than this is one unknown part of each.
const MAX_TEXTS: usize = 16;

impl Evaluator<'_> {
    /// The values as one text. Known parts survive beside unknown ones.
    pub fn concatenate(&self, pieces: &[Value]) -> Result<Value> {
        let (mut text, mut ways, mut start) = (Value::from(""), 1, 0);
        // Each join copies the text so far, so there is one only where the text splits.
        for (index, piece) in pieces.iter().enumerate() {
            if let Value::Choice(options) = piece
                && ways * options.len() <= MAX_TEXTS
            {
                ways *= options.len();
                let before = self.appended(text, &pieces[start..index])?;
                text = self.each(piece, |it| {
                    self.each(&before, |head| self.join(head, std::slice::from_ref(it)))
                })?;
                start = index + 1;
            }
        }
        let text = self.appended(text, &pieces[start..])?;
        self.scope.memo().origins.derive(&text, pieces, Derivation::Joined);
        Ok(text)
    }

    fn appended(&self, text: Value, pieces: &[Value]) -> Result<Value> {
        if pieces.is_empty() { Ok(text) } else { self.each(&text, |head| self.join(head, pieces)) }
    }

    pub(super) fn join(&self, head: &Value, tail: &[Value]) -> Result<Value> {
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
                _ if piece.is_known() && !piece.holds_unordered() => {
                    Rc::new([Part::Text(python::str(piece).into())])
                }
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

    /// What a body printed. A lone value keeps its type, and no output at all is `None`.
    pub(super) fn printed(&self, pieces: Vec<Value>) -> Result<Value> {
        if pieces.len() <= 1 {
            return Ok(pieces.into_iter().next().unwrap_or(Value::None));
        }
        let pieces = pieces.iter().map(|piece| self.each(piece, |it| self.as_printed(it)));
        self.concatenate(&pieces.collect::<Result<Vec<_>>>()?)
    }

    /// Ansible prints some values differently from Python's `str`.
    pub(super) fn as_printed(&self, value: &Value) -> Result<Value> {
        let is_newer = self.dialect.lazy_containers;
        match value {
            Value::None => Ok("".into()),
            Value::List(list) if list.kind.is_lazy() && !is_newer => Ok(value.listed()),
            _ if is_newer => Ok(self.for_task(value).unwrap_or_else(|_| value.clone())),
            _ => Ok(value.clone()),
        }
    }
}

fn take_text(known: &mut String) -> Option<Part> {
    (!known.is_empty()).then(|| Part::Text(std::mem::take(known).into()))
}
