//! Guides a simulated run by the output of a real one.
//!
//! This crate is internal to flushline, which re-exports what is public.

pub mod log;
