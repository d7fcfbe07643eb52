//! Orderings that only a project's authors know: their language, and which steps they match.

mod coverage;
pub(crate) mod glob;
pub mod language;
pub(crate) mod matching;
pub(crate) mod order;
pub(crate) mod roles;

pub use coverage::ContractCoverage;
pub use language::Contract;
