//! What Ansible adds to Jinja: filters, tests and the look-ups that only read the project.

mod collections;
mod filters;
mod lookups;
mod paths;
mod predicates;
mod regex;
mod sequence;
mod sets;
mod templating;
mod version;

pub(crate) use collections::merge;
pub(crate) use filters::filter;
pub(crate) use lookups::{call_lookup, lookup, subfolder_for};
pub(crate) use predicates::test;
pub(crate) use templating::dialect;

/// The value of `omit`, which takes away the argument or keyword that it is given to.
pub(crate) const OMIT: &str = "__omit_place_holder__";
