//! Contracts are orderings that a project requires. This module parses and matches them.

mod coverage;
pub(crate) mod glob;
pub mod language;
pub(crate) mod matching;
pub(crate) mod order;
pub(crate) mod roles;

pub use coverage::ContractCoverage;
pub use language::Contract;
