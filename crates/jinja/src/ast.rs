//! The syntax tree that the evaluator walks.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Error, Place, Value};

#[derive(Debug)]
pub(crate) enum Expr {
    Constant(Value),
    Variable(Rc<str>),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Attribute(Box<Expr>, Rc<str>),
    Item(Box<Expr>, Box<Expr>),
    /// The target, then start, stop and step.
    Slice(Box<Expr>, Box<[Expr; 3]>),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Binary(Box<Expr>, Operator, Box<Expr>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    If {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// The subject is the first argument, here and in a test.
    Filter(Rc<str>, Vec<Argument>),
    Test(Rc<str>, Vec<Argument>),
    Call(Box<Expr>, Vec<Argument>),
}

#[derive(Debug)]
pub(crate) enum Argument {
    Positional(Expr),
    Named(Rc<str>, Expr),
    Spread(Expr),
    SpreadNamed(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    Concatenate,
}

impl Operator {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Remainder => "%",
            Self::Power => "**",
            Self::Concatenate => "~",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Text(Rc<str>),
    Print(Expr),
    If {
        test: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For(Box<ForLoop>),
    Set {
        target: Expr,
        value: Expr,
    },
    /// Renders the body into [`CAPTURED`], for the statement that follows.
    Capture(Vec<Statement>),
    /// Statements whose assignments do not outlive them.
    Scoped(Vec<Statement>),
    Macro(Rc<Macro>),
    Do(Expr),
    Break,
    Continue,
    /// Template inheritance, imports and the like, which make the whole result unknown.
    Unsupported,
    /// The location of the next statement. This and the later variants occur only in documents.
    At(Place),
    Import(Box<TemplateImport>),
    /// The body of a `call` block.
    Caller(Rc<Macro>),
    /// The only statement of a file that cannot be parsed.
    Refused(Error),
}

/// An `include`, an `import` or a `from`.
#[derive(Debug)]
pub(crate) struct TemplateImport {
    pub(crate) name: Expr,
    pub(crate) has_context: bool,
    pub(crate) kind: ImportKind,
}

#[derive(Debug)]
pub(crate) enum ImportKind {
    Text {
        ignore_missing: bool,
    },
    Module(Rc<str>),
    /// Each with its alias.
    Names(Vec<(Rc<str>, Rc<str>)>),
}

/// The variable that a filter block or a block assignment reads its body from.
pub(crate) const CAPTURED: &str = "(captured)";

#[derive(Debug)]
pub(crate) struct ForLoop {
    pub(crate) target: Expr,
    pub(crate) items: Expr,
    pub(crate) filter: Option<Expr>,
    pub(crate) body: Vec<Statement>,
    pub(crate) otherwise: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub(crate) name: Rc<str>,
    pub(crate) parameters: Rc<Vec<(Rc<str>, Option<Expr>)>>,
    pub(crate) body: Rc<Vec<Statement>>,
    /// The variables of the file that it was imported from.
    pub(crate) closure: Option<Rc<FxHashMap<Rc<str>, Value>>>,
}
