//! File access, source locations and YAML parsing, independent of any engine.
//!
//! This crate is internal to flushline and has no stable API.

pub mod bundle;
mod cached;
mod files;
pub mod fragment;
pub mod glob;
mod location;
pub mod lookalike;
pub mod origin;
pub mod path;
pub mod sls;
mod text;
pub mod words;
mod wrapping;
pub mod yaml;

pub use cached::Cached;
pub use files::{FileKind, Files, MemoryFiles, Overlay, ReadError};
pub use location::{Location, Note};
pub use text::decode;
pub use wrapping::{indent, tidy_paste, unwrap_pasted_files, unwrapped};
