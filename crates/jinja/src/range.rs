//! Python's `range`, whose numbers are listed only when something needs all of them.

use std::rc::Rc;

use crate::{Args, Error, Result, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    start: i64,
    stop: i64,
    step: i64,
}

impl Range {
    /// Calls `range()`.
    pub(crate) fn call(args: &Args) -> Result<Value> {
        let bounds = args.positional.iter().map(Value::int).collect::<Result<Vec<_>>>()?;
        let (start, stop, step) = match bounds[..] {
            [stop] => (0, stop, 1),
            [start, stop] => (start, stop, 1),
            [start, stop, step] if step != 0 => (start, stop, step),
            _ => {
                return Err(Error::failed(
                    "range takes a start, a stop and a step that is not zero",
                ));
            }
        };
        stop.checked_sub(start).and_then(i64::checked_abs).ok_or_else(Error::undecided)?;
        Ok(Value::Range(Rc::new(Self { start, stop, step })))
    }

    pub(crate) fn len(self) -> i64 {
        let span = self.stop - self.start;
        if span.signum() == self.step.signum() { (span - span.signum()) / self.step + 1 } else { 0 }
    }

    /// The number at an index. A negative index counts from the end.
    pub(crate) fn get(self, index: i64) -> Option<Value> {
        let index = if index < 0 { index + self.len() } else { index };
        (0..self.len()).contains(&index).then(|| Value::Int(self.start + index * self.step))
    }

    pub(crate) fn numbers(self) -> impl Iterator<Item = Value> {
        (0..self.len()).filter_map(move |index| self.get(index))
    }

    /// Whether a known value is one of the numbers.
    pub(crate) fn contains(self, value: &Value) -> bool {
        let whole = || value.float().ok().filter(|it| it.fract() == 0.0).map(|it| it as i64);
        let offset = value.int().ok().or_else(whole).and_then(|it| it.checked_sub(self.start));
        offset.is_some_and(|offset| {
            offset.checked_rem(self.step) == Some(0)
                && (0..self.len()).contains(&(offset / self.step))
        })
    }

    /// The result of a filter without arguments, if the bounds alone give it.
    pub(crate) fn filter(self, name: &str) -> Option<Value> {
        let (lowest, highest) = if self.step > 0 { (0, -1) } else { (-1, 0) };
        match name {
            "length" | "count" => Some(self.len().into()),
            "first" => self.get(0),
            "last" => self.get(-1),
            "min" => self.get(lowest),
            "max" => self.get(highest),
            _ => None,
        }
    }

    pub(crate) fn repr(self) -> String {
        match self {
            Self { start, stop, step: 1 } => format!("range({start}, {stop})"),
            Self { start, stop, step } => format!("range({start}, {stop}, {step})"),
        }
    }
}
