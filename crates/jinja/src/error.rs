use std::fmt;
use std::rc::Rc;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Rc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An undefined value was used.
    Undefined,
    /// The template cannot be parsed, by the real engine either.
    Syntax,
    /// The real engine would raise an error too.
    Failed,
    /// We cannot tell what the real engine would give. The evaluator turns this into an unknown.
    Undecided,
    /// The work is over budget. The evaluator turns this into an unknown, and reports it.
    Limit,
}

impl Error {
    pub fn failed(message: impl Into<Rc<str>>) -> Self {
        Self { kind: ErrorKind::Failed, message: message.into() }
    }

    pub fn undefined(message: impl Into<Rc<str>>) -> Self {
        Self { kind: ErrorKind::Undefined, message: message.into() }
    }

    pub fn undecided() -> Self {
        Self { kind: ErrorKind::Undecided, message: "the value is unknown".into() }
    }

    pub fn limit(message: impl Into<Rc<str>>) -> Self {
        Self { kind: ErrorKind::Limit, message: message.into() }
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
