//! Orderings that only a project's authors know: their language, and the rules that hold runs to them.

pub(crate) mod broken_contract;
mod census;
mod glob;
pub mod language;
mod matching;
mod order;
mod roles;
pub(crate) mod wait_before_network;

pub use census::Census;
pub use language::Contract;
