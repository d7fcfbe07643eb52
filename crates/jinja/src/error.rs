use std::fmt;
use std::rc::Rc;

use crate::Place;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Rc<str>,
    /// The variable that is not defined, if that is the cause.
    pub variable: Option<Rc<str>>,
    /// Where it arose, if that was in a template file.
    pub place: Option<Rc<Place>>,
}

/// Why a value is undefined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undefined {
    Variable(Rc<str>),
    /// The result of `a if b` when `b` is false. Jinja lets it be printed, as empty text.
    MissingElse,
    /// A missing member or item, or an error that is kept until the value is used.
    Other(Rc<str>),
}

impl From<Undefined> for Error {
    fn from(undefined: Undefined) -> Self {
        let error = Self::undefined(undefined.to_string());
        match undefined {
            Undefined::Variable(name) => Self { variable: Some(name), ..error },
            Undefined::MissingElse | Undefined::Other(_) => error,
        }
    }
}

impl From<Error> for Undefined {
    fn from(error: Error) -> Self {
        error.variable.map_or(Self::Other(error.message), Self::Variable)
    }
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "'{name}' is undefined"),
            Self::MissingElse => f.write_str("an inline `if` is false and has no `else`"),
            Self::Other(message) => f.write_str(message),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// An undefined value was used.
    Undefined,
    /// The template is invalid, and the real engine would reject it too.
    Syntax,
    /// The real engine would raise an error too.
    Failed,
    /// We cannot tell what the real engine would give. The evaluator turns this into an unknown.
    Undecided,
    /// The work is over budget. The evaluator turns this into an unknown, and reports it.
    Limit,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<Rc<str>>) -> Self {
        Self { kind, message: message.into(), variable: None, place: None }
    }

    /// The error with this place, unless it has a nearer one.
    pub(crate) fn at(self, place: &Place) -> Self {
        Self { place: self.place.or_else(|| Some(Rc::new(place.clone()))), ..self }
    }

    pub fn failed(message: impl Into<Rc<str>>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn undefined(message: impl Into<Rc<str>>) -> Self {
        Self::new(ErrorKind::Undefined, message)
    }

    pub fn undecided() -> Self {
        Self::new(ErrorKind::Undecided, "the value is unknown")
    }

    pub fn limit(message: impl Into<Rc<str>>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Whether the real engine would fail here as well.
    pub fn is_certain(&self) -> bool {
        matches!(self.kind, ErrorKind::Undefined | ErrorKind::Syntax | ErrorKind::Failed)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
