//! The dates that YAML reads from unquoted scalars such as `2024-01-31`.

use std::rc::Rc;

use crate::{Unknown, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    year: u16,
    month: u8,
    day: u8,
}

impl Date {
    fn parse(text: &str) -> Option<Self> {
        let is_expected = |(at, byte): (usize, u8)| match at {
            4 | 7 => byte == b'-',
            _ => byte.is_ascii_digit(),
        };
        if text.len() != 10 || !text.bytes().enumerate().all(is_expected) {
            return None;
        }
        let (year, month, day) = (&text[..4], &text[5..7], &text[8..]);
        Some(Self { year: year.parse().ok()?, month: month.parse().ok()?, day: day.parse().ok()? })
    }

    pub(crate) fn attribute(self, name: &str) -> Option<Value> {
        Some(Value::Int(match name {
            "year" => self.year.into(),
            "month" => self.month.into(),
            "day" => self.day.into(),
            _ => return None,
        }))
    }

    pub(crate) fn iso_format(self) -> String {
        format!("{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }

    pub(crate) fn repr(self) -> String {
        format!("datetime.date({}, {}, {})", self.year, self.month, self.day)
    }
}

impl Value {
    /// Like [`Value::written`], for an unquoted YAML scalar, which may be a date.
    /// A date with a time of day is unknown.
    pub fn unquoted(text: Rc<str>) -> Self {
        let Some(date) = text.get(..10).and_then(Date::parse) else { return Self::written(text) };
        match &text[10..] {
            "" => Self::Date(date),
            rest if is_time_of_day(rest) => {
                Unknown::named(&format!("(the time {text})"), ()).into()
            }
            _ => Self::written(text),
        }
    }
}

fn is_time_of_day(text: &str) -> bool {
    text.strip_prefix(['T', 't', ' ']).is_some_and(|time| {
        time.matches(':').count() >= 2
            && time.chars().all(|c| c.is_ascii_digit() || ":.+-Z ".contains(c))
    })
}
