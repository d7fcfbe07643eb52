//! Guides a simulated run by an earlier run: [`log`] uses the output of a real run, and [`again`]
//! uses a first simulated run.
//!
//! This crate is internal to flushline, which re-exports what is public.

pub mod again;
pub mod log;
