//! What a template asks about, for code that must know without evaluating it.

use std::rc::Rc;

use super::Template;
use crate::ast::{Argument, Expr, Statement};

/// One use of a name. `a.b is c` has three: the variable, its member and the test.
#[derive(Debug)]
pub struct Mention {
    pub kind: MentionKind,
    pub name: Rc<str>,
    /// Whether it stands under an odd number of `not`.
    pub is_negated: bool,
    /// Mentions with no `and`, `or`, `if` or `else` between them have the same clause.
    pub clause: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionKind {
    Variable,
    /// `.name` or `['name']`.
    Member,
    /// A filter or a test.
    Plugin,
    /// The operator `in`, with or without `not`.
    Membership,
}

impl Template {
    /// In the order in which they are written. A template that cannot be parsed has none.
    pub fn mentions(&self) -> &[Mention] {
        self.parsed().map_or(&[], |parsed| &parsed.mentions)
    }

    /// The truth that `name` must have for this expression to hold, if the expression is a chain of
    /// `and` that has the term `name` or `not name`, with or without `| bool`.
    pub fn required_truth(&self, name: &str) -> Option<bool> {
        fn find(expr: &Expr, name: &str, holds: bool) -> Option<bool> {
            match expr {
                Expr::Variable(variable) if **variable == *name => Some(holds),
                Expr::Not(operand) => find(operand, name, !holds),
                Expr::And(left, right) if holds => {
                    find(left, name, true).or(find(right, name, true))
                }
                Expr::Filter(filter, arguments) if &**filter == "bool" => match &arguments[..] {
                    [Argument::Positional(input)] => find(input, name, holds),
                    _ => None,
                },
                _ => None,
            }
        }
        let [Statement::Print(expr)] = &self.parsed().ok()?.body[..] else { return None };
        find(expr, name, true)
    }
}

/// Whether an unknown's label is a valid expression. A truncated label or prose is not.
pub fn is_expression(label: &str) -> bool {
    !label.contains('…') && Template::expression(label.into()).check_syntax().is_ok()
}
