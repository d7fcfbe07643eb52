//! Jinja over values that may be unknown. It is independent of YAML and of any engine.
//!
//! An [`Evaluator`] reads variables through a [`Scope`]. What it cannot work out becomes an
//! [`Unknown`], and a branch on one gives a [`Value::Choice`], so that a condition comes out as a
//! guard instead of a guess.
//!
//! This crate is internal to flushline and has no stable API.

mod ast;
mod clock;
mod containers;
mod date;
mod error;
mod eval;
mod filters;
mod methods;
mod operators;
mod origins;
mod parse;
mod plugin;
mod predicates;
pub mod python;
mod range;
mod syntax;
mod unknown;
mod value;

pub use clock::is_coarse_format;
pub use containers::{Key, List, Map};
pub use error::{Error, ErrorKind, Result, Undefined};
pub use eval::{
    Dialect, Document, DocumentState, Evaluator, Library, Loader, Masks, Memo, Output, PRINTED,
    Parsing, Place, Risks, Scope, loop_state,
};
pub use filters::require_text;
pub use origins::Origins;
pub use parse::{Mention, MentionKind, Template, is_expression, is_template};
pub use plugin::{Args, Plugin};
pub use syntax::Syntax;
pub use unknown::{Part, Unknown};
pub use value::{Proxy, Value, digest};
