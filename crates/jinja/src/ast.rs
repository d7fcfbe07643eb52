//! The syntax tree that the evaluator walks.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Error, Place, Value};

#[derive(Debug, Hash)]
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

impl Expr {
    /// Adds the variables and macros that it mentions.
    pub(crate) fn collect_names(&self, names: &mut Vec<Rc<str>>) {
        let operands: Vec<&Self> = match self {
            Self::Constant(_) => return,
            Self::Variable(name) => return names.push(name.clone()),
            Self::List(items) | Self::Tuple(items) => items.iter().collect(),
            Self::Map(entries) => entries.iter().flat_map(|it| [&it.0, &it.1]).collect(),
            Self::Attribute(only, _) | Self::Not(only) => vec![only],
            Self::Item(a, b) | Self::And(a, b) | Self::Or(a, b) | Self::Binary(a, _, b) => {
                vec![a, b]
            }
            Self::Slice(target, bounds) => bounds.iter().chain([&**target]).collect(),
            Self::Compare(first, links) => links.iter().map(|it| &it.1).chain([&**first]).collect(),
            Self::If { test, then, otherwise } => vec![test, then, otherwise],
            Self::Filter(_, all) | Self::Test(_, all) => all.iter().map(Argument::expr).collect(),
            Self::Call(callee, all) => all.iter().map(Argument::expr).chain([&**callee]).collect(),
        };
        operands.into_iter().for_each(|operand| operand.collect_names(names));
    }
}

#[derive(Debug, Hash)]
pub(crate) enum Argument {
    Positional(Expr),
    Named(Rc<str>, Expr),
    Spread(Expr),
    SpreadNamed(Expr),
}

impl Argument {
    fn expr(&self) -> &Expr {
        let (Self::Positional(it) | Self::Named(_, it) | Self::Spread(it) | Self::SpreadNamed(it)) =
            self;
        it
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

#[derive(Debug, Hash)]
pub(crate) enum Statement {
    Text(Rc<str>),
    Print(Expr),
    If {
        test: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For(Rc<ForLoop>),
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
    /// A statement that makes the whole result unknown, such as an import outside a file.
    Unsupported,
    /// The location of the next statement. This and the later variants occur only in documents
    /// and whole files.
    At(Place),
    Import(Box<TemplateImport>),
    /// The body of a `call` block.
    Caller(Rc<Macro>),
    Extends(Expr),
    Block {
        block: Rc<Block>,
        /// Whether it sees the variables of the loops around it.
        is_scoped: bool,
    },
    /// The only statement of a file that cannot be parsed.
    Refused(Error),
}

#[derive(Debug, Hash)]
pub(crate) struct Block {
    pub(crate) name: Rc<str>,
    pub(crate) body: Vec<Statement>,
}

/// An `include`, an `import` or a `from`.
#[derive(Debug, Hash)]
pub(crate) struct TemplateImport {
    pub(crate) name: Expr,
    pub(crate) has_context: bool,
    pub(crate) kind: ImportKind,
}

#[derive(Debug, Hash)]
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

#[derive(Debug, Hash)]
pub(crate) struct ForLoop {
    pub(crate) target: Expr,
    pub(crate) items: Expr,
    pub(crate) filter: Option<Expr>,
    pub(crate) body: Vec<Statement>,
    pub(crate) otherwise: Vec<Statement>,
    pub(crate) is_recursive: bool,
    /// The variables and macros that it mentions.
    pub(crate) names: Rc<[Rc<str>]>,
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub(crate) name: Rc<str>,
    pub(crate) parameters: Rc<Vec<(Rc<str>, Option<Expr>)>>,
    pub(crate) body: Rc<Vec<Statement>>,
    /// The variables and macros that it mentions.
    pub(crate) names: Rc<[Rc<str>]>,
    /// The variables of the file that it was imported from.
    pub(crate) closure: Option<Rc<FxHashMap<Rc<str>, Value>>>,
}

impl Hash for Macro {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.parameters, &self.body).hash(state);
        let bound = self.names.iter().filter_map(|name| self.closure.as_ref()?.get(name));
        bound.for_each(|value| value.hash(state));
    }
}

/// Code that has moved is the same code, so its place adds nothing to its hash.
impl Hash for Place {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
