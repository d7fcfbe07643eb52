//! What Ansible adds to Jinja: filters, tests and the lookups that only read the project.

mod collections;
mod filters;
mod globals;
mod lookups;
mod paths;
mod predicates;
mod regex;
mod sequence;
mod sets;
mod template_file;
mod template_syntax;
mod template_vars;
mod templating;
mod text;
mod version;
mod volatile;
mod yaml;

pub(crate) use collections::merge;
pub(crate) use filters::filter;
pub(crate) use globals::{call, member_of_vars};
pub(crate) use lookups::{lookup, subfolder_for};
pub(crate) use predicates::test;
pub(crate) use regex::regex_finds;
pub(crate) use template_file::{RenderedFile, TemplateCache, TemplateError, render_file};
pub(crate) use templating::{Behaviour, dialect};

/// The value of `omit`, which takes away the argument or keyword that it is given to.
pub(crate) const OMIT: &str = "__omit_place_holder__";
