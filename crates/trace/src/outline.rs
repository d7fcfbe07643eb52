//! What a file says about handlers, read without running or validating it.

use flushline_source::Location;

#[derive(Debug, Default)]
pub struct Outline {
    pub references: Vec<HandlerRef>,
    /// The name and the place of whatever looks like a handler.
    pub handlers: Vec<(String, Location)>,
    /// Each name that a task registers, with the task.
    pub registers: Vec<(String, Location)>,
}

/// A `notify` or a `listen`.
#[derive(Debug)]
pub struct HandlerRef {
    pub keyword: &'static str,
    pub at: Location,
    /// The task, block, role entry or play that contains it.
    pub owner: Location,
    /// As they are written, each with its line.
    pub texts: Vec<(String, u32)>,
    pub placement: Placement,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Placement {
    /// Among the keywords. The engine may still reject it there.
    Keyword,
    /// Among the keywords of this statement, on which it has no effect.
    IgnoredOn(String),
    /// Among the arguments of a module that has no such argument.
    ArgumentOf(String),
    /// Under this key, where it may be meant as an argument or a variable.
    Under(String),
}
