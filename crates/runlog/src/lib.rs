//! Steers a simulated run by what is known of an earlier one: [`log`] by the output of a real run,
//! and [`again`] by a first simulated run.
//!
//! This crate is internal to flushline, which re-exports what is public.

pub mod again;
pub mod log;
