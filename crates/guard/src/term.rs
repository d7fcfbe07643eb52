//! The structure of a subject, for code that must know what a condition is about.

use std::rc::Rc;

/// An unknown expression, taken apart as far as a [`Theory`](crate::Theory) needs it.
///
/// In `a.split('.')[0] | int < 8`, the variable is `a`, the operand is `a.split('.')[0]`, the
/// conversion is `| int`, and the comparison is `< 8`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// The first unknown variable in the expression.
    pub variable: Rc<str>,
    pub operand: Rc<str>,
    pub conversion: Option<Conversion>,
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Lower,
    Int,
}

/// A comparison of an unknown, on the left, with a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub relation: Relation,
    /// Without quotes.
    pub constant: Rc<str>,
    /// Whether the order is that of text, where `'10' < '7'`.
    pub is_ordered_as_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

impl Term {
    pub fn variable(name: &Rc<str>) -> Self {
        Self { variable: name.clone(), operand: name.clone(), conversion: None, comparison: None }
    }

    /// The operand and its conversion, if nothing is compared.
    pub fn value(&self) -> Option<(&str, Option<Conversion>)> {
        self.comparison.is_none().then_some((&self.operand, self.conversion))
    }
}

impl Relation {
    /// The opposite relation. `Equal` has none, because there is no "not equal" variant.
    pub fn negated(self) -> Option<Self> {
        match self {
            Self::Less => Some(Self::AtLeast),
            Self::AtMost => Some(Self::Greater),
            Self::Equal => None,
            Self::AtLeast => Some(Self::Less),
            Self::Greater => Some(Self::AtMost),
        }
    }
}
