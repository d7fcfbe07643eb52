//! Follows the state of each unit on each host through the effects of a run.
//!
//! Every unit is assumed to be running at the start, because only then is a missed restart harmful.

mod commands;
mod conditions;
mod delegates;
mod follow;
mod handlers;
mod host;
mod owners;
mod states;

pub use follow::follow;
pub use owners::{are_of_a_kind, configures, unit_defined_by};
